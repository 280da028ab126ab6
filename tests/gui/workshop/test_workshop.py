"""The workshop, used with real keys and clicks."""

import os
from dataclasses import replace
from functools import partial

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton
from support.boxing import install_boxing
from support.player import click, click_card, finish_tasks, settle, tap
from support.playing import play, write_script
from support.screen_faults import faults_in

from kumite.agents.library import adding, library
from kumite.gui import theme
from kumite.gui.workshop import levels_panel
from kumite.gui.workshop.script_file import ScriptFile
from kumite.matches import request
from kumite.matches.drill import Drill
from kumite.replays.analysis.losses import Fault
from kumite.replays.verify import verify

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
IDLE = 'def act(observation):\n    return "none", "none"\n'


@pytest.fixture(autouse=True)
def same_luck(monkeypatch):
    monkeypatch.setattr(request.secrets, "randbelow", lambda _: 1)


def type_text(window, text):
    """Qt hands each key to the list of completions while that is open, as it does a person's."""
    for letter in text:
        target = QApplication.activePopupWidget() or window.focusWidget()
        key = {"\n": Qt.Key.Key_Return, "\t": Qt.Key.Key_Tab, "\b": Qt.Key.Key_Backspace}
        QTest.keyClick(target, key.get(letter, letter))
    QApplication.processEvents()
    window.activateWindow()  # without a screen, the list's window keeps the focus once it is gone
    QApplication.processEvents()


def go_to_end_of(shop, words):
    editor = shop.code.editor
    cursor = editor.document().find(words)
    cursor.clearSelection()
    editor.setTextCursor(cursor)
    editor.ensureCursorVisible()
    window = shop.window()
    place = editor.viewport().mapTo(window, editor.cursorRect().center())
    QTest.mouseClick(window.windowHandle(), Qt.MouseButton.LeftButton, pos=place)
    tap(window, "End")


def wait_for_fight(qtbot, shop):
    qtbot.waitUntil(lambda: bool(shop.ring.fight and shop.ring.fight.decisions))
    return shop.ring.fight


def skip_to_result(qtbot, shop):
    wait_for_fight(qtbot, shop)
    click(shop.ring.skip_button)
    qtbot.waitUntil(lambda: bool(shop.outcome.text()))
    finish_tasks(qtbot)
    settle(shop.window())
    return shop.outcome.text()


def click_titled(parent, title):
    found = parent.findChildren(QPushButton)
    click(next(each for each in found if each.text() == title and each.isVisible()))


def edit(qtbot, window, name):
    page = window.open_page("Agents")
    gallery = page.library.gallery
    qtbot.waitUntil(lambda: name in [each.name for each in gallery.items])
    settle(window)
    click_card(gallery, [each.name for each in gallery.items].index(name), "Edit")
    qtbot.waitUntil(lambda: page.workshop is not None and page.workshop.isVisible())
    settle(window)
    return page.workshop


@pytest.fixture
def script(tmp_path):
    path = write_script(tmp_path, IDLE)
    adding.add(str(path), {})
    return path


@pytest.fixture
def shop(qtbot, window, script):
    return edit(qtbot, window, "bot")


@pytest.mark.medium
def test_from_an_empty_home_a_bot_is_made_broken_mended_coached_and_wins(qtbot, window):
    tap(window, "3", CONTROL)
    page = window.open_page("Agents")
    settle(window)
    click(page.library.buttons["New bot"])
    qtbot.waitUntil(lambda: page.workshop is not None)
    shop, editor = page.workshop, page.workshop.code.editor
    wait_for_fight(qtbot, shop)
    assert [entry.name for entry in library.entries()] == ["My bot"]

    tap(window, "A", CONTROL)
    type_text(window, "from kumite import back, forward\ndef act(observation):\n")
    type_text(window, 'opp = observation["opp"]\nreturn forwad(observation), "none"')
    tap(window, "S", CONTROL)
    qtbot.waitUntil(lambda: "NameError" in shop.code.error.text())
    assert (editor.marked_line, editor.mark_colour) == (4, theme.DANGER)

    go_to_end_of(shop, "forwad")
    tap(window, "Home", SHIFT)
    type_text(window, '    return forw\t(observation), "none"')
    click(shop.save_button)
    assert not editor.marked_line and not shop.code.error.text()
    assert skip_to_result(qtbot, shop) == "Lost to CPU level 1"
    advice = shop.coach.advice.advice[0]
    assert advice.kind in (Fault.NO_BLOCK, Fault.PASSIVE) and "never attacked" in advice.text

    go_to_end_of(shop, "opp =")
    type_text(window, '\nif opp["sta\t] in ("sta\t, "ac\t):\n')
    type_text(window, 'return back(observation, "down"), "none"\n')
    type_text(window, 'if observation["dis\t] < 70:\nreturn "down", "MK"')
    assert '    if opp["stance"] in ("startup", "active"):\n        return back(' in editor.text
    tap(window, "S", CONTROL)
    assert skip_to_result(qtbot, shop) == "Won against CPU level 1"

    store = window.context.store()
    won, lost = store.matches()  # and none of the fights that were cut short
    assert won.seed == lost.seed and won.players[0].version != lost.players[0].version
    assert verify(store, won.id).ok and not won.imported
    click(shop.next_button)
    assert wait_for_fight(qtbot, shop).header.players[1].cpu_level == 2
    click_titled(shop, "Back to agents")
    gallery = page.library.gallery
    qtbot.waitUntil(lambda: gallery.describe(gallery.current()).endswith("last results L W"))


