import time
from importlib.util import find_spec

import numpy as np
import psutil
import pytest
from support import require
from support.network import on_loopback_only

from kumite.agents.models.network import OnnxNetwork
from kumite.engine.view import Layout
from kumite.envs.making import make
from kumite.errors import UsageError
from kumite.matches.executors.on_ray import NO_ACCELERATORS, load_ray, without_api_server
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.training.checkpoints import POLICY, WEIGHTS
from kumite.training.config import TrainingConfig
from kumite.training.environment import settings_for
from kumite.training.runs import RunState, all_runs, create_run

SMALL = {
    "name": "Rae",
    "method": "rllib",
    "opponents": ["cpu:1"],
    "checkpoint_seconds": 0.001,
    "network": {"hidden": [32]},
    "ppo": {"envs": 4, "rollout": 256, "minibatches": 2, "epochs": 1},
}
BATCH = 4 * 256
PIXELS = {"view": {"frame_shape": [48, 48, 1], "action_space": "discrete"}}


@pytest.fixture(autouse=True)
def rllib():
    require(find_spec("ray") and find_spec("stable_baselines3"), "RLlib")
    load_ray()


def small(**changes):
    return TrainingConfig.checked(SMALL | changes)


def worker_of(config):
    """In this process, with no Ray."""
    import torch

    from kumite.training.rllib.algorithm import _ppo_config
    from kumite.training.rllib.worker import RolloutWorker

    return RolloutWorker(_ppo_config(config, 0, torch.device("cpu")), worker_index=1)


def module_of(config):
    from kumite.training.rllib.module import NetworkModule

    return NetworkModule(model_config={"config": config.given()})


def assert_same_actions(config, module, policy):
    """The ONNX agent is fed as in a match, and the module as in RLlib's workers."""
    inputs = module.network.inputs
    agent = OnnxNetwork(policy, Layout(inputs.spec, inputs.view, 0))
    chosen = set()
    with make("dojo", *settings_for(config, "cpu:1")) as env:
        env.action_space.seed(0)
        seen, _ = env.reset(seed=0)
        for _ in range(200):
            batch = {"obs": module.network.tensors(inputs.of({k: [v] for k, v in seen.items()}))}
            logits = module.forward_inference(batch)["action_dist_inputs"]
            odds = module.get_inference_action_dist_cls().from_logits(logits)
            action = odds.to_deterministic().sample()[0].tolist()
            thought = agent.think(seen)
            assert [part.argmax() for part in thought.probabilities] == action
            assert thought.value == pytest.approx(module.compute_values(batch).item(), abs=1e-4)
            chosen.add(tuple(action))
            seen, _, ended, _, _ = env.step(env.action_space.sample())
            seen = env.reset()[0] if ended else seen
    assert len(chosen) > 1


def trained(run):
    run.start().wait()
    assert run.state() is RunState.FINISHED, run.problem() + run.log.read_text()


def updates_in(checkpoint):
    with np.load(checkpoint / "optimizer.npz") as moments:
        return int(moments["0.step"])


@pytest.mark.medium
@pytest.mark.parametrize("changes", [{}, PIXELS], ids=["state", "pixels"])
def test_the_export_picks_the_modules_actions(changes, tmp_path):
    import torch

    from kumite.training.sb3.export import save_network

    torch.manual_seed(0)
    module = module_of(config := small(**changes))
    save_network(module.network, tmp_path)
    assert_same_actions(config, module, tmp_path / POLICY)


@pytest.mark.medium
@pytest.mark.parametrize("changes", [{}, PIXELS], ids=["state", "pixels"])
def test_a_workers_batch_is_what_the_learner_would_make_of_it(changes):
    import torch

    worker = worker_of(small(**changes))
    (batch,) = worker.sample().batches.values()
    worker.stop()
    module = worker.module["main"]
    seen = {"obs": module.network.tensors(batch["obs"])}
    odds = module.get_train_action_dist_cls().from_logits(
        module.forward_inference(seen)["action_dist_inputs"]
    )
    chances = odds.logp(torch.as_tensor(batch["actions"])).detach().numpy()
    values = module.compute_values(seen).detach().numpy()
    assert len(chances) == BATCH / 2
    assert chances == pytest.approx(batch["action_logp"], abs=1e-4)
    assert values == pytest.approx(batch["value_targets"] - batch["advantages"], abs=1e-4)


@pytest.mark.medium
def test_the_advantages_are_rllibs_own():
    from ray.rllib.utils.postprocessing.value_predictions import compute_value_targets

    from kumite.training.builtin.kernels import advantages

    random = np.random.default_rng(0)
    rewards, values = random.normal(size=(2, 41, 3))
    ended = random.random((41, 3)) < 0.1
    gains = np.zeros_like(rewards[:-1])
    advantages(rewards[:-1], values, ended[:-1], 0.9, 0.8, gains)
    for match in range(3):
        expected, start = [], 0
        for stop in sorted({*(np.flatnonzero(ended[:-1, match]) + 1), 40}):
            steps = slice(start, stop + 1)  # RLlib adds a step, which holds the value to go on from
            later = values[stop, match] * ~ended[stop - 1, match]
            own, earned = values[steps, match].copy(), rewards[steps, match].copy()
            own[-1] = later
            last = np.arange(len(own)) == len(own) - 1
            earned[-1] = later
            expected += list(compute_value_targets(own, earned, last & False, last, 0.9, 0.8)[:-1])
            start = stop
        assert gains[:, match] + values[:-1, match] == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
