"""Modules as PyTorch's exporters and `kumite.export_agent` write them, against the modules."""

import doctest
import pickle
import warnings
from random import Random

import gymnasium
import numpy as np
import pytest
import torch
from support.agents import agent_folder
from support.playing import Witness, play
from torch import nn

import kumite
from kumite.agents.catalog import controller_for
from kumite.agents.models.network import add_view
from kumite.agents.seat.batched import load_batched
from kumite.engine.pad import DOWN
from kumite.errors import AgentError, UsageError
from kumite.matches.agent_check import AgentCheck
from kumite.replays.store import Store

SCORES = 19  # Dojo's nine moves and ten attacks
KEYS = ["opp_character", "opp_health", "own_side", "own_x", "timer"]


def settings(pixels=False, flatten=True, **more):
    picture = {"frame_shape": (12, 16, 0)} if pixels else {"pixels": False}
    wrappers = kumite.WrappersSettings(
        role_relative=True, flatten=flatten, filter_keys=KEYS if flatten else []
    )
    return kumite.EnvironmentSettings(extras=["position"], **picture, **more), wrappers


def make(**more):
    return kumite.make("dojo", *settings(**more))


def leaves(tree):
    return [x for part in tree.values() for x in leaves(part)] if isinstance(tree, dict) else [tree]


def tensors(tree):
    if isinstance(tree, dict):
        return {key: tensors(part) for key, part in tree.items()}
    return torch.as_tensor(np.array(tree))[None]


