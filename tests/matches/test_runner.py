import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.playing import Witness, is_resting, play, runner_for, wait_until, write_script
from support.tally_game import Tally

from kumite.agents.controller import SlowPolicy
from kumite.engine import pad
from kumite.engine.registry import open_game
from kumite.engine.rows import Phase
from kumite.errors import UsageError
from kumite.matches import controls
from kumite.matches.request import MatchRequest
from kumite.matches.runner import MatchCancelled, Runner
from kumite.replays.playback import Playback
from kumite.replays.record import Clock, Ending, Outcome
from kumite.replays.store import Store
from kumite.replays.verify import verify
from kumite.system import stopwatch

PRESS = pad.button(0)


@pytest.fixture
def store():
    with Store() as opened:
        yield opened


def take(seat, held=PRESS):
    return lambda runner: runner.take_seat(seat, lambda: held)


def give_back(seat):
    return lambda runner: runner.give_back(seat)


def in_background(runner):
    thread = threading.Thread(target=runner.run, daemon=True)
    thread.start()
    return thread


def test_a_fought_match_is_stored_as_it_ended(store):
    witness = Witness()
    record = play("cpu:8", "idle", store, witness=witness, characters=(("suzu",), ("Gorm",)))
    assert (record.result.ending, record.result.winner) == (Ending.KNOCKOUT, 0)
    assert record.result.rated and record.result.clock is Clock.LOCKSTEP
    assert [player.character for player in record.players] == ["Suzu", "Gorm"]
    assert witness.records == store.matches() == [record]
    assert witness.stages == ["Starting Dojo"]


def test_two_idle_agents_draw(store):
    result = play("idle", "idle", store).result
    assert (result.ending, result.winner) == (Ending.DRAW, None)
    assert store.stats()[0].draws == 2


def test_the_checksum_follows_the_seed_and_not_the_watching():
    unwatched = play("random", "cpu:3").result
    witness = Witness(frames=True)
    assert play("random", "cpu:3", witness=witness).result == unwatched
    assert [frame.index for frame in witness.frames] == list(range(unwatched.frames))
    assert play("random", "cpu:3", seed=2).result.checksum != unwatched.checksum


def test_a_paced_match_gives_the_same_frames():
    paced = play("random", "brawler", watched=True, max_frames=200).result
    assert paced == play("random", "brawler", max_frames=200).result
    assert (paced.frames, paced.ending, paced.clock) == (200, Ending.ABORTED, Clock.LOCKSTEP)


def test_with_nobody_to_ask_the_game_advances_in_long_stretches():
    game = Tally(length=1200, snapshots=False)
    assert play("idle", "cpu:1", game=game).result.ending is Ending.TIME
    assert game.advances == 2


def test_agents_act_only_in_the_fight_and_every_six_frames(store):
    rows = store.replay(play("random", "random", store).id).rows
    fighting_before = np.concatenate([[False], rows["phase"][:-1] == Phase.FIGHT])
    assert not rows["pad"][~fighting_before].any()
    first = np.argmax(fighting_before)
    decisions = rows["pad"][first : first + 600].reshape(100, 6, 2)
    assert (decisions == decisions[:, :1]).all()
    assert (decisions[:, 0, 0] != decisions[:, 0, 1]).mean() > 0.9


@pytest.mark.parametrize("agent", ["cpu:5", "brawler"])
def test_a_person_takes_a_seat_and_gives_it_back(store, agent):
    witness = Witness(frames=True, at={149: take(1, pad.LEFT | pad.RIGHT | PRESS)})
    witness.at[209] = give_back(1)
    record = play("cpu:2", agent, store, witness=witness)
    replay = store.replay(record.id)
    assert replay.person_spans(1) == [range(150, 210)] and replay.person_spans(0) == []
    assert (replay.rows["pad"][150:210, 1] == PRESS).all()
    assert len(set(replay.rows["pad"][210:, 1])) > 3
    assert record.result.clock is Clock.REAL_TIME and not record.result.rated
    assert record.result.outcome(1) is Outcome.TAKEN_OVER
    assert [frame.seats for frame in witness.frames] == [*map(replay.seats, range(len(replay)))]
    assert verify(store, record.id).ok


def test_the_replay_shows_what_was_shown_live(store):
    witness = Witness(pictures=True)
    witness.wants_sound = True
    record = play("brawler", "cpu:6", store, witness=witness, max_frames=300)
    with Playback(store.replay(record.id)) as playback:
        for live in reversed(witness.frames):
            again = playback.frame(live.index, sound=True)
            assert again.row == live.row and again.seats == live.seats
            assert np.array_equal(again.picture, live.picture)
            assert live.sound.any() == again.sound.any() and np.array_equal(again.sound, live.sound)


def test_a_human_seat_is_polled_once_a_frame_and_cannot_be_given_back(store):
    polls = []
    runner = runner_for("human", "idle", store, Tally(30), Witness(at={5: give_back(0)}))
    runner.take_seat(0, lambda: polls.append(1) or PRESS)
    result = runner.run().result
    assert (len(polls), result.winner, result.rated) == (30, 0, False)
    assert result.outcome(0) is Outcome.WIN


