"""Kumite's own PPO, beside Stable-Baselines3's and in real runs."""

import subprocess
import sys
import tracemalloc
from contextlib import ExitStack

import numpy as np
import pytest
from support.playing import play, write_script
from support.training import require_training, small_config, trained

import kumite
from kumite.agents.models.network import open_session
from kumite.errors import UsageError
from kumite.training.builtin.adam import Adam
from kumite.training.builtin.learner import BuiltinLearner
from kumite.training.builtin.network import Backprop
from kumite.training.checkpoints import OPTIMIZER, POLICY, WEIGHTS
from kumite.training.config import TrainingConfig
from kumite.training.environment import settings_for
from kumite.training.imitation.demonstrations import Demonstrations
from kumite.training.learners import learner_description
from kumite.training.runs import RunState, create_run, run_for
from kumite.training.tuning import TUNED
from kumite.training.vec_env import TrainingVecEnv, first_seed, groups_for

VIEWS = {
    "usual": {},
    "discrete": {"action_space": "discrete", "delay": 15},
    "basic": {"add_last_action": False, "stack_actions": 1, "extras": []},
    "only amounts": {"filter_keys": ["own_health", "distance"]},
    "only choices": {"filter_keys": ["own_move", "own_side"]},
    "macros": {"macro_actions": True, "face_right": True},
}
MASKED = {"action_masks": True, "macro_actions": True, "delay": 3}


class RecordedEnv(TrainingVecEnv):
    def reset(self):
        super().reset()
        self.seen, self.actions = [self.observations["state"]], []

    def step_in_place(self, actions):
        results = super().step_in_place(actions)
        self.actions.append(actions.copy())
        self.seen.append(self.observations["state"])
        return results


@pytest.fixture
def opened():
    with ExitStack() as stack:

        def open_env(config, kind=RecordedEnv):
            env = kind(config, groups_for(config, config.ppo.envs, stack), 0)
            env.reset()
            return env

        yield open_env


def lively(config):
    """Its heads are not near zero, as those of a new network are."""
    learner = BuiltinLearner(config, 0)
    learner.network.parameters += np.random.default_rng(0).normal(
        0, 0.05, len(learner.network.parameters)
    )
    return learner


def twin_of(learner, folder):
    require_training()
    from kumite.training.sb3.learner import Sb3Learner

    twin = Sb3Learner(learner.config, 0)
    twin.network.enable_bf16(False)
    learner.network.save(folder / WEIGHTS)
    twin.load(folder)
    return twin


def stored(learner, folder, file):
    learner.save(folder)
    with np.load(folder / file) as arrays:
        return dict(arrays)


def assert_alike(own, twin, folder, file, **tolerance):
    ours, theirs = stored(own, folder, file), stored(twin, folder, file)
    assert ours.keys() == theirs.keys()
    for name, array in ours.items():
        np.testing.assert_allclose(array, theirs[name], err_msg=name, **tolerance)


@pytest.mark.medium
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("epochs", [1, 4])
def test_advantages_gradients_and_adam_equal_stable_baselines3s(opened, tmp_path, view, epochs):
    """After one step, Adam's first moment is a tenth of the gradient. Later steps are clipped."""
    ppo = {"envs": 8, "rollout": 400, "minibatches": 1, "epochs": epochs, "clip": 0.005}
    ppo |= {"centre": False, "value_weight": 3}
    config = small_config(
        view=VIEWS[view], ppo=ppo, network={"hidden": [24, 16]}, threads=3, opponents=["cpu:8"]
    )
    own, env = lively(config), opened(config)
    twin = twin_of(own, tmp_path)
    import torch

    measures, model = own.update(env), twin._model_for(env)
    rewards, ended = own.rollout.rewards.reshape(400, 8), own.rollout.ended.reshape(400, 8)
    assert ended.any()
    with torch.no_grad():
        for step, actions in enumerate(env.actions):
            seen = {"state": env.seen[step]}
            values, log_probs, _ = model.policy.evaluate_actions(
                twin.network.tensors(seen), torch.tensor(actions)
            )
            began = ended[step - 1] if step else np.ones(8)
            model.rollout_buffer.add(seen, actions, rewards[step], began, values, log_probs)
        last = model.policy.predict_values(twin.network.tensors({"state": env.seen[-1]}))
    model.rollout_buffer.compute_returns_and_advantage(last, ended[-1])
    assert own.rollout.gains == pytest.approx(model.rollout_buffer.advantages.ravel(), abs=2e-5)
    model.train()
    logged = model.logger.name_to_value
    assert (logged["train/clip_fraction"] > 0) == (epochs > 1)
    assert measures["value_loss"] == pytest.approx(logged["train/value_loss"], rel=1e-4)
    assert measures["entropy"] == pytest.approx(-logged["train/entropy_loss"], rel=1e-4)
    # Rounding may put a step on the other side of the clip or of a ReLU's bend.
    loose = 1 if epochs == 1 else 50
    assert_alike(own, twin, tmp_path, OPTIMIZER, rtol=1e-3, atol=2e-7 if epochs == 1 else 2e-4)
    assert_alike(own, twin, tmp_path, WEIGHTS, atol=5e-6 * loose)


