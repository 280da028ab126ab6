"""The Gymnasium spaces of a view. Only this module of the package loads Gymnasium."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from kumite.engine.view.actions import Actions
from kumite.engine.view.layout import Encoding, ObservationKey, nested
from kumite.errors import UsageError


def action_space(actions: Actions) -> spaces.Space[Any]:
    if actions.discrete:
        return spaces.Discrete(actions.sizes[0])
    return spaces.MultiDiscrete(np.array(actions.sizes))


def observation_space(entries: Sequence[ObservationKey]) -> spaces.Dict:
    return _as_space(nested([entry.path for entry in entries], map(_entry_space, entries)))


def _as_space(tree: dict[str, Any]) -> spaces.Dict:
    return spaces.Dict(
        {key: _as_space(part) if isinstance(part, dict) else part for key, part in tree.items()}
    )


def _entry_space(entry: ObservationKey) -> spaces.Space[Any]:
    match entry.form:
        case Encoding.AMOUNT:
            # Gymnasium warns of a box with one value, such as the stage of a one-stage game.
            return spaces.Box(entry.low, entry.low + entry.span, entry.shape, entry.dtype.type)
        case Encoding.FRACTION:
            return spaces.Box(0.0, 1.0, entry.shape, np.float32)
        case Encoding.INDEX:
            return spaces.Discrete(entry.sizes[0])
        case Encoding.INDICES:
            return spaces.MultiDiscrete(np.array(entry.sizes))
        case Encoding.ONE_HOT | Encoding.MARKS:
            return spaces.MultiBinary(entry.array_shape[0])
    raise UsageError("Plain observations have no Gymnasium space. Set plain=False.")
