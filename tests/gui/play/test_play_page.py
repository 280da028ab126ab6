import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QMovie
from PySide6.QtWidgets import QProgressBar
from support.boxing import install_boxing
from support.player import (
    WAIT_MS,
    begin,
    click,
    hold_still,
    hurry,
    next_frame,
    press,
    release,
    settle,
    tap,
    wait_for_menu,
)
from support.screen_faults import faults_in

from kumite.agents.library import library
from kumite.engine import pad
from kumite.engine.spec import Mode
from kumite.games.emulated import library as roms
from kumite.gui import warm_up
from kumite.gui.devices.keyboard import RESERVED_KEYS
from kumite.gui.viewer.scene import Overlay
from kumite.matches.request import MatchRequest
from kumite.replays.record import Ending
from kumite.replays.verify import verify

CTRL = Qt.KeyboardModifier.ControlModifier


def wait_for_a_frame(qtbot, play):
    qtbot.waitUntil(lambda: play.fight.viewer.scene is not None, timeout=WAIT_MS)
    return play.fight.viewer.scene


def test_a_slow_library_neither_stalls_the_lobby_nor_unseats_its_agent(
    qtbot, window, play, monkeypatch
):
    read = threading.Event()
    monkeypatch.setattr(library, "entries", lambda: [] if read.wait(60) else None)
    window.open_page("Settings")
    lineup = play.lobby.lineup
    lineup.library, lineup.seats[0].agent = None, "from my library"
    window.open_page("Play")
    assert lineup.request().players[0] == "from my library"
    read.set()
    qtbot.waitUntil(lambda: lineup.request().players[0] == "brawler", timeout=WAIT_MS)


def test_quick_rematches_leave_one_match_running_with_a_new_seed(qtbot, window, play):
    click(play.lobby.start_button)
    wait_for_a_frame(qtbot, play)
    seed = play.fight.match.request.seed
    for _ in range(5):
        tap(window, "R", CTRL)
    wait_for_a_frame(qtbot, play)
    qtbot.waitUntil(lambda: sum(t.name == "task" for t in threading.enumerate()) == 1)
    running = [record for record in window.context.store().matches() if record.result is None]
    assert [record.seed for record in running] == [play.fight.match.request.seed] != [seed]


def test_the_chosen_fighters_are_played_and_remembered(qtbot, open_window):
    play = open_window().open_page("Play")
    click(play.lobby.cards[1].tiles["Gorm"])
    settle(play.window())
    click(play.lobby.cards[1].outfit_tiles[2])
    play.window().close()
    play = open_window().open_page("Play")
    tap(play.window(), "Return")
    scene = wait_for_a_frame(qtbot, play)
    assert (scene.label("character", 1), scene.row["outfit"][1]) == ("Gorm", 2)


def test_two_people_share_the_keyboard_and_losing_focus_lets_go(qtbot, window, play):
    fight = begin(qtbot, play, "human", "human")
    hold_still(qtbot, fight)
    for key in ("A", "D", "S", "Left", "J"):
        press(window, key)
    tap(window, "R")
    held = [pad.DOWN, pad.LEFT | pad.button(3)]
    assert next_frame(qtbot, fight).row["pad"].tolist() == [held[0] | pad.button(0), held[1]]
    assert next_frame(qtbot, fight).row["pad"].tolist() == held
    release(window, "A")
    assert next_frame(qtbot, fight).row["pad"][0] == pad.DOWN | pad.RIGHT
    fight.viewer.clearFocus()
    assert next_frame(qtbot, fight).row["pad"].tolist() == [0, 0]


def test_speed_mute_full_screen_and_overlay_switches(qtbot, window, play):
    fight = begin(qtbot, play, "idle", "idle")
    for key, speed in (("BracketRight", 8), ("BracketLeft", 0.25)):
        for _ in range(7):
            tap(window, key)
        assert fight.match.transport.speed == speed
    tap(window, "M")
    assert window.context.settings.muted
    fight.overlay_actions[Overlay.HISTORY].trigger()
    assert Overlay.HISTORY not in fight.viewer.overlays
    tap(window, "F11")
    assert window.isFullScreen()


def test_a_pause_at_top_speed_shows_the_frame_that_the_match_rests_on(qtbot, window, play):
    fight = begin(qtbot, play, "random", "random")
    fight.set_speed(8)
    qtbot.waitUntil(lambda: fight.viewer.scene.frame > 50)
    hold_still(qtbot, fight)
    resting = fight.viewer.scene.frame
    assert next_frame(qtbot, fight).frame == resting + 1


