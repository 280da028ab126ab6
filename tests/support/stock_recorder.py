"""A program for DIAMBRA's own client. It records one episode, and notes what it saw beside it."""

import sys
from pathlib import Path

import diambra.arena as arena
import numpy as np

game, players, folder = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
if players == 1:
    settings = arena.EnvironmentSettings(difficulty=8, role=arena.Roles.P2)
    settings.action_space, settings.frame_shape = arena.SpaceTypes.DISCRETE, (112, 192, 0)
else:
    settings = arena.EnvironmentSettingsMultiAgent(role=(arena.Roles.P2, arena.Roles.P1))
    settings.frame_shape = (63, 63, 1)
recording = arena.RecordingSettings(dataset_path=str(folder), username="Zoë")
env = arena.make(game, settings, episode_recording_settings=recording)
env.action_space.seed(1)
observation, info = env.reset(seed=5)
frames, health, actions, terminated = [], [], [], False
while not terminated:
    action = env.action_space.sample()
    frames.append(observation["frame"])
    health.append([int(observation[role]["health"][0]) for role in ("P1", "P2")])
    actions.append(action if players == 1 else action["agent_0"])
    observation, reward, terminated, truncated, info = env.step(action)
env.close()
wins = [int(observation[role]["wins"][0]) for role in ("P1", "P2")]
np.savez(folder / "seen.npz", frames=frames, health=health, actions=actions, wins=wins)