def test_a_centred_step_equals_pytorchs_on_centred_inputs():
    require_training()
    import torch

    network = lively(small_config(view=VIEWS["only amounts"], network={"hidden": [8]})).network
    rng, backprop = np.random.default_rng(0), Backprop(network, 64)
    features = network.features.of(rng.random((64, 2), np.float32))
    outputs, errors = backprop.forward(features, np.arange(64, dtype=np.uint32))
    errors[:], means = rng.normal(size=outputs.shape), backprop.mean_inputs()
    backprop.backward()
    centred = [
        [torch.tensor(each, requires_grad=True) for each in (weights, bias + mean @ weights)]
        for (weights, bias), mean in zip(network.layers, means, strict=True)
    ]

    def forward():
        (first, bias), (last, last_bias) = centred
        hidden = (torch.tensor(features.ramps - means[0]) @ first + bias).relu()
        return (hidden - torch.tensor(means[1])) @ last + last_bias

    (forward() * torch.tensor(errors)).sum().backward()
    torch.optim.Adam([each for layer in centred for each in layer], 0.01, eps=1e-2).step()
    Adam(network, 1e-2).centred_step(backprop.gradient, 0.01, means)
    after, _ = backprop.forward(features, np.arange(64, dtype=np.uint32))
    assert after == pytest.approx(forward().detach().numpy(), abs=1e-4)


@pytest.mark.medium
def test_imitation_equals_pytorchs(opened, tmp_path):
    config = small_config(ppo={"envs": 8, "rollout": 30})
    env = opened(config)
    BuiltinLearner(config, 1).update(env)
    state, actions = np.concatenate(env.seen[:-1]), np.concatenate(env.actions)
    returns = np.linspace(-1, 1, 240, dtype=np.float32)
    steps = Demonstrations({"state": state}, actions, returns, returns > 0, np.arange(240))
    own = lively(config)
    twin = twin_of(own, tmp_path)
    for _ in range(3):
        assert own.imitate(steps, 1e-3) == pytest.approx(twin.imitate(steps, 1e-3), rel=1e-4)
    assert own.score(steps) == pytest.approx(twin.score(steps), rel=1e-3)
    assert_alike(own, twin, tmp_path, WEIGHTS, atol=1e-4)


@pytest.mark.medium
@pytest.mark.parametrize("view", [*VIEWS.values(), MASKED], ids=[*VIEWS, "masked"])
def test_the_buffers_are_the_views_observation_and_onnx_equals_the_network(opened, tmp_path, view):
    config = small_config(view=view, ppo={"envs": 4, "rollout": 600}, opponents=["cpu:8"])
    learner, env = lively(config), opened(config)
    learner.update(env)
    usual = kumite.make_vec("dojo", 4, *settings_for(config, "cpu:8"), autoreset_mode="SameStep")
    seen = [learner.inputs.of(usual.reset(seed=first_seed(1))[0])["state"]]
    for actions in env.actions:
        observations = usual.step(actions[:, 0] if learner.inputs.actions.discrete else actions)[0]
        seen.append(learner.inputs.of(observations)["state"])
    assert np.array_equal(seen, env.seen) and learner.rollout.ended.any()

    state = np.concatenate(seen)
    learner.export(tmp_path / POLICY)
    logits, _ = open_session(tmp_path / POLICY).run(["logits", "value"], {"observation": state})
    mask = learner.inputs.places.get("action_mask")
    allowed = state[:, mask] > 0 if mask else np.ones(logits.shape, bool)
    assert logits[allowed] == pytest.approx(learner.logits({"state": state})[allowed], abs=1e-4)
    if mask:
        attacks = np.concatenate(env.actions)[:, 1] + 9
        assert allowed[np.arange(len(attacks)), attacks].all()
        assert logits[~allowed].max() < -1e6


