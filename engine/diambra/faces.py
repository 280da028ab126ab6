"""A face is a spec cut down to what DIAMBRA's protocol can say of a game."""

import tomllib
from dataclasses import replace
from functools import cache
from typing import Any

from kumite.engine.diambra import wire_pb2 as wire
from kumite.engine.rows import Field
from kumite.engine.spec import Character, GameSpec
from kumite.resources import RESOURCES

STATES = {name: number for name, number in wire.RamStates.items() if number >= wire.stage}


@cache
def _stock() -> dict[str, Any]:
    return tomllib.loads((RESOURCES / "diambra.toml").read_text(encoding="utf-8"))


def stock_ids() -> tuple[str, ...]:
    """The only games that DIAMBRA's own client accepts."""
    return tuple(_stock())


def own_face(spec: GameSpec) -> GameSpec:
    known = (field for field in spec.fields if field.name in STATES and field.group == "basic")
    return replace(spec, fields=tuple(known))


def stock_face(game_id: str) -> GameSpec:
    """One of the nine games, with the sizes and ranges that models were trained on."""
    from kumite.engine.gamefiles.catalog import game_file
    from kumite.engine.gamefiles.spec import game_spec

    facts, file = _stock()[game_id], game_file(game_id)
    spec = game_spec(file, "mame", rated=False)
    states = {
        "stage": [1, spec.stages],
        "timer": [0, facts["timer"]],
        "side": "switch",
        "wins": [0, spec.rounds_to_win],
        "character": "characters",
        **facts["states"],
    }
    return replace(
        spec,
        height=facts["size"][0],
        width=facts["size"][1],
        cpu_levels=tuple(range(1, facts["levels"] + 1)),
        characters=tuple(Character(c.name, selectable=c.selectable) for c in file.characters),
        fields=tuple(_field(name, form, len(file.characters)) for name, form in states.items()),
    )


def _field(name: str, form: Any, characters: int) -> Field:
    per_seat = STATES[name] >= wire.side
    if isinstance(form, list):
        return Field(name, form[0], form[1], per_seat)
    if form == "switch":
        return Field(name, 0, 1, per_seat, kind="switch")
    return Field(name, 0, (characters if form == "characters" else form) - 1, per_seat, 1, "choice")
