"""Searches for the settings with which the built-in learner reaches a win rate soonest.

    uv run python benchmarks/sweep.py [--rounds 3] [--trials 8] [--base CONFIG] [--against cpu:3]

Each round tries random neighbours of the best settings so far with one seed, and the best three
with three seeds. Each core runs one trial, timed by its own CPU time. The winner goes into
`training/tuning.py`.
"""

import argparse
import multiprocessing
import random
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

import kumite
from kumite.system.processes import usable_cores
from kumite.training.checkpoints import POLICY
from kumite.training.learners import save_checkpoint
from kumite.training.methods.trainee import Trainee
from kumite.training.presets import config_for
from kumite.training.tuning import TUNED
from kumite.training.vec_env import TrainingVecEnv, groups_for

CHOICES = {
    "hidden": [[64, 64], [96, 64], [128, 64], [128, 128], [192, 128], [256, 256]],
    "envs": [256, 512, 1024, 2048],
    "rollout": [4, 8, 16, 32],
    "minibatches": [1, 2, 4, 8, 16, 32],
    "epochs": [1, 2],
    "learning_rate": [0.001, 0.0015, 0.002, 0.003, 0.0045, 0.007],
    "half_life": [250_000, 500_000, 1_000_000, 2_000_000, 4_000_000, 8_000_000],
    "gamma": [0.8, 0.87, 0.92, 0.96, 0.98],
    "gae_lambda": [0.5, 0.7, 0.85, 0.95],
    "clip": [0.1, 0.2, 0.3, 0.5],
    "entropy": [0.001, 0.003, 0.01, 0.02],
    "value_weight": [0.5, 3, 10, 30],
}
LOOKS, MATCHES = 3, 256


def seconds_to_target(asked: argparse.Namespace, settings: dict, seed: int) -> float:
    """Fits a line to the log odds of winning over the log of the time, since one look is noisy."""
    ppo = {key: value for key, value in settings.items() if key != "hidden"}
    config = config_for(asked.base).changed(
        threads=1, ppo=ppo, network={"hidden": settings["hidden"]}
    )
    with ExitStack() as stack, tempfile.TemporaryDirectory() as folder:
        env = TrainingVecEnv(config, groups_for(config, ppo["envs"], stack), seed)
        env.reset()
        trainee, spent, curve = Trainee(config, env, seed, None), 0.0, []
        trainee.update()  # loads the compiled code
        for limit in np.linspace(asked.seconds / 2, asked.seconds, LOOKS):
            began = time.process_time() - spent
            while (spent := time.process_time() - began) < limit:
                trainee.update()
            save_checkpoint(trainee.learner, Path(folder))
            wins = kumite.evaluate(Path(folder, POLICY), asked.against, MATCHES, seed=seed).wins
            curve.append((np.log(spent), np.log((wins + 1) / (MATCHES - wins + 1))))
    times, odds = np.transpose(curve)
    # Three points give a poor slope, so it is held near that of most runs.
    slope = np.clip(np.polyfit(times, odds, 1)[0], 1.5, 2.5)
    missing = np.log(asked.target / (1 - asked.target)) - odds.mean()
    return float(np.exp(times.mean() + missing / slope))


def neighbour(settings: dict, rng: random.Random) -> dict:
    changed = dict(settings)
    for key in rng.sample(list(CHOICES), 4):
        place = CHOICES[key].index(settings[key]) + rng.choice((-1, 1))
        changed[key] = CHOICES[key][min(max(place, 0), len(CHOICES[key]) - 1)]
    return changed


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--trials", type=int, default=8, help="in each round")
    parser.add_argument("--seconds", type=float, default=7, help="of each trial")
    parser.add_argument("--base", default="quick")
    parser.add_argument("--against", default="cpu:3")
    parser.add_argument("--target", type=float, default=0.9)
    asked, rng = parser.parse_args(), random.Random(0)
    best, results = TUNED["network"] | TUNED["ppo"], dict[str, list[float]]()

    def run(candidates: list[dict], seeds: int) -> None:
        done = {str(each): results.setdefault(str(each), []) for each in candidates}
        due = [(each, seed) for each in candidates for seed in range(len(done[str(each)]), seeds)]
        found = pool.map(partial(seconds_to_target, asked), *zip(*due, strict=True)) if due else ()
        for (each, seed), seconds in zip(due, found, strict=True):
            done[str(each)].append(seconds)
            print(f"{seconds:6.1f} s  seed {seed}  {each}", flush=True)

    def score(settings: dict) -> float:
        return statistics.geometric_mean(results[str(settings)])

    with ProcessPoolExecutor(usable_cores(), multiprocessing.get_context("spawn")) as pool:
        for _ in range(asked.rounds):
            candidates = [best, *(neighbour(best, rng) for _ in range(asked.trials))]
            run(candidates, 1)
            finalists = sorted(candidates, key=score)[:3]
            run(finalists, 3)
            best = min(finalists, key=score)
            print(f"Best so far, {score(best):.1f} s on one core: {best}", flush=True)


if __name__ == "__main__":
    main()
