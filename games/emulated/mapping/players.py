"""Scripted players for games of which little is known. Each pad is held for `STEP` frames."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle, islice

from kumite.engine import pad
from kumite.engine.pad import Pads

STEP = 6
_STEPS_IN_A_STYLE = 80
_STEPS_BETWEEN_SERVES = 50

Positions = Mapping[str, Sequence[int]]  # both seats' `x` and `y`, where those are known


def one_sided_fight(
    attacker: int,
    buttons: int,
    positions: Callable[[], Positions],
    points: Callable[[], int] | None = None,
    seed: int = 0,
) -> Iterator[Pads]:
    """One seat attacks, and the other stands.

    In a game for points, `points` gives the attacker's. The other then taps its first button now
    and then, since a ball game may wait for it to serve.
    """
    attacks = _attacks(attacker, buttons, positions, points, random.Random(seed))
    for step, held in enumerate(attacks, 1):
        serves = points and buttons and step % _STEPS_BETWEEN_SERVES == 0
        standing = pad.button(0) if serves else 0
        yield (standing, held) if attacker else (held, standing)


def walks(axes: Sequence[str]) -> Iterator[Pads]:
    """Each seat in turn goes one way, twice as far back, and to its place again, with pauses."""
    yield from [pad.NEUTRAL] * 4
    for axis in axes:
        for seat in (0, 1):
            ways = (pad.RIGHT, pad.LEFT) if axis == "x" else (pad.DOWN, pad.UP)
            there, back = reversed(ways) if seat else ways
            for held in [there] * 3 + [0] + [back] * 6 + [0] + [there] * 3 + [0]:
                yield (0, held) if seat else (held, 0)


def sticks_of(pads: Pads) -> list[int]:
    """Returns P1's x and y and then P2's, where right and down are 1."""
    ways = ((pad.RIGHT, pad.LEFT), (pad.DOWN, pad.UP))
    return [bool(held & more) - bool(held & less) for held in pads for more, less in ways]


def _attacks(
    seat: int,
    buttons: int,
    positions: Callable[[], Positions],
    points: Callable[[], int] | None,
    chance: random.Random,
) -> Iterator[int]:
    """Chasing the other lands blows, and roaming reaches a ball or a fish. What scores goes on."""
    presses = [pad.button(index) for index in range(buttons)] or [0]
    styles: list[Callable[[list[int], random.Random], Iterator[int]]] = [
        partial(_chase, seat, positions),
        _roam,
    ]
    if points is None:
        styles.insert(0, styles[0])
    else:
        styles.append(_dash)
    for style in cycle(styles):
        before = None
        while before != (now := points() if points else 0):
            before = now
            yield from islice(style(presses, chance), _STEPS_IN_A_STYLE)


def _chase(
    seat: int, positions: Callable[[], Positions], presses: list[int], chance: random.Random
) -> Iterator[int]:
    while True:
        stick, button = _towards(seat, positions(), chance), chance.choice(presses)
        yield from (stick, stick | button, stick | button, stick & (pad.LEFT | pad.RIGHT))


def _roam(presses: list[int], chance: random.Random) -> Iterator[int]:
    while True:
        stick, button = chance.choice(pad.MOVE_PADS[1:]), chance.choice(presses)
        pattern = chance.choice(((0, 0), (0, button), (button, button)))
        yield from (stick | pattern[step % 2] for step in range(chance.choice((2, 4, 8, 16))))


def _dash(presses: list[int], chance: random.Random) -> Iterator[int]:
    """Keeps going up or down, where a goal or the far side of a road may be."""
    way = chance.choice((pad.UP, pad.DOWN))
    for held in _roam(presses, chance):
        yield held & ~(pad.UP | pad.DOWN) | way


def _towards(seat: int, now: Positions, chance: random.Random) -> int:
    """Closes in with some chance, since the positions may be unknown or wrong."""
    is_left = now["x"][seat] <= now["x"][1 - seat] if "x" in now else seat == 0
    forward, back = (pad.RIGHT, pad.LEFT) if is_left else (pad.LEFT, pad.RIGHT)
    stick = chance.choice([forward] * (5 if "x" in now else 2) + [back])
    vertical = [0, 0, pad.UP, pad.DOWN]
    if "y" in now and abs(now["y"][seat] - now["y"][1 - seat]) > 16:
        vertical += [pad.DOWN if now["y"][seat] < now["y"][1 - seat] else pad.UP] * 4
    return stick | chance.choice(vertical)