def test_a_cpu_that_cannot_hand_over_keeps_its_seat():
    witness = Witness(at={3: take(1)})
    assert play("idle", "cpu:1", game=Tally(20), witness=witness).result.rated
    assert witness.texts("error") == ["Tally's CPU cannot hand over its seat in mid-match."]


def test_real_time_does_not_wait_for_a_slow_agent(tmp_path):
    code = """
        import pathlib, time
        def act(observation):
            time.sleep(0.1)
            while not pathlib.Path("go").exists():
                time.sleep(0.01)
            return 0, 1
    """
    slow = write_script(tmp_path, code)
    witness = Witness(at={30: lambda runner: (tmp_path / "go").touch()})
    runner = runner_for(slow, "human", game=Tally(10**5), witness=witness, speed=2, timeout=120)
    runner.take_seat(1, lambda: 0)
    thread = in_background(runner)
    wait_until(lambda: witness.frames and witness.frames[-1].row["pad"][0] == PRESS)
    runner.abort()
    thread.join()
    assert not any(frame.row["pad"][0] for frame in witness.frames[:31])
    status = witness.frames[-1].seats[0]
    assert status.misses >= status.decisions > 0 and status.decision_us >= 100_000


def test_a_slow_built_in_agent_thinks_without_holding_up_its_caller():
    class Patient(SlowPolicy):
        def decide(self, observation):
            observation["go"].wait(30)
            return 1, 0

    agent, go = Patient("patient"), threading.Event()
    agent.ask({"go": go})
    assert agent.answer(0) is None
    go.set()
    assert agent.answer(30).action == (1, 0)
    agent.close()


def test_a_watched_lockstep_match_waits_for_a_slow_agent(tmp_path):
    slow = write_script(tmp_path, "import time\ndef act(o):\n    time.sleep(0.05)\n    return 0, 1")
    witness = Witness(frames=True)
    assert play(slow, "idle", game=Tally(30), witness=witness, watched=True).result.rated
    last = witness.frames[-1]
    assert (last.row["points"][0], last.seats[0].decisions, last.seats[0].misses) == (30, 5, 0)


def test_a_hung_agent_forfeits_in_real_time_too(tmp_path):
    hung = write_script(tmp_path, "import time\ndef act(o):\n    time.sleep(60)")
    runner = runner_for(hung, "human", game=Tally(10**5), timeout=1)
    runner.take_seat(1, lambda: 0)
    result = runner.run().result
    assert result.ending is Ending.FORFEIT_TIMEOUT and result.frames > 0


def test_a_person_can_take_the_seat_of_an_agent_that_is_stuck(tmp_path):
    hung = write_script(tmp_path, "import time\ndef act(o):\n    print(1)\n    time.sleep(60)")
    witness = Witness()
    runner = runner_for(hung, "idle", game=Tally(20), witness=witness, timeout=60)
    thread = in_background(runner)
    wait_until(lambda: witness.lines)
    runner.take_seat(0, lambda: PRESS)
    thread.join()
    assert witness.records[0].result.ending is Ending.TIME


def test_both_seats_think_at_once(tmp_path):
    code = """
        import pathlib, time
        def act(observation):
            pathlib.Path("{}").touch()
            while not pathlib.Path("{}").exists():
                time.sleep(0.01)
            return 0, 0
    """
    first = write_script(tmp_path, code.format("one", "two"), "first.py")
    second = write_script(tmp_path, code.format("two", "one"), "second.py")
    assert play(first, second, game=Tally(6)).result.ending is Ending.DRAW


def test_pause_step_resume_and_abort(store):
    witness = Witness(at={9: lambda runner: runner.pause(), 20: lambda runner: runner.pause()})
    runner = runner_for("random", "idle", store, Tally(), witness, watched=True)
    thread = in_background(runner)
    for command, frames in ((runner.step, 10), (runner.step, 11), (runner.resume, 12)):
        wait_until(lambda: is_resting(runner))
        assert len(witness.frames) == frames
        command()
    wait_until(lambda: len(witness.frames) == 21)
    runner.abort()
    thread.join()
    result = store.matches()[0].result
    assert (result.ending, result.frames, result.winner) == (Ending.ABORTED, 21, None)
    assert store.stats() == []


@pytest.mark.parametrize("moment", ["on_start", "on_line"])
def test_a_pause_counts_against_nobody(tmp_path, moment):
    code = """
        import pathlib, time
        def act(observation):
            print("asked")
            while not pathlib.Path("go").exists():
                time.sleep(0.01)
            return 0, 1
    """
    witness = Witness()
    script = write_script(tmp_path, code)
    runner = runner_for(script, "idle", game=Tally(6), witness=witness, timeout=1)
    setattr(witness, moment, lambda told: runner.pause())
    thread = in_background(runner)
    wait_until(lambda: runner.paused)
    time.sleep(1.2)
    runner.resume()
    time.sleep(0.1)
    (tmp_path / "go").touch()
    thread.join()
    assert witness.records[0].result.ending is Ending.TIME


