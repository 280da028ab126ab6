"""A reaction delay, which is one number of frames or a pair for the two agents."""

from collections.abc import Sequence
from typing import TypeAlias

from kumite.errors import UsageError

Delay: TypeAlias = int | Sequence[int]


def delay_pair(delay: Delay) -> tuple[int, int]:
    # These load NumPy and pydantic, which the command's help must not wait for.
    from kumite.engine import checks
    from kumite.engine.view.settings import MOST_DELAY

    given = delay.tolist() if hasattr(delay, "tolist") else delay
    pair = given if isinstance(given, list | tuple) else (given, given)
    if len(pair) != 2:
        raise UsageError(f"delay is one number, or a pair for the two agents, not {delay!r}.")
    first, second = (checks.whole("delay", frames, 0, MOST_DELAY) for frames in pair)
    return first, second


def parse_delay(text: str) -> Delay:
    """Reads `15`, or `15,0` for two agents."""
    parts = [part.strip() for part in text.split(",")]
    if len(parts) > 2 or not all(part.isdecimal() for part in parts):
        raise UsageError(f"--delay is a number of frames, or two as in 15,0, not {text!r}.")
    return int(parts[0]) if len(parts) == 1 else (int(parts[0]), int(parts[1]))


def refuse_for_the_cpu(delay: Delay, is_cpu: Sequence[bool]) -> None:
    """One number is for whichever seats have agents. A pair says what each seat gets."""
    pair = delay_pair(delay)
    if pair[0] != pair[1] and any(cpu and frames for cpu, frames in zip(is_cpu, pair, strict=True)):
        raise UsageError("The CPU keeps its own reaction time. Give it a delay of 0.")
