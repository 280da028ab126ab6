"""Reads a plan of steps out of a model's words, which seldom keep to a format."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kumite.agents.language.description import RELATIVE_MOVES
from kumite.engine.pad import MOVE_NAMES

_MARKER = re.compile(r"\bplan\W{0,3}:", re.IGNORECASE)
_BETWEEN_STEPS = re.compile(r"[,;\n]|\bthen\b|->")
_DIAGONAL = re.compile(r"\b(up|down)[ -](forward|back|left|right)\b")
_SYNONYMS = {"jump": "up", "crouch": "down", "block": "back", "backward": "back", "wait": "none"}


class PlanStep(NamedTuple):
    move: str
    attack: int


def read_plan(text: str, attacks: Sequence[str]) -> list[PlanStep]:
    """Returns the steps after the last `PLAN:`, up to the first words that are no step."""
    *before, listed = _MARKER.split(text[-4000:])
    if not before:  # a bare list will do
        listed = listed.strip("`\n ").rpartition("\n")[2]
    steps = []
    for part in _BETWEEN_STEPS.split(listed.casefold()):
        if words := re.findall(r"[^\W\d][\w+]*", _tidied(part)):
            if (step := _step(words, [name.casefold() for name in attacks])) is None:
                break
            steps.append(step)
    return steps


def remark_of(text: str) -> str:
    """Returns what it said before its plan."""
    return " ".join(_MARKER.split(text)[0].split()).strip("*#` ")


def _tidied(part: str) -> str:
    return _DIAGONAL.sub(r"\1_\2", re.sub(r"\s*\+\s*", "+", part))


def _step(words: list[str], attacks: list[str]) -> PlanStep | None:
    move, buttons = "none", set()
    for word in "+".join(words).split("+"):
        name = _SYNONYMS.get(word, word)
        if word in attacks[1:] or any(word in attack.split("+") for attack in attacks[1:]):
            buttons.add(word)
        elif name in (*MOVE_NAMES, *RELATIVE_MOVES) and "none" in (move, name):
            move = move if name == "none" else name
        else:
            return None
    pressed = [set(attack.split("+")) - {"none"} for attack in attacks]
    return PlanStep(move, pressed.index(buttons)) if buttons in pressed else None
