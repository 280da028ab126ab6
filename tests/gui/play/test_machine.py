"""A person works a machine in the window: its switches, a start of their own, and its list."""

import json
from dataclasses import replace

import pytest
from PySide6.QtTest import QTest
from support import arcade
from support.player import (
    WAIT_MS,
    VirtualGamepad,
    begin,
    click,
    hold_still,
    next_frame,
    settle,
    tap,
)
from support.playing import runner_for

from kumite.engine.pad import SWITCHES
from kumite.engine.registry import find_game, open_game
from kumite.engine.rows import Phase
from kumite.engine.setup import Setup
from kumite.errors import UsageError
from kumite.games.emulated.gamefiles.editing import change_game
from kumite.games.emulated.library import find_listing
from kumite.gui.settings_file import BINDABLE, Settings, SettingsFile
from kumite.matches.branch import BranchPoint
from kumite.replays.verify import verify

START, SELECT, COIN = SWITCHES.values()


@pytest.fixture
def board(home):
    arcade.write_zip(home / "roms" / "bombjack.zip", arcade.chips())
    return find_listing("bombjack").file


def pads_of(qtbot, fight, frames=5):
    return [int(next_frame(qtbot, fight).row["pad"][0]) for _ in range(frames)]


def credits_at_the_start():
    with open_game("bombjack") as game:
        game.reset(Setup())
        return game.machine.memory(arcade.CREDITS, 1, 1)[0]


@pytest.mark.medium
@pytest.mark.parametrize("snapshots", [True, False])
def test_coins_from_key_gamepad_and_mouse_are_kept_in_a_saved_start(
    qtbot, window, play, board, snapshots
):
    change_game(board, {"mame": {"snapshots": snapshots}})
    gamepad = VirtualGamepad(window)
    fight = begin(qtbot, play, "human", "idle", game="bombjack")
    qtbot.waitUntil(lambda: fight.viewer.scene.frame > 5)
    hold_still(qtbot, fight)
    shown = [button.text() for button in fight.switches.buttons.values() if button.isVisible()]
    assert shown == ["Coin (5 or L3)", "Start (Return or R3)"]
    settle(window)
    for insert in (
        lambda: tap(window, "5"),
        lambda: gamepad.tap("leftstick"),
        lambda: click(fight.switches.buttons["coin"]),
    ):
        insert()
        assert pads_of(qtbot, fight) == [COIN] * 4 + [0]
    tap(window, "Escape")
    fight.menu.buttons["Start matches from here"].click()
    fight.menu.buttons["Save this start"].click()
    qtbot.waitUntil(lambda: "Saving" not in fight.menu.note.text())
    assert fight.menu.note.text().startswith("Saved")
    with qtbot.waitSignal(fight.ended):
        fight.leave()
    gamepad.unplug()
    assert credits_at_the_start() == 3
    assert bool(find_listing("bombjack").file.start.states) == snapshots
    assert verify(window.context.store(), 1).ok


@pytest.mark.medium
def test_a_start_outside_a_fight_is_refused(monkeypatch):
    path = arcade.install_brawl(monkeypatch, lambda text: text.replace("timer == 0", "timer == 8"))
    before, entry = path.read_text(), find_game("brawl")
    with entry.open() as game:
        game.reset(Setup())
        while game.state()["phase"] == Phase.FIGHT:
            game.advance((0, 0), 600)
        with pytest.raises(UsageError, match="must start in a fight"):
            entry.save_start(game)
    assert path.read_text() == before


@pytest.mark.medium
def test_only_a_person_outlasts_an_unmapped_games_limit(window, board):
    change_game(board, {"rules": {"longest_round": 1}})
    store = window.context.store()
    agents = runner_for("random", "idle", store)
    agents.request = replace(agents.request, game="bombjack")
    limit = agents.run().result.frames
    person = runner_for("human", "idle", store, max_frames=2 * limit)
    person.request = replace(person.request, game="bombjack")
    person.take_seat(0, lambda: COIN | SELECT)
    record = person.run()
    assert limit < 62 and record.result.frames == 2 * limit and not record.result.rated
    replay = store.replay(record.id)
    assert set(replay.rows["pad"][:, 0]) == {COIN} and verify(store, record.id).ok
    assert BranchPoint(replay, 9).last_frame_for(("random", "idle")) > len(replay)


def test_play_on_the_games_page_seats_the_user_and_thousands_of_games_can_be_searched(
    qtbot, window, play, board
):
    lobby = play.lobby
    window.context.game_wanted.emit("bombjack")
    qtbot.waitUntil(lambda: lobby.games.currentData() == "bombjack", timeout=WAIT_MS)
    qtbot.waitUntil(lambda: lobby.lineup.listed and not window.context._listing.running)
    assert lobby.lineup.request().players == ("human", "idle")

    entry = lobby.lineup.entry
    specs = (replace(entry.spec, id=f"g{n}", title=f"A Game {n}") for n in range(5000))
    many = [replace(entry, spec=spec) for spec in specs]
    many[4321] = replace(many[4321], problem="It needs a core.")
    window.context.games_listed.emit([*many, *lobby.lineup.entries.values()])
    games = lobby.games
    assert games.itemData(0) == "dojo" and games.currentData() == "bombjack"
    assert games.findData("g4321") < 0 < games.findData("g4320")
    games.setFocus()
    qtbot.waitUntil(games.lineEdit().hasSelectedText)
    QTest.keyClicks(games, "me 4320\r")
    assert lobby.lineup.spec.id == "g4320" and games.currentText() == "A Game 4320"


def test_a_switch_gives_way_to_a_stored_binding_and_can_be_rebound(home):
    stored = Settings().model_dump(include={"keys", "gamepad"})
    stored["keys"][1][4], stored["gamepad"][0][5] = "5", "rightstick"
    home.mkdir(exist_ok=True)
    (home / "settings.json").write_text(json.dumps(stored))
    file = SettingsFile()
    settings, start, coin = file.values, BINDABLE.index("start"), BINDABLE.index("coin")
    assert not file.problem and settings.switch_keys[0] == ["Return", "Backspace", ""]
    assert [names[0] for names in settings.switch_gamepad] == ["", "rightstick"]

    settings.rebind("keys", 0, start, "I")
    assert settings.keys[1][5] == "Return"
    settings.rebind("gamepad", 1, coin, "x")  # L3 is still Select's, so X's control is unbound
    assert (settings.gamepad[1][4], settings.switch_gamepad[1][1:]) == ("", ["leftstick", "x"])
    file.save()
    assert SettingsFile().values == settings
