"""Trains one network for all the characters, so that no loop beats it and their pairings are even.

    uv run python -m tools.train_champions FOLDER [FOLDER ...]

Each folder's config gives the `rewards` of its `characters`, and the first gives all the rest. It
is a league with two additions. After each turn, the search of `kumite exploit` attacks one folder
with blind loops, and the best stay in training for good. And in self-play, a character learns less
from a pairing that it wins, as in WoLF (Bowling and Veloso, 2002). The weights are replaced.
"""

import argparse
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import combinations, cycle
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.training.builtin.learner import BuiltinLearner
from kumite.training.builtin.rollout import RolloutBuffer
from kumite.training.checking import trained_folder
from kumite.training.checkpoints import CONFIG
from kumite.training.config import TrainingConfig, read_config
from kumite.training.exploit.evolution import Evolution
from kumite.training.exploit.search import search
from kumite.training.exploit.target import Target
from kumite.training.inputs import Inputs
from kumite.training.learners import save_agent
from kumite.training.methods.adversaries import adversaries_for
from kumite.training.methods.tactic_opponents import TacticOpponents
from kumite.training.methods.trainee import Trainee
from kumite.training.rewards import RewardTerms
from kumite.training.tactics.breeding import LoopBreeder
from kumite.training.vec_env import OpponentGroup, StepOutcome, TrainingVecEnv, groups_for

_SEARCH_STEPS, _KEPT = 1_400_000, 6  # for each attacking character, in each turn
_MEMORY = 0.006  # the weight of one match in a pairing's running score
_LEAD_THAT_STOPS = 0.1  # a side whose score is this far above a half learns nothing there


def _characters(inputs: Inputs, state: NDArray[Any], key: str) -> NDArray[np.intp]:
    return state[:, inputs.places[key].start : inputs.places[key].stop].argmax(axis=1)


class SelfPlay(OpponentGroup):
    """It keeps a running score for each pairing of characters."""

    measure = ""

    def __init__(self, config: TrainingConfig, matches: int) -> None:
        super().__init__(config, None, matches)
        self.scores = np.full((len(self._inputs.spec.character_names),) * 2, 0.5)

    def step(self, actions: NDArray[Any]) -> StepOutcome:
        own, other = self._pairings()
        step = super().step(actions)
        for slot in np.flatnonzero(step.ended).tolist():
            score = (1 + int(step.won[slot]) - int(step.won[slot ^ 1])) / 2
            pairing = own[slot], other[slot]
            self.scores[pairing] += _MEMORY * (score - self.scores[pairing])
        return step

    def learning_weights(self) -> NDArray[np.float64]:
        return np.clip(1 + (0.5 - self.scores[self._pairings()]) / _LEAD_THAT_STOPS, 0, 2)

    def _pairings(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        own = _characters(self._inputs, self._buffers["state"], "own_character")
        return own, own.reshape(-1, 2)[:, ::-1].ravel()


class StyledVecEnv(TrainingVecEnv):
    """Each character has the rewards of its own config."""

    def __init__(
        self, config: TrainingConfig, groups: list[OpponentGroup], styles: Sequence[TrainingConfig]
    ) -> None:
        super().__init__(config.changed(rewards=None), groups, config.seed)
        self._inputs, state = Inputs(config), self.buffers["state"]
        self._styles = [RewardTerms(style, state, self.num_envs) for style in styles]

    def step_in_place(self, actions: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        own = _characters(self._inputs, self.buffers["state"], "own_character")
        rewards, ended = super().step_in_place(actions)
        terms = np.zeros((len(self._styles), self.num_envs))
        for style, row in zip(self._styles, terms, strict=True):
            style.add_to(row, actions, ended)
        rewards += terms[own, np.arange(self.num_envs)]
        return rewards, ended


class WolfLearner(BuiltinLearner):
    """The first slots of its environment must be those of `self_play`."""

    self_play: SelfPlay

    def _learn_from(self, rollout: RolloutBuffer) -> dict[str, float]:
        weights = self.self_play.learning_weights()
        rollout.gains.reshape(self.config.ppo.rollout, -1)[:, : len(weights)] *= weights
        return super()._learn_from(rollout)


class Training:
    def __init__(self, folders: list[Path], stack: ExitStack) -> None:
        configs = {folder: read_config(folder / CONFIG) for folder in folders}
        self.config = config = configs[folders[0]].changed(characters=None)
        self._names = names = Inputs(config).spec.character_names
        self._folders = [
            next(folder for folder, own in configs.items() if name in (own.characters or names))
            for name in names
        ]
        total, rules = config.ppo.envs, config.league
        assert total, "Give ppo.envs."
        self._self_play = SelfPlay(config, int(total * rules.share / 2))
        each = int(total * rules.tactics / len(names))
        self._tactics = [
            TacticOpponents(config.changed(characters=[name]), each, place)
            for place, name in enumerate(names)
        ]
        groups = [stack.enter_context(closing(one)) for one in (self._self_play, *self._tactics)]
        groups += adversaries_for(config, int(total * rules.adversaries), config.seed, stack)
        groups += groups_for(config, total - sum(group.slots for group in groups), stack)
        env = StyledVecEnv(config, groups, [configs[folder] for folder in self._folders])
        self._trainee = Trainee(config, env, config.seed, None)
        self._trainee.learner = WolfLearner(config, config.seed)
        self._trainee.learner.self_play = self._self_play
        self._trainee.learner.load(trained_folder(config.start_from))
        env.reset()

    def run(self) -> None:
        assert self.config.steps, "Give steps."
        for turn, folder in enumerate(cycle(dict.fromkeys(self._folders))):
            self._train_for(self.config.league.turn)
            if self._trainee.env.steps >= self.config.steps:
                return
            self._find_loops(folder, turn)

    def _train_for(self, steps: int) -> None:
        env = self._trainee.env
        end = env.steps + steps
        while env.steps < end:
            figures = self._trainee.update()[1]
        for folder in set(self._folders):
            save_agent(self._trainee.learner, folder)
        pairings = (
            f"{a} {self._self_play.scores[i, j]:.0%} {b},"
            for (i, a), (j, b) in combinations(enumerate(self._names), 2)
        )
        means = (f"{name} {value:.3f}," for name, value in figures.items())
        print(f"{env.steps:,} steps:", *pairings, *means, flush=True)

    def _find_loops(self, folder: Path, seed: int) -> None:
        target, best = Target.of(str(folder), self.config.game, 0), []
        for place, character in enumerate(self._names):
            space = target.tactic_space(character)
            evolution = Evolution(LoopBreeder(space, Random(4 * seed + place)))
            budget = {"steps": _SEARCH_STEPS, "seed": 2**32 + 1000 * seed}
            search(target, space, character, evolution, progress=lambda *_: None, **budget)
            found = evolution.finalists()[:_KEPT]
            for tactics in self._tactics:  # what beats one character is often near another's hole
                tactics.keep(place, [each.tactic for each in found])
            best += [f"{character} {each.wins} of {each.matches}" for each in found[:1]]
        print(f"Best loops against {folder.name}:", ", ".join(best), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    with ExitStack() as open_groups:
        Training(parser.parse_args().folders, open_groups).run()
