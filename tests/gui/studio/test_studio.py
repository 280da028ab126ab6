import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QSize, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QPushButton
from support.boxing import install_boxing
from support.player import (
    WAIT_MS,
    begin,
    click,
    hold_still,
    hurry,
    next_frame,
    press,
    settle,
    tap,
    wait_for_menu,
)
from support.playing import play as play_match
from support.playing import write_script

from kumite.engine import pad
from kumite.engine.registry import open_game
from kumite.gui import theme
from kumite.gui.studio.takeover import TakeoverDialog
from kumite.gui.viewer.overlays import picture_area, render_scene
from kumite.gui.viewer.scene import DEFAULT_OVERLAYS, Overlay
from kumite.gui.widgets.basics import select
from kumite.matches.branch import BranchPoint
from kumite.replays.analysis.events import EventKind, events_of
from kumite.replays.analysis.report import report_of, side_by_side
from kumite.replays.record import Bookmark, Branch
from kumite.system.home import home

LEFT_BUTTON, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
TALKER = """
    from kumite import report

    VIEW = {"frame_shape": (32, 32, 1), "stack_frames": 2}
    calls = 0

    def act(observation):
        global calls
        calls += 1
        moves = [0.25, 0, 0, 0, 0, 0.75, 0, 0, 0]
        report(f"<i>call {calls}</i>", value=calls, probabilities=[moves, [1] + [0] * 9])
        return "right", "none"
"""


@pytest.fixture
def store(window):
    return window.context.store()


@pytest.fixture
def review(qtbot, window):
    def review(record, frame=1):
        page = window.open_page("Replays")
        page.open_replay(record.id, frame)
        player = page.player
        qtbot.waitUntil(lambda: bool(player.review and player.viewer.scene), timeout=WAIT_MS)
        return player

    return review


@pytest.fixture
def player(review, store):
    return review(play_match("brawler", "cpu:7", store, seed=7))


def shows(qtbot, player, frame):
    qtbot.waitUntil(lambda: player.viewer.scene.frame == frame, timeout=WAIT_MS)


def dialog_of(player):
    (dialog,) = (each for each in player.findChildren(QDialog) if each.isVisible())
    return dialog


def ask_to_take_over(qtbot, player):
    tap(player.window(), "T")
    qtbot.waitUntil(lambda: bool(player.findChildren(TakeoverDialog)), timeout=WAIT_MS)
    return dialog_of(player)


def close_dialog(qtbot, player, key=Qt.Key.Key_Return):
    QTest.keyClick(dialog_of(player), key)
    player.window().activateWindow()
    qtbot.waitUntil(player.window().isActiveWindow)


def cells(sheet):
    return {line.label: line.cells for line in sheet.lines}


def click_line(sheet, place):
    sheet.verticalScrollBar().setValue(
        sheet.verticalScrollBar().value() + sheet.area_of(place).top()
    )
    QTest.mouseClick(sheet.viewport(), LEFT_BUTTON, pos=sheet.area_of(place).center())


def test_events_are_reached_by_key_by_list_and_on_the_timeline(qtbot, window, player):
    events = events_of(player.controller.replay)
    main = sorted({e.frame for e in events if e.kind not in (EventKind.BLOCK, EventKind.WHIFF)})
    for key, frame in (("Down", main[0]), ("Down", main[1]), ("Up", main[0]), ("Up", main[0])):
        tap(window, key)
        shows(qtbot, player, frame)

    tap(window, "F7")
    combos = [event for event in events if event.kind is EventKind.COMBO]
    select(player.events.filter, "Combos")
    player.events.filter.activated.emit(0)
    assert len(player.events.values.lines) == len(combos) > 2
    click_line(player.events.values, 1)
    shows(qtbot, player, combos[1].frame)
    assert player.events.values.current == 1
    tap(window, "Down")
    shows(qtbot, player, combos[2].frame)

    timeline = player.timeline
    mark = next(mark for mark in player.review.marks if mark.kind == EventKind.KNOCKDOWN)
    beside = QPoint(round(timeline.scale.x(mark.frame)) + 1, round(timeline.tracks.middle_of(mark)))
    assert int(timeline.scale.frame(beside.x())) != mark.frame
    QTest.mouseClick(timeline, LEFT_BUTTON, pos=beside)
    shows(qtbot, player, mark.frame)


