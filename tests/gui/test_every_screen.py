"""Walks every page, tab and dialog. Set SCREENSHOTS to a folder to get a picture of each."""

import importlib
import os
import pkgutil
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem, QToolButton, QWidget
from support import tournaments
from support.agents import use_memory_keyring
from support.boxing import install_boxing
from support.hubs import Server
from support.player import begin, hold_still, hurry, settle, wait_for_menu
from support.playing import play, write_script
from support.screen_faults import faults_in
from support.training import trained
from support.walker import Walker

import kumite.gui.hub
from kumite.agents.library import adding
from kumite.engine.spec import Mode
from kumite.gui.desktop.errors import ErrorDialog
from kumite.gui.desktop.quitting import QuitDialog
from kumite.gui.widgets.basics import ShortLabel, action, button, drop_down, label, line_edit
from kumite.gui.widgets.layouts import column, container
from kumite.matches.drill import Drill
from kumite.replays.backup.saving import back_up
from kumite.replays.sharing.exporting import Export, export
from kumite.replays.store import Store
from kumite.system.home import home

LONG = "These words need far more room than they are given"
SWEEPER = "def act(observation):\n    print('A sweep')\n    return 'down', 'HK'\n"
# What the walk does not show, and why.
NOT_WALKED = {
    "_NoRuns": "The empty home shows it.",
    "Importer": "It is only a progress bar, while files are read.",
    "SpectatorWindow": "It needs an engine, and holds only a viewer.",
}


def test_an_empty_home(qtbot, window):
    walker = Walker(qtbot, window, "empty")
    assert window.devicePixelRatio() == int(os.environ.get("QT_SCALE_FACTOR", "1"))
    window.show_welcome()
    walker.explore("Welcome")
    walker.every_page()
    assert not walker.faults, walker.report()


@pytest.mark.slow
def test_a_full_home(qtbot, window, tmp_path, monkeypatch):
    use_memory_keyring(monkeypatch)
    install_boxing()
    store, walker = window.context.store(), Walker(qtbot, window, "full")
    adding.add(str(write_script(tmp_path, SWEEPER, "sweeper.py")), {}, lambda *_: None)
    tournaments.run(store, "brawler", "sentinel", "cpu:3", "cpu:1", pairs=1, format="knockout")
    tournaments.run(store, "brawler", "sentinel", "cpu:3", pairs=1)
    trained(method="league")
    replay = store.replay(play("sweeper", "cpu:5", store).id)
    walker.every_page()

    for command in ("Help", "Keyboard shortcuts", "Check this machine", "About Kumite"):
        walker.use(command)
    window.show_welcome()
    window.banner.report("Something is wrong. Put it right on the Agents page (`kumite agent`).")
    walker.look("Welcome")
    window.banner.clear()
    for dialog in (QuitDialog(window, ["A match is on."]), ErrorDialog(window, "A report")):
        dialog.open()
        walker.explore_dialog(type(dialog).__name__)
    back_up(backup := tmp_path / "all.kumite-backup")
    window.open_file(backup)
    walker.explore_dialog("Restore")
    for steps in (play_page, games_page, agents_page, replays_page, tournaments_page, train_page):
        steps(walker, window, replay)

    assert not walker.faults, walker.report()
    unseen = widget_classes() - widget_classes(kumite.gui.hub) - walker.seen
    names = {kind.__name__ for kind in unseen}
    # A progress bar is seen only where its work happens to outlast the walk to it.
    assert names - {"TaskProgress", "LoadingCard"} == set(NOT_WALKED), " ".join(names)


@pytest.mark.slow
@pytest.mark.shared_server
def test_a_hub(qtbot, window, tmp_path, monkeypatch):
    use_memory_keyring(monkeypatch)
    server, walker = Server(tmp_path / "hub", cpu_levels=[]), Walker(qtbot, window, "hub")
    with Store(server.registry.files.store_path) as store:
        play("brawler", "cpu:8", store)
    with server:
        page = window.open_page("Hub")
        walker.explore("Hub")
        form = page.log_in()
        form.address.setText(server.address)
        form.token.setText(server.registry.new_token("ann"))
        form.submit()
        walker.explore("Hub")
    assert not walker.faults, walker.report()
    assert widget_classes(kumite.gui.hub) <= walker.seen


def play_page(walker, window, replay):
    page, qtbot = window.open_page("Play"), walker.qtbot
    for text in ("Match options", page.lobby.profile_button.text(), "Rivals", "Arcade", "Practice"):
        walker.use(text, f"Play {text}")
    fight = begin(qtbot, page, "human", "cpu:1", mode=Mode.PRACTICE)
    hold_still(qtbot, fight)
    walker.explore("Practice")
    page.start(Drill(replay, 0, [400], "What went wrong.", "What to do."))
    qtbot.waitUntil(lambda: bool(fight.playing and fight.viewer.scene))
    walker.look("Drill")
    hold_still(qtbot, begin(qtbot, page, "human", "cpu:8"))
    walker.look("Fight")
    walker.use("Menu", "Fight menu")
    fight.toggle_menu()
    hurry(qtbot, fight)
    qtbot.waitUntil(lambda: fight.playing is None)
    wait_for_menu(qtbot, fight)
    walker.explore("Result")
    hold_still(qtbot, begin(qtbot, page, "human", "cpu:1", game="boxing"))
    walker.look("Boxing")
    fight.leave()


