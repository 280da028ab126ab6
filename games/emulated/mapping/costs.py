"""Tells a victim's health from what the attacker spends: ammunition, fuel, stamina or a meter.

Both fall only while one seat attacks. But a hit depends on the victim, and a cost does not.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from kumite.engine import pad
from kumite.engine.pad import Pads

Readings = Iterable[Sequence[int]]  # the watched numbers after each step
Trial = Callable[[list[Pads]], Readings]  # plays these pads from the fight's start


def find_costs(attacker: int, script: Sequence[Pads], readings: Readings, trial: Trial) -> set[int]:
    """Returns the indices of the numbers that fall in the same way, whatever the victim does.

    `script` gave `readings`. The attacker repeats its part, while the victim flees each way.
    """
    suspects = _first_falls(readings)
    away, closer = (pad.LEFT, pad.RIGHT) if attacker else (pad.RIGHT, pad.LEFT)
    for way in (away, pad.UP, pad.DOWN, closer):
        if not suspects:
            break
        last = max(step for step, _ in suspects.values())
        attacks = [pads[attacker] for pads in script[: last + 1]]
        falls = _first_falls(trial([(way, held) if attacker else (held, way) for held in attacks]))
        suspects = {index: fall for index, fall in suspects.items() if falls.get(index) == fall}
    return set(suspects)


def _first_falls(readings: Readings) -> dict[int, tuple[int, int]]:
    """Returns the step and the size of the first fall of each number that has one."""
    falls: dict[int, tuple[int, int]] = {}
    for step, (before, after) in enumerate(pairwise(readings), 1):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            if new < old:
                falls.setdefault(index, (step, old - new))
    return falls