@pytest.mark.medium
def test_a_drill_is_played_again_on_every_save_and_a_fault_links_to_its_frame(qtbot, window, shop):
    def play_drill():
        click(shop.ring.skip_button)
        qtbot.waitUntil(lambda: shop.coach.tally.text().startswith("Passed"))
        return shop.coach.attempts

    skip_to_result(qtbot, shop)
    with qtbot.waitSignal(window.context.moment_wanted) as shown:
        click_titled(shop.coach, "Show me")
    moment = shop.coach.advice.advice[0].moments[0]
    assert shown.args == [moment] and moment.match == window.context.store().matches()[0].id
    window.open_page("Agents")
    click_titled(shop.coach, "Drill this")
    before = play_drill()
    assert all(each.taken and not each.passed for each in before)
    tap(window, "A", CONTROL)
    type_text(window, 'from kumite import back\ndef act(o): return back(o, "down"), "none"')
    tap(window, "S", CONTROL)
    after = play_drill()
    assert len(after) == len(before) and any(each.passed for each in after)
    assert faults_in(window) == []
    start = shop.coach.drill.span(len(after) - 1).start
    assert shop.ring.fight.header.branch.frame == start
    click(shop.next_button)
    assert wait_for_fight(qtbot, shop).header.branch is None
    assert window.context.store().count() == 1


@pytest.mark.medium
def test_a_drill_from_a_scripts_replay_opens_the_workshop(qtbot, window, script):
    store = window.context.store()
    replay = store.replay(play("cpu:8", "bot", store).id)
    window.context.drill_wanted.emit(Drill(replay, 1, [600]))
    page = window.open_page("Agents")
    qtbot.waitUntil(lambda: page.workshop is not None)
    fight = wait_for_fight(qtbot, page.workshop)
    assert fight.header.branch.parent == replay.record.uid and fight.decisions[-1][0].seat == 1
    from_elsewhere = replace(replay, record=replace(replay.record, imported=True))
    assert Drill(from_elsewhere, 1, [600]).script == Drill(replay, 0, [600]).script == ""


@pytest.mark.slow
def test_a_bot_moves_to_an_emulated_game_with_its_edit_and_is_coached(
    qtbot, monkeypatch, window, script
):
    install_boxing(monkeypatch)
    shop = edit(qtbot, window, "bot")
    type_text(window, "# mine\n")
    QTest.keyClicks(shop.games, "Box")
    qtbot.waitUntil(lambda: shop.bot.game.id == "boxing")
    assert shop.code.editor.text == shop.bot.file.text == f"# mine\n{IDLE}"
    assert shop.code.editor.vocabulary.complete('opp["p').words == ["points"]
    assert skip_to_result(qtbot, shop).startswith("Lost to CPU")
    click_titled(shop.coach, "Drill this")
    qtbot.waitUntil(lambda: bool(shop.coach.attempts or shop.code.error.text()))
    assert not shop.code.error.text() and not shop.coach.attempts[0].passed


@pytest.mark.medium
def test_paused_it_shows_what_the_bot_saw_and_answered_in_its_own_process(qtbot, window, script):
    script.write_text(
        "import os\nprint(os.getpid())\ndef act(o):\n    print(o['distance'])\n"
        "    return 'right', 'LP'\n"
    )
    shop = edit(qtbot, window, "bot")
    fight = wait_for_fight(qtbot, shop)
    tap(window, "F6")
    qtbot.waitUntil(lambda: bool(fight._runner._changed._waiters))
    frame = fight.decisions[-1][0].frame
    tap(window, "F7")
    shown = shop.decision.answer
    qtbot.waitUntil(lambda: (f"frame {frame + 6}",) in [line.cells for line in shown.lines])
    values = {line.label: line.cells for line in shown.lines}
    printed = [line.split()[-1] for line in shop.console.toPlainText().splitlines()]
    assert '"right", "LP"' in values and values["distance"] == (printed[-1],)
    assert shop.decision.isVisible() and shop.code.editor.marked_line == 5
    assert int(printed[0]) != os.getpid() and faults_in(window) == []
    for _ in range(10):
        tap(window, "S", CONTROL)
    wait_for_fight(qtbot, shop)
    window.close()
    assert not psutil.pid_exists(int(printed[0]))  # and the fixtures find any other


