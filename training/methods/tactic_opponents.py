"""A league's matches against blind loops and small rules, which evolve to beat the learner."""

from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.engine.view.layout import Encoding
from kumite.training.config import TrainingConfig
from kumite.training.features import TURNED_MOVES
from kumite.training.tactics.breeding import LoopBreeder, RuleBreeder
from kumite.training.tactics.population import Population
from kumite.training.tactics.space import Tactic, TacticBatch, TacticSpace
from kumite.training.vec_env import OneSeatGroup, StepOutcome

_TRIAL_STEPS = 192  # less than a match, so that many tactics are tried
_LEAD_BONUS = 0.5  # a small lead wins on time, so it counts for more than its size
# Against a strong learner the best lead is a turtle's, which teaches it nothing.
_SUFFERED = 0.3  # the weight of damage suffered, beside damage dealt
_LOOPS = 0.7  # of the trials; there are far more loops than rules


class TacticOpponents(OneSeatGroup):
    measure = "tactics_win_rate"

    def __init__(self, config: TrainingConfig, matches: int, seed: int) -> None:
        super().__init__(config, matches, other_characters=[])
        spec, view = self._inputs.spec, self._inputs.view
        self._random = Random(seed)
        timing = {"step_ratio": view.step_ratio, "repeat_action": view.repeat_action}
        spaces = [
            TacticSpace(spec, timing, character, view.macro_actions)
            for character in spec.character_names or [""]
        ]
        self._populations = [
            [Population(kind(space, self._random)) for kind in (LoopBreeder, RuleBreeder)]
            for space in spaces
        ]
        self._keys, self._players = spaces[0].keys, TacticBatch(spaces[0], matches)
        self._trials: dict[int, tuple[Population, Tactic]] = {}
        self._damage, self._ages = np.zeros((2, matches)), np.zeros(matches, np.int64)

    def keep(self, character: int, loops: list[Tactic]) -> None:
        self._populations[character][0].keep(loops)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._begin(np.arange(self.slots))

    def step(self, actions: NDArray[Any]) -> StepOutcome:
        own = self._players.act({key: self._seen(key) for key in self._keys})
        if not self._inputs.view.face_right:
            own[:, 0] = np.where(
                self._seen("own_side"), np.take(TURNED_MOVES, own[:, 0]), own[:, 0]
            )
        step = self.step_both(actions, own)
        self._damage += np.maximum(0, (step.rewards[1::2], -step.rewards[1::2]))
        self._ages += 1
        for match in np.flatnonzero(self._ages == _TRIAL_STEPS).tolist():
            population, tactic = self._trials[match]
            dealt, suffered = self._damage[:, match].tolist()
            is_ahead = round(dealt - suffered, 9) > 0
            population.tell(tactic, dealt - _SUFFERED * suffered + _LEAD_BONUS * is_ahead)
        # A trial goes on into the next match only if that drew the same character.
        changed = step.ended[::2] & (self._seen("own_character") != self._characters)
        if len(over := np.flatnonzero((self._ages == _TRIAL_STEPS) | changed)):
            self._begin(over)
        return StepOutcome(step.rewards[::2], step.ended[::2], step.won[::2])

    def _begin(self, matches: NDArray[np.intp]) -> None:
        self._characters = self._seen("own_character")
        self._damage[:, matches] = self._ages[matches] = 0
        for match in matches.tolist():
            populations = self._populations[int(self._characters[match])]
            population = populations[self._random.random() > _LOOPS]
            self._trials[match] = population, population.ask()
            self._players.begin(match, self._trials[match][1])

    def _seen(self, key: str) -> NDArray[Any]:
        """Returns a key of the other seats' state in the game's own units, or 0 if it is hidden."""
        if (entry := self._inputs.state.get(key)) is None:
            return np.zeros(self.slots)
        place = self._inputs.places[key]
        values = self._buffers["state"][1::2, place.start : place.stop]
        if entry.form is Encoding.ONE_HOT:
            return np.asarray(values.argmax(axis=1))
        is_scaled = entry.form is Encoding.FRACTION
        return np.rint(values[:, 0] * entry.span + entry.low) if is_scaled else values[:, 0]
