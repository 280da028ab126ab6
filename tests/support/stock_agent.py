"""A program for DIAMBRA's own client. It plays one episode, and prints what it saw as JSON."""

import json
import sys

import diambra.arena as arena

game, players = sys.argv[1], int(sys.argv[2])
if players == 1:
    settings = arena.EnvironmentSettings(difficulty=4, role=arena.Roles.P2)
    settings.action_space = arena.SpaceTypes.DISCRETE
else:
    settings = arena.EnvironmentSettingsMultiAgent(role=(arena.Roles.P2, arena.Roles.P1))
settings.frame_shape = (64, 64, 1)
wrappers = arena.WrappersSettings(
    normalize_reward=True,
    no_attack_buttons_combinations=True,
    stack_frames=4,
    add_last_action=True,
    stack_actions=6,
    scale=True,
    role_relative=True,
    flatten=True,
)
env = arena.make(game, settings, wrappers, rank=arena.get_num_envs() - 1)
env.action_space.seed(1)
observation, info = env.reset(seed=5)
own = "own" if players == 1 else "agent_0_own"
summary = {"first_side": int(observation[f"{own}_side"]), "rounds": 0, "reward": 0.0}
terminated = False
while not terminated:
    observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
    assert observation.keys() == env.observation_space.keys()
    assert all(
        0 <= value.min() <= value.max() <= 1
        for value in observation.values()
        if hasattr(value, "min")
    )
    summary["rounds"] += info["round_done"]
    summary["reward"] += float(reward)
env.close()
print(json.dumps(summary | {"frame": observation["frame"].shape, "done": info["game_done"]}))