@pytest.mark.medium
@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        ("x = 1\ndef act(o:\n", 2, "SyntaxError"),
        ("def act(o):\n    pass\n    return 'up', 'kick'\n", 3, "is not an action"),
        ("import helper\ndef act(o):\n    return helper.go()\n", 3, "helper.py, line 1"),
        ("def akt(o):\n    return 0, 0\n", 0, "no function named act"),
    ],
)
def test_an_error_in_a_file_edited_elsewhere_marks_its_line(qtbot, shop, script, code, line, words):
    write_script(script.parent, "def go(): return 1 / 0", "helper.py")
    write_script(script.parent, code, "new.txt").replace(script)

    def check():  # a fight that is starting may read the new file before the editor does
        assert words in shop.code.error.text()
        assert (shop.code.editor.text, shop.code.editor.marked_line) == (code, line)

    qtbot.waitUntil(check)
    script.write_text(IDLE)
    qtbot.waitUntil(lambda: not shop.code.error.text())
    wait_for_fight(qtbot, shop)


@pytest.mark.medium
@pytest.mark.parametrize("choice", ["keep_mine", "take_theirs"])
def test_a_conflict_is_asked_about_and_both_versions_survive(qtbot, window, shop, script, choice):
    type_text(window, "# mine\n")
    mine, theirs = shop.code.editor.text, f"# theirs\n{IDLE}"
    script.write_text(theirs)
    tap(window, "S", CONTROL)  # before the change has been noticed
    assert shop.code.conflict.isVisible() and script.read_text() == theirs
    settle(window)
    assert faults_in(window) == []
    click(getattr(shop.code, choice))
    winner, loser = (mine, theirs) if choice == "keep_mine" else (theirs, mine)
    assert script.read_text() == shop.code.editor.text == winner
    (kept,) = (library.home() / "drafts").iterdir()
    assert kept.read_text() == loser and kept.name in shop.code.notice.text()


def test_an_unsaved_edit_outlasts_a_crash_and_a_quit(qtbot, open_window, script):
    window = open_window()
    edit(qtbot, window, "bot")
    type_text(window, "# one\n")
    qtbot.waitUntil(lambda: ScriptFile(script).text == f"# one\n{IDLE}")  # with no word to the app
    type_text(window, "# two\n")
    window.close()
    script.write_text(f"{IDLE}# meanwhile\n")
    shop = edit(qtbot, open_window(), "bot")
    assert shop.code.editor.text == f"# one\n# two\n{IDLE}" and shop.code.conflict.isVisible()


def test_a_save_that_fails_keeps_the_edit(qtbot, window, shop, script):
    type_text(window, "# mine\n")
    script.unlink()
    script.mkdir()
    tap(window, "S", CONTROL)
    assert script.name in shop.code.file_problem.text() and shop.code.is_edited
    script.rmdir()
    tap(window, "S", CONTROL)
    assert script.read_text() == f"# mine\n{IDLE}"


@pytest.mark.slow
def test_one_click_says_whether_an_edit_is_better(qtbot, monkeypatch, window, shop, script):
    def test_levels():
        click(shop.test_button)
        assert shop.levels.busy
        qtbot.waitUntil(lambda: not shop.levels.busy)
        return shop.levels.verdict.text()

    short = partial(levels_panel.run_trial, matches_a_level=2)
    monkeypatch.setattr(levels_panel, "run_trial", short)
    assert test_levels() == "It won 0% of 16 matches"
    assert theme.GOOD not in shop.levels.verdict.styleSheet()
    shop.code.editor.replace_text(adding.new_bot().source.file.read_text())
    assert test_levels() == "Better than the last edit"
    assert "95%" in shop.levels.detail.text()
    shop.code.editor.replace_text("def act(o):\n    return 0, 0 // (o['own']['health'] > 50)")
    assert test_levels() == "The test could not finish"
    qtbot.waitUntil(lambda: shop.code.editor.marked_line == 2)