class Net(nn.Module):
    """Its sine makes its choice hang on every input, and on the order of them."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.head = nn.LazyLinear(16), nn.Linear(16, SCORES)

    def features(self, observation):
        parts = [part.float().reshape(part.shape[0], -1) for part in leaves(observation)]
        return torch.sin(self.first(torch.cat(parts, 1)))

    def forward(self, observation):
        return self.head(self.features(observation))


class Unbatched(Net):
    def forward(self, observation):
        return super().forward(observation[None])[0]


class Lstm(Net):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(16, 16, num_layers=2)
        self.head.weight.data *= 50
        for weights in self.lstm.parameters():
            weights.data *= 4

    def forward(self, observation, state):
        out, state = self.lstm(self.features(observation)[None], state)
        return self.head(out[0]), out[0, :, :1], state


class Cell(Lstm):
    def __init__(self):
        super().__init__()
        self.cell = nn.GRUCell(16, 16)

    def forward(self, observation, state):
        state = self.cell(self.features(observation), state)
        return self.head(state).split([9, 10], 1), state


LSTM_STATE = (torch.zeros(2, 1, 16), torch.zeros(2, 1, 16))


def best(scores):
    scores = torch.cat(scores, 1) if isinstance(scores, tuple) else scores
    return tuple(int(part.argmax()) for part in scores.flatten().split([9, 10]))


def check_match(folder, module, given, state=None):
    """The agent's every action must be the module's on the same observation."""
    agent = agent_folder(folder, model="p.onnx", output="logits", deterministic=True)
    play("brawler", agent, witness=(witness := Witness(frames=True)), max_frames=400)
    decisions = [each for each in witness.decisions if each.seat == 1 and each.action]
    for decision in decisions:
        if state is None:
            scores = module(given(decision.observation))
        else:
            scores, *_, state = module(given(decision.observation), state)
        assert decision.action == best(scores)
    assert len({each.action for each in decisions}) > 3


def flattened(env):
    return lambda seen: tensors(gymnasium.spaces.flatten(env.observation_space, seen)).float()


FORMS = {
    "dictionary": ({}, lambda env: tensors),
    "nested": ({"flatten": False}, lambda env: tensors),
    "with a picture": ({"pixels": True}, lambda env: tensors),
    "flattened": ({}, flattened),
    "nested and flattened": ({"flatten": False}, flattened),
    "no batch": ({}, lambda env: lambda seen: flattened(env)(seen)[0]),
    "channels last": ({"pixels": True}, lambda env: lambda seen: tensors(seen["frame"])),
    "channels first": (
        {"pixels": True},
        lambda env: lambda seen: tensors(seen["frame"]).permute(0, 3, 1, 2).float(),
    ),
}
EXPORTERS = [pytest.param(False, id="tracing"), pytest.param(True, marks=pytest.mark.slow)]


def torch_export(module, arguments, path, env, dynamo):
    module(*arguments)
    with warnings.catch_warnings(action="ignore"):
        # A dictionary in the last place would be taken for keyword arguments.
        torch.onnx.export(module.eval(), (*arguments, {}), path, dynamo=dynamo)
    add_view(path, env.view_settings)


@pytest.mark.parametrize("dynamo", EXPORTERS)
@pytest.mark.parametrize("form", FORMS)
def test_what_pytorch_exports_with_its_own_names_plays_as_the_module(tmp_path, form, dynamo):
    keys, given_for = FORMS[form]
    module = Unbatched() if form == "no batch" else Net()
    with make(**keys) as env:
        given = given_for(env)
        torch_export(module, (given(env.reset(seed=0)[0]),), tmp_path / "p.onnx", env, dynamo)
    check_match(tmp_path, module, given)


@pytest.mark.parametrize("dynamo", EXPORTERS)
def test_a_recurrent_module_that_pytorch_exports_keeps_its_state(tmp_path, dynamo):
    module, state = Lstm(), tuple(part.clone() for part in LSTM_STATE)
    with make() as env:
        given = flattened(env)
        torch_export(module, (given(env.reset(seed=0)[0]), state), tmp_path / "p.onnx", env, dynamo)
    check_match(tmp_path, module, given, state)


def exported(folder, module, env, given=tensors, state=None):
    with make() as plain:
        module.features(given(plain.reset(seed=0)[0]))  # gives the lazy layer its size
    return kumite.export_agent(module, env, folder / "p.onnx", state=state)


@pytest.mark.parametrize(
    ("kind", "state"), [(Net, None), (Lstm, LSTM_STATE), (Cell, torch.zeros(1, 16))]
)
def test_export_agent_plays_as_the_module_in_one_match_after_another(tmp_path, kind, state):
    module = kind()
    with make() as env:
        exported(tmp_path, module, env, state=state)
    assert module.training
    for _ in range(2):
        check_match(tmp_path, module, tensors, state)


@pytest.mark.medium
@pytest.mark.parametrize("actions", ["multi_discrete", "discrete"])
def test_export_agent_takes_a_policy_of_stable_baselines3(tmp_path, actions):
    from stable_baselines3 import A2C

    with kumite.make("dojo", *settings(action_space=actions)) as env:
        model = A2C("MultiInputPolicy", env, seed=0)
        with torch.no_grad():
            model.policy.action_net.bias[7] = 50
        path = kumite.export_agent(model.policy, env, tmp_path / "p.onnx")
    with Store() as store:
        rows = store.replay(play(path, "idle", store, max_frames=200).id).rows
    assert set(rows["pad"][-60:, 0] & 15) == {DOWN}


@pytest.mark.parametrize("kind", ["single", "vector", "sb3", "parallel"])
def test_export_agent_reads_every_kind_of_environment(tmp_path, kind):
    module, env_settings = Net(), settings(delay=4)
    with make() as plain:
        given = flattened(plain) if kind in ("single", "vector") else tensors
    if kind == "single":
        env = gymnasium.wrappers.FlattenObservation(kumite.make("dojo", *env_settings))
    elif kind == "vector":
        envs = kumite.make_vec("dojo", 2, *env_settings)
        env = gymnasium.wrappers.vector.FlattenObservation(envs)
    elif kind == "sb3":
        env = kumite.make_sb3_env("dojo", *env_settings, num_envs=2)[0]
    else:
        both = kumite.EnvironmentSettingsMultiAgent(pixels=False, extras=["position"], delay=4)
        env = kumite.parallel_env("dojo", both, env_settings[1])
    path = exported(tmp_path, module, env, given)
    env.close()
    check_match(tmp_path, module, given)
    with kumite.load_agent(path) as agent:
        assert agent.env_settings.delay == 4


class Branching(Net):
    def forward(self, observation):
        scores = super().forward(observation)
        return scores if observation["own_side"][0] else -scores


class Short(Net):
    def forward(self, observation):
        return super().forward(observation)[:, :5]


class Skipping(gymnasium.Wrapper):
    def step(self, action):
        self.env.step(action)
        return self.env.step(action)


class Discrete(Net):
    """Its 18 scores and its value are as many numbers as two parts' scores."""

    def forward(self, observation):
        return super().forward(observation).split([18, 1], 1)


