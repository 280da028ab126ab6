"""Stages situations in Dojo, and plays them out pad by pad."""

import numpy as np

from kumite.engine import pad
from kumite.engine.rows import as_table
from kumite.engine.setup import SeatSetup, Setup
from kumite.games.dojo.game import Dojo
from kumite.games.dojo.sim.tables import PIXEL
from kumite.games.dojo.spec import MOTIONS, dojo_spec

LP, MP, HP, LK, MK, HK = map(pad.button, range(6))
MOVES = dojo_spec().field("move").labels


def fight(first="Ren", second="Ren", distance=60, middle=0, cpu=(0, 0), meter=0, **setup):
    """A game on its first fighting frame, with the fighters placed as asked."""
    game = Dojo()
    seats = tuple(
        SeatSetup(cpu=level, characters=(name,))
        for name, level in zip((first, second), cpu, strict=True)
    )
    game.reset(Setup(seats=seats, **setup))
    places = np.array([middle - distance / 2, middle + distance / 2]) * PIXEL
    fighters = game._match["fighters"]
    fighters["x"] = fighters["previous_x"] = places
    fighters["meter"] = meter
    game._match["camera"] = np.clip(middle, -144, 144) * PIXEL
    game.advance(pad.NEUTRAL, 1000)
    return game


def set_fighter(game, seat, **values):
    for name, value in values.items():
        game._match["fighters"][name][0, seat] = value


def play(game, first=(), second=(), frames=None):
    """One row per frame. A seat is a list of pads followed by neutral, or one pad held."""
    if frames is None:
        frames = max(len(pads) for pads in (first, second) if not isinstance(pads, int)) + 90

    def pad_at(pads, frame):
        return pads if isinstance(pads, int) else pads[frame] if frame < len(pads) else 0

    rows = [game.advance((pad_at(first, at), pad_at(second, at)), 1) for at in range(frames)]
    return joined(rows)


def joined(parts):
    """Far quicker than `np.concatenate`, which compares the types of records field by field."""
    return np.frombuffer(b"".join(as_table(part) for part in parts), dojo_spec().row_type)


def wait(frames):
    return [0] * frames


def special_pads(special, strength=0, frames=1, apart=False):
    """The pads of a special for a fighter facing right; `apart` presses the button on its own."""
    stick = [pad.MOVE_PADS[direction] for direction in MOTIONS[special.motion]]
    button = pad.button(strength + (3 if special.button == "K" else 0))
    actions = [*stick, button] if apart else [*stick[:-1], stick[-1] | button]
    return [action for action in actions for _ in range(frames)]


def normal_pads(name):
    pairs = {"throw": LP | LK, "overhead": MP | MK, "smash": HP | HK}
    if name in pairs:
        return [pairs[name]]
    posture, button = name.split("_")
    bit = pad.button(dojo_spec().buttons.index(button.upper()))
    return {"stand": [bit], "crouch": [pad.DOWN | bit], "jump": [pad.UP, *wait(11), bit]}[posture]


def moves_of(rows, seat):
    """The names of the seat's moves in order, each once."""
    moves = rows["move"][:, seat]
    return [MOVES[move] for move in moves[np.diff(moves, prepend=-1) != 0]]


def blows_on(rows, seat):
    struck = rows["struck"][:, seat]
    labels = dojo_spec().field("struck").labels
    return [labels[kind] for kind in struck[struck != 0]]


def damage_to(rows, seat):
    return int(rows["reward"].clip(*((0, None) if seat else (None, 0))).sum()) * (1 if seat else -1)


def play_out(game, pads_at=lambda step: pad.NEUTRAL, frames=6):
    """All rows to the end of the match."""
    parts = []
    while len(rows := game.advance(pads_at(len(parts)), frames)):
        parts.append(rows)
    return joined(parts)
