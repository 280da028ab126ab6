"""Reward shaping: the user's function of the states before and after a step."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.engine.rows import Row, Rows
from kumite.engine.spec import GameSpec
from kumite.envs.settings import RewardShaping
from kumite.errors import UsageError


class Shaping:
    def __init__(self, spec: GameSpec, function: RewardShaping) -> None:
        if not callable(function):
            raise UsageError(
                f"reward_shaping must be a function of (before, after), not {function!r}."
            )
        self._function = function
        seen = [field for field in spec.fields if field.group != "hidden" and field.width == 1]
        self._shared = [field.name for field in seen if not field.per_seat]
        self._per_seat = [field.name for field in seen if field.per_seat]
        self._takes_arrays = True

    def bonus(self, before: Row, after: Row, seat: int) -> float:
        bonus = self._function(self._state(before, seat), self._state(after, seat))
        try:
            return float(bonus)
        except (TypeError, ValueError):
            raise UsageError(f"reward_shaping must return a number, not {bonus!r}.") from None

    def bonuses(self, before: Rows, after: Rows, seats: NDArray[Any]) -> NDArray[np.float64]:
        """For many matches: in one call if the function is plain arithmetic, else one by one."""
        if self._takes_arrays and len(seats) > 1:
            try:
                bonuses = self._function(self._states(before, seats), self._states(after, seats))
                if np.shape(bonuses) == seats.shape:
                    return np.asarray(bonuses, np.float64)
            except (TypeError, ValueError):  # what `if`, `max` or `int` make of an array
                pass
            self._takes_arrays = False
        return np.array([self.bonus(*step) for step in zip(before, after, seats, strict=True)])

    def _state(self, row: Row, seat: int) -> dict[str, Any]:
        pairs = {name: row[name].tolist() for name in self._per_seat}
        return {
            **{name: int(row[name]) for name in self._shared},
            "own": {name: pair[seat] for name, pair in pairs.items()},
            "opp": {name: pair[1 - seat] for name, pair in pairs.items()},
        }

    def _states(self, rows: Rows, seats: NDArray[Any]) -> dict[str, Any]:
        each = np.arange(len(rows))
        return {
            **{name: rows[name].astype(np.int64) for name in self._shared},
            "own": {name: rows[name][each, seats].astype(np.int64) for name in self._per_seat},
            "opp": {name: rows[name][each, 1 - seats].astype(np.int64) for name in self._per_seat},
        }
