"""Each algorithm's model in a match, against its own library on the same observations."""

import gymnasium
import numpy as np
import pytest
import sb3_contrib
import stable_baselines3
import torch
import yaml
from gymnasium import spaces
from gymnasium.wrappers import FlattenObservation, TransformObservation
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from support.agents import agent_folder
from support.playing import Witness, play

import kumite
from kumite.matches.agent_check import AgentCheck

KEYS = ["action", "distance", "opp_character", "opp_health", "opp_x", "own_side", "own_x"]


def picture_alone(env):
    return TransformObservation(env, lambda seen: seen["frame"], env.observation_space["frame"])


def channels_first(env):
    space = spaces.Box(0, 1, (2, 36, 40), np.float32)
    return TransformObservation(env, lambda seen: seen["frame"].transpose(2, 0, 1), space)


def as_it_is(env):
    return TransformObservation(env, lambda seen: seen, None)


def centre(model, env):
    """Makes its last layer answer to what changes, which a constant background would drown."""
    layers = model.q_net.q_net if hasattr(model, "q_net") else model.policy.action_net
    head, inputs = layers[-1], []
    with head.register_forward_pre_hook(lambda _, given: inputs.append(given[0][0])):
        env.reset(seed=0)
        for step in range(60):
            model.predict(env.step(step % 9)[0], deterministic=True)
    mean = torch.stack(inputs).mean(0)
    head.weight.data -= torch.outer(head.weight.data @ mean, mean) / (mean @ mean)


def saved(folder, algorithm, policy, wrap, normalise=False):
    """Returns an untrained model, and a function that gives it one of the game's observations."""
    settings = {"action_space": "discrete", "extras": ["position"], "pixels": False}
    wrappers = {
        "role_relative": True,
        "flatten": True,
        "filter_keys": KEYS,
        "add_last_action": True,
    }
    if wrap in (picture_alone, channels_first) or algorithm == "A2C":
        settings |= {"pixels": True, "frame_shape": [36, 40, 1]}
        wrappers |= {"stack_frames": 2, "scale": wrap is channels_first}
    if algorithm in ("PPO", "MaskablePPO", "RecurrentPPO"):
        settings["action_space"] = "multi_discrete"
    if policy == "MultiInputLstmPolicy":  # sb3-contrib cannot build it for a MultiDiscrete key
        wrappers["scale"] = True
    if policy == "LinearPolicy":  # so that `centre` sees what the match will show
        settings["role"], wrappers["filter_keys"] = "P2", ["own_side", "own_x", "opp_x"]
    if algorithm == "MaskablePPO":
        wrappers |= {"action_masks": True, "macro_actions": True}
    config = {"settings": settings, "wrappers_settings": wrappers}
    (folder / "model.yaml").write_text(yaml.safe_dump(config))
    env_settings = kumite.EnvironmentSettings(**settings), kumite.WrappersSettings(**wrappers)
    with wrap(kumite.make("dojo", *env_settings)) as env:
        keys = {"buffer_size": 10} if "DQN" in algorithm else {}
        if wrap is channels_first:
            keys["policy_kwargs"] = {"normalize_images": False}
        envs = DummyVecEnv([lambda: env])
        envs = VecNormalize(envs) if normalise else envs
        library = sb3_contrib if hasattr(sb3_contrib, algorithm) else stable_baselines3
        model = getattr(library, algorithm)(policy, envs, seed=0, **keys)
        if normalise:
            model.learn(20)
            envs.save(folder / "model_vecnormalize.pkl")
        for name, weights in model.policy.named_parameters():  # so that its choice varies
            torch.nn.init.normal_(weights, 0, 0 if "bias" in name else 0.3)
        if algorithm in ("DQN", "ARS"):
            centre(model, env)
        model.save(folder / "model.zip")
    scaled = envs.normalize_obs if normalise else lambda seen: seen
    agent_folder(folder, model="model.zip", deterministic=True)
    return model, lambda seen: scaled(env.observation(seen))


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.medium
@pytest.mark.parametrize(
    ("algorithm", "policy", "wrap", "normalise"),
    [
        ("RecurrentPPO", "MlpLstmPolicy", FlattenObservation, False),
        slow("RecurrentPPO", "MultiInputLstmPolicy", as_it_is, False),
        slow("RecurrentPPO", "CnnLstmPolicy", picture_alone, False),
        slow("PPO", "MultiInputPolicy", as_it_is, False),
        slow("PPO", "CnnPolicy", channels_first, False),
        slow("A2C", "MultiInputPolicy", as_it_is, False),
        slow("A2C", "MlpPolicy", FlattenObservation, True),
        slow("DQN", "CnnPolicy", picture_alone, False),
        slow("QRDQN", "MultiInputPolicy", as_it_is, False),
        slow("TRPO", "MlpPolicy", FlattenObservation, False),
        slow("ARS", "MlpPolicy", FlattenObservation, False),
        slow("ARS", "LinearPolicy", FlattenObservation, False),
        slow("MaskablePPO", "MultiInputPolicy", as_it_is, False),
        slow("MaskablePPO", "MlpPolicy", FlattenObservation, False),
    ],
)
def test_a_model_acts_as_its_library_does(tmp_path, algorithm, policy, wrap, normalise):
    model, given = saved(tmp_path, algorithm, policy, wrap, normalise)
    witness = Witness(frames=True)
    play("brawler", tmp_path, witness=witness, max_frames=600, timeout=60, start_timeout=200)
    decisions, state = [each for each in witness.decisions if each.seat == 1 and each.action], None
    for decision in decisions:
        seen = decision.observation
        masks = {"action_masks": seen["action_mask"]} if "action_mask" in seen else {}
        action, state = model.predict(given(seen), state, deterministic=True, **masks)
        assert decision.action == tuple(np.ravel(action))
    assert len(decisions) > 50 and len({each.action for each in decisions}) > 1
    if "PPO" in algorithm:
        assert list(map(len, decisions[-1].report.probabilities)) == list(model.action_space.nvec)


