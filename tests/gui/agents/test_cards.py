"""The cards of agents and games."""

import pytest
from support.player import click_card, finish_tasks, settle
from support.playing import play

from kumite.gui.agents.gallery import AgentGallery
from kumite.matches.ratings.leaderboard import leaderboard
from kumite.matches.ratings.repository import RatingRepository
from kumite.matches.roster import AgentListing


def wanted_by(qtbot, signal, gallery, place, title):
    signal.disconnect()  # so that no match starts
    with qtbot.waitSignal(signal) as wanted:
        click_card(gallery, place, title)
    return wanted.args[0]


@pytest.mark.medium
def test_cards_show_ratings_and_results_and_start_a_match_in_one_click(qtbot, window):
    context, store = window.context, window.context.store()
    for seed, opponent in enumerate(("idle", "idle", "cpu:8")):
        play("random", opponent, store, seed=seed)
    board = leaderboard(store, RatingRepository(store).boards()[0]).agents
    gallery = window.open_page("Agents").library.gallery
    finish_tasks(qtbot)
    settle(window)
    place = [each.name for each in gallery.items].index("random")
    agent = gallery.items[place]
    assert gallery.rating_of(agent) == next(row.rating for row in board if row.name == "random")
    assert gallery.describe(agent).endswith("last results W W L")
    assert list(gallery.button_areas(place)) == ["Fight", "Watch"]
    watched = wanted_by(qtbot, context.match_wanted, gallery, place, "Watch")
    assert watched.players[0] == "random" and watched.players[1].startswith("cpu:")

    gallery = window.open_page("Games").gallery
    finish_tasks(qtbot)
    settle(window)
    words = gallery.describe(gallery.items[0])
    assert f"Best: {board[0].name}" in words and "cpu:8 beat random" in words
    assert wanted_by(qtbot, context.game_wanted, gallery, 0, "Fight") == "dojo"
    with qtbot.waitSignal(context.match_wanted) as wanted:
        click_card(gallery, 0, "Watch")
    assert wanted.args[0].game == "dojo"


def test_only_the_cards_on_screen_are_painted(app, qtbot, monkeypatch):
    qtbot.addWidget(gallery := AgentGallery())
    painted = set()
    monkeypatch.setattr(gallery, "paint_face", lambda painter, area, item: painted.add(item.name))
    gallery.resize(800, 600)
    agents = [AgentListing(str(number), "script", "") for number in range(1000)]
    gallery.show_items(agents, lambda _: False)
    gallery.grab()
    assert 0 < len(painted) < 30


def test_the_scroll_bar_is_off_while_every_card_is_in_view(qtbot, window):
    gallery = window.open_page("Agents").library.gallery
    finish_tasks(qtbot)
    bar, agent = gallery.verticalScrollBar(), gallery.items[0]
    for count, scrolls in ((60, True), (1, False)):
        gallery.show_items([agent] * count, bool)
        gallery.doItemsLayout()
        assert bar.isEnabled() == scrolls
