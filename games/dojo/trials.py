"""Dojo's combo trials, with the input of each step."""

import tomllib
from functools import cache

from kumite.engine import pad
from kumite.engine.spec import ComboStep, ComboTrial, MoveHint
from kumite.games.dojo.frame_data import CharacterData, roster
from kumite.games.dojo.spec import MOTIONS
from kumite.resources import RESOURCES

_POSTURES = {
    "stand": ("Standing", ()),
    "crouch": ("Crouching", (pad.MOVE_NAMES.index("down"),)),
    "jump": ("Jumping", (pad.MOVE_NAMES.index("up"),)),
}


@cache
def combo_trials() -> tuple[ComboTrial, ...]:
    listed = tomllib.loads((RESOURCES / "dojo" / "trials.toml").read_text(encoding="utf-8"))
    return tuple(
        ComboTrial(fighter.name, title, tuple(_step(fighter, move) for move in moves))
        for fighter in roster()
        for title, moves in listed[fighter.name].items()
    )


def _step(fighter: CharacterData, move: str) -> ComboStep:
    if special := fighter.specials.get(move):
        hint = MoveHint(special.title, MOTIONS[special.motion], (special.button,))
        return ComboStep(move, hint)
    posture, button = move.split("_")
    word, motion = _POSTURES[posture]
    return ComboStep(move, MoveHint(f"{word} {button.upper()}", motion, (button.upper(),)))
