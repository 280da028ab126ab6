import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QLabel

from kumite.agents.library import library
from kumite.gui.desktop.quitting import QuitDialog
from kumite.gui.train.minutes_box import MinutesBox
from kumite.gui.train.snapshot import clock_text, count_text
from kumite.gui.widgets.basics import select
from kumite.gui.widgets.confirm_dialog import ConfirmDialog
from kumite.training.checkpoints import CONFIG
from kumite.training.corrections.checkpoint_copy import fight_match
from kumite.training.runs import _LOW_PRIORITY, Run, RunState, all_runs, create_run, runs_folder

PATIENCE = 240_000
TINY = """checkpoint_seconds = 0.5
opponents = ["cpu:1"]
characters = ["Gorm"]
network.hidden = [16]
ppo = { envs = 8, rollout = 64, epochs = 1, minibatches = 1 }
"""
NO_TORCH = """
import sys
from kumite.gui.app import application
from kumite.gui.window import MainWindow
application()
window = MainWindow()
window.open_page("Train").form.choice.missing
sys.exit(", ".join({"torch", "ray", "stable_baselines3"} & sys.modules.keys()) or None)
"""


@pytest.fixture
def page(window):
    return window.open_page("Train")


@pytest.fixture
def until(qtbot):
    return lambda holds: qtbot.waitUntil(lambda: bool(holds()), timeout=PATIENCE)


def stored_run(name, config="minutes = 1", rates=(), **notes):
    """As the command line leaves one."""
    run = Run(runs_folder() / f"run-{len(all_runs())}")
    run.folder.mkdir(parents=True)
    (run.folder / CONFIG).write_text(config)
    run.note(**{"name": name, "created": len(all_runs()), "state": "stopped"} | notes)
    points = [
        {"steps": 1000 * n, "seconds": 10 * n, "win_rate": rate, "reward": -n}
        for n, rate in enumerate(rates, 1)
    ]
    run.progress_file.write_text("".join(json.dumps(point) + "\n" for point in points))
    return run


def rows(page):
    model = page.table.view.model()
    return [[model.index(r, c).data() for c in (0, 2, 3, 4)] for r in range(model.rowCount())]


def previewed(preview):
    return preview._listener and preview._listener.match


def command(widget, text):
    return next(each for each in widget.findChildren(QAction) if each.text() == text)


def asked(page):
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return page.findChild(ConfirmDialog)


@pytest.mark.medium
def test_a_dropped_config_is_trained_watched_stopped_resumed_and_fought(
    qtbot, window, page, until, tmp_path
):
    form, detail, preview = page.form, page.detail, page.detail.preview_card.preview
    window.open_page("Play")
    (path := tmp_path / "Zoë's bot.TOML").write_bytes(b"\xef\xbb\xbf" + TINY.encode())
    window.open_file(path)
    until(lambda: form.choice.file == path)
    assert page.isVisible() and form.minutes.text() == "No limit" and not all_runs()
    form.name.setText("<b>Rocky</b>")
    form.start_button.click()
    form.start_button.click()
    until(lambda: preview.scene and detail.snapshot.recent("win_rate") is not None)
    assert len(detail.tabs.curves[0].line.getData()[0])
    (run,) = all_runs()
    assert detail.title.text() == "<b>Rocky</b>" and detail.state.text() == "Training"
    assert preview.scene.seats[0].name.startswith("After ")
    assert preview.scene.seats[1].name == "CPU level 1"
    assert preview.scene.label("character", 0) == "Gorm"
    assert not command(detail, "Remove…").isEnabled()
    assert psutil.Process(page.trainers.running[0]._process.pid).nice() == _LOW_PRIORITY

    assert Path(fight_match(run).players[1]).stem == "b Rocky b in training"

    window.open_page("Settings")
    assert previewed(preview) is None
    window.open_page("Train")
    assert run.folder.name in previewed(preview).agent

    detail.go_button.click()
    until(lambda: detail.status.text() == "In your library as <b>Rocky</b>")
    until(lambda: not page.work_in_progress())
    assert "Training" in detail.tabs.log.toPlainText() and window.context.store().count() == 0
    with qtbot.waitSignal(window.context.match_wanted):
        detail.fight_button.click()
    fight = window.open_page("Play").fight
    window.open_page("Play").lobby.start()  # once the person has chosen a character
    until(lambda: fight.playing and fight.playing.header)
    assert fight.playing.header.players[1].name == "<b>Rocky</b>"
    fight.leave()

    window.open_page("Train")
    steps = run.points()[-1]["steps"]
    assert detail.go_button.text() == "Resume"
    detail.go_button.click()
    until(lambda: run.points()[-1]["steps"] > steps)
    window.asks_before_quitting = True
    window.close()
    question = window.findChild(QuitDialog)
    assert "<b>Rocky</b> is training" in question.work.text() and run.state() is RunState.RUNNING
    question.quit_button.click()
    until(lambda: not window.isVisible())
    assert run.state() is RunState.STOPPED and len(library.entries()) == 1
    assert int(run.checkpoints()[-1].name) == run.points()[-1]["steps"] > steps


