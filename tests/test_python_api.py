"""The functions of docs/python.md."""

import doctest
import json
import re
from pathlib import Path

import numpy as np
import pytest
from support.boxing import install_boxing
from support.training import require_training
from typer.testing import CliRunner

import kumite
from kumite.cli.main import app
from kumite.errors import UsageError
from kumite.matches import evaluation


@pytest.mark.parametrize(
    "name",
    [
        *("evaluate", "play", "open_replay", "list_matches", "leaderboard"),
        pytest.param("train", marks=pytest.mark.slow),
    ],
)
def test_its_docstring_example_runs(name):
    if name == "train":
        require_training()
    [test] = doctest.DocTestFinder().find(getattr(kumite, name), name, globs={"kumite": kumite})
    assert doctest.DocTestRunner().run(test) == (0, len(test.examples)) and test.examples


def test_the_examples_on_its_page_run(capsys):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "p1_health" in capsys.readouterr().out


@pytest.mark.medium
def test_a_batch_gives_the_table_of_matches_played_in_turn(monkeypatch):
    def results():
        return kumite.evaluate(
            "student", "random", 3, seed=5, delay=(20, 3), characters=("Ren", None)
        )

    batched = results()
    monkeypatch.setattr(evaluation.BatchedPairing, "of", lambda *_: None)
    in_turn = results()
    assert batched.batched and not in_turn.batched
    table = batched.table()
    assert {key: column.tolist() for key, column in in_turn.table().items()} == {
        key: column.tolist() for key, column in table.items()
    }
    assert (table["seed"].tolist(), table["seat"].tolist()) == ([5, 5, 6], [0, 1, 0])
    assert set(table["character"]) == {"Ren"} and batched.wins == (table["score"] == 1).sum()


def test_pairs_that_go_alike_count_once():
    assert evaluation._independent_matches(np.repeat([True, False] * 10, 2)) == 20
    assert evaluation._independent_matches(np.array([True, False] * 20)) == 40


@pytest.mark.medium
def test_a_cpu_with_one_seat_keeps_it():
    install_boxing()
    table = kumite.evaluate("cpu:1", "idle", 1, "boxing").table()
    assert table["seat"].tolist() == [1] and table["points"][0] > table["opp_points"][0]


def test_a_replay_gives_its_rounds_frames_and_events_here_and_from_a_file(tmp_path):
    replay = kumite.play("brawler", "cpu:3", seed=3)
    rounds, frames, events = replay.rounds(), replay.frames(), replay.events()
    last = rounds["start"] + rounds["frames"] - 1
    assert (rounds["p1_health"] == frames["p1_health"][last]).all()
    assert rounds["winner"][-1] == replay.winner and "fight" in frames["phase"]
    assert all(len({len(c) for c in table.values()}) == 1 for table in (rounds, frames, events))
    assert not any(column.dtype == object for column in (*events.values(), *frames.values()))
    shown = json.loads(CliRunner().invoke(app, ["replay", "show", "1", "--json"]).stdout)
    assert [each["p2_health"] for each in shown["rounds"]] == rounds["p2_health"].tolist()
    replay.export(tmp_path / "a.kumite")
    again = kumite.open_replay(tmp_path / "a.kumite")
    assert again.id is None and (again.frames()["p2_x"] == frames["p2_x"]).all()
    assert len(kumite.list_matches()["id"]) == 1


def test_what_a_function_raises_reaches_the_caller():
    with pytest.raises(KeyError, match="helth"):
        kumite.evaluate(lambda observation: observation["helth"], "idle", 2)


@pytest.mark.parametrize(
    "given",
    [{"matches": 0}, {"delay": (0, 5)}, {"delay": (1, 2, 3)}, {"delay": 61}, {"characters": "Ren"}],
)
def test_a_wrong_argument_is_refused(given):
    with pytest.raises(UsageError):
        kumite.evaluate("random", "cpu:1", **given)


def test_a_delay_binds_the_search(monkeypatch):
    from kumite.agents.builtin.search import SearchAgent
    from kumite.matches.request import MatchRequest
    from kumite.matches.runner import Runner

    ages, decide = [], SearchAgent.decide

    def note_the_age(self, observation):
        self._scratch.load(self._seen[0][0])
        ages.append(int(self._game.state()["clock"] - self._scratch.state()["clock"]))
        return decide(self, observation)

    monkeypatch.setattr(SearchAgent, "decide", note_the_age)
    Runner(MatchRequest(("search", "random"), delay=(10, 0), max_frames=130)).run()
    assert ages == [0, 6, 12, 12, 12]


@pytest.mark.medium
@pytest.mark.parametrize("pixels", [False, True])
def test_each_seat_of_a_vector_has_its_own_delay(pixels):
    settings = kumite.EnvironmentSettings(
        pixels=pixels, extras=["position"], delay=(0, 12), role="P1"
    )
    envs = kumite.make_vec("dojo", 2, settings, both_seats=True, workers=1)
    envs.reset(seed=0)
    seen = np.array([envs.step(np.array([[5, 0], [0, 0]]))[0]["P1"]["x"][:, 0] for _ in range(6)])
    envs.close()
    assert envs.compiled != pixels and (seen[2:, 1] == seen[:-2, 0]).all()
    assert seen[0, 0] < seen[-1, 0]


def test_a_forfeit_is_shown_with_its_cause():
    def kick(observation):
        return "down", "kick"

    result = kumite.evaluate(kick, "idle", matches=2)
    assert (result.losses, len(result.forfeits)) == (2, 2)
    assert "is not an action" in repr(result) and "is not an action" in repr(
        kumite.play(kick, "idle")
    )


def test_what_one_function_gives_another_takes():
    with kumite.load_agent("sensei") as agent:
        assert kumite.evaluate(agent, "idle", matches=2).batched
    replay = kumite.play("idle", "cpu:8", delay=np.array([3, 0]))
    [listed] = kumite.list_matches(limit=np.int64(1))["id"]
    assert kumite.open_replay(listed).id == kumite.open_replay(str(listed)).id == replay.id


def test_the_damage_of_events_adds_up_to_the_health_that_was_lost():
    for seed in range(3):
        replay = kumite.play("cpu:8", "cpu:7", seed=seed)
        events, rounds = replay.events(), replay.rounds()
        dealt = np.isin(events["kind"], ("hit", "counter_hit", "throw")) & (events["seat"] == 0)
        chip = (events["kind"] == "block") & (events["seat"] == 1)
        assert events["damage"][dealt | chip].sum() == (160 - rounds["p2_health"]).sum()
