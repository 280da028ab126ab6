"""The built-in learner beside its peers. It exits with 1 if a target is missed.

    uv run python benchmarks/learner.py race [--chart FILE]   beside the first release's `quick`
    uv run python benchmarks/learner.py peak                  its share of the peak of BLAS
    uv run python benchmarks/learner.py curves                beside SB3, with the same settings
    uv run python benchmarks/learner.py memory [CONFIG]       over 100 million steps

Win rates are of 200 matches by `kumite.evaluate`, on seeds that training never draws.
The race sets its steps a second beside the first release's. That has other rules, so the time to
win is set beside `learner = "sb3"`, which is that release's learner and settings on today's game.
The release needs one more package: run the race with `uv run --with tomli-w`.
"""

import argparse
import io
import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import timeit
from contextlib import ExitStack, closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

import kumite
from kumite.system.child_process import ChildProcess
from kumite.training.checkpoints import DESCRIPTION, POLICY
from kumite.training.config import TrainingConfig
from kumite.training.learners import save_agent
from kumite.training.methods.trainee import Trainee
from kumite.training.presets import config_for
from kumite.training.runs import run_for
from kumite.training.tuning import with_tuned_settings
from kumite.training.vec_env import TrainingVecEnv, groups_for

RELEASE = "8475c35"
SEEDS, MATCHES, TARGET = (1, 2, 3), 200, 0.9
LIMIT = 240  # seconds of training


class Race(NamedTuple):
    steps_a_second: float
    seconds: dict[str, float]  # until it beat each opponent
    curve: list[tuple[float, float]]  # seconds, and the win rate against the first opponent


