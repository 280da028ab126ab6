"""Trains an agent with each term of `[rewards]`, and shows how its play differs from a plain one's.

    uv run python benchmarks/styles.py [plain zoning=2 varied,pad_change=0.01 ...] [--steps N]

Each agent trains on one core, and then plays its first match in each of 512 fresh environments.
"""

import argparse
import time
from contextlib import ExitStack

import numpy as np

from kumite.training.config import TrainingConfig
from kumite.training.inputs import Inputs
from kumite.training.methods.trainee import Trainee
from kumite.training.presets import config_for
from kumite.training.rewards import STYLE_KEYS, MoveDamage, RewardTerms, TransitionReader
from kumite.training.tuning import TUNED
from kumite.training.vec_env import TrainingVecEnv, groups_for

MATCHES = 512
USUAL = ["plain", *STYLE_KEYS, "pad_change=0.001"]


def trained(config: TrainingConfig, steps: int, seed: int) -> Trainee:
    with ExitStack() as stack:
        env = TrainingVecEnv(config, groups_for(config, config.ppo.envs, stack), seed)
        env.reset()
        trainee = Trainee(config, env, seed, None)
        while env.steps < steps:
            trainee.update()
    return trainee


def measured(config: TrainingConfig, policy, against: str) -> tuple[dict[str, float], np.ndarray]:
    """`policy` has `logits`. Also returns its damage by character and move."""
    # With so large a bonus, the sign of a match's last reward says who won.
    plain = config.changed(opponents=[against], rewards=None, ppo={"win_bonus": 100})
    inputs, rng = Inputs(plain), np.random.default_rng(0)
    edges, totals = np.cumsum(inputs.actions.sizes)[:-1], np.zeros(8)
    with ExitStack() as stack:
        env = TrainingVecEnv(plain, groups_for(plain, MATCHES, stack), 2**20)
        env.reset()
        state = env.buffers["state"]
        reader, moves = TransitionReader(inputs, state), MoveDamage(inputs, state, np.inf)
        playing, before = np.ones(MATCHES, np.bool_), 0
        while playing.any():
            logits = policy.logits(env.buffers)
            drawn = np.split(logits + rng.gumbel(size=logits.shape), edges, axis=1)
            actions = np.stack([part.argmax(axis=1) for part in drawn], axis=1)
            rewards, ended = env.step_in_place(actions)
            step = reader.read(ended)
            moves.add(step.dealt * playing)
            distance = state[:, inputs.places["distance"][0]] * inputs.state["distance"].span
            counts = (playing, ended & (rewards > 0), distance, step.dealt, step.taken)
            counts += (step.blocked, (step.taken > 0) & ~step.blocked, (actions != before).sum(1))
            totals += np.array(counts) @ playing
            playing, before = playing & ~ended, actions
    steps, wins, distance, dealt, taken, blocked, hit, changes = totals
    seconds = steps * inputs.view.period / inputs.spec.frame_rate
    health, by_move = inputs.state["own_health"].span, moves.damage
    return {
        "wins %": 100 * wins / MATCHES,
        "match s": seconds / MATCHES,
        "distance": distance / steps,
        "dealt/s": health * dealt / seconds,
        "taken/s": health * taken / seconds,
        "blocked %": 100 * blocked / (blocked + hit),
        "top move %": 100 * np.mean([each.max() / each.sum() for each in by_move if each.any()]),
        "changes/s": changes / seconds,
    }, by_move


def microseconds_of_terms(config: TrainingConfig) -> float:
    """Times the terms alone, for one step of one match, on states of random play."""
    rng, spent, steps = np.random.default_rng(0), 0.0, 200
    with ExitStack() as stack:
        env = TrainingVecEnv(config, groups_for(config, MATCHES, stack), 0)
        env.reset()
        terms = RewardTerms(config, env.buffers["state"], MATCHES)
        sizes = Inputs(config).actions.sizes
        for actions in rng.integers(sizes, size=(steps, MATCHES, len(sizes))):
            rewards, ended = env.step_in_place(actions)
            began = time.thread_time()
            terms.add_to(rewards, actions, ended)
            spent += time.thread_time() - began
    return 1e6 * spent / steps / MATCHES


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("agents", nargs="*", default=USUAL)
    parser.add_argument("--steps", type=int, default=3_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--delay", type=int, default=0)
    parser.add_argument("--against", default="cpu:3")
    asked = parser.parse_args()
    base = config_for("quick").changed(threads=1, view={"delay": asked.delay}, **TUNED)
    for place, agent in enumerate(asked.agents):
        terms = (term.partition("=") for term in agent.split(",") if term != "plain")
        config = base.changed(rewards={name: float(value or 1) for name, _, value in terms})
        began = time.process_time()
        trainee = trained(config, asked.steps, asked.seed)
        microseconds = 1e6 * (time.process_time() - began) / asked.steps
        row = measured(config, trainee.learner, asked.against)[0]
        row["CPU %"] = 100 * microseconds_of_terms(config) / microseconds
        if not place:
            print(f"{'':28}", *(f"{name:>10}" for name in row))
        print(f"{agent:28}", *(f"{value:10.1f}" for value in row.values()), flush=True)


if __name__ == "__main__":
    main()
