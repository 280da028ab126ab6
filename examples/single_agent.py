"""A random agent on the arcade ladder. Add --watch to see it in a window."""

import sys

import kumite

settings = kumite.EnvironmentSettings(frame_shape=(128, 128, 1), characters="Ren", difficulty=1)
wrappers = kumite.WrappersSettings(stack_frames=4, role_relative=True)
recording = kumite.RecordingSettings(store=True, username="random example")
render_mode = "human" if "--watch" in sys.argv else None

with kumite.make("dojo", settings, wrappers, recording, render_mode) as env:
    observation, info = env.reset(seed=0)
    total, done = 0.0, False
    while not done:
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        total += reward
        done = terminated or truncated

print(f"Reached stage {observation['stage'][0]}, with a reward of {total:g}.")
print("The episode is now among your replays.")