def test_opening_another_page_pauses(qtbot, window, play):
    fight = begin(qtbot, play, "idle", "idle")
    window.open_page("Settings")
    assert fight.match.transport.paused
    window.open_page("Play")
    tap(window, "Return")
    assert not fight.match.transport.paused


def test_a_script_prints_crashes_and_is_mended_for_the_rematch(qtbot, window, play, tmp_path):
    script = tmp_path / "bot.py"
    script.write_text("def act(observation):\n    print('<b>hello</b>')\n    return 1 / 0\n")
    play.start(MatchRequest((str(script), "idle")))
    fight = play.fight
    hurry(qtbot, fight)
    menu = wait_for_menu(qtbot, fight)
    assert menu.title.text() == "Forfeit"
    assert "ZeroDivisionError" in fight.banner.text() and "line 3" in fight.banner.text()
    first_fight_frame = fight.match.record.result.frames - 1
    assert fight.console.isVisible()
    assert f"{first_fight_frame} P1 <b>hello</b>" in fight.console.toPlainText()

    script.write_text("def act(observation):\n    print('mended')\n    return 0, 0\n")
    tap(window, "Return")
    hurry(qtbot, fight)
    qtbot.waitUntil(lambda: "mended" in fight.console.toPlainText(), timeout=WAIT_MS)
    assert not fight.banner.isVisible()


def test_a_dropped_script_that_cannot_load_is_reported_and_not_stored(
    qtbot, window, play, tmp_path
):
    script = tmp_path / "Zoë's Bot.PY"
    script.write_text("def act(observation:\n")
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(str(path)) for path in (script, tmp_path / "notes.txt")])
    window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            files,
            Qt.MouseButton.NoButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    assert "cannot open notes.txt" in window.banner.text()
    assert script.name in [card.agents.currentText() for card in play.lobby.cards]
    play.lobby.start()
    assert wait_for_menu(qtbot, play.fight).title.text() == "The match could not start"
    assert "line 1" in play.fight.banner.text()
    assert window.context.store().count() == 0


def test_a_slow_start_shows_its_stage_and_can_be_cancelled(qtbot, window, play, tmp_path):
    script = tmp_path / "slow.py"
    script.write_text("import time\ntime.sleep(60)\ndef act(observation):\n    return 0, 0\n")
    play.start(MatchRequest((str(script), "idle")))
    qtbot.waitUntil(lambda: "slow" in play.fight.progress.stage(), timeout=WAIT_MS)
    with qtbot.waitSignal(play.fight.ended):
        click(play.fight.progress.cancel_button)
    assert play.lobby.isVisible()
    assert window.context.store().count() == 0


def test_a_match_that_waits_for_the_compiler_shows_how_far_it_is(qtbot, play, monkeypatch):
    monkeypatch.setattr(warm_up, "_warm", set())
    card = play.fight.loading
    with warm_up._loading:
        warm_up._compiled_share["dojo"] = 0.4
        play.start(MatchRequest(("idle", "idle")))
        qtbot.waitUntil(lambda: card.animation.currentFrameNumber() > 1)
        assert card.progress.stage().startswith("Compiling Dojo")
        assert card.findChild(QProgressBar).text() == "40%"
        settle(play.window())
        assert not list(faults_in(play.window()))
    wait_for_a_frame(qtbot, play)
    assert not card.isVisible() and card.animation.state() == QMovie.MovieState.NotRunning


def test_a_damaged_store_is_explained_and_the_match_still_plays(qtbot, home, open_window):
    home.mkdir(exist_ok=True)
    (home / "kumite.db").write_bytes(damage := b"not a database" * 100)
    window = open_window()
    fight = begin(qtbot, window.open_page("Play"), "idle", "idle")
    assert "not being recorded" in fight.banner.text()
    replays = window.open_page("Replays")
    qtbot.waitUntil(lambda: "kumite.db" in replays.table.banner.text())
    assert (home / "kumite.db").read_bytes() == damage


@pytest.mark.medium
@pytest.mark.parametrize("agent", ["idle", "missing.py"])
def test_a_queue_plays_in_turn_and_stops_at_a_match_that_cannot_start(qtbot, play, agent):
    results = []
    requests = [MatchRequest((name, "cpu:8"), seed=3) for name in (agent, "random")]
    play.play_in_turn(requests, results.append)
    if agent == "idle":
        hurry(qtbot, play.fight)
    wait_for_menu(qtbot, play.fight)
    assert play.queue_failed == (agent != "idle")
    if agent == "idle":
        assert [record.result.ending for record in results] == [Ending.KNOCKOUT]
        qtbot.waitUntil(lambda: play.fight.match.request is requests[1])


