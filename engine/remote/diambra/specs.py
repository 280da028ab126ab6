"""A game's spec, cut down to what DIAMBRA's protocol can say of it."""

from dataclasses import replace

from kumite.engine.registry import DiambraProfile, diambra_profile
from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.spec import GameSpec
from kumite.errors import UsageError

STATES = {name: number for name, number in wire.RamStates.items() if number >= wire.stage}
# Where DIAMBRA declares less than the game can reach.
_HIGHEST = {("tektagt", "health_1"): 227, ("tektagt", "health_2"): 227}


def diambra_spec(spec: GameSpec) -> GameSpec:
    known = (field for field in spec.fields if field.name in STATES and field.group == "basic")
    return replace(spec, fields=tuple(known))


def stock_profile(game_id: str) -> DiambraProfile:
    """Describes one of DIAMBRA's nine games, with only the fields that its protocol has."""
    if (profile := diambra_profile(game_id)) is None:
        raise UsageError(f"Your own game file for {game_id} has no [diambra] table. Add one.")
    fields = tuple(
        replace(
            field,
            high=_HIGHEST.get((game_id, field.name), field.high),
            per_seat=STATES[field.name] >= wire.side,
            group="basic",
        )
        for field in profile.spec.fields
        if field.name in STATES
    )
    return profile._replace(spec=replace(profile.spec, fields=fields))
