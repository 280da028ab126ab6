"""PPO in one file, in CleanRL's manner, with Gymnasium's vector wrappers. It needs PyTorch.

python examples/single_file_ppo.py --steps 2000000
"""

import argparse

import numpy as np
import torch
from gymnasium.wrappers.vector import FlattenObservation, RecordEpisodeStatistics
from torch import nn
from torch.distributions import Categorical

import kumite

ENVS, ROLLOUT, EPOCHS, MINIBATCHES = 64, 64, 3, 4
GAMMA, LAMBDA, CLIP, ENTROPY, LEARNING_RATE = 0.98, 0.95, 0.2, 0.01, 1e-3

parser = argparse.ArgumentParser()
parser.add_argument("--steps", type=int, default=200_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
torch.manual_seed(args.seed)
torch.set_num_threads(1)

settings = kumite.EnvironmentSettings(
    pixels=False, extras=["position"], action_space="discrete", opponent="cpu:3"
)
wrappers = kumite.WrappersSettings(
    normalize_reward=True, scale=True, role_relative=True, face_right=True, flatten=True
)
envs = kumite.make_vec("dojo", ENVS, settings, wrappers)
envs = RecordEpisodeStatistics(FlattenObservation(envs))


def network(outputs):
    inputs = envs.single_observation_space.shape[0]
    return nn.Sequential(
        nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
    )


actor, critic = network(envs.single_action_space.n), network(1)
parameters = [*actor.parameters(), *critic.parameters()]
optimizer = torch.optim.Adam(parameters, LEARNING_RATE, eps=1e-5)

observations = torch.zeros(ROLLOUT, ENVS, *envs.single_observation_space.shape)
actions = torch.zeros(ROLLOUT, ENVS, dtype=torch.long)
log_probs, rewards, values, dones, resets = torch.zeros(5, ROLLOUT, ENVS)
observation = torch.as_tensor(envs.reset(seed=args.seed)[0], dtype=torch.float32)
done = torch.zeros(ENVS)

for update in range(1, args.steps // (ROLLOUT * ENVS) + 1):
    with torch.no_grad():
        for step in range(ROLLOUT):
            policy = Categorical(logits=actor(observation))
            observations[step], actions[step], resets[step] = observation, policy.sample(), done
            log_probs[step] = policy.log_prob(actions[step])
            values[step] = critic(observation)[:, 0]
            seen, reward, terminated, truncated, _ = envs.step(actions[step].numpy())
            observation = torch.as_tensor(seen, dtype=torch.float32)
            done = torch.as_tensor(terminated | truncated, dtype=torch.float32)
            rewards[step], dones[step] = torch.as_tensor(reward), done

        advantages = torch.zeros(ROLLOUT, ENVS)
        advantage, next_value = 0, critic(observation)[:, 0]
        for step in reversed(range(ROLLOUT)):
            discount = GAMMA * (1 - dones[step])
            surprise = rewards[step] + discount * next_value - values[step]
            advantages[step] = advantage = surprise + discount * LAMBDA * advantage
            next_value = values[step]

    # The step after an episode's end only resets it, so there is nothing to learn from it.
    played = resets == 0
    batch = [each[played] for each in (observations, actions, log_probs, advantages, values)]
    for _ in range(EPOCHS):
        for chosen in torch.randperm(len(batch[0])).chunk(MINIBATCHES):
            seen, action, old_log_prob, advantage, old_value = (each[chosen] for each in batch)
            policy = Categorical(logits=actor(seen))
            ratio = (policy.log_prob(action) - old_log_prob).exp()
            scaled = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            gain = torch.min(ratio * scaled, ratio.clamp(1 - CLIP, 1 + CLIP) * scaled).mean()
            value_loss = (critic(seen)[:, 0] - (old_value + advantage)).square().mean()
            optimizer.zero_grad()
            (0.5 * value_loss - gain - ENTROPY * policy.entropy().mean()).backward()
            nn.utils.clip_grad_norm_(parameters, 0.5)
            optimizer.step()

    if envs.return_queue:
        print(f"{update * ROLLOUT * ENVS} steps: mean return {np.mean(envs.return_queue):.2f}")
envs.close()
