import csv

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from support.player import WAIT_MS, finish_tasks, settle
from support.playing import play
from support.stored import add_match

from kumite.replays.record import Ending

ODD = "=<b>b</b>"


@pytest.fixture
def page(qtbot, window):
    store = window.context.store()
    add_match(store, "old", "older", rules="0")
    add_match(store, "a", ODD, days_ago=3)
    add_match(store, ODD, "a", 1)
    add_match(store, "a", "c", 1)
    add_match(store, "a", "c", 0, Ending.FORFEIT_CRASH)
    page = window.open_page("Stats")
    qtbot.waitUntil(lambda: bool(page.view.table.items), timeout=WAIT_MS)
    return page


def cells(page):
    model = page.view.table.view.model()
    return [[model.index(r, c).data() for c in range(8)] for r in range(model.rowCount())]


def click_chart(page, x, y):
    settle(page.window())
    chart = page.view.chart
    place = chart.mapFromScene(chart.getViewBox().mapViewToScene(QPointF(x, y)))
    assert chart.rect().contains(place)
    QTest.mouseClick(chart.viewport(), Qt.MouseButton.LeftButton, pos=place)


def opens(qtbot, window, ids, words):
    library = window.open_page("Replays").library
    qtbot.waitUntil(lambda: [each.id for each in library.table.items] == ids)
    assert words in library.narrowing.text()
    window.open_page("Stats")
    finish_tasks(qtbot)
    settle(window)
    return library


def test_the_table_and_the_chart_show_one_version_of_the_rules(qtbot, page):
    assert cells(page) == [
        ["a", "75%", "30 to 95%", "2", "1", "0", "1 / 0", "0"],
        ["c", "50%", "9 to 91%", "1", "0", "0", "0 / 1", "0"],
        [ODD, "0%", "0 to 66%", "0", "2", "0", "0 / 0", "0"],
    ]
    assert page.view.chart.dots.getData()[0].round().tolist() == [75, 50, 0]
    assert [round(end) for end in page.view.chart.bars.opts["x1"]] == [95, 91, 66]
    assert [page.games.itemText(n) for n in (0, 1)] == ["Tally, rules 1", "Tally, rules 0"]
    page.games.activated.emit(1)
    qtbot.waitUntil(lambda: [row[0] for row in cells(page)] == ["old", "older"])


@pytest.mark.medium
def test_a_click_on_any_figure_opens_its_matches(qtbot, window, page):
    view = page.view.table.view
    for column, ids, words in ((3, [3, 2], "a: wins"), (6, [5], "a: forfeits")):
        place = view.visualRect(view.model().index(0, column)).center()
        QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)
        assert not page.isVisible()
        opens(qtbot, window, ids, words)
    click_chart(page, 50, 1)
    opens(qtbot, window, [5, 4], "c: won 1 of 2")

    page.tabs.open("By opponent")
    qtbot.waitUntil(lambda: [row[:2] for row in cells(page)] == [[ODD, "100%"], ["c", "50%"]])
    page.tabs.open("By date")
    qtbot.waitUntil(lambda: [row[1] for row in cells(page)] == ["67%", "100%"])
    click_chart(page, page.view.chart.line.getData()[0][0], 80)
    opens(qtbot, window, [2], "a, 20")

    page.tabs.open("Head to head")
    qtbot.waitUntil(lambda: set(page.view.chart.cells) == {(0, 1), (1, 0), (0, 2), (2, 0)})
    click_chart(page, 2, 0)
    library = opens(qtbot, window, [3, 2], f"a against {ODD}: won 2 of 2")
    window.open_page("Replays")
    library.narrowing.button.click()
    qtbot.waitUntil(lambda: len(library.table.items) == 5)


def test_the_csv_holds_what_the_tab_shows(qtbot, page, tmp_path):
    page.tabs.open("By side")
    page.write_csv(tmp_path / "side.csv")
    qtbot.waitUntil(lambda: "side.csv" in page.notice.text())
    page.tabs.open("Head to head")
    page.write_csv(tmp_path / "pairs.csv")
    qtbot.waitUntil(lambda: "pairs.csv" in page.notice.text())

    def read(name, *keys):
        with (tmp_path / name).open(encoding="utf-8-sig") as file:
            return [[row[key] for key in keys] for row in csv.DictReader(file)]

    assert read("side.csv", "agent", "side", "wins") == [["a", "P1", "1"], ["a", "P2", "1"]]
    assert [f"'{ODD}", "a", "2"] in read("pairs.csv", "agent", "opponent", "losses")


def test_behaviour_stands_side_by_side(qtbot, window):
    for players in (("cpu:8", "idle"), ("cpu:7", "idle")):
        play(*players, window.context.store())
    page = window.open_page("Stats")
    page.tabs.open("Behaviour")
    chart = page.view.chart
    qtbot.waitUntil(lambda: (0, 2) in chart.cells, timeout=WAIT_MS)
    assert chart.cells[0, 2][1].startswith("idle: damage 0 ")
    page.view.picker.menu().aboutToShow.emit()
    page.view.picker.menu().actions()[0].trigger()
    qtbot.waitUntil(lambda: (0, 2) not in chart.cells, timeout=WAIT_MS)
    click_chart(page, 0, 0)
    opens(qtbot, window, [1], "cpu:8: damage")
