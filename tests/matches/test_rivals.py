import pytest
from support.playing import play, runner_for, write_script

from kumite.agents.builtin import BUILT_IN
from kumite.engine import pad
from kumite.engine.registry import find_game
from kumite.errors import UsageError
from kumite.matches.request import MatchRequest
from kumite.matches.resolve import resolve
from kumite.matches.rivals import PersonalRecord, next_rival, personal_records, rival_ladder
from kumite.replays.store import Store
from kumite.replays.verify import verify

DOJO = find_game("dojo").spec


@pytest.fixture
def store():
    with Store() as store:
        yield store


def person_plays(store, opponent, seat=0, attacks=True, **request):
    runner = runner_for(*(("human", opponent)[:: -1 if seat else 1]), store, **request)
    held = pad.button(5) | (pad.LEFT if seat else pad.RIGHT)
    runner.take_seat(
        seat, lambda: held if attacks and runner.frames_played % 50 < 2 else held & pad.STICK
    )
    runner.speed = 10_000
    return runner.run()


def test_the_ladder_rises_through_the_cpu_and_the_delayed_agents_to_the_champions():
    ladder = rival_ladder(DOJO)
    names, levels = [rival.spec for rival in ladder], len(DOJO.cpu_levels)
    assert names[:levels] == [f"cpu:{level}" for level in DOJO.cpu_levels]
    assert names[-2:] == ["student", "sensei"]
    assert all(rival.delay for rival in ladder[levels:-2])
    assert set(names[levels:]) == {name for name in BUILT_IN if not BUILT_IN[name].controller}


def test_the_next_rival_is_above_the_best_beaten_and_then_one_that_was_skipped():
    ladder, won = rival_ladder(DOJO), PersonalRecord(1, has_beaten=True)
    assert next_rival(ladder, {"cpu:3": PersonalRecord(losses=2)}) == "cpu:1"
    assert next_rival(ladder, {"cpu:3": won}) == "cpu:4"
    assert next_rival(ladder, {"cpu:1": won, "sensei": won}) == "cpu:2"
    assert next_rival(ladder, {rival.spec: won for rival in ladder}) == ""


@pytest.mark.medium
def test_a_record_counts_a_persons_finished_matches_from_either_seat_under_any_name(
    store, tmp_path
):
    assert person_plays(store, "idle", people=("Zoë", "")).names == ("Zoë", "idle")
    person_plays(store, "idle", seat=1)
    person_plays(store, "cpu:8", attacks=False)
    person_plays(store, "cpu:7", attacks=False, mode="arcade")
    person_plays(store, "cpu:6", max_frames=50)
    person_plays(store, "cpu:5", attacks=False, rules={"rounds_to_win": 1})
    play("cpu:4", "idle", store)
    impostor = write_script(tmp_path, "def act(observation):\n    return 0, 0\n", "sensei.py")
    person_plays(store, impostor, delay=30)
    assert personal_records(store, "dojo") == {
        "idle": PersonalRecord(2, has_beaten=True),
        "cpu:8": PersonalRecord(losses=1),
        "sensei (script)": PersonalRecord(1),
    }


def test_other_rounds_and_time_are_played_and_kept_apart(store):
    record = play("idle", "student", store, rules={"rounds_to_win": 3, "round_seconds": 5})
    last = store.replay(record.id).rows[-1]
    assert last["wins"].max() == 3 and store.replay(record.id).rows["timer"].max() == 5
    assert record.game != "dojo" and not record.result.rated and verify(store, record.id).ok
    assert store.stats("dojo") == []
    usual = play("idle", "cpu:8", store, rules={"rounds_to_win": DOJO.rounds_to_win})
    assert usual.game == "dojo" and usual.result.rated


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"rules": {"rounds_to_win": 9}}, "rounds_to_win.*5"),
        ({"rules": {"round_seconds": 30}, "engine": "process"}, "run in the app"),
        ({"rules": {"round_seconds": 30}, "game": "boxing"}, "cannot be changed"),
        ({"one_button_specials": True, "game": "boxing"}, "no one-button specials"),
    ],
)
def test_an_option_that_cannot_hold_is_refused(request_, message):
    with pytest.raises(UsageError, match=message):
        resolve(MatchRequest(("idle", "idle"), **request_)).check()