def release_in(folder: Path) -> Path:
    """Unpacks the release so that it can be imported from the folder that this returns."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "files", filter="data")
    package = (folder / "files" / "api").rename(folder / "kumite")
    for part in (folder / "files").glob("*/__init__.py"):
        part.parent.rename(package / part.parent.name)
    return folder


def race_of(
    seed: int, opponents: list[str], every: float, learner: str = "", release: Path | None = None
) -> Race:
    """Trains `quick` by its command, which is paused while a checkpoint is judged."""
    with tempfile.TemporaryDirectory() as home:
        # Both releases' `quick` have no other key but the minutes.
        keys = f"checkpoint_seconds = {every}" + (f"\nlearner = '{learner}'" if learner else "")
        (config := Path(home, "quick.toml")).write_text(keys)
        command = [sys.executable, "-P", "-m", "kumite", "train", str(config), f"--seed={seed}"]
        variables = {"KUMITE_HOME": home} | ({"PYTHONPATH": str(release)} if release else {})
        child = ChildProcess(command, os.environ | variables, stdout=subprocess.DEVNULL)
        judged, paused, seconds, reached, curve = set(), 0.0, 0.0, {}, []
        with closing(child):
            while len(reached) < len(opponents) and seconds < (every if release else LIMIT):
                if child.exit_code(0.1) is not None:
                    sys.exit("Training ended early.")
                if not (new := set(Path(home).glob("training/*/checkpoints/0*")) - judged):
                    continue
                began, workers = time.monotonic(), psutil.Process(child.pid).children()
                for worker in workers:
                    worker.suspend()
                judged |= new
                newest, opponent = max(new), opponents[len(reached)]
                seconds = json.loads((newest / DESCRIPTION).read_text())["seconds"] - paused
                rate = kumite.evaluate(newest / POLICY, opponent, MATCHES, seed=seed).win_rate
                curve += [] if reached else [(seconds, rate)]
                reached |= {opponent: seconds} if rate >= TARGET else {}
                for worker in workers:
                    worker.resume()
                paused += time.monotonic() - began
                time.sleep(0.2)
    race = Race(int(newest.name) / seconds, reached, curve)
    times = (f"{each} after {reached.get(each, np.inf):.1f} s" for each in opponents)
    name = RELEASE if release else learner or "builtin"
    print(
        f"{name}, seed {seed}: {race.steps_a_second:,.0f} steps a second; beats {', '.join(times)}",
        flush=True,
    )
    return race


def race(chart: Path | None) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        release = release_in(Path(folder))
        pairs, speeds = [], []
        for seed in SEEDS:
            new = race_of(seed, ["cpu:3", "cpu:8"], 3)
            speeds.append(race_of(seed, ["cpu:3"], 15, release=release).steps_a_second)
            pairs.append((new, race_of(seed, ["cpu:3"], 8, "sb3")))
    met = True
    for seed, (new, old), old_speed in zip(SEEDS, pairs, speeds, strict=True):
        speed = new.steps_a_second / old_speed
        sooner = old.seconds.get("cpu:3", LIMIT) / new.seconds.get("cpu:3", np.inf)
        print(f"Seed {seed}: {speed:.1f}x the steps a second, and {sooner:.1f}x as soon")
        met &= speed >= 8 and sooner >= 6
    if chart:
        draw(pairs, chart)
    return met


def draw(pairs: list[tuple[Race, Race]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((7.2, 3.2), layout="constrained")
    axes = figure.subplots()
    for pair in pairs:
        for each, colour in zip(pair, ("#0072b2", "#999999"), strict=True):
            seconds, rates = np.transpose(each.curve)
            axes.plot(seconds, 100 * rates, color=colour)
    axes.legend(["Built-in learner", "Stable-Baselines3"], loc="lower right")
    axes.set(xlabel="Seconds of training", ylabel="Wins against cpu:3 (%)", ylim=(0, 100))
    figure.savefig(path)


def trainee_for(config: TrainingConfig, seed: int, stack: ExitStack) -> Trainee:
    env = TrainingVecEnv(config, groups_for(config, config.ppo.envs, stack), seed)
    env.reset()
    return Trainee(config, env, seed, None)


def peak() -> bool:
    """Counts only the products that BLAS makes, and not the rows that one-hot features pick."""
    square = np.ones((2048, 2048), np.float32)
    best = 2 * 2048**3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=8))
    time.sleep(0.5)  # the library's threads spin for a while
    config = with_tuned_settings(config_for("quick"))
    with ExitStack() as stack:
        trainee = trainee_for(config, 0, stack)
        trainee.update()
        learner, lines = trainee.learner, np.arange(1024, dtype=np.uint32)
        whole = 40 * learner.rollout.size / timeit.timeit(trainee.update, number=40)
        learning = 400 * len(lines) / timeit.timeit(lambda: learner.learn(lines, 0), number=400)
    widths = [len(learner.network.features.layout.offsets), *learner.network.widths[1:]]
    first, *rest = (2 * ins * outs for ins, outs in pairwise(widths))
    forward, update = first + sum(rest), 2 * first + 3 * sum(rest)
    each_step = forward * (1 + 1 / config.ppo.rollout) + update * config.ppo.epochs
    print(f"The peak: {best / 1e9:.0f} GFLOPS on {config.thread_count} cores")
    print(f"Whole updates: {whole:,.0f} steps a second, {whole * each_step / best:.0%} of the peak")
    print(f"Minibatches alone: {learning * update / best:.0%} of the peak")
    return True


def curves(looks: int = 3, steps: int = 500_000) -> bool:
    tuned, means = with_tuned_settings(config_for("quick")), {}
    for name in ("builtin", "sb3"):
        rates = np.zeros((len(SEEDS), looks))
        for row, seed in enumerate(SEEDS):
            with ExitStack() as stack, tempfile.TemporaryDirectory() as folder:
                trainee = trainee_for(tuned.changed(learner=name), seed, stack)
                for look in range(looks):
                    while trainee.learner.steps < steps * (look + 1):
                        trainee.update()
                    save_agent(trainee.learner, Path(folder))
                    rates[row, look] = kumite.evaluate(
                        Path(folder, POLICY), "cpu:3", MATCHES
                    ).win_rate
        means[name] = rates.mean(axis=1)
        shown = (f"{each.mean():.0%} ({each.min():.0%} to {each.max():.0%})" for each in rates.T)
        print(f"{name}, every {steps:,} steps: {', '.join(shown)}", flush=True)
    error = np.sqrt(sum(each.var(ddof=1) / len(SEEDS) for each in means.values()))
    return means["builtin"].mean() >= means["sb3"].mean() - 2 * error


def memory(config: str | None) -> bool:
    longer = config_for("quick").changed(steps=100_000_000, minutes=None)
    trainer, sizes = run_for(config or longer).start(), []
    worker = next(c for c in psutil.Process().children() if "kumite.training.worker" in c.cmdline())
    while not trainer.wait(1):
        sizes.append(worker.memory_info().rss / 2**20)
    fifths = [statistics.median(part) for part in np.array_split(sizes, 5)]
    steps = trainer.run.points()[-1]["steps"]
    print(f"Over {steps:,} steps, in fifths: {', '.join(f'{each:.0f}' for each in fifths)} MB")
    return fifths[-1] < 1.03 * fifths[1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=("race", "peak", "curves", "memory"))
    parser.add_argument("config", nargs="?")
    parser.add_argument("--chart", type=Path)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("KUMITE_HOME", scratch)
        arguments = {"race": [asked.chart], "memory": [asked.config]}.get(asked.what, [])
        met = globals()[asked.what](*arguments)
    sys.exit(not met)
