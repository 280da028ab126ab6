"""Follows each tutorial as its reader would. `SCREENSHOTS=docs/images` takes its pictures anew."""

import os
import re
import shlex
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox
from support import player
from support.player import click, finish_tasks, settle

from kumite.cli.main import main
from kumite.engine import pad
from kumite.engine.rows import Struck
from kumite.gui.train.preview import Preview
from kumite.gui.widgets.card_gallery import CardGallery
from kumite.gui.workshop.view import Workshop
from kumite.matches import request
from kumite.training.runs import RunState, all_runs

pytestmark = pytest.mark.medium

TUTORIALS = Path(__file__).parents[2] / "docs" / "tutorials"
PICTURES = os.environ.get("SCREENSHOTS") and Path(os.environ["SCREENSHOTS"]).absolute()
STEP = re.compile(r"\*\*(.+?)\*\*|^```(?:python|toml|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Reader:
    """Takes a page's steps in order: each bold control or key, and each block of code."""

    def __init__(self, name, qtbot, capsys):
        self.page = (TUTORIALS / f"{name}.md").read_text(encoding="utf-8")
        self.steps = [bold or code for bold, code in STEP.findall(self.page)]
        self.window, self._qtbot, self._capsys = None, qtbot, capsys

    def save(self):
        code = self.steps.pop(0)
        Path(re.match(r"# (\S+)\n", code)[1]).write_text(code, encoding="utf-8")

    def command(self):
        with pytest.raises(SystemExit) as ending:
            main(shlex.split(self.steps.pop(0).removeprefix("kumite ")))
        output = self._capsys.readouterr()
        assert not ending.value.code, output.err
        return output.out

    def python(self):
        exec(self.steps.pop(0), {})
        return self._capsys.readouterr().out

    def hold(self, send=QTest.keyPress):
        keys = QKeySequence(self.steps.pop(0))[0]
        self.window.activateWindow()
        settle(self.window)
        send(self.window.windowHandle(), keys.key(), keys.keyboardModifiers())
        return keys.key()

    def release(self, *keys):
        for key in keys:
            QTest.keyRelease(self.window.windowHandle(), key)

    def tap(self):
        self.hold(QTest.keyClick)

    def click(self):
        words = self.steps.pop(0)

        def shown():
            buttons = self.window.findChildren(QAbstractButton)
            usable = (each for each in buttons if each.isVisible() and each.isEnabled())
            return [each for each in usable if each.text().strip() == words]

        self.until(shown)
        settle(self.window)
        click(shown()[0])

    def choose(self):
        words = self.steps.pop(0)

        def shown():
            lists = (each for each in self.window.findChildren(QComboBox) if each.isVisible())
            return [one for one in lists if one.findText(words, Qt.MatchFlag.MatchStartsWith) >= 0]

        self.until(shown)
        player.choose(shown()[0], words)

    def until(self, holds):
        self._qtbot.waitUntil(lambda: bool(holds()), timeout=240_000)  # a learner may compile

    def sees(self, picture):
        assert f"](../images/{picture}.png)" in self.page
        if PICTURES:
            settle(self.window)
            self.window.grab().save(str(PICTURES / f"{picture}.png"))


@pytest.fixture
def read(qtbot, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(request.secrets, "randbelow", lambda _: 1)
    return lambda name: Reader(name, qtbot, capsys)


def test_the_player(read, qtbot, window):
    you = read("player")
    you.window = window
    play, store = window.open_page("Play"), window.context.store()
    window.show_welcome()
    you.click()
    fight = player.skip_intro(qtbot, play.fight)

    def row():
        return fight.viewer.scene.row

    def is_close():
        return abs(row()["x"][0] - row()["x"][1]) < 75

    walk = you.hold()
    you.until(is_close)
    you.release(walk)
    kick = you.hold()
    you.until(lambda: row()["pad"][0] == pad.button(4) and row()["stance"][0] in (2, 3))
    you.sees("player-fight")
    you.release(kick)
    guard = you.hold(), you.hold()
    you.until(lambda: row()["pad"][0] == pad.LEFT | pad.DOWN)
    you.release(*guard)
    player.hurry(qtbot, fight)
    player.wait_for_menu(qtbot, fight)
    finish_tasks(qtbot)
    assert store.record(1).result.winner == 1 and fight.viewer.scene.label("character", 0) == "Suzu"
    you.sees("player-coach")

    you.click()
    you.until(lambda: "Replays" in window._pages)
    review = window.open_page("Replays").player
    you.until(lambda: review.review and review.viewer.scene and review.coach.cards.advice)
    assert review.coach.isVisible() and review.controller.playing
    assert review.coach.cards.advice[0].moments[0].frame in review.timeline.loop
    you.tap(), you.tap(), you.tap()
    you.until(lambda: review.viewer.scene.boxes)
    you.sees("player-replay")

    you.click()
    you.until(fight.drill_panel.isVisible)
    you.click()
    you.until(review.isVisible)
    you.tap()
    you.click(), you.click()
    player.skip_intro(qtbot, fight)
    walk = you.hold()
    you.until(lambda: abs(row()["x"][0] - row()["x"][1]) < 60)
    you.release(walk)
    you.tap()
    you.until(lambda: row()["combo"][0] or row()["struck"][1] == Struck.HIT)
    you.until(lambda: fight.practice_panel.hits.value.text() == "1")
    assert fight.match.header.players[0].character == "Suzu"  # as in the first fight
    you.sees("player-practice")

    you.tap()
    you.until(lambda: "Train" in window._pages)
    you.choose(), you.choose()
    you.click()
    you.until(lambda: any(run.state() is RunState.RUNNING for run in all_runs()))
    [run] = all_runs()
    seconds = 45 if PICTURES else 0
    while not any(point["seconds"] >= seconds for point in run.points()):
        assert run.state() is RunState.RUNNING, run.problem()
        qtbot.wait(250)
    you.sees("train")
    you.click()
    you.until(lambda: window._pages["Train"].detail.go_button.text() == "Resume")
    you.click(), you.click()
    you.until(lambda: store.count() == 2)
    rival = store.record(2)
    assert rival.names == ("human", run.name) and run.config().characters == ["Gorm"]
    assert run.config().view_settings.delay == 15 and not you.steps


def test_the_bot_author(read, qtbot, open_window):
    you = read("bot-author")
    you.save()
    assert "bot won 0, cpu:4 won 3" in you.command()
    assert re.search(r"1\. You were hit without blocking.*\n +Hold away", you.command())
    you.save()
    assert "bot is stronger than cpu:4" in you.command()
    you.command()
    you.window = open_window()
    you.tap()
    you.until(lambda: "Agents" in you.window._pages)
    finish_tasks(qtbot)
    gallery = you.window._pages["Agents"].findChild(CardGallery)
    settle(you.window)
    player.click_card(gallery, 0, you.steps.pop(0))
    you.until(lambda: you.window.findChild(Workshop))
    shop = you.window.findChild(Workshop)
    you.until(lambda: shop.ring.fight and shop.ring.fight.decisions)
    you.click()
    you.until(shop.outcome.text)
    finish_tasks(qtbot)
    you.sees("workshop")
    assert shop.code.editor.toPlainText() == Path("bot.py").read_text() and not you.steps


@pytest.mark.parametrize("benchmarks", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.timeout(1800)
def test_the_researcher(read, qtbot, open_window, benchmarks):
    you = read("researcher")
    you.save()
    you.command()
    you.window = open_window()
    you.tap()
    you.until(lambda: "Train" in you.window._pages)
    finish_tasks(qtbot)
    you.window._pages["Train"].table.view.setFocus()
    you.tap()
    you.until(
        lambda: any(one.isVisible() and one.scene for one in you.window.findChildren(Preview))
    )
    you.sees("researcher-curves")
    you.window.close()
    at_once, late = map(int, re.findall(r": (\d+)%", you.python()))
    assert at_once > max(late, 50)
    if benchmarks:
        assert "not the standard" in you.command()
        table = you.command()
        assert r"\begin{tabular}" in table and "not the standard" not in table
    else:
        del you.steps[:2]
    assert f"version = {{{you.command().split()[1]}}}" in you.page and not you.steps
