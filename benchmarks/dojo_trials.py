"""Plays Dojo's CPU against itself and against fixed tricks. Every result is seeded and exact."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from kumite.engine import pad
from kumite.engine.rows import Phase
from kumite.engine.setup import SeatSetup, Setup
from kumite.games.dojo import step
from kumite.games.dojo.frame_data import roster
from kumite.games.dojo.match_setup import blank_match
from kumite.games.dojo.sim.tables import PIXEL, rules
from kumite.games.dojo.spec import MOTIONS, dojo_spec
from kumite.system.compiled import Record, compiled, compiled_entry

MATCHES = 200
DECISION_FRAMES = 6
_LOOPS = (
    ("Suzu", "up_right+LK down+HP+HK down+MP down_right+LP"),
    ("Ren", "down+MK down_left+LP down_left up_left+HP+HK left"),
    ("Vesna", "left down_left down_left left+MP right+HP"),
)


@dataclass(frozen=True)
class Trick:
    """Pads played in a loop, one per frame."""

    name: str
    pads: tuple[int, ...]
    turns: bool = True  # mirrors them when on the right
    characters: tuple[str, ...] = ()
    falling_pad: int = 0  # pressed on the way down from a jump


def held(*pads: int, frames: int = DECISION_FRAMES) -> tuple[int, ...]:
    return tuple(each for each in pads for _ in range(frames))


def found_loops() -> list[Trick]:
    """Some of the strongest blind loops that searches have found."""
    return [
        Trick(f"{name}: {text}", held(*map(_pad_named, text.split())), characters=(name,))
        for name, text in _LOOPS
    ]


def _pad_named(text: str) -> int:
    move, *buttons = text.split("+")
    return pad.MOVE_PADS[pad.MOVE_NAMES.index(move)] | sum(map(dojo_spec().bit, buttons))


def random_trick() -> Trick:
    spec, dice = dojo_spec(), np.random.default_rng(0)
    actions = zip(dice.integers(9, size=50_000), dice.integers(10, size=50_000), strict=True)
    return Trick("random", held(*(spec.pad_of(*action) for action in actions)), turns=False)


def tricks() -> dict[str, list[Trick]]:
    spec = dojo_spec()
    constant, mashed, specials = [], [], []
    for move, attack in product(range(9), range(10)):
        name = "+".join((pad.MOVE_NAMES[move], *spec.attacks[attack]))
        constant.append(Trick(name, (spec.pad_of(move, attack),), turns=False))
        mashed.append(Trick(name, held(spec.pad_of(move, attack), spec.pad_of(move, 0))))
    for fighter in roster():
        for special, strength, frames in product(fighter.specials.values(), range(3), (1, 6)):
            stick = [pad.MOVE_PADS[direction] for direction in MOTIONS[special.motion]]
            stick[-1] |= pad.button(strength + (3 if special.button == "K" else 0))
            name = f"{special.title} ({'LMH'[strength]}, {frames} frames an action)"
            specials.append(Trick(name, held(*stick, frames=frames), characters=(fighter.name,)))
    jumps = [
        Trick(f"jump-in {name}", (pad.UP | pad.RIGHT,), falling_pad=pad.button(index))
        for index, name in enumerate(spec.buttons)
        if name.endswith("K")
    ]
    return {
        "a constant action": constant,
        "an action tapped over and over, turned to the opponent": mashed,
        "a special repeated": specials,
        "jump-in kicking": jumps,
        "crouch-blocking": [Trick("crouch-block", (pad.DOWN | pad.LEFT,))],
    }


@compiled
def _trick_pad(fighter: Record, held_pad: int, turns: bool, falling_pad: int) -> int:
    if fighter.vy < -2 * PIXEL and fighter.y < 70 * PIXEL:
        held_pad |= falling_pad
    if turns and fighter.toward < 0 and held_pad & (pad.LEFT | pad.RIGHT):
        held_pad ^= pad.LEFT | pad.RIGHT
    return held_pad


@compiled_entry
def _play(
    matches: Record, tables: Record, first_seed: int, pads: Record, turns: bool, falling_pad: int
) -> None:
    frame = 0
    for index in range(len(matches)):
        match = matches[index]
        step.start(match, tables[0], first_seed + index)
        while match.phase != Phase.OVER:
            frame = frame + 1 if frame + 1 < len(pads) else 0
            first = _trick_pad(match.fighters[0], pads[frame], turns, falling_pad)
            second = _trick_pad(match.fighters[1], pads[frame], turns, falling_pad)
            step.step(match, tables[0], first, second)


def play(
    seats: tuple[SeatSetup, SeatSetup], count: int, seed: int = 0, trick: Trick | None = None
) -> Record:
    """The final records of `count` matches. A seat that is not the CPU plays `trick`."""
    trick = trick or Trick("idle", (0,))
    matches = np.repeat(blank_match(Setup(seats=seats)), count)
    _play(matches, rules(), seed, np.array(trick.pads), trick.turns, trick.falling_pad)
    return matches


def win_rate(
    seat: SeatSetup, rival: SeatSetup, trick: Trick | None = None, count: int = MATCHES
) -> float:
    """The share of matches that `seat` wins, half of them from each side. A draw is no win."""
    left = play((seat, rival), count // 2, 0, trick)["winner"] == 0
    right = play((rival, seat), count // 2, count, trick)["winner"] == 1
    return float(np.concatenate([left, right]).mean())


def cpu_against_trick(level: int, trick: Trick, count: int = MATCHES) -> float:
    return win_rate(SeatSetup(cpu=level), SeatSetup(characters=trick.characters), trick, count)


def character_against(name: str, rival: str, count: int = MATCHES) -> float:
    seats = (SeatSetup(cpu=8, characters=(each,)) for each in (name, rival))
    return win_rate(*seats, count=count)