def test_the_timeline_zooms_about_the_pointer_and_follows_the_frame(qtbot, window, player):
    timeline, length = player.timeline, len(player.controller.replay)
    at, under = QPointF(700, 40), timeline.scale.frame(700)
    nothing = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    timeline.wheelEvent(QWheelEvent(at, at, QPoint(), QPoint(0, 480), *nothing, False))
    assert timeline.scale.frames < length / 5 and timeline.scale.frame(700) == pytest.approx(under)
    tap(window, "End")
    shows(qtbot, player, length - 1)
    assert timeline.scale.first + timeline.scale.frames == pytest.approx(length)
    for _ in range(20):
        tap(window, "Plus")
    assert timeline.scale.frames == 40 and not timeline.grab().isNull()
    tap(window, "0")
    assert (timeline.scale.first, timeline.scale.frames) == (0, length)


@pytest.mark.medium
def test_j_k_and_l_shuttle_and_a_loop_holds_both_ways(qtbot, window, player):
    tap(window, "G")
    dialog_of(player).setIntValue(500)
    close_dialog(qtbot, player)
    shows(qtbot, player, 500)
    tap(window, "J")
    qtbot.waitUntil(lambda: player.viewer.scene.frame < 495)
    for _ in range(5):
        tap(window, "J")
    assert player.controller.speed == 8
    shows(qtbot, player, 0)
    assert not player.controller.playing

    for frame, key in ((300, "I"), (305, "O")):
        player.seek(frame)
        tap(window, key)
    player.seek(900)
    shows(qtbot, player, 900)
    for key, wrap in (("L", (305, 300)), ("J", (300, 305))):
        seen = []
        player.controller._show = lambda scene, seen=seen: seen.append(scene.frame)
        tap(window, key)
        qtbot.waitUntil(lambda seen=seen: len(seen) > 14)
        tap(window, "K")
        assert set(seen) == set(range(300, 306)) and wrap in pairwise(seen)
    tap(window, "X")
    assert player.controller.loop is None

    timeline = player.timeline
    QTest.mousePress(timeline, LEFT_BUTTON, SHIFT, QPoint(600, 50))
    QTest.mouseMove(timeline, QPoint(400, 50))
    QTest.mouseRelease(timeline, LEFT_BUTTON, SHIFT, QPoint(400, 50))
    first, last = (int(timeline.scale.frame(x)) for x in (400, 600))
    assert player.controller.loop == range(first, last + 1)
    tap(window, "E", Qt.KeyboardModifier.ControlModifier)
    export = dialog_of(player)
    assert (export.first.value(), export.last.value()) == (first, last)
    assert export.frame.value() == player.position
    export.reject()


def test_bookmarks_keep_their_notes(qtbot, window, store, review, player):
    for frame, note in ((200, "Why <b>jump</b>?"), (50, ""), (200, "Too early")):
        player.seek(frame)
        tap(window, "B")
        assert dialog_of(player).textValue() == ("Why <b>jump</b>?" if note == "Too early" else "")
        dialog_of(player).setTextValue(note)
        close_dialog(qtbot, player)
    qtbot.waitUntil(lambda: store.bookmarks(1) == [Bookmark(50), Bookmark(200, "Too early")])
    player = review(store.record(1))
    assert cells(player.events.values)["Too early"] == ("200",)
    tap(window, "Down")
    shows(qtbot, player, 50)
    tap(window, "B", SHIFT)
    qtbot.waitUntil(lambda: store.bookmarks(1) == [Bookmark(200, "Too early")])


