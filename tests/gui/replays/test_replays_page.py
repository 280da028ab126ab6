import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from support.player import WAIT_MS, tap

from kumite.gui.widgets import table
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner


@pytest.fixture
def store(window):
    store = window.context.store()
    for players in (("cpu:8", "idle"), ("idle", "cpu:8"), ("idle", "idle")):
        Runner(MatchRequest(players, seed=2), store=store).run()
    return store


def loaded(qtbot, window, title):
    page = window.open_page(title)
    qtbot.waitSignal(page.table.loaded).wait()
    return page


@pytest.mark.parametrize("title", ["Replays", "Stats"])
def test_an_empty_page_leads_back_to_play(qtbot, window, play, title):
    states = window.open_page(title).findChildren(table.EmptyState)
    qtbot.waitUntil(lambda: any(state.isVisible() for state in states))
    (shown,) = (state for state in states if state.isVisible())
    shown.findChild(type(play.lobby.start_button)).click()
    assert play.isVisible()


def test_the_list_searches_and_loads_further_pages(qtbot, window, store, monkeypatch):
    monkeypatch.setattr(table, "PAGE_ROWS", 2)
    listing = window.open_page("Replays").table
    qtbot.waitUntil(lambda: [record.id for record in listing.items] == [3, 2, 1])
    listing.search.setText("CPU:8")
    qtbot.waitUntil(lambda: [record.id for record in listing.items] == [2, 1])
    listing.search.setText("'; <nobody>")
    qtbot.waitUntil(lambda: not listing.view.isVisible())


def test_the_player_seeks_steps_both_ways_and_stops_at_the_end(qtbot, window, store):
    player = loaded(qtbot, window, "Replays").player
    tap(window, "Return")
    qtbot.waitUntil(lambda: player.viewer.scene is not None, timeout=WAIT_MS)
    qtbot.waitUntil(lambda: player.viewer.scene.frame > 3)
    last = len(store.replay(3)) - 1

    def shows(frame):
        qtbot.waitUntil(lambda: player.viewer.scene.frame == frame)
        return player.viewer.scene.row == player.controller.replay.rows[frame]

    tap(window, "Space")
    bar = player.timeline
    QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=QPoint(round(bar.scale.x(last / 2)), 50))
    middle = player.controller.position
    assert middle == pytest.approx(last / 2, rel=0.01) and shows(middle)
    for key, frame in (
        ("Comma", middle - 1),
        ("Comma", middle - 2),
        ("Period", middle - 1),
        ("Home", 0),
        ("Comma", 0),
        ("End", last),
        ("Period", last),
        ("Left", last - 60),
    ):
        tap(window, key)
        assert shows(frame)
    player.speed.setCurrentIndex(player.speed.count() - 1)
    tap(window, "Space")
    assert shows(last) and player.pause_action.text() == "Play"
    tap(window, "Escape")
    assert not player.isVisible()


def test_a_replay_that_is_gone_is_reported_in_the_list(qtbot, window):
    page = window.open_page("Replays")
    page.open_replay(7)
    qtbot.waitUntil(lambda: "no replay 7" in page.banner.text())