def doubled(env):
    def double(seen):
        return seen | {"timer": seen["timer"] * 2}

    return gymnasium.wrappers.TransformObservation(env, double, None)


@pytest.mark.parametrize(
    ("kind", "wrap", "words"),
    [
        (Branching, lambda env: env, "does not act as the module does"),
        (Short, lambda env: env, r"gives 5 numbers.*9 \+ 10 scores"),
        (Lstm, lambda env: env, r"module\(observations\) failed.*state"),
        (Discrete, lambda env: env, r"gives 18 \+ 1 numbers.*9 \+ 10 scores"),
        (Net, Skipping, "Skipping has a step of its own"),
        (Net, doubled, "nothing else that TransformObservation"),
        (Net, lambda env: gymnasium.wrappers.FrameStackObservation(env, 2), "changes the obs"),
        (
            Net,
            lambda env: gymnasium.wrappers.NormalizeObservation(
                gymnasium.wrappers.FlattenObservation(env)
            ),
            "statistics that a match lacks",
        ),
        (Net, lambda env: gymnasium.make("CartPole-v1"), "no environment of Kumite's"),
    ],
)
def test_an_export_that_would_play_otherwise_is_not_written(tmp_path, kind, wrap, words):
    (folder := tmp_path / "out").mkdir()
    with make() as env, pytest.raises(UsageError, match=words):
        exported(folder, kind(), wrap(env))
    assert not any(folder.iterdir())


@pytest.fixture
def recurrent(tmp_path):
    with make() as env:
        exported(tmp_path, module := Lstm(), env, state=LSTM_STATE)
    return agent_folder(tmp_path, model="p.onnx", deterministic=True), module


def test_a_batch_keeps_and_forgets_each_matchs_own_state(recurrent):
    folder, module = recurrent
    with make() as env:
        policy = load_batched(controller_for(str(folder)), env.game_spec).policy
        space = env.observation_space
    space.seed(0)
    states = dict.fromkeys(range(5), LSTM_STATE)
    for step, matches in enumerate([[1, 0], [0, 4, 1], [4], [0, 1, 4], [4, 1, 2]] * 3):
        if step % 4 == 3:
            policy.forget([1, 3])
            states[1] = LSTM_STATE
        seen = [space.sample() for _ in matches]
        batch = {key: np.stack([each[key] for each in seen]) for key in space}
        actions = policy.act(batch, np.array(matches), [Random()] * len(matches))
        for match, observation, action in zip(matches, seen, actions, strict=True):
            scores, _, states[match] = module(tensors(observation), states[match])
            assert tuple(action) == best(scores)


def test_a_loaded_agent_acts_as_the_module_and_begins_anew_when_told(recurrent):
    folder, module = recurrent
    with kumite.load_agent(folder) as agent:
        envs = kumite.make_vec("dojo", 2, agent.env_settings, agent.wrappers_settings)
        seen, state = envs.reset(seed=0)[0], LSTM_STATE
        for step in range(30):
            state = LSTM_STATE if step == 20 else state
            scores, _, state = module({k: torch.tensor(v[1:]) for k, v in seen.items()}, state)
            actions = agent(seen, episode_starts=[False, step == 20])
            assert tuple(actions[1]) == best(scores)
            seen = envs.step(actions)[0]
        envs.close()