def test_actions_are_drawn_by_their_probabilities(opened):
    config = small_config(ppo={"envs": 256, "rollout": 100, "learning_rate": 1e-12})
    learner, env = lively(config), opened(config)
    learner.update(env)
    logits = learner.logits({"state": np.concatenate(env.seen[:-1])})
    parts = zip(np.split(np.exp(logits), [9], axis=1), np.concatenate(env.actions).T, strict=True)
    for odds, drawn in parts:
        expected = (odds / odds.sum(axis=1, keepdims=True)).sum(axis=0)
        assert (abs(np.bincount(drawn) - expected) < 4 * np.sqrt(expected)).all()


def test_an_update_takes_no_memory_to_speak_of(opened):
    config = small_config(ppo={"envs": 512, "rollout": 16}, network={"hidden": [128, 128]})
    learner, env = BuiltinLearner(config, 0), opened(config, TrainingVecEnv)
    learner.update(env)
    tracemalloc.start()
    try:
        learner.update(env)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < env.buffers["state"].nbytes / 4


def test_fine_ramps_are_alike_in_both_learners_and_in_onnx(opened, tmp_path):
    config = small_config(network={"hidden": [32], "fine": True}, ppo={"envs": 8, "rollout": 99})
    learner, env = lively(config), opened(config)
    learner.update(env)
    assert learner.network.widths[0] > BuiltinLearner(small_config(), 0).network.widths[0]
    batch = {"state": np.concatenate(env.seen)}
    logits = pytest.approx(learner.logits(batch), abs=1e-4)
    learner.export(tmp_path / POLICY)
    session = open_session(tmp_path / POLICY)
    assert session.run(["logits"], {"observation": batch["state"]})[0] == logits
    assert twin_of(learner, tmp_path).logits(batch) == logits


def test_the_saved_weights_are_a_moving_mean_that_leaves_training_alone(opened, tmp_path):
    plain = small_config()
    averaging = plain.changed(ppo=plain.given()["ppo"] | {"average": 1024})
    learners = [(BuiltinLearner(config, 0), opened(config)) for config in (plain, averaging)]
    mean = 0
    for update in range(1, 51):
        for learner, env in learners:
            learner.update(env)
        newest = stored(learners[0][0], tmp_path, WEIGHTS)["actor.weight"]
        mean += (newest - mean) * min(1, max(10 / update, 1 / 4))
    assert np.array_equal(*(learner.network.parameters for learner, _ in learners))
    saved = stored(learners[1][0], tmp_path, WEIGHTS)["actor.weight"]
    assert saved == pytest.approx(mean, abs=1e-6) and not np.allclose(saved, newest, atol=1e-4)


def test_the_same_seed_and_threads_give_the_same_weights():
    def weights(name, seed):
        keys = {"ppo": {"envs": 256, "rollout": 8}, "steps": 20_000, "threads": 3}
        run = trained(name=name, seed=seed, opponents=["cpu", "self"], **keys)
        return (run.checkpoints()[-1] / POLICY).read_bytes()

    assert weights("a", 1) == weights("b", 1) != weights("c", 2)