def test_the_untrained_agent_is_the_chosen_character(page, until):
    until(lambda: page.nothing.preview.scene and page.form.own.tiles)
    assert previewed(page.nothing.preview).characters == ("Ren",)
    page.form.own.tiles["Suzu"].click()
    assert previewed(page.nothing.preview).characters == ("Suzu",)


@pytest.mark.medium
def test_runs_from_elsewhere_appear_and_are_searched_opened_and_removed(page, qtbot, until):
    until(lambda: page.nothing.preview.scene)
    stored_run("Slow & steady", rates=(0.1, 0.25, 0.5))
    doomed = stored_run("Doomed", state="failed", problem="The disk is full.")
    until(lambda: len(rows(page)) == 2)
    assert previewed(page.nothing.preview) is None
    assert rows(page)[1] == ["Slow & steady", "\N{EN DASH}", "0:30", "Stopped"]
    page.table.search.setText("FAILED")
    until(lambda: len(rows(page)) == 1)
    qtbot.keyClick(page.table.view, Qt.Key.Key_Return)
    until(lambda: page.detail.banner.text() == "The disk is full.")
    assert not page.detail.fight_button.isEnabled()
    command(page.detail, "Remove…").trigger()
    qtbot.keyClick(asked(page), Qt.Key.Key_Return)
    assert asked(page) is None and doomed.folder.exists()
    command(page.detail, "Remove…").trigger()
    asked(page).yes.click()
    until(page.form.isVisible)
    assert [run.name for run in all_runs()] == ["Slow & steady"]


def test_the_curves_and_the_payoff_table_show_the_run(page, until):
    run = stored_run("League", 'method = "league"', rates=(0.1, 0.25, 0.5), state="finished")
    table = {"names": ["early", "late"], "wins": [[0.5, 0.2], [0.8, 0.5]]}
    (run.folder / "payoff.json").write_text(json.dumps(table))
    page.show_run(run)
    until(lambda: page.detail.snapshot)
    tabs = page.detail.tabs
    drawn = [[list(axis) for axis in curve.line.getData()] for curve in tabs.curves]
    assert drawn == [[[10, 20, 30], [0.1, 0.25, 0.5]], [[10, 20, 30], [-1, -2, -3]]]
    command(tabs.bar, "Next tab").trigger()
    heat = tabs.payoff
    assert heat.isVisible()
    assert heat.words_at(heat.cell(1, 0).center()) == "late wins 80% against early"
    picture = heat.grab().toImage()
    won, lost = (
        picture.pixelColor(int(box.left()) + 8, int(box.center().y()))
        for box in (heat.cell(1, 0), heat.cell(0, 1))
    )
    assert won.green() > won.red() and lost.red() > lost.green()
    page.detail.go_button.click()
    assert asked(page).findChild(MinutesBox).text() == "5 min"
    asked(page).reject()
    page.show_run(stored_run("Plain"))
    assert tabs.bar.buttons["Pay-off"].isHidden() and tabs.curves[0].isVisible()


def test_a_run_of_a_newer_kumite_is_listed_and_left_alone(page, until):
    page.show_run(stored_run("Later", "format = 99"))
    until(lambda: "newer Kumite" in page.detail.banner.text())
    assert not page.detail.go_button.isEnabled()


