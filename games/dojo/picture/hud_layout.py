"""What the picture needs to know besides a row. It comes from a spec, which a replay carries."""

from string import ascii_uppercase
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from kumite.engine.spec import GameSpec
from kumite.games.dojo import names
from kumite.games.dojo.frame_data import roster
from kumite.games.dojo.picture.sheets import Badge, Group, sheets
from kumite.games.dojo.records import record_type

_WINS = " WINS"
_MOST_LETTERS = names.LONGEST_NAME + len(_WINS)
# Each alphabet's first sprite among the badges, and by how many pixels its letters overlap.
_SMALL, _LARGE = (len(Badge), 1), (len(Badge) + len(ascii_uppercase), 6)
_SPACE = 11


class Lettering:
    count: int
    width: int
    sprites: Annotated[list[int], _MOST_LETTERS]
    offsets: Annotated[list[int], _MOST_LETTERS]


class CharacterLook:
    look: int  # whose art it has
    # These are empty for Dojo's own characters, whose names are baked whole.
    name: Lettering
    banner: Lettering


class HudLayout:
    health: int
    stun_bar: int
    super_stocks: int
    rounds_to_win: int
    characters: Annotated[list[CharacterLook], names.MAX_CHARACTERS]


_HUD = record_type(HudLayout)


def hud_for(spec: GameSpec) -> NDArray[np.void]:
    """An array of one `HudLayout`. An imported replay's spec may say anything."""
    highs = {field.name: field.high for field in spec.fields}
    hud = np.zeros(1, _HUD)
    hud["health"] = max(highs.get("health", 1), 1)
    hud["stun_bar"] = max(highs.get("stun_bar", 1), 1)
    hud["super_stocks"] = np.clip(highs.get("super_count", 1), 1, names.MOST_SUPER_STOCKS)
    hud["rounds_to_win"] = np.clip(spec.rounds_to_win, 1, names.MOST_ROUNDS_TO_WIN)
    looks = spec.variant.looks if spec.variant else range(len(spec.characters))
    for shown, character, look in zip(hud["characters"][0], spec.characters, looks, strict=False):
        shown["look"] = look % len(roster())
        if character.name != roster()[shown["look"]].name:
            name = character.name.upper()[: names.LONGEST_NAME]
            _spell(shown["name"], name, *_SMALL)
            _spell(shown["banner"], name + _WINS, *_LARGE)
    return hud


def _spell(lettering: Any, text: str, first_sprite: int, overlap: int) -> None:
    for letter in text:
        if letter not in ascii_uppercase:
            lettering["width"] += _SPACE
            continue
        sprite, at = first_sprite + ascii_uppercase.index(letter), lettering["count"]
        lettering["sprites"][at], lettering["offsets"][at] = sprite, lettering["width"]
        lettering["count"] += 1
        lettering["width"] += sheets().sprite(Group.BADGE, sprite)[0].shape[1] - overlap
