"""Both seats of 256 matches at once: a policy that walks in and kicks, against random actions."""

import numpy as np

import kumite

LEFT, RIGHT, MEDIUM_KICK = 1, 5, 5

settings = kumite.EnvironmentSettings(pixels=False, extras=["position"])
wrappers = kumite.WrappersSettings(role_relative=True, flatten=True)
envs = kumite.make_vec("dojo", 512, settings, wrappers, both_seats=True)


def policy(observations):
    near = observations["distance"][:, 0] < 60
    forward = np.where(observations["own_side"] == 0, RIGHT, LEFT)
    return np.stack([forward * ~near, MEDIUM_KICK * near], axis=1)


observations, infos = envs.reset(seed=0)
wins = matches = 0
for _ in range(1000):
    actions = envs.action_space.sample()
    actions[::2] = policy(observations)[::2]  # the first agent of each match
    observations, rewards, terminations, truncations, infos = envs.step(actions)
    wins += infos["stage_done"][::2].sum()
    matches += terminations[::2].sum()
envs.close()

print(f"The policy won {wins} of {matches} matches.")
