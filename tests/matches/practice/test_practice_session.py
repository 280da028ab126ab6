import numpy as np
import pytest
from support.dojo import HK, LP, MK, MP, blows_on, fight, moves_of
from support.playing import Witness, runner_for

from kumite.engine import pad
from kumite.engine.registry import open_game
from kumite.engine.view.macros import specials_of
from kumite.errors import UsageError
from kumite.games.dojo.frame_data import roster
from kumite.games.dojo.sim.space import WALL
from kumite.games.dojo.sim.tables import PIXEL
from kumite.matches.practice.dummy import LONGEST_RECORDING, Behaviour, Blocking, PracticeDummy
from kumite.matches.practice.positions import Position
from kumite.matches.practice.session import PracticeSession
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.matches.specials import HOLDS, OneButtonSpecials
from kumite.replays.store import Store
from kumite.replays.verify import verify

SPECIAL = pad.button(6)


def practise(presses, frames=300, at=None, agent="cpu:8", seat=1, position=Position.CLOSE, **dummy):
    """`presses` maps a frame to the person's pad, and `at` to a command for the session."""
    session, game = PracticeSession(PracticeDummy(seat, 0)), open_game("dojo")
    vars(session.dummy).update(dummy)
    session.position = position
    commands = {frame: lambda _, do=do: do(session) for frame, do in (at or {}).items()}
    witness = Witness(frames=True, at=commands)
    request = MatchRequest(
        ("human", agent) if seat else (agent, "human"),
        seed=1,
        mode="practice",
        characters=(("Ren",), ("Ren",)),
        options={"dummy": game.spec.options[0].choices.index("fight")},
        max_frames=frames,
    )
    witness.runner = runner = Runner(request, [session, witness], game=game)
    runner.speed = 10_000
    session.attach(runner, game)
    session.seat_person(lambda: presses.get(len(witness.frames), 0))
    runner.run()
    return session, np.array([frame.row for frame in witness.frames])


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("behaviour", [Behaviour.STAND, Behaviour.CROUCH])
def test_a_dummy_that_always_blocks_stops_lows_and_overheads(behaviour, seat):
    presses = {0: pad.DOWN | MK, 60: MP | MK}
    _, rows = practise(presses, seat=seat, behaviour=behaviour, blocking=Blocking.ALWAYS)
    assert blows_on(rows, seat) == ["blocked", "blocked"]


def test_blocking_after_the_first_hit_tells_a_combo_from_a_string():
    after_first = {"blocking": Blocking.AFTER_FIRST_HIT}
    session, rows = practise({0: LP, 8: MP}, **after_first)
    assert blows_on(rows, 1) == ["hit", "hit"]
    assert session.combo.moves == ("stand_lp", "stand_mp")
    assert session.combo.damage == rows["reward"].sum()
    _, rows = practise(
        {0: LP, 26: pad.DOWN | MK, 200: HK}, **after_first, position=Position.DUMMY_CORNERED
    )
    assert blows_on(rows, 1) == ["hit", "blocked"] + ["hit"] * (len(blows_on(rows, 1)) - 2)
    presses = {0: LP, 120: LP}
    assert blows_on(practise(presses, **after_first)[1], 1) == ["hit", "hit"]


def test_a_dummy_that_blocks_at_random_does_both():
    presses = dict.fromkeys(range(0, 1500, 100), LP)
    presses |= {frame + n: pad.RIGHT for frame in range(40, 1500, 100) for n in range(30)}
    _, rows = practise(presses, 1500, blocking=Blocking.AT_RANDOM)
    assert set(blows_on(rows, 1)) == {"hit", "blocked"}


@pytest.mark.parametrize("position", [Position.MIDDLE, Position.SWAPPED])
def test_a_recording_plays_back_again_and_again_from_either_side(position):
    motion = {10: pad.DOWN, 11: pad.DOWN | pad.LEFT, 12: pad.LEFT | LP}
    at = {0: PracticeSession.toggle_recording, 20: PracticeSession.toggle_recording}
    at[21] = lambda session: session.reset(position)
    _, rows = practise(motion, at=at, position=Position.MIDDLE)
    assert moves_of(rows[:20], 0) == ["idle"]
    assert moves_of(rows[23:], 1).count("tide_palm") > 2


def test_a_recording_that_is_not_stopped_ends_by_itself():
    session, _ = practise({5: LP}, LONGEST_RECORDING + 20, {0: PracticeSession.toggle_recording})
    assert session.dummy.behaviour is Behaviour.PLAY_BACK and not session.is_recording


@pytest.mark.parametrize("agent", ["cpu:8", "brawler", "student"])
def test_any_agent_is_the_dummy_and_fights_on_after_a_reset(agent):
    at = {100: lambda session: session.behave(Behaviour.FIGHT), 400: PracticeSession.reset}
    _, rows = practise({}, 800, at, agent)
    assert not rows["pad"][:100, 1].any()
    assert blows_on(rows[100:400], 0) and blows_on(rows[401:], 0)
    assert rows["health"][401].tolist() == rows["health"][0].tolist()


@pytest.mark.parametrize("seat", [0, 1])
def test_each_position_is_where_it_says(seat):
    def places(position):
        row = practise({}, 1, seat=seat, position=position)[1][0]
        return (row["x"][[1 - seat, seat]] * (1 if seat else -1)).tolist()

    (player, dummy), close = places(Position.MIDDLE), places(Position.CLOSE)
    assert player < close[0] < close[1] < dummy
    player, dummy = places(Position.SWAPPED)
    assert player > dummy
    assert (
        places(Position.DUMMY_CORNERED)[1] == -places(Position.PLAYER_CORNERED)[0] == WALL // PIXEL
    )


def test_a_saved_position_is_gone_back_to():
    at = {30: PracticeSession.save_position, 100: PracticeSession.reset}
    _, rows = practise(dict.fromkeys(range(100), pad.LEFT), 110, at)
    assert rows["x"][101, 0] == rows["x"][30, 0] != rows["x"][100, 0]


def test_a_stored_match_cannot_be_moved():
    with Store() as store, pytest.raises(UsageError, match="stored match"):
        runner_for("idle", "idle", store).move_game(print)


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("fighter", roster(), ids=lambda fighter: fighter.name)
def test_one_button_makes_each_special_from_either_side_even_when_mashed(fighter, seat):
    for hold, name in zip(HOLDS, fighter.specials, strict=True):
        game = fight(fighter.name, fighter.name, 200, meter=256)
        specials, rows = OneButtonSpecials(game.spec, seat), []
        for frame in range(100):
            held = (pad.mirrored(hold) if seat else hold) | (SPECIAL if frame % 6 > 3 else 0)
            own = specials.translate(held, game.state()) & ~SPECIAL
            rows.append(game.advance((0, own) if seat else (own, 0), 1)[0])
        assert set(moves_of(np.array(rows), seat)) & set(fighter.specials) == {name}
    assert len(specials_of(game.spec.characters[0])) == len(HOLDS)


@pytest.mark.parametrize("is_on", [True, False])
def test_one_button_specials_are_noted_in_a_replay_that_still_verifies(is_on):
    with Store() as store:
        request = {"characters": (("Ren",), ()), "one_button_specials": is_on, "max_frames": 200}
        runner = runner_for("human", "idle", store, **request)
        runner.take_seat(0, lambda: SPECIAL if runner.frames_played > 110 else 0)
        runner.speed = 10_000
        record = runner.run()
        assert ("tide_palm" in moves_of(store.replay(record.id).rows, 0)) == is_on
        assert store.record(record.id).conditions == ("specials=one-button" if is_on else "")
        assert verify(store, record.id).ok