@pytest.mark.slow
def test_a_loaded_recurrent_model_has_a_state_for_each_match(tmp_path):
    model, _ = saved(tmp_path, "RecurrentPPO", "MultiInputLstmPolicy", as_it_is)
    with kumite.load_agent(tmp_path) as agent:
        envs = kumite.make_vec("dojo", 3, agent.env_settings, agent.wrappers_settings)
        seen, state = envs.reset(seed=0)[0], None
        for step in range(20):
            starts = np.array([False, step == 10, False])
            expected, state = model.predict(seen, state, starts, deterministic=True)
            assert agent(seen, starts).tolist() == expected.tolist()
            seen = envs.step(expected)[0]
        envs.close()


@pytest.mark.slow
def test_dojo_stands_in_for_the_game_of_a_model(tmp_path):
    settings = {"game_id": "sfiii3n", "pixels": False, "characters": "Ryu"}
    wrappers = {"flatten": True, "role_relative": True, "filter_keys": ["own_character"]}
    config = {"settings": settings, "wrappers_settings": wrappers}
    (tmp_path / "model.yaml").write_text(yaml.safe_dump(config))
    env = gymnasium.Env()
    env.observation_space = spaces.Dict(own_character=spaces.Discrete(20))
    env.action_space = spaces.MultiDiscrete([9, 10])
    stable_baselines3.PPO("MultiInputPolicy", env).save(tmp_path / "model.zip")
    assert "kumite agent add --stand-in" in AgentCheck(str(tmp_path / "model.zip")).run().problem
    found = AgentCheck(str(agent_folder(tmp_path, model="model.zip", stand_in=True))).run()
    assert found.fits and not found.problem and "at random" in found.warning
    assert ("Takes", "own_character: a choice of 20 <- a choice of 20") in found.facts()
