"""Snapshots: try each action for half a second, go back, and play the best one."""

import kumite

settings = kumite.EnvironmentSettings(pixels=False, opponent="cpu:3", action_space="discrete")
env = kumite.make("dojo", settings)


def outcome(snapshot, action):
    env.restore(snapshot)
    total = 0.0
    for _ in range(5):
        _, reward, terminated, _, _ = env.step(action)
        total += reward
        if terminated:
            break
    return total


env.reset(seed=0)
total, terminated = 0.0, False
while not terminated:
    snapshot = env.snapshot()
    outcomes = [outcome(snapshot, action) for action in range(env.action_space.n)]
    env.restore(snapshot)
    _, reward, terminated, _, info = env.step(outcomes.index(max(outcomes)))
    total += reward
env.close()

print(f"{'Won' if info['stage_done'] else 'Lost'}, with a reward of {total:g}.")
