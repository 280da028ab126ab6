import pyqtgraph
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPlainTextEdit
from support.player import finish_tasks
from support.playing import write_script
from support.tournaments import run, store_result

from kumite.gui import theme
from kumite.gui.widgets.confirm_dialog import ConfirmDialog
from kumite.matches.tournaments.repository import TournamentRepository
from kumite.matches.tournaments.rules import TournamentEntry
from kumite.replays.store import Store

PATIENCE = 120_000


@pytest.fixture
def page(window):
    return window.open_page("Tournaments")


def cells(table, column):
    model = table.view.model()
    return [model.index(row, column).data() for row in range(model.rowCount())]


def click(qtbot, view, row, column):
    place = view.visualRect(view.model().index(row, column)).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)


def asked(qtbot, page):
    qtbot.waitUntil(lambda: page.findChild(ConfirmDialog) is not None, timeout=PATIENCE)
    return page.findChild(ConfirmDialog)


def test_a_file_is_shown_and_nothing_of_it_runs_unasked(window, page, qtbot, tmp_path):
    script = write_script(tmp_path, f"open({str(tmp_path / 'ran')!r}, 'w')\ndef act(o): ...")
    window.open_file(write_script(tmp_path, 'entrants = ["bot.py", "idle"]', "cup.toml"))
    question = asked(qtbot, page)
    assert question.findChild(QPlainTextEdit).toPlainText() == f"{script}\nidle"
    with qtbot.waitSignal(question.rejected):
        qtbot.keyClick(question, Qt.Key.Key_Return)
    finish_tasks(qtbot)
    assert (
        TournamentRepository(page.context.store()).tournaments() == []
        and not (tmp_path / "ran").exists()
    )


def test_a_tournament_is_made_played_and_watched(page, qtbot):
    page.show_form()
    form, detail = page.form, page.detail
    qtbot.waitUntil(lambda: form.picker.list.count() > 0, timeout=PATIENCE)
    form.picker.add("cpu:1")
    form.start_button.click()
    qtbot.waitUntil(lambda: "needs 2 or more, not 1" in form.banner.text(), timeout=PATIENCE)
    form.picker.add("cpu:8")
    form.pairs.setValue(2)
    form.start_button.click()
    qtbot.waitUntil(lambda: len(detail.matches.items) == 4 and not page.runs, timeout=PATIENCE)
    qtbot.waitUntil(lambda: cells(detail.ranks, 5) == ["4-0-0", "0-0-4"], timeout=PATIENCE)
    assert detail.status.text() == "cpu:8 wins.  4 matches."
    assert (cells(detail.ranks, 2), detail.cross_table.item(0, 1).text()) == (["4", "0"], "4/4")
    # Workers finish in any order.
    assert sorted(cells(detail.matches, 1)) == ["cpu:1 vs cpu:8"] * 2 + ["cpu:8 vs cpu:1"] * 2
    with qtbot.waitSignal(page.context.replay_wanted):
        click(qtbot, detail.matches.view, 0, 1)


@pytest.mark.medium
def test_a_running_match_is_watched_and_the_tournament_paused(window, page, qtbot, tmp_path):
    write_script(tmp_path, "import time\ndef act(o):\n    time.sleep(0.2)\n    return 0, 0")
    window.open_file(write_script(tmp_path, 'pairs = 1\nentrants = ["bot.py", "idle"]', "a.toml"))
    asked(qtbot, page).yes.click()
    window.activateWindow()  # no window manager is there to do it
    qtbot.waitUntil(lambda: "Playing…" in cells(page.detail.matches, 3), timeout=PATIENCE)
    assert "running" in page.work_in_progress()
    click(qtbot, page.detail.matches.view, 0, 1)
    qtbot.waitUntil(lambda: page.live.viewer.scene is not None, timeout=PATIENCE)
    assert page.live.viewer.scene.picture.any()
    qtbot.keyClick(page.live.viewer, Qt.Key.Key_Escape)
    page.detail.run_button.click()
    qtbot.waitUntil(
        lambda: page.detail.status.text() == "Paused: 0 of 2 matches.", timeout=PATIENCE
    )
    assert page.work_in_progress() == ""