def test_closing_the_window_stores_the_match_so_far(qtbot, open_window):
    window = open_window()
    begin(qtbot, window.open_page("Play"), "idle", "idle")
    window.close()
    (record,) = open_window().context.store().matches()
    assert record.result.ending is Ending.ABORTED and record.result.frames > 0


def test_no_page_waits_for_a_scan_of_the_roms(qtbot, open_window, home, monkeypatch):
    go_on, threads, scan = threading.Event(), set(), roms.scan

    def slow_scan(*arguments):
        threads.add(threading.current_thread())
        go_on.wait(60)
        return scan(*arguments)

    home.mkdir(exist_ok=True)
    install_boxing()
    monkeypatch.setattr(roms, "scan", slow_scan)
    (home / "settings.json").write_text('{"game": "boxing"}')
    window = open_window()
    window.open_page("Tournaments").show_form()
    form = window.open_page("Train").form
    window.open_page("Settings")
    play = window.open_page("Play")
    play.lobby.start()  # which must not start Dojo in Boxing's place
    assert play.fight.match is None and form.game.count() == 1
    assert "still looking" in play.lobby.banner.text()
    qtbot.waitUntil(lambda: len(threads) == 1)  # one scan serves all the pages
    go_on.set()
    qtbot.waitUntil(lambda: play.lobby.games.currentData() == "boxing", timeout=WAIT_MS)
    assert form.game.findData("boxing") > 0
    assert threads and threading.main_thread() not in threads


def test_a_game_chosen_on_another_page_leaves_a_mode_that_it_lacks(qtbot, window, play):
    qtbot.waitUntil(lambda: play.lobby.lineup.listed, timeout=WAIT_MS)
    click(play.lobby.modes[Mode.PRACTICE])
    window.context.settings.game = "boxing"
    assert play.lobby.lineup.request().mode is Mode.VERSUS


def test_no_shortcut_of_a_fight_can_be_bound(window, play):
    keys = {each.shortcut().toString() for each in (*window.actions(), *play.fight.actions())}
    assert {key for key in keys if key and "+" not in key} <= RESERVED_KEYS


def test_the_lobby_offers_only_what_an_emulated_game_takes(qtbot, window, play):
    click(play.lobby.modes[Mode.PRACTICE])
    play.lobby.cards[0].character_chosen.emit("Gorm")
    lobby = play.lobby
    qtbot.waitUntil(lambda: lobby.lineup.listed, timeout=WAIT_MS)
    assert lobby.games.findData("boxing") < 0
    window.context.settings.game = "boxing"  # as after its ROM has gone
    window.open_page("Settings")
    window.open_page("Play")
    assert "ROM" in lobby.banner.text() and not lobby.start_button.isEnabled()

    install_boxing()
    window.open_page("Settings")
    window.open_page("Play")
    qtbot.waitUntil(lobby.banner.isHidden, timeout=WAIT_MS)
    assert [card.agents.findData("cpu:1") >= 0 for card in lobby.cards] == [False, True]
    lobby.start()
    scene = wait_for_a_frame(qtbot, play)
    assert [seat.name for seat in scene.seats] == ["random", "CPU level 1"]
    for key in ("2", "1"):
        tap(window, key)
    assert play.fight.match.people == {0}


def limit_pages(store, pages):
    """SQLite then fails exactly as it does on a full disk."""
    with store.file.writing() as database:
        database.execute(f"PRAGMA max_page_count = {pages}")


@pytest.mark.medium
@pytest.mark.parametrize("then", ["stay", "leave", "give up"])
def test_a_match_that_ends_on_a_full_disk_is_held_until_it_can_be_saved(qtbot, window, play, then):
    fight, store = begin(qtbot, play, "random", "random"), window.context.store()
    limit_pages(store, 1)
    hurry(qtbot, fight)
    menu, result = wait_for_menu(qtbot, fight), fight.match.record.result
    assert "not saved yet" in menu.note.text() and "disk is full" in fight.banner.text()
    if then == "give up":
        with qtbot.waitSignal(fight.ended):
            menu.buttons["Do not save it"].click()
        assert "could not be saved" in fight.banner.text()
        assert "Watch the replay" not in menu.buttons and not play.work_in_progress()
        return
    if then == "leave":
        menu.buttons["Change fighters"].click()
    assert "1 finished match could not be saved yet" in play.work_in_progress()
    assert store.matches()[0].result is None
    with qtbot.waitSignal(fight.ended):
        limit_pages(store, 10**6)
    assert store.record(1).result == result and result.ending.fought and verify(store, 1).ok
    assert not play.work_in_progress() and not fight.banner.text()
    assert ("Watch the replay" in menu.buttons) == (then == "stay")
