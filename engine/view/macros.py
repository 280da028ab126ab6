"""Macro actions: a special move as one action, played as a pad for each frame of one step."""

import numpy as np
from numpy.typing import NDArray

from kumite.engine.pad import MOVE_PADS, mirrored
from kumite.engine.spec import Character, GameSpec, MoveHint

# In place of a pad, the first special is this number, the second twice it, and so on.
MACRO = 1 << 16


def specials_of(character: Character) -> list[MoveHint]:
    return [move for move in character.moves if move.role]


def most_specials(spec: GameSpec) -> int:
    known = spec.has("character") and spec.has("side")
    return max((len(specials_of(each)) for each in spec.characters if known), default=0)


def macro_pads(spec: GameSpec) -> NDArray[np.int64]:
    """Gives the pads by character, special, side and frame. The last frame's is always neutral.

    The button comes with the motion's last direction.
    """
    specials = [specials_of(character) for character in spec.characters]
    longest = max((len(move.motion) for own in specials for move in own), default=0)
    table = np.zeros((len(specials), most_specials(spec), 2, longest + 1), np.int64)
    for character, own in enumerate(specials):
        for slot, move in enumerate(own):
            pads = [MOVE_PADS[direction] for direction in move.motion] or [0]
            pads[-1] |= sum(_button(spec, name) for name in move.buttons)
            table[character, slot, :, : len(pads)] = pads, list(map(mirrored, pads))
    return table


def _button(spec: GameSpec, name: str) -> int:
    """A move list's "P" and "K" stand for any punch and any kick. This takes the middle one."""
    fitting = [name] if name in spec.buttons else [b for b in spec.buttons if b.endswith(name)]
    return spec.bit(fitting[len(fitting) // 2])