class FakeTime:
    now = 0.0

    def perf_counter(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds + 0.002  # every sleep overshoots


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(controls, "time", FakeTime())
    return controls.time


@pytest.mark.parametrize("speed", [0.25, 1, 4])
def test_pacing_does_not_drift(clock, speed):
    play("idle", "idle", game=Tally(601), watched=True, speed=speed)
    assert clock.now == pytest.approx(10 / speed, abs=0.003)


@given(
    st.dictionaries(
        st.integers(0, 398), st.tuples(st.integers(0, 1), st.none() | st.integers(0, 2**12))
    )
)
def test_any_run_of_takeovers_verifies(clock, store, changes):
    at = {
        frame: give_back(seat) if held is None else take(seat, held)
        for frame, (seat, held) in changes.items()
    }
    record = play("cpu:8", "random", store, witness=Witness(at=at), max_frames=400)
    assert verify(store, record.id).ok


def test_a_long_hold_up_is_not_made_up_for_and_sleep_is_not_counted(clock, monkeypatch):
    monkeypatch.setattr(stopwatch, "time", clock)
    pacer, watch = controls.Pacer(), stopwatch.Stopwatch()
    pacer.wait(0.02)
    clock.now += 3600
    assert watch.read() < 1
    for _ in range(11):
        pacer.wait(0.02)
    assert clock.now == pytest.approx(3600.2, abs=0.003)


def test_an_engine_error_counts_for_nobody_and_keeps_its_frames(store):
    result = play("random", "idle", store, Tally(dies_at=60)).result
    assert (result.ending, result.winner, result.rated) == (Ending.ENGINE_ERROR, None, False)
    assert result.detail == "The emulator died."
    assert len(store.replay(1)) == 60 and store.stats() == []


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_unforeseen_error_leaves_an_aborted_match_and_every_listener_hears(store, error):
    def fail(*_):
        raise error

    failing, other = Witness(at={9: fail}), Witness()
    failing.on_finish = lambda record: int("not a number")
    failing.runner = Runner(MatchRequest(("random", "idle")), [failing, other], store, Tally())
    with pytest.raises(error):
        failing.runner.run()
    assert (store.record(1).result.ending, len(store.replay(1))) == (Ending.ABORTED, 10)
    assert other.records == [store.record(1)]
    assert ("ZeroDivisionError" in other.records[0].result.detail) == (error is ZeroDivisionError)


def test_a_controller_that_fails_to_close_does_not_cost_the_result(store):
    def spoil(runner):
        runner._seats[0].controller.close = lambda: 1 / 0

    witness = Witness(at={9: spoil})
    with pytest.raises(ZeroDivisionError):
        play("random", "idle", store, Tally(20), witness)
    assert witness.records == [store.record(1)] and store.record(1).result.ending.fought


def test_an_abort_during_start_up_stores_nothing(store, tmp_path):
    witness = Witness()
    script = write_script(tmp_path, "import time\nprint('loading')\ntime.sleep(60)")
    runner = runner_for(script, "idle", store, Tally(), witness)
    witness.on_line = lambda line: runner.abort()
    with pytest.raises(MatchCancelled):
        runner.run()
    assert store.count() == 0 and witness.stages == ["Starting Tally", "Loading bot"]


def test_a_game_with_no_known_state_is_played_from_pixels_and_unrated(tmp_path):
    script = write_script(tmp_path, "def act(o):\n    print(o['frame'].shape)\n    return 0, 1")
    witness = Witness()
    result = play(script, "random", game=Tally(mapped=False), witness=witness, max_frames=6).result
    assert witness.texts() == ["(2, 4, 3)"] and not result.rated


def test_a_swapped_match_gives_each_seat_the_others_luck(store):
    with open_game("dojo") as game:
        runner = runner_for("random", "random", store, game, max_frames=200)
        returned = runner_for("random", "random", store, game)
        returned.request = replace(runner.request, swapped=True)
        pads = [store.replay(each.run().id).rows["pad"] for each in (runner, returned)]
    assert pads[0].any() and np.array_equal(pads[0], pads[1][:, ::-1])


@pytest.mark.parametrize(
    ("players", "request_", "words"),
    [
        (("human", "idle"), {}, "needs the window"),
        (("idle", "cpu:9"), {}, "CPU level 9"),
        (("idle", "idle"), {"characters": (("Rem",), ())}, "Did you mean 'Ren'"),
        (("idle", "idle"), {"mode": "story"}, "Unknown Dojo mode"),
        (("idle", "idle"), {"seed": -1}, "The seed must be"),
        (("idle", "idle"), {"timeout": float("nan")}, "A timeout must be"),
    ],
)
def test_a_wrong_request_is_refused_before_the_match(store, players, request_, words):
    with pytest.raises(UsageError, match=words):
        play(*players, store, **request_)
    assert store.count() == 0