def test_both_seats_learn_in_self_play_and_the_masked_agent_plays(opened):
    config = small_config(opponents=["self"], ppo={"envs": 8, "rollout": 50, "win_bonus": 0})
    learner = BuiltinLearner(config, 0)
    learner.update(opened(config))
    rewards = learner.rollout.rewards
    assert rewards.any() and np.array_equal(rewards[::2], -rewards[1::2])
    league = {"turn": 256, "matches": 2}
    trained(method="league", league=league, opponents=["self", "student"], view=MASKED)
    assert play("pupil", "idle", max_frames=300).result.ending == "aborted"


@pytest.mark.medium
@pytest.mark.parametrize("learner", ["builtin", "sb3"])
def test_a_loss_that_is_not_finite_ends_the_run_at_its_last_good_checkpoint(tmp_path, learner):
    if learner == "sb3":
        require_training()
    code = """
        import itertools
        calls = itertools.count()
        def bonus(before, after):
            return 0 if next(calls) < 600 else float("nan")
    """
    shaping = f"{write_script(tmp_path, code, 'own.py')}:bonus"
    keys = {"shaping": shaping, "steps": 5000, "checkpoint_seconds": 1e-9, "learner": learner}
    run = trained(RunState.FAILED, **keys)
    assert "no longer a finite number" in run.problem() and "at 512 steps" in run.problem()
    with np.load(run.agents()[0].folder / WEIGHTS) as weights:
        assert all(np.isfinite(weights[name]).all() for name in weights)
    assert play("pupil", "idle", max_frames=300).result.ending == "aborted"


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({}, "built-in"),
        ({"method": "league", "device": "cpu"}, "built-in"),
        ({"method": "clone"}, "built-in"),
        ({"view": {"frame_shape": [32, 32, 1]}}, "Stable-Baselines3, for a picture"),
        ({"network": {"custom": "a.py:B"}}, "Stable-Baselines3, for a custom network"),
        ({"device": "cuda"}, "Stable-Baselines3, for a GPU"),
        ({"learner": "SB3"}, "Stable-Baselines3"),
        ({"method": "rllib"}, "RLlib"),
    ],
)
def test_the_config_decides_the_learner(keys, said):
    assert said in learner_description(TrainingConfig.checked(keys))


def test_what_the_named_learner_cannot_do_is_refused():
    with pytest.raises(UsageError, match='cannot be "builtin" with a GPU'):
        create_run(small_config(learner="builtin", device="cuda"))
    require_training()
    with pytest.raises(UsageError, match="action_masks works only with the built-in learner"):
        create_run(small_config(learner="sb3", view=MASKED))


def test_tuned_settings_fill_in_only_where_they_were_tuned(monkeypatch):
    config = TrainingConfig.checked({"name": "a", "ppo": {"gamma": 0.5}})
    run = create_run(config)
    assert run.config().given()["ppo"] == TUNED["ppo"] | {"gamma": 0.5}
    for name, keys in (("b", {"opponents": ["brawler"]}), ("c", {"start_from": "student"})):
        assert create_run(config.changed(name=name, **keys)).config().given()["ppo"] == {
            "gamma": 0.5
        }
    monkeypatch.setitem(TUNED["ppo"], "envs", 2)
    assert run_for(config, name="a") == run
    with pytest.raises(UsageError, match="already a run"):
        run_for(config.changed(ppo={"gamma": 0.6}), name="a")


@pytest.mark.medium
def test_every_method_on_state_trains_with_no_extra(tmp_path):
    program = """
        import sys
        sys.modules.update(dict.fromkeys(("torch", "stable_baselines3", "tensorboard", "minari")))
        import kumite
        from kumite.training import runs, worker
        from kumite.training.config import TrainingConfig

        kumite.play("cpu:4", "cpu:3")
        small = {"ppo": {"envs": 8, "rollout": 8}, "steps": 64}
        for name, keys in {
            "ghost": {"method": "clone", "clone": {"player": "cpu:4"}, "steps": 1},
            "quick": {"start_from": "ghost", **small},
            "league": {"method": "league", "start_from": "student", **small},
        }.items():
            run = runs.create_run(TrainingConfig.checked({"name": name, **keys}))
            assert worker.main(run.folder) == 0 and run.agents(), run.problem()
    """
    subprocess.run([sys.executable, write_script(tmp_path, program)], check=True)
