"""A special move as one call in a script. The seat's view plays its motion, frame by frame."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from kumite.errors import UsageError, unknown

# Of each character, the name and the role of each special, in the order of their macro actions.
SpecialTable: TypeAlias = dict[str, list[tuple[str, str]]]

_table: SpecialTable = {}


def special(observation: Mapping[str, Any], name: str) -> tuple[str, str] | None:
    """Returns the action that does a special, given its name or its role, such as "anti_air".

    It returns None if the fighter has no such special, or no meter for a super.
    """
    try:
        own = observation["own"]
        specials = _table[own["character"]]
    except (KeyError, TypeError, IndexError):
        raise UsageError(
            'special needs a game with specials, and a plain observation with ["own"]["character"].'
        ) from None
    wanted = script_name(str(name))
    for slot, (title, role) in enumerate(specials, start=1):
        if wanted in (title, role):
            lacks_meter = role == "super" and not own.get("super_count", 1)
            return None if lacks_meter else ("none", f"special_{slot}")
    if wanted not in (known := names_in(_table)):
        raise unknown("special", name, known)
    return None


def script_name(title: str) -> str:
    return title.casefold().replace(" ", "_")


def names_in(table: SpecialTable) -> list[str]:
    """Lists all that `special` takes, the roles first."""
    specials = [each for own in table.values() for each in own]
    return list(dict.fromkeys([*(role for _, role in specials), *(name for name, _ in specials)]))


def set_specials(table: SpecialTable) -> None:
    """Tells `special` of the game that is about to be played."""
    _table.clear()
    _table.update(table)


def view_with_specials(names: Mapping[str, object], view: Any) -> Any:
    """A script that has `special` among its global `names` gets the macro actions for it."""
    if isinstance(view, dict) and any(value is special for value in names.values()):
        return {"macro_actions": True} | view
    return view
