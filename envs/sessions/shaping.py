"""Reward shaping: the user's function of the states before and after a step."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.engine.rows import Row, Rows
from kumite.engine.spec import GameSpec
from kumite.envs.sessions.batched_numbers import BatchedNumber, is_pure
from kumite.envs.settings import RewardShaping
from kumite.errors import UsageError


class Shaping:
    def __init__(self, spec: GameSpec, function: RewardShaping) -> None:
        self.function = function
        seen = [field for field in spec.fields if field.group != "hidden" and field.width == 1]
        self._shared = [field.name for field in seen if not field.per_seat]
        self._per_seat = [field.name for field in seen if field.per_seat]
        self._is_batchable: bool | None = None  # not known before the first step

    def bonus(self, before: Row, after: Row, seat: int) -> float:
        return _number(self.function(self._state(before, seat), self._state(after, seat)))

    def bonuses(self, before: Rows, after: Rows, seats: NDArray[Any]) -> list[float]:
        """Returns each match's `bonus`, from one call if the function is plain arithmetic."""
        if self._is_batchable is None:
            self._is_batchable = is_pure(self.function)
        if self._is_batchable:
            with suppress(TypeError):
                result = self.function(self._columns(before, seats), self._columns(after, seats))
                if isinstance(result, BatchedNumber):
                    return list(map(float, result.values))
            self._is_batchable = False
        steps = zip(self._states(before, seats), self._states(after, seats), strict=True)
        return [_number(self.function(*step)) for step in steps]

    def _state(self, row: Row, seat: int) -> dict[str, Any]:
        pairs = {name: row[name].tolist() for name in self._per_seat}
        return {
            **{name: int(row[name]) for name in self._shared},
            "own": {name: pair[seat] for name, pair in pairs.items()},
            "opp": {name: pair[1 - seat] for name, pair in pairs.items()},
        }

    def _columns(self, rows: Rows, seats: NDArray[Any]) -> dict[str, Any]:
        each = np.arange(len(rows))

        def of_seats(name: str, seats: NDArray[Any]) -> BatchedNumber:
            return BatchedNumber(lambda: rows[name][each, seats].tolist())  # noqa: PLW0108 - it is lazy

        return {
            **{name: BatchedNumber(rows[name].tolist) for name in self._shared},
            "own": {name: of_seats(name, seats) for name in self._per_seat},
            "opp": {name: of_seats(name, 1 - seats) for name in self._per_seat},
        }

    def _states(self, rows: Rows, seats: NDArray[Any]) -> list[dict[str, Any]]:
        def by_match(columns: dict[str, Any]) -> list[dict[str, Any]]:
            lists = [
                by_match(part) if isinstance(part, dict) else part.values
                for part in columns.values()
            ]
            if not lists:
                return [{} for _ in seats]
            return [dict(zip(columns, line, strict=True)) for line in zip(*lists, strict=True)]

        return by_match(self._columns(rows, seats))


def _number(bonus: Any) -> float:
    try:
        return float(bonus)
    except (TypeError, ValueError):
        raise UsageError(f"reward_shaping must return a number, not {bonus!r}.") from None
