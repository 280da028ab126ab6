"""What an agent chooses to tell about a decision, for the agent's eye to show."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from reprlib import repr as brief
from typing import Any, NamedTuple

from kumite.errors import UsageError

_LONGEST_TEXT = 200
_MOST_NUMBERS = 1000  # far more than any action has choices


class Thought(NamedTuple):
    probabilities: Any = ()  # one sequence for each part of the action, or all of them end to end
    value: Any = None
    text: str = ""


_newest: list[Thought] = []


def report(text: object = "", *, value: Any = None, probabilities: Any = None) -> None:
    """Tells the agent's eye about the action that `act` is about to return.

    `value` is any number worth plotting. `probabilities` holds one list for each part of the
    action: the moves, then the attacks. A later call in the same decision adds to an earlier one.

    `text` is one line of up to 200 characters, `value` is kept to four digits, and probabilities
    lie from 0 to 1. A report that does not fit is left out, and never costs a match.
    """
    earlier = _newest[0] if _newest else Thought()
    _newest[:] = [
        Thought(
            earlier.probabilities if probabilities is None else _plain(probabilities),
            earlier.value if value is None else _plain(value),
            str(text)[:_LONGEST_TEXT] or earlier.text,
        )
    ]


def take_report() -> Thought | None:
    """Returns what `report` was told since the last call."""
    return _newest.pop() if _newest else None


def checked(thought: Thought, sizes: Sequence[int]) -> Thought:
    """Checks and rounds a thought for an action of these sizes, or raises `UsageError`."""
    value = None
    if thought.value is not None:
        numbers = _numbers(thought.value)
        if numbers is None or len(numbers) != 1:
            raise UsageError(f"A report's value is one finite number, not {brief(thought.value)}.")
        value = float(f"{numbers[0]:.4g}")
    chances = _numbers(thought.probabilities)
    if chances is None or (chances and len(chances) != sum(sizes)):
        lengths = " and one of ".join(map(str, sizes))
        raise UsageError(
            f"A report's probabilities are a list of {lengths} finite numbers, "
            f"not {brief(thought.probabilities)}."
        )
    if not all(0 <= chance <= 1.001 for chance in chances):
        raise UsageError("A report's probabilities lie from 0 to 1. Apply a softmax to logits.")
    rounded = tuple(round(chance, 3) for chance in chances)
    edges = pairwise(accumulate(sizes, initial=0)) if chances else ()
    text = str(thought.text)[:_LONGEST_TEXT]
    if not text.isprintable():
        text = "".join(each if each.isprintable() else " " for each in text).strip()
    return Thought(tuple(rounded[start:stop] for start, stop in edges), value, text)


def json_default(value: Any) -> object:
    """Lets `json.dumps` write an array as a list, and any other object as its description."""
    return value.tolist() if hasattr(value, "tolist") else brief(value)


def _plain(given: Any, depth: int = 0) -> Any:
    """Keeps numbers and lists of them, and replaces anything else with its type's name."""
    if hasattr(given, "tolist") and not isinstance(given, type):
        given = given.tolist()
    if isinstance(given, list | tuple) and len(given) <= _MOST_NUMBERS and depth < 4:
        return [_plain(part, depth + 1) for part in given]
    if isinstance(given, float) or (isinstance(given, int) and abs(given) < 2**63):
        return given
    return f"<{type(given).__name__}>"


def _numbers(given: Any) -> list[float] | None:
    """Flattens nested numbers into a list. Returns None if anything else is among them."""
    found, left = [], [_plain(given)]
    while left:
        part = left.pop()
        if isinstance(part, list):
            left += reversed(part)
        elif isinstance(part, str) or not math.isfinite(part):
            return None
        else:
            found.append(float(part))
    return found
