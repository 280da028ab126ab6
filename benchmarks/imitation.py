"""Clones `brawler`, judges the clone on new matches, and goes on from it with PPO.

Exits with 1 if the clone is no better than its baselines, loses to `random`, or PPO wrecks it.
Run it with `uv run python benchmarks/imitation.py [MATCHES]`; it takes a few minutes.
"""

import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import kumite
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.store import Store
from kumite.training import runs, worker
from kumite.training.builtin.learner import BuiltinLearner
from kumite.training.checking import trained_folder
from kumite.training.checkpoints import POLICY
from kumite.training.config import TrainingConfig
from kumite.training.imitation.demonstrations import Demonstrations
from kumite.training.imitation.sources import split_for
from kumite.training.learner import Learner
from kumite.training.learners import save_agent
from kumite.training.methods.clone import baselines_of
from kumite.training.methods.trainee import Trainee
from kumite.training.vec_env import OpponentGroup, TrainingVecEnv, env_count

OPPONENTS = ("cpu:5", "sentinel", "cpu:3", "random")
OPPONENT, TRIALS, AGAINST_RANDOM = "cpu:5", 128, 20
UPDATES = (1, 4, 16)


def play(agent: str, opponent: str, seed: int, store: Store | None = None) -> bool:
    seat = seed // len(OPPONENTS) % 2
    players = (opponent, agent) if seat else (agent, opponent)
    result = Runner(MatchRequest(players, seed=seed), [], store).run().result
    return result is not None and result.winner == seat


def win_rate(learner: Learner) -> float:
    with tempfile.TemporaryDirectory() as folder:
        save_agent(learner, Path(folder))
        return kumite.evaluate(Path(folder, POLICY), OPPONENT, TRIALS).win_rate


def going_on(**table: Any) -> list[float]:
    """The win rate at the start, and after each count of `UPDATES`."""
    config = TrainingConfig.checked({"opponents": [OPPONENT]} | table)
    envs = env_count(config, [OPPONENT])
    with closing(OpponentGroup(config, OPPONENT, envs)) as group:
        (env := TrainingVecEnv(config, [group], 0)).reset()
        trainee = Trainee(config, env, 0, trained_folder(config.start_from))
        rates = [win_rate(trainee.learner)]
        print(f"  at the start: {rates[0]:.0%}", flush=True)
        for update in range(1, UPDATES[-1] + 1):
            trainee.update()
            if update in UPDATES:
                rates.append(win_rate(trainee.learner))
                print(f"  after {env.steps:,} steps: {rates[-1]:.0%}", flush=True)
    return rates


def main(matches: int) -> int:
    def config_of(first: int, last: int) -> TrainingConfig:
        clone = {"player": "brawler", "replays": list(range(first, last + 1))}
        return TrainingConfig.checked({"name": "twin", "method": "clone", "clone": clone})

    with Store() as store:
        for seed in range(matches + 12):
            play("brawler", OPPONENTS[seed % len(OPPONENTS)], seed, store)
    run = runs.create_run(config_of(1, matches))
    worker.main(run.folder)
    twin = BuiltinLearner(TrainingConfig(), 0)
    twin.load(trained_folder("twin"))
    unseen = Demonstrations.joined(split_for(config_of(matches + 1, matches + 12))[:2])
    accuracy, baselines = twin.score(unseen).accuracy, baselines_of(unseen, unseen)
    print(f"Trained for {run.trained_seconds():.0f} s. On {len(unseen):,} steps of new matches:")
    for name, share in ({"accuracy": accuracy} | baselines).items():
        print(f"  {name} {share:.1%}")
    won = sum(play("twin", "random", 10_000 + number) for number in range(AGAINST_RANDOM))
    print(f"It wins {won} of {AGAINST_RANDOM} against random.")
    print(f"PPO from the clone, in {TRIALS} matches against {OPPONENT}:")
    rates = going_on(start_from="twin")
    kept = min(rates) > rates[0] - 0.15
    return int(not (accuracy > max(baselines.values()) and won > 0.8 * AGAINST_RANDOM and kept))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["KUMITE_HOME"] = home
        sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100))