@pytest.mark.medium
def test_a_bracket_shows_forfeits_and_names_stay_text(page, qtbot, tmp_path):
    name, crasher = "<h1>=1+1</h1>", write_script(tmp_path, "def act(o): 1 / 0")
    with Store() as store:
        entry = TournamentEntry(agent=str(crasher), name=name)
        run(store, "cpu:8", "cpu:1", entry, format="knockout", name=name)
    page.open_tournament(1)
    detail = page.detail
    qtbot.waitUntil(lambda: len(detail.matches.items) == 4 and bool(detail.ranks.items))
    assert (cells(detail.ranks, 1)[2], cells(detail.ranks, 6)[2]) == (name, "2 lost")
    (title,) = (each for each in detail.findChildren(QLabel) if each.text() == name)
    assert title.textFormat() == Qt.TextFormat.PlainText
    tie = detail.bracket.box(0, 1).center().toPoint()
    qtbot.mouseClick(detail.bracket, Qt.MouseButton.LeftButton, pos=tie)
    forfeits = [f"cpu:1 wins by forfeit: {name} crashed"] * 2
    qtbot.waitUntil(lambda: cells(detail.matches, 3) == forfeits)


def test_a_leaderboard_row_opens_to_its_versions(page, qtbot):
    with Store() as store:
        for version, winner in (("first", 1), ("second", 0)):
            store_result(store, ("bot", "/bot.py", version), "cpu:1", winner)
    page.tabs.open("Leaderboards")
    table = page.boards.table
    qtbot.waitUntil(lambda: cells(table, 2) == ["bot", "cpu:1"])
    assert (cells(table, 1), cells(table, 5)) == (["Prov."] * 2, ["363 or more", "fixed"])
    table.view.selectRow(0)
    assert [round(y) for y in page.boards.chart.listDataItems()[0].yData] == [809, 1191]
    click(qtbot, table.view, 0, 0)
    qtbot.waitUntil(lambda: [name.strip() for name in cells(table, 2)][1:3] == ["second", "first"])


@pytest.mark.medium
def test_namesakes_ties_and_forfeits_can_be_read(page, qtbot, tmp_path):
    scripts = {"ann": "def act(o): return 0, 0", "bob": "def act(o): 1 / 0", "cy": "1 / 0"}
    scripts["dee"] = scripts["bob"]
    for name in scripts:
        (tmp_path / name).mkdir()
    with Store() as store:
        run(store, *(write_script(tmp_path / name, code) for name, code in scripts.items()))
    page.open_tournament(1)
    detail = page.detail
    qtbot.waitUntil(lambda: cells(detail.ranks, 0) == ["1", "2", "2", "4"])
    grid, view = detail.cross_table, detail.ranks.view
    assert [grid.verticalHeaderItem(n).text() for n in range(4)] == cells(detail.ranks, 0)
    assert [grid.horizontalHeaderItem(n).text() for n in range(4)] == ["ann", "bob", "dee", "cy"]
    assert detail.note.text().startswith("* Not linked")
    assert view.columnWidth(6) >= view.sizeHintForColumn(6)
    inks = [view.model().index(n, 6).data(Qt.ItemDataRole.ForegroundRole) for n in (0, 3)]
    assert inks == [theme.colour(theme.MUTED), theme.colour(theme.DANGER)]


def test_the_history_has_every_interval_also_from_before_the_link_to_the_cpu(page, qtbot):
    with Store() as store:
        for opponent, winner in (("b", 0), ("b", 1), ("b", 0), ("cpu:1", 0)):
            store_result(store, "a", opponent, winner)
    page.tabs.open("Leaderboards")
    chart = page.boards.chart
    qtbot.waitUntil(lambda: len(chart.listDataItems()) == 2)
    now, before = (i.opts for i in chart.plotItem.items if isinstance(i, pyqtgraph.ErrorBarItem))
    assert (list(before["x"]), list(now["x"])) == ([1, 2, 3], [4])
    ends = now["y"][0] - now["bottom"][0], now["y"][0] + now["top"][0]
    assert ends == pytest.approx(
        (page.boards.table.current().row.rating.low, chart.viewRange()[1][1])
    )


def test_a_faulty_file_is_explained_in_place(window, page, qtbot, tmp_path):
    window.open_file(write_script(tmp_path, "pairs = 0", "cup.toml"))
    qtbot.waitUntil(lambda: "cup.toml, line 1: pairs" in page.banner.text(), timeout=PATIENCE)
