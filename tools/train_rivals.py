"""Closes the rivals' holes and brings their pairings level, as the last stage of their training.

    uv run python -m tools.train_rivals [FOLDER ...] [--rounds N]

In each turn, the search of `kumite exploit` attacks one rival with blind loops. The rival then
trains against every loop that was ever found against it, the CPU, and the rivals that beat it.
After the rounds, only the loser of the most one-sided pairing trains, until none is far from even.
"""

import argparse
from contextlib import ExitStack, closing
from itertools import combinations, count
from pathlib import Path
from random import Random

import kumite
from kumite.resources import RESOURCES
from kumite.training.checkpoints import CONFIG
from kumite.training.config import read_config
from kumite.training.exploit.evolution import Evolution
from kumite.training.exploit.search import search
from kumite.training.exploit.target import Target
from kumite.training.learners import save_agent
from kumite.training.methods.tactic_opponents import TacticOpponents
from kumite.training.methods.trainee import Trainee
from kumite.training.tactics.breeding import LoopBreeder
from kumite.training.vec_env import OpponentGroup, TrainingVecEnv

_EVEN_ENOUGH = 0.08
_MATCHES, _LAST_MATCHES = 120, 400
_SEARCH_STEPS, _KEPT = 700_000, 8  # for each character, in each turn
_STEPS, _RATE = 3_500_000, 0.0009  # of the first round; the rate falls in later ones
_STEPS_PER_GAP, _RATE_PER_GAP = 5_000_000, 0.001  # a close pairing swings far at a quick rate


class Rival:
    def __init__(self, folder: Path) -> None:
        self.folder, self._config = folder, read_config(folder / CONFIG)
        self._tactics = TacticOpponents(self._config, 576, 0)

    def find_loops(self, seed: int) -> None:
        target, best = Target.of(str(self.folder), "dojo", 0), []
        for place, character in enumerate(target.spec.character_names):
            space = target.tactic_space(character)
            evolution = Evolution(LoopBreeder(space, Random(4 * seed + place)))
            budget = {"steps": _SEARCH_STEPS, "seed": 2**32 + 1000 * seed}
            search(target, space, character, evolution, progress=lambda *_: None, **budget)
            found = evolution.finalists()[:_KEPT]
            self._tactics.keep(place, [each.tactic for each in found])
            best.append(f"{character} {found[0].wins} of {found[0].matches}")
        print(f"Best loops against {self.folder.name}:", ", ".join(best), flush=True)

    def train(self, scores: dict[Path, float], steps: float, rate: float, seed: int) -> None:
        """The more another rival beats it, the more they meet."""
        ppo = {"rollout": 16, "learning_rate": rate, "half_life": 10**9, "average": 300_000}
        config = self._config.changed(ppo=self._config.given()["ppo"] | ppo)
        shares = {str(rival): int(640 * (0.56 - score)) for rival, score in scores.items()}
        shares = {rival: min(share, 160) for rival, share in shares.items() if share > 0}
        with ExitStack() as stack:
            groups = [
                stack.enter_context(closing(OpponentGroup(config, opponent, matches)))
                for opponent, matches in (shares | {"cpu:8": 192}).items()
            ]
            env = TrainingVecEnv(config, [*groups, self._tactics], seed)
            trainee = Trainee(config, env, seed, self.folder)
            env.reset()
            while env.steps < steps:
                trainee.update()
        save_agent(trainee.learner, self.folder)


class Pairings:
    def __init__(self, folders: list[Path]) -> None:
        self._pairs, self.matches = list(combinations(folders, 2)), _MATCHES
        self.scores: dict[Path, dict[Path, float]] = {folder: {} for folder in folders}
        self.measure(None, 0)

    def measure(self, changed: Path | None, seed: int) -> None:
        for a, b in (pair for pair in self._pairs if changed is None or changed in pair):
            result = kumite.evaluate(a, b, self.matches, seed=seed * 1000, progress=False)
            self.scores[a][b] = (result.wins + result.draws / 2) / self.matches
            self.scores[b][a] = 1 - self.scores[a][b]
        print(*(f"{a.name} {self.scores[a][b]:.0%} {b.name}," for a, b in self._pairs), flush=True)


def train(folders: list[Path], rounds: int) -> None:
    rivals, pairings = {folder: Rival(folder) for folder in folders}, Pairings(folders)
    for turn, folder in enumerate(folders * rounds, 1):
        rivals[folder].find_loops(turn)
        rate = _RATE / (1 + turn / len(folders) / 2)
        rivals[folder].train(pairings.scores[folder], _STEPS, rate, turn)
        pairings.measure(folder, turn)
    for turn in count(len(folders) * rounds + 1):
        worst, loser = min((min(own.values()), each) for each, own in pairings.scores.items())
        if (gap := 0.5 - worst) > _EVEN_ENOUGH:
            scores = pairings.scores[loser]
            rivals[loser].train(scores, _STEPS_PER_GAP * gap, _RATE_PER_GAP * gap, turn)
            pairings.measure(loser, turn)
        elif pairings.matches < _LAST_MATCHES:
            pairings.matches = _LAST_MATCHES
            pairings.measure(None, turn)
        else:
            return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--rounds", type=int, default=4)
    asked = parser.parse_args()
    train(asked.folders or sorted((RESOURCES / "agents").glob("rival-*")), asked.rounds)
