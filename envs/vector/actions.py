"""Checks a whole array of actions at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.engine.view import Actions
from kumite.errors import UsageError


def checked_actions(given: Any, actions: Actions, count: int) -> NDArray[np.int64]:
    """Returns a row of numbers for each environment."""
    width = len(actions.sizes)
    regular = isinstance(given, np.ndarray) and given.dtype.kind in "iu"
    if regular and given.shape == ((count,) if actions.discrete else (count, width)):
        numbers = np.array(given, np.int64, order="C").reshape(count, width)
        unsigned = numbers.view(np.uint64)  # in which a negative number is huge
        if all(unsigned[:, part].max() < size for part, size in enumerate(actions.sizes)):
            return numbers
    lines = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(lines, list | tuple) or len(lines) != count:
        raise UsageError(
            f"Give an array or a list with one action for each of {count} environments."
        )
    return np.array([actions.read(line) for line in lines], np.int64)