def test_the_frame_tools_explain_a_hit(qtbot, window, player):
    replay = player.controller.replay
    hit = next(event for event in events_of(replay) if event.kind is EventKind.HIT)
    for key in ("F6", "F", "H"):
        tap(window, key)
    player.seek(hit.frame)
    shows(qtbot, player, hit.frame)
    lines = {line.label: line for line in player.inspector.lines}
    assert lines["struck_by"].cells[1 - hit.seat] == hit.move
    assert lines["health"].marked == (hit.seat == 1, hit.seat == 0)
    assert lines["character"].marked == (False, False)
    assert lines.keys() >= {field.name for field in replay.header.spec.fields}
    assert player.viewer.overlays == DEFAULT_OVERLAYS | {Overlay.METER, Overlay.BOXES}

    size, overlays = QSize(900, 600), {Overlay.METER}
    image = render_scene(player.viewer.scene, size, overlays)
    below = picture_area(size, replay.header.spec, overlays).bottom()
    strips = {image.pixelColor(x, y).name() for x in range(900) for y in range(below, 600, 3)}
    assert {theme.METER["startup"], theme.METER["stun"]} <= strips


def test_the_report_lists_figures_and_a_flag_leads_to_its_frame(qtbot, window, store, review):
    player = review(play_match("brawler", "idle", store))
    tap(window, "F8")
    assert not any("presses nothing" in text for text in cells(player.report))  # the coach's
    shown, replay = cells(player.report), player.controller.replay
    assert shown["Damage"] == ("320", "0")
    assert all(shown[name] == tuple(texts) for name, *texts in side_by_side(report_of(replay)))
    player = review(play_match("idle", "idle", store, max_frames=800))
    qtbot.waitUntil(lambda: len(player.review.replay) == 800)
    flag = list(cells(player.report)).index("P2 presses nothing for 100% of the fight")
    click_line(player.report, flag)
    shows(qtbot, player, 100)


def test_the_coach_shows_a_moment_and_drills_it(qtbot, window, store, review):
    player = review(play_match("idle", "brawler", store))
    tap(window, "C")
    cards = player.coach.cards
    qtbot.waitUntil(lambda: bool(cards.advice))
    first = cards.advice[0]
    assert player.coach.seat.currentText() == "P1 idle" and first.check.tried
    show, drill_button = cards.findChildren(QPushButton)[:2]
    settle(window)
    click(show)
    assert first.moments[0].frame in player.timeline.loop and player.controller.playing
    with qtbot.waitSignal(window.context.drill_wanted) as wanted:
        click(drill_button)
    (drill,) = wanted.args
    assert (drill.seat, sorted(drill.frames), drill.text) == (0, first.frames, first.text)


def test_the_eye_shows_the_same_live_and_in_review(qtbot, tmp_path, window, play, review, store):
    fight = begin(qtbot, play, "cpu:1", str(write_script(tmp_path, TALKER)))
    tap(window, "F5")
    qtbot.waitUntil(lambda: int(cells(fight.eye.values).get("Value", [0])[0]) > 3, timeout=WAIT_MS)
    hold_still(qtbot, fight)
    live, picture = (
        cells(fight.eye.values),
        [e.picture for e in fight.eye.values.lines if e.picture],
    )
    call = int(live["Value"][0])
    frame = 99 + 6 * (call - 1)
    assert live.keys() >= {f"Decision at frame {frame}", f"<i>call {call}</i>", "health", "frame"}
    assert (live["Action"], live["right"]) == (("right, none",), ("75.0%",))
    assert [each.isVisible() for each in fight.eye.seat_buttons] == [False, True]
    next_frame(qtbot, fight)  # the pause may have come before the action was played
    fight.leave()
    qtbot.waitUntil(lambda: store.record(1).result is not None)

    player = review(store.record(1), frame)
    plain = player.timeline.height()
    tap(window, "F5")
    qtbot.waitUntil(lambda: cells(player.eye.values) == live, timeout=WAIT_MS)
    assert [each.picture for each in player.eye.values.lines if each.picture] == picture[-1:]
    assert player.timeline.height() > plain and not player.timeline.grab().isNull()
    told = player.timeline.tracks.report_at(frame, player.timeline.height() - 9)
    assert told == [f"<i>call {call}</i>", f"Value {call}"]


