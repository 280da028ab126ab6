"""A face is a spec cut down to what DIAMBRA's protocol can say of a game."""

from dataclasses import replace
from typing import TYPE_CHECKING

from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.rows import Field
from kumite.engine.spec import Character, GameSpec
from kumite.errors import UsageError

if TYPE_CHECKING:
    from kumite.games.emulated.gamefiles.tables import Diambra

STATES = {name: number for name, number in wire.RamStates.items() if number >= wire.stage}
# Where DIAMBRA declares less than the game can reach.
_HIGHEST = {("tektagt", "health_1"): 227, ("tektagt", "health_2"): 227}


def diambra_spec(spec: GameSpec) -> GameSpec:
    known = (field for field in spec.fields if field.name in STATES and field.group == "basic")
    return replace(spec, fields=tuple(known))


def stock_promises(game_id: str) -> "Diambra":
    from kumite.games.emulated.gamefiles.catalog import game_file

    if (promises := game_file(game_id).diambra) is None:
        raise UsageError(f"Your own game file for {game_id} has no [diambra] table. Add one.")
    return promises


def stock_spec(game_id: str) -> GameSpec:
    """One of the nine games, with the sizes and ranges that models were trained on."""
    from kumite.games.emulated.gamefiles.catalog import game_file
    from kumite.games.emulated.gamefiles.spec import field_of, game_spec

    file, promises = game_file(game_id), stock_promises(game_id)
    spec = game_spec(file, "mame", rated=False)
    fields = {
        "stage": Field("stage", 1, spec.stages),
        "wins": Field("wins", 0, promises.most_wins),
        "side": Field("side", 0, 1, kind="switch"),
        **{name: field_of(file, name) for name in file.fields if name in STATES},
    }
    if "health_1" in fields:
        fields.pop("health", None)  # the team's sum
    return replace(
        spec,
        height=promises.frame[0],
        width=promises.frame[1],
        cpu_levels=tuple(range(1, promises.difficulties + 1)),
        characters=tuple(Character(c.name, selectable=c.selectable) for c in file.characters),
        fields=tuple(
            replace(
                field,
                high=_HIGHEST.get((game_id, name), field.high),
                per_seat=STATES[name] >= wire.side,
                group="basic",
            )
            for name, field in fields.items()
        ),
    )
