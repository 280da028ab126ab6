import pytest
from PySide6.QtWidgets import QAbstractButton, QLabel, QToolButton
from support.player import (
    begin,
    choose,
    click,
    hold_still,
    hurry,
    settle,
    skip_intro,
    tap,
    wait_for_menu,
)
from support.playing import play as play_match
from support.playing import write_script

from kumite.agents.library import adding
from kumite.engine.spec import Mode
from kumite.gui.looks import look_of
from kumite.gui.settings_file import Settings
from kumite.gui.viewer.scene import Overlay
from kumite.matches.request import MatchRequest


def test_fight_it_keeps_the_opponent_and_lets_the_person_choose(qtbot, window, play, tmp_path):
    bot = str(write_script(tmp_path, "def act(observation):\n    return 0, 0\n"))
    window.open_page("Settings")
    window.context.match_wanted.emit(MatchRequest(("human", bot), characters=((), ("vesna",))))
    assert play.lobby.isVisible() and play.fight.match is None
    settle(window)
    click(play.lobby.cards[0].tiles["Gorm"])
    click(play.lobby.start_button)
    request = play.fight.match.request
    assert (request.players, request.characters) == (("human", bot), (("Gorm",), ("Vesna",)))


def test_change_fighters_keeps_both_sides_of_a_match_from_elsewhere(qtbot, window, play):
    fight = begin(qtbot, play, "student", "cpu:6")
    characters = tuple((player.character,) for player in fight.match.header.players)
    tap(window, "Escape")
    fight.menu.buttons["Change fighters"].click()
    request = play.lobby.lineup.request()
    assert (request.players, request.characters) == (("student", "cpu:6"), characters)


def test_a_person_always_starts_at_normal_speed(qtbot, window, play):
    fight = begin(qtbot, play, "idle", "idle")
    choose(fight.speed, "8")
    tap(window, "1")
    assert fight.match.transport.speed == 1
    choose(fight.speed, "8")
    play.start(MatchRequest(("idle", "idle")))
    assert fight.match.transport.speed == 8
    play.start(MatchRequest(("idle", "human")))
    assert fight.match.transport.speed == fight.speed.currentData() == 1


def test_overlays_of_a_review_and_of_live_play_are_apart(qtbot, window, play):
    record = play_match("cpu:8", "idle", window.context.store())
    window.context.replay_wanted.emit(record.id, 0)
    player = window.open_page("Replays").player
    qtbot.waitUntil(lambda: player.viewer.scene is not None)
    player.switch_overlay(Overlay.BOXES)
    fight = begin(qtbot, window.open_page("Play"), "human", "idle")
    fight.switch_overlay(Overlay.HISTORY)
    assert {Overlay.BOXES, Overlay.HISTORY} <= player.viewer.overlays - fight.viewer.overlays
    assert Settings(overlays={"meter": True}).review_overlays == {"meter": True}


def test_a_champion_has_the_same_face_among_the_rivals_as_on_its_card(play):
    lineup = play.lobby.lineup
    agents = [rival for rival in lineup.ladder if not rival.spec.startswith("cpu:")]
    assert agents
    for rival in agents:
        on_card = look_of(lineup.spec, rival.spec, next(iter(rival.characters), ""))
        assert lineup.rival_look(rival.spec) == on_card


@pytest.mark.medium
def test_a_named_player_beats_a_rival_and_is_shown_the_next(qtbot, window, play):
    lobby, fight = play.lobby, play.fight
    profile = lobby.show_profile()
    profile.name.setText(" <b>Zoë</b> & co ")
    profile.accept()
    lobby.rivals_button.click()
    assert (lobby.rivals.name.text(), lobby.rivals.standing.text()[:13]) == (
        "CPU level 1",
        "Next rival, 1",
    )
    lobby.seed.setText("1")
    lobby.start()
    skip_intro(qtbot, fight)
    assert fight.viewer.scene.seats[0].name == "<b>Zoë</b> & co"
    game = fight.match._game
    hold_still(qtbot, fight)
    fight.match.transport.call_in_pause(
        lambda: game.set_cpu(0, 8)
    ).result()  # a good player's hands
    fight.resume()
    hurry(qtbot, fight)
    menu = wait_for_menu(qtbot, fight)
    assert menu.title.text() == "You win"
    menu.buttons["Next rival"].click()
    qtbot.waitUntil(lambda: lobby.rivals.name.text() == "CPU level 2")
    assert lobby.lineup.request().players == ("human", "cpu:2")
    lobby.rivals.tiles["cpu:1"].click()
    assert lobby.rivals.record.text() == "You have won 1, lost 0"
    profile = lobby.show_profile()
    qtbot.waitUntil(lambda: [name for name, _ in profile.table.items] == ["cpu:1"])
    profile.reject()


def test_a_person_is_offered_an_agent_with_a_delay_and_its_own_character(
    qtbot, window, play, tmp_path
):
    write_script(tmp_path / "late", "def act(observation):\n    return 0, 0\n", "agent.py")
    (tmp_path / "late" / "agent.toml").write_text('characters = ["gorm"]\n[view]\ndelay = 15\n')
    adding.add(str(tmp_path / "late"), {})
    window.open_page("Settings")
    lobby = window.open_page("Play").lobby
    qtbot.waitUntil(lambda: lobby.cards[1].agents.findData("late") >= 0)
    assert lobby.lineup.agent(1) == "sentinel"
    choose(lobby.cards[0].agents, "You")
    first = lobby.lineup.agents(1)[0]
    assert first.delay and lobby.lineup.agent(1) == first.spec
    choose(lobby.cards[1].agents, "late")
    assert lobby.lineup.request().characters[1] == ("Gorm",)


def test_the_match_options_are_played_and_offered_only_where_they_hold(qtbot, window, play):
    lobby, options = play.lobby, play.lobby.options
    choose(options.rules["rounds_to_win"], "One round")
    choose(options.rules["round_seconds"], "30")
    choose(options.delay, "20")
    lobby.start()
    header = skip_intro(qtbot, play.fight).match.header
    assert (header.spec.rounds_to_win, header.first_row["timer"]) == (1, 30)
    assert [player.view["delay"] for player in header.players] == [20, 20]
    play.fight.leave()
    lobby.rivals_button.click()
    request = lobby.lineup.request()
    assert (request.rules, request.delay) == ({}, 0)
    assert not any(each.isVisibleTo(options) for each in (options.delay, *options.rules.values()))


@pytest.mark.medium
@pytest.mark.parametrize("tab", ["rivals", *Mode])
def test_the_lobby_has_no_bare_icon_no_backtick_and_no_clipped_label(qtbot, window, play, tab):
    lobby = play.lobby
    window.context.settings.player_name = "W" * 20
    (lobby.rivals_button if tab == "rivals" else lobby.modes[tab]).click()
    settle(window)
    assert (window.width(), window.height()) == (1280, 720)
    for each in (*lobby.findChildren(QLabel), *lobby.findChildren(QAbstractButton)):
        if each.isVisible() and each.text():
            assert "`" not in each.text()
            wraps = isinstance(each, QLabel) and each.wordWrap()
            if wraps:
                assert each.heightForWidth(each.width()) <= each.height(), each.text()
            else:
                assert each.sizeHint().width() <= each.width(), each.text()
        if isinstance(each, QToolButton) and each.isVisible():
            assert each.toolButtonStyle() != each.toolButtonStyle().ToolButtonIconOnly