def games_page(walker, window, replay):
    page = window.open_page("Games")
    walker.wait()
    page.gallery.show_items(page.gallery.games, lambda game: game.id == "boxing")
    walker.look("Games Boxing")
    walker.use("Map again", "Map")
    walker.other_views("Map")
    page.wizard.leave()


def agents_page(walker, window, replay):
    page = window.open_page("Agents")
    page.tabs.open("Library")
    walker.wait()
    page.library.choose("sweeper")
    walker.explore("Agents sweeper")
    page.library.set_up()
    walker.explore_dialog("Agents Set up")
    page.library.exploit()
    walker.explore("Exploits")
    page.edit("")
    walker.wait()
    shop = page.workshop
    walker.qtbot.waitUntil(lambda: bool(shop.ring.fight and shop.ring.fight.decisions))
    shop.ring.skip_button.click()
    walker.qtbot.waitUntil(lambda: bool(shop.outcome.text()))
    walker.explore("Workshop")
    walker.other_views("Workshop")


def replays_page(walker, window, replay):
    page = window.open_page("Replays")
    export(window.context.store(), replay, Export(file := home() / "match.kumite"))
    window.open_file(file)
    walker.look("Replays after an import")
    page.open_replay(replay.record.id, 1000)
    walker.explore("Replay")
    walker.use("Take over")


def tournaments_page(walker, window, replay):
    page = window.open_page("Tournaments")
    page.show_form()
    walker.explore("New tournament")
    for number in (1, 2):
        page.open_tournament(number)
        walker.explore("Tournament")
    assert page.live.isHidden()
    walker.other_views("Tournament")


def train_page(walker, window, replay):
    window.open_page("Stats").write_csv(home() / "figures.csv")
    walker.look("Stats after an export")
    window.open_page("Train")
    walker.open_first_row("Run")


def widget_classes(package=kumite.gui):
    """Every kind of widget that the window has, so that a new one cannot be left out."""
    names = (each.name for each in pkgutil.walk_packages(package.__path__, f"{package.__name__}."))
    found = (each for name in names for each in vars(importlib.import_module(name)).values())
    widgets = (each for each in found if isinstance(each, type) and issubclass(each, QWidget))
    return {each for each in widgets if each.__module__.startswith(package.__name__)}


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_all_of_it_at_200_percent():
    tests = (f"{__file__}::test_{name}" for name in ("an_empty_home", "a_full_home", "a_hub"))
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-n0",
        "-p",
        "no:cacheprovider",
        "-m",
        "",
        *tests,
    ]
    environment = os.environ | {"QT_SCALE_FACTOR": "2"}
    done = subprocess.run(command, check=False, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "3 passed" in done.stdout, done.stdout


def sized(widget, width, height=30):
    widget.setFixedSize(width, height)
    return widget


def short_label():
    (widget := ShortLabel()).setText(LONG)
    return sized(widget, 80)


def sticking_out():
    holder = sized(QWidget(), 80)
    (text := label(LONG)).setParent(holder)
    text.adjustSize()
    return holder


def narrow_table():
    table = QTableWidget(1, 1, accessibleName="Table", tabKeyNavigation=False)
    table.setItem(0, 0, QTableWidgetItem(LONG))
    table.setWordWrap(False)
    return table


def mouse_only(widget):
    widget.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    return widget


def only_an_icon():
    (tool := QToolButton()).setDefaultAction(action(tool, "Pause", "", print, "pause"))
    return tool


def behind_a_trap():
    trap = QTableWidget(2, 2, accessibleName="Table")  # Tab goes round its cells
    return container(column(trap, button("After it", print), button("And this", print)))


class Painted(QWidget):
    def mousePressEvent(self, event):
        event.accept()


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: sized(label(LONG), 80), "clipped: QLabel"),
        (lambda: sized(label(LONG, wrap=True), 80), "clipped: QLabel"),
        (lambda: sized(button(LONG, print), 80), "clipped: QPushButton"),
        (lambda: drop_down("Choice", {0: LONG}, width=80), "clipped: QComboBox"),
        (lambda: line_edit("Field", LONG, width=80), "clipped: QLineEdit"),
        (short_label, f"clipped: “{LONG}"),
        (sticking_out, "clipped: QLabel"),
        (narrow_table, "clipped: QTableWidget"),
        (lambda: sized(QWidget(), 1300), "clipped: the window"),
        (lambda: label("Run `this`"), "backticks"),
        (lambda: line_edit(""), "no name"),
        (lambda: drop_down("", {0: "A"}), "no name"),
        (only_an_icon, "only an icon"),
        (lambda: mouse_only(button("Go", print)), "no keyboard"),
        (lambda: sized(Painted(accessibleName="Map"), 80), "no keyboard"),
        (behind_a_trap, "no keyboard"),
    ],
)
def test_each_check_can_fail(app, qtbot, make, fault):
    sound = column(label("Fine"), button("Fine", print), line_edit("Fine"))
    qtbot.addWidget(window := container(sound))
    window.show()
    assert faults_in(window) == []
    sound.addWidget(make())
    settle(window)
    found = faults_in(window)
    assert found and all(each.startswith(fault.partition(":")[0]) for each in found)
    assert any(each.startswith(fault) for each in found), found