def test_a_person_takes_over_and_the_branch_links_to_its_original(
    qtbot, window, play, store, review
):
    record = play_match("idle", "cpu:8", store)
    at = record.result.frames - 220  # shortly before the last blow
    player = review(record, at)
    dialog = ask_to_take_over(qtbot, player)
    assert [each.currentData() for each in dialog.seats] == ["human", "recorded"]
    select(dialog.seats[1], "cpu:8")
    close_dialog(qtbot, player)
    fight = play.fight
    qtbot.waitUntil(fight.countdown.isVisible, timeout=WAIT_MS)
    assert fight.viewer.scene.frame == at + 1 and len(fight.viewer.scene.rows) > 100
    press(window, "S")
    qtbot.waitUntil(lambda: fight.viewer.scene.frame > at + 4, timeout=WAIT_MS)
    assert fight.viewer.scene.row["pad"][0] == pad.DOWN and not fight.countdown.isVisible()
    hurry(qtbot, fight)
    menu = wait_for_menu(qtbot, fight)
    settle(window)
    assert "Back to the original" in menu.buttons
    click(menu.buttons["Watch the replay"])
    qtbot.waitUntil(lambda: bool(player.review) and player.review.original == 1, timeout=WAIT_MS)
    assert player.review.replay.record.branch == Branch(store.record(1).uid, at + 1)
    tap(window, "F7")
    click_line(player.events.values, 0)
    qtbot.waitUntil(lambda: bool(player.review and player.review.branches), timeout=WAIT_MS)
    assert player.position == at
    assert player.events.values.lines[0].label.startswith(f"Branch 2, from frame {at}")


def test_an_imported_match_cannot_name_a_program_to_run(tmp_path, window, store):
    script = write_script(tmp_path, TALKER)
    replay = store.replay(play_match(script, "idle", store, max_frames=9).id)
    for imported in (False, True):
        point = BranchPoint(replace(replay, record=replace(replay.record, imported=imported)), 5)
        choices = TakeoverDialog(window.context, point, (), window).seats[0]
        assert (choices.findData(str(script)) < 0) == imported


@pytest.mark.medium
def test_boxing_gets_the_tools_that_it_has_even_without_its_rom(qtbot, window, store, review):
    install_boxing()
    with open_game("boxing") as game:
        record = play_match("random", "cpu:1", store, game, max_frames=600)
    player = review(record, 300)
    offered = {command.text() for command in player.menu.actions() if command.isVisible()}
    assert "Go to frame…" in offered and not offered & {"Hit boxes", "Frame meter"}
    forwards = {}
    for key in ["Period"] * 14 + ["Comma"] * 14:
        wanted = player.position + (1 if key == "Period" else -1)
        tap(window, key)
        shows(qtbot, player, wanted)
        picture = player.viewer.scene.picture
        assert np.array_equal(forwards.setdefault(wanted, picture), picture)
    seats = ask_to_take_over(qtbot, player).seats
    assert [choices.count() > 1 for choices in seats] == [True, False]
    close_dialog(qtbot, player, Qt.Key.Key_Escape)

    player.leave()
    shutil.rmtree(home() / "roms")
    player = review(record, 300)
    assert "ROM" in player.banner.text() and "Boxing" in player.banner.text()
    points = player.controller.replay.rows[-1]["points"].tolist()
    assert cells(player.report)["Points"] == tuple(map(str, points)) and any(points)
    hit = next(mark for mark in player.review.marks if mark.kind == EventKind.HIT)
    player.seek(1)
    tap(window, "Down")
    shows(qtbot, player, hit.frame)
    tap(window, "T")
    qtbot.waitUntil(lambda: not player._reading.running)
    assert not player.findChildren(TakeoverDialog)