def test_in_a_duel_each_policy_has_its_own_fighter():
    import torch

    worker = worker_of(small(rllib={"policies": 2}, ppo={"envs": 4, "rollout": 1500}))
    with torch.no_grad():
        worker.module["rival"].network.actor.bias[[0, 9]] = 100  # it presses nothing
        for policy in ("main", "rival"):  # so that the targets hold rewards alone
            worker.module[policy].network.critic.weight[:] = 0
    played = worker.sample()
    worker.stop()
    main, rival = played.batches["main"], played.batches["rival"]
    assert main["actions"].any() and not rival["actions"].any()
    assert main["value_targets"].mean() > 0 > rival["value_targets"].mean()
    assert set(played.results["win_rate"]) == {True}


@pytest.mark.medium
def test_an_error_in_a_worker_names_the_users_line(tmp_path):
    (path := tmp_path / "shaping.py").write_text("def shape(before, after):\n    return 1 / 0\n")
    problem = worker_of(small(shaping=f"{path}:shape")).sample().problem
    assert problem == f"{path}, line 2: ZeroDivisionError: division by zero"


@pytest.mark.medium
@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"address": "auto"}, "local or HOST:PORT"),
        ({"policies": 3}, "rllib.policies"),
        ({"workers": 0}, "rllib.workers"),
        ({"wrokers": 2}, "workers"),
    ],
)
def test_a_wrong_table_is_refused_before_a_run_is_made(table, words):
    with pytest.raises(UsageError, match=words):
        create_run(small(rllib=table))
    assert not all_runs()


@pytest.mark.slow
@pytest.mark.timeout(1200)
@on_loopback_only
def test_two_workers_train_and_a_killed_run_resumes():
    run = create_run(config := small(steps=10**9, opponents=["cpu:8"]))
    trainer = run.start()
    while len(run.checkpoints()) < 3:
        assert not trainer.wait(0.1), run.log.read_text()
    family = psutil.Process().children(recursive=True)
    assert len(family) > 4
    trainer.kill()
    deadline = time.monotonic() + 90
    while left := [each for each in family if is_alive(each)]:
        assert time.monotonic() < deadline, left
        time.sleep(0.2)

    killed = run.checkpoints()[-1]
    (run.folder / "training.toml").write_text(config.changed(steps=int(killed.name) + 1).text())
    trained(run)
    last, points = run.checkpoints()[-1], run.points()
    assert int(last.name) > int(killed.name) and updates_in(last) > updates_in(killed)
    assert [each["steps"] for each in points] == sorted({each["steps"] for each in points})
    assert {each["workers"] for each in points} == {2} and any("win_rate" in p for p in points)
    (before, after) = (np.load(each / WEIGHTS)["critic.weight"] for each in (killed, last))
    assert 0 < np.abs(after - before).max() < 0.01  # one update on, and not a new network

    (agent,) = run.agents()
    module = module_of(config)
    module.network.load(last / WEIGHTS)
    assert_same_actions(config, module, agent.folder / POLICY)
    assert Runner(MatchRequest(("Rae", "cpu:1"))).run().result.ending in ("knockout", "time")


@pytest.mark.slow
@pytest.mark.timeout(1200)
@on_loopback_only
def test_two_policies_train_on_a_cluster_of_two_nodes():
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 2**27, "node_ip_address": "127.0.0.1"}
    node |= NO_ACCELERATORS | {"no_monitor": True, "include_log_monitor": False}
    with without_api_server():
        cluster = Cluster(True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node)
        table = {"address": cluster.address, "policies": 2}
        greedy = create_run(small(name="Greedy", rllib=table | {"workers": 3}))
        greedy.start().wait()
        assert "rllib.workers is 3" in greedy.problem() and "room for 2" in greedy.problem()
        trained(run := create_run(small(steps=12 * BATCH, rllib=table)))
    finally:
        cluster.shutdown()
    assert {"win_rate", "duel_win_rate"} <= run.points()[-1].keys()
    first, *_, last = run.checkpoints()
    main, rival = (
        [np.load(each / part / WEIGHTS)["actor.weight"] for each in (first, last)]
        for part in (".", "rival")
    )
    assert (main[0] != main[1]).any() and (rival[0] != rival[1]).any()
    assert (main[1] != rival[1]).any()
    names = tuple(agent.name for agent in run.agents())
    assert names == ("Rae", "Rae rival")
    assert Runner(MatchRequest(names)).run().result.ending in ("knockout", "time", "draw")


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