def test_what_cannot_start_says_why_in_place(window, page, until, tmp_path):
    (path := tmp_path / "typo.toml").write_text("minuts = 3")
    window.open_file(path)
    until(lambda: "minuts" in page.form.banner.text())
    stored_run("Taken")
    page.form.name.setText("taken")
    page.form.start_button.click()
    until(lambda: "already a run named" in page.form.banner.text())
    assert len(all_runs()) == 1 and page.form.name.text() == "taken"


def test_a_config_that_starts_from_an_agent_keeps_its_game(window, page, until, tmp_path):
    (path := tmp_path / "more.toml").write_text('start_from = "a boxer"')
    page.form.take_file(path)
    until(lambda: page.form.choice.file)
    wanted = []
    page.form.wanted.disconnect()
    page.form.wanted.connect(wanted.append)
    page.form.start_button.clicked.emit()
    assert wanted[0].given() == {"name": "more", "start_from": "a boxer"}


def test_a_tournament_dropped_here_goes_to_its_own_page(window, page, until, tmp_path):
    (path := tmp_path / "cup.toml").write_text('entrants = ["idle"]')
    window.open_file(path)
    assert not page.isVisible()
    until(lambda: window.open_page("Tournaments").findChild(ConfirmDialog))
    window.open_page("Tournaments").findChild(ConfirmDialog).reject()


def test_without_the_extra_it_says_how_to_get_it(window, monkeypatch):
    monkeypatch.setattr("kumite.system.extras.find_spec", lambda name: None)
    form = window.open_page("Train").form
    assert form.start_button.isEnabled() and "built-in learner" in form.learner.text()
    form.tabs.open("Presets and files")
    form.list.setCurrentRow([each.title for each in form.choices].index("Pixels"))
    assert form.missing.isVisible() and "--extra train" in form.missing.text()
    assert not form.start_button.isEnabled() and "Stable-Baselines3" in form.learner.text()
    form.tabs.open("New agent")
    assert form.start_button.isEnabled() and not form.missing.isVisible()


def test_the_choices_make_a_config_that_can_be_trained(page, until):
    form, own, wanted = page.form, page.form.own, []
    form.wanted.disconnect()
    form.wanted.connect(wanted.append)
    until(lambda: own.style_choice.count() == 5)
    own.tiles["Gorm"].click()
    for field, value in (
        (own.reactions, 15),
        (own.opponents, "self"),
        (own.style_choice, "zoning"),
    ):
        select(field, value)
    form.start_button.click()
    select(own.opponents, "")
    form.start_button.click()
    first, second = (create_run(each.changed(name=each.method)).config() for each in wanted)
    assert (first.characters, first.opponents, first.minutes) == (["Gorm"], ["self"], 1)
    assert (first.view_settings.delay, first.rewards.zoning, first.rewards.varied) == (15, 1, 0)
    assert (wanted[0].name, first.method, second.method) == ("Zoning Gorm", "ppo", "league")


@pytest.mark.medium
def test_the_large_figure_is_the_measured_level(page, until):
    run = stored_run("Climber", rates=(0.1,))
    with run.progress_file.open("a") as file:
        file.write('{"steps": 2000, "seconds": 20, "level": 5, "level_win_rate": 0.75}\n')
        file.write('{"steps": 3000, "seconds": 30, "win_rate": 0.2}\n')
    until(lambda: rows(page) == [["Climber", "Level 5", "0:30", "Stopped"]])
    page.show_run(run)
    until(lambda: page.detail.win_rate.value.text() == "Level 5")
    assert "75%" in page.detail.win_rate.note.text()


def test_it_fits_the_smallest_window_with_the_longest_name(window, page, until):
    page.show_run(stored_run("W" * 44, rates=(1, 1)))
    until(lambda: page.detail.snapshot)
    assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 720
    assert all(
        each.textFormat() == Qt.TextFormat.PlainText
        for each in page.findChildren(QLabel)
        if each.text()
    )


@pytest.mark.medium
def test_the_window_loads_no_learning_library():
    subprocess.run([sys.executable, "-c", NO_TORCH], check=True)


def test_figures_are_short():
    counts = (0, 999, 1000, 12_345, 999_600, 2e9)
    assert [count_text(each) for each in counts] == ["0", "999", "1k", "12.3k", "1M", "2B"]
    assert [clock_text(each) for each in (0, 59.6, 3725)] == ["0:00", "1:00", "1:02:05"]
