"""Real runs of PPO and the league, and what they leave behind."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support.boxing import install_boxing
from support.playing import play, write_script
from support.training import require_training, small_config, trained

import kumite
from kumite.agents.catalog import controller_for
from kumite.engine.registry import find_game
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.training import worker
from kumite.training.checkpoints import CONFIG, POLICY, WEIGHTS
from kumite.training.config import read_config
from kumite.training.environment import settings_for
from kumite.training.runs import RunState, create_run

EXAMPLE = Path(__file__).parents[2] / "examples" / "training" / "own_network.toml"
PIXELS = {"frame_shape": [40, 48, 1], "stack_frames": 2}


@pytest.fixture(autouse=True)
def torch():
    require_training()
    import torch

    return torch


def weights_of(run):
    with np.load(run.checkpoints()[-1] / WEIGHTS) as stored:
        return np.concatenate([stored[name].ravel() for name in stored])


@pytest.mark.medium
def test_ppo_learns_and_its_agent_plays_from_the_library():
    run = trained(
        opponents=["cpu:1"],
        steps=400_000,
        ppo={"envs": 256, "rollout": 8},
        network={"hidden": [64]},
    )
    curve = [point["win_rate"] for point in run.points() if "win_rate" in point]

    before, after = (
        kumite.evaluate(agent, "cpu:1", progress=False).win_rate
        for agent in (run.checkpoints()[0] / POLICY, "pupil")
    )
    assert after > max(0.8, before)

    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    board = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    assert [each.value for each in board.Scalars("win_rate")] == pytest.approx(curve)


@pytest.mark.medium
@pytest.mark.parametrize(
    "view",
    [
        {},
        {"action_space": "discrete", "delay": 15},
        PIXELS,
        PIXELS | {"filter_keys": ["frame"]},
        {"add_last_action": False, "stack_actions": 1, "extras": []},
    ],
    ids=["state", "discrete", "both", "pixels", "basic"],
)
def test_the_onnx_agent_picks_the_torch_policys_actions(torch, view):
    from kumite.training.sb3.network import Network

    run = trained(view=view, ppo={"envs": 16, "rollout": 16, "learning_rate": 1e-5})
    config, spec = run.config(), find_game("dojo").spec
    network = Network(config)
    network.load(run.checkpoints()[-1] / WEIGHTS)
    (run.agents()[0].folder / "agent.toml").write_text(f'model = "{POLICY}"\ndeterministic = true')
    agent = controller_for(str(run.agents()[0].folder), spec)
    agent.launch(spec, 0, 0)
    assert agent.wait_ready(60)
    envs = kumite.make_vec("dojo", 8, *settings_for(config, "cpu:3"))
    envs.reset(seed=0)
    envs.action_space.seed(0)
    picked = set()
    for _ in range(40):
        observations = envs.step(envs.action_space.sample())[0]
        logits = network(network.tensors(network.inputs.of(observations)))[0]
        parts = logits.split(network.inputs.actions.sizes, dim=1)
        for slot, action in enumerate(torch.stack([p.argmax(1) for p in parts], 1).tolist()):
            assert agent.decide({key: each[slot] for key, each in observations.items()}) == action
            picked.add(tuple(action))
    assert len(picked) > 1


def test_a_mirrored_fight_gets_mirrored_actions(torch):
    from kumite.training.sb3.network import Network

    config = small_config(characters=["Ren"])
    settings, wrappers = settings_for(config, None)
    settings.opponent_characters = "Ren"
    envs = kumite.make_vec("dojo", 2, settings, wrappers, both_seats=True)
    centred = (seed for seed in range(500) if envs.reset(seed=seed)[0]["own_x"].sum() == 1)
    assert next(centred, None) is not None
    network, turned = Network(config), [0, 5, 4, 3, 2, 1, 8, 7, 6]
    dice, compared = np.random.default_rng(0), 0
    for move, attack in dice.integers((9, 7), size=(60, 2)).tolist():
        observations = envs.step(np.array([[move, attack], [turned[move], attack]]))[0]
        batch = network.tensors(network.inputs.of(observations))
        seen = network.features(batch)[0]["state"]
        compared += int(not torch.equal(batch["state"][0], batch["state"][1]))
        assert (~torch.isclose(seen[0], seen[1], atol=1e-4)).sum() == 2  # the two `side`s
    assert compared == 60
    logits = torch.arange(19.0).repeat(2, 1)
    back = network.features.turned_back(logits, torch.tensor([[False], [True]]))
    assert back.tolist() == [list(range(19)), [*turned, *range(9, 19)]]


def test_an_agents_own_config_trains_it_again():
    first = trained(steps=None, minutes=0.01, seed=3)
    again = read_config(first.agents()[0].folder / CONFIG)
    assert again.minutes is None and again.steps == first.points()[-1]["steps"]
    assert np.array_equal(weights_of(trained(**again.given() | {"name": "b"})), weights_of(first))
    other = trained(**again.given() | {"name": "c", "seed": 4})
    assert not np.array_equal(weights_of(other), weights_of(first))


def test_start_from_takes_the_weights_and_the_view():
    parent = trained(view={"delay": 9})
    still = {"envs": 16, "rollout": 16, "learning_rate": 1e-12}
    child = trained(name="child", start_from="pupil", ppo=still, network={}, seed=1)
    assert child.config().view_settings.delay == 9
    assert weights_of(child) == pytest.approx(weights_of(parent), abs=1e-6)
    wider = trained(RunState.FAILED, name="wide", start_from="pupil", network={"hidden": [8]})
    assert "another network" in wider.problem()


@pytest.mark.medium
def test_a_users_network_and_shaping_plug_in():
    keys = read_config(EXAMPLE).given() | {"ppo": {"envs": 16, "rollout": 16}}
    shaped = trained(**keys)
    with np.load(shaped.checkpoints()[-1] / WEIGHTS) as stored:
        assert "body.block.1.weight" in stored
    plain = trained(**keys | {"name": "plain", "shaping": ""})
    assert not np.array_equal(weights_of(shaped), weights_of(plain))
    assert play("pupil", "idle", max_frames=300).players[0].character == "Gorm"


def test_an_agent_and_its_checkpoints_hold_no_path_of_this_machine(tmp_path):
    for file in EXAMPLE.parent.glob("own_*"):
        shutil.copy(file, tmp_path)
    bot = write_script(tmp_path, "def act(o): return 0, 0")
    keys = read_config(tmp_path / EXAMPLE.name).given() | {"ppo": {"envs": 2, "rollout": 16}}
    parent = trained(**keys | {"steps": 32}).agents()[0].folder
    run = trained(
        **keys | {"name": "b", "steps": 32, "opponents": [str(bot)]}, start_from=str(parent)
    )
    files = [*run.agents()[0].folder.iterdir(), *run.checkpoints()[-1].iterdir()]
    assert not [file for file in files if tmp_path.name.encode() in file.read_bytes()]
    assert not [file for file in files if sys.prefix.encode() in file.read_bytes()]
    assert 'shaping = "own_parts.py:close_in"' in (run.agents()[0].folder / CONFIG).read_text()


def test_a_fault_in_a_users_file_is_told_with_its_line(tmp_path):
    (tmp_path / "own.py").write_text("def bonus(before, after):\n    return after['helth']\n")
    run = trained(RunState.FAILED, shaping=f"{tmp_path / 'own.py'}:bonus")
    assert "own.py, line 2: KeyError: 'helth'" in run.problem()
    assert run.agents() == []


def test_a_device_that_is_not_there_is_named():
    assert 'device = "auto"' in trained(RunState.FAILED, device="cuda:63").problem()


@pytest.mark.medium
def test_it_trains_against_an_agent_and_on_an_emulator(monkeypatch):
    install_boxing(monkeypatch)
    small = {"ppo": {"envs": 2, "rollout": 16}, "steps": 64}
    trained(game="boxing", **small)
    request = MatchRequest(("pupil", "cpu:1"), "boxing", max_frames=200)
    assert Runner(request).run().result.frames == 200
    assert trained(name="b", opponents=["brawler", "cpu:2"], **small).agents()


def test_harder_opponents_are_met_more_often():
    from kumite.training.methods.pool import opponent_chances

    never, even, always = opponent_chances(np.array([0, 0.5, 1]))
    assert never > 3 * even > 30 * always > 0


@pytest.mark.medium
def test_a_league_takes_turns_and_resumes_with_its_pool():
    league = {"mains": 2, "turn": 512, "pool": 4, "matches": 2}
    run = create_run(small_config(method="league", league=league, steps=1280))
    worker.main(run.folder)
    assert run.payoff().names == ["start", "main A1", "main B1", "exploiter 1"], run.problem()
    before = run.payoff()
    (run.folder / CONFIG).write_text(run.config().changed(steps=1792).text())
    worker.main(run.folder)
    names, wins = run.payoff()
    assert (len(names), names[0], names[-1]) == (4, "start", "main A2")
    assert np.array(wins) + np.array(wins).T == pytest.approx(1)
    assert wins[0][names.index("main B1")] == before.wins[0][2]
    assert sorted(path.name for path in (run.folder / "pool").iterdir()) == sorted(names)
    assert json.loads((run.checkpoints()[-1] / "league.json").read_text())["turn"] == 4
    frozen = run.folder / "pool" / "start" / POLICY
    assert play("pupil", frozen, max_frames=200).result.ending == "aborted"