def test_a_replay_has_a_recurrent_agents_reports(recurrent):
    folder, module = recurrent
    with Store() as store:
        record = play(folder, "brawler", store, witness=(witness := Witness(True)), max_frames=300)
        values = [each.value for each in store.replay(record.id).reports if each.seat == 0]
    state, expected = LSTM_STATE, []
    for decision in witness.decisions:
        if decision.seat == 0:
            _, value, state = module(tensors(decision.observation), state)
            expected.append(value.item())
    assert len(values) > 10 and values == pytest.approx(expected[: len(values)], abs=1e-3)


@pytest.mark.medium
@pytest.mark.parametrize("opponent", ["", "sensei", "brawler", "sentinel", "random", "search"])
def test_a_pickled_snapshot_brings_back_its_opponents_memory(recurrent, opponent):
    with make(opponent=opponent or recurrent[0]) as env:
        env.reset(seed=1)
        for _ in range(5):
            env.step([0, 0])
        moment, futures = pickle.dumps(env.snapshot()), []
        for _ in range(2):
            steps = [env.step([5, 0])[0] for _ in range(8 if opponent == "search" else 40)]
            futures.append([(each["own_x"].item(), env.snapshot()._game) for each in steps])
            env.restore(pickle.loads(moment))
    assert futures[0] == futures[1]


def test_agent_test_shows_what_the_model_takes_even_if_it_does_not_fit(recurrent):
    facts = AgentCheck(str(recurrent[0])).run().facts()
    assert ("Takes", "timer: float (any, 1) <- numbers of shape (1): timer") in facts
    assert (
        "Takes",
        "state_0: float (2, any, 16) <- its own next_state_0, or zeros at first",
    ) in facts
    assert any(text.endswith("-> logits for choices of 9, 10") for _, text in facts)
    agent_folder(recurrent[0], model="p.onnx", view={"filter_keys": KEYS[:-1]})
    found = AgentCheck(str(recurrent[0])).run()
    assert not found.fits and ("Takes", "timer: float (any, 1) <- none") in found.facts()
    with pytest.raises(AgentError, match="Name it after one of opp_character"):
        play(recurrent[0], "idle")


@pytest.mark.parametrize("function", [kumite.export_agent, kumite.load_agent])
def test_the_docstrings_example_runs(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = doctest.DocTestFinder().find(function, globs={})
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


class Masher(Net):
    """It always prefers the last attack, and leaves the mask to its learner."""

    def forward(self, observation):
        liking = torch.arange(SCORES) * 100.0
        return super().forward(observation["timer"]) + liking


@pytest.mark.parametrize("output", ["logits", "q_values", "probabilities"])
def test_a_model_never_chooses_a_masked_action_alone_or_in_a_batch(tmp_path, output):
    module = Masher()
    if output == "probabilities":
        module.register_forward_hook(lambda _module, _given, scores: (scores > 1750).float() + 1e-9)
    wrappers = kumite.WrappersSettings(flatten=True, action_masks=True, add_last_action=True)
    with kumite.make("dojo", kumite.EnvironmentSettings(pixels=False), wrappers) as env:
        module(tensors(env.reset()[0]))
        agent = kumite.export_agent(module, env, tmp_path / "masher.onnx", output=output)
    play(agent, "cpu:8", witness=(witness := Witness(frames=True)), max_frames=1200)
    decisions = [each for each in witness.decisions if each.seat == 0 and each.action]
    seen = {(each.observation["action_mask"][-1], each.action[1]) for each in decisions}
    assert seen == {(1, 9), (0, 0)}

    batched = load_batched(controller_for(str(agent)), env.unwrapped.game_spec).policy
    keys = decisions[0].observation
    lines = {key: np.array([each.observation[key] for each in decisions]) for key in keys}
    count = len(decisions)
    actions = batched.act(lines, np.arange(count), [Random(0)] * count)
    assert actions[:, 1].tolist() == [each.action[1] for each in decisions]
