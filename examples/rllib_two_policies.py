"""Trains two policies against each other with Ray RLlib (the `ray` and `train` extras).

    python rllib_two_policies.py 200             # iterations, on this machine
    python rllib_two_policies.py 200 HOST:PORT   # on a cluster

The default number of iterations only shows that it runs.
"""

import sys

import kumite

AGENTS = ("agent_0", "agent_1")


def make_env(_):
    from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv

    settings = kumite.EnvironmentSettingsMultiAgent(pixels=False, extras=["position", "move"])
    wrappers = kumite.WrappersSettings(normalize_reward=True, role_relative=True, scale=True)
    return ParallelPettingZooEnv(kumite.parallel_env("dojo", settings, wrappers))


def train(iterations):
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.connectors.env_to_module import FlattenObservations
    from ray.tune import register_env

    register_env("dojo", make_env)
    algorithm = (
        PPOConfig()
        .environment("dojo")
        .env_runners(
            num_env_runners=2,
            num_envs_per_env_runner=4,
            sample_timeout_s=600,
            env_to_module_connector=lambda *_: FlattenObservations(multi_agent=True),
        )
        .multi_agent(policies=set(AGENTS), policy_mapping_fn=lambda agent, *_, **__: agent)
        .training(train_batch_size_per_learner=4096, minibatch_size=512, num_epochs=3, lr=5e-4)
        .build_algo()
    )
    for iteration in range(iterations):
        returns = algorithm.train()["env_runners"].get("agent_episode_returns_mean", {})
        print(iteration, *(f"{agent}: {value:+.2f}" for agent, value in sorted(returns.items())))
    algorithm.stop()


# Before RLlib is imported, which would start a Ray of its own that listens on the network.
ray = kumite.connect_ray(sys.argv[2] if len(sys.argv) > 2 else "local", cores=2)
try:
    train(int(sys.argv[1]) if len(sys.argv) > 1 else 2)
finally:
    ray.shutdown()
