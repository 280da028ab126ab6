"""Gives the tables of a game file for one of stable-retro's folders."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from kumite.engine.rows import CORE_FIELDS, SEAT_FIELDS
from kumite.games.emulated.gamefiles.consoles import Console
from kumite.games.emulated.gamefiles.number_types import in_byte_order, type_size
from kumite.games.emulated.retro.folder import (
    RetroFolder,
    RetroFolderError,
    Variable,
    unknown_keys,
    variable_names,
)
from kumite.games.emulated.retro.scenario import endings_of, rewards_of

_LARGEST = 2**31 - 1
_LONGEST_GAME_SECONDS = 3600
_NARROW_MEGA_DRIVE = 256
_MOST_NAMED = 6
# The names that P1's and P2's variables go by, for each field of a fighter.
_PAIRS = {
    "health": (
        ("health", "p1_health", "player_health", "player1health", "agent_hp"),
        (
            *("enemy_health", "opponent_health", "health_enemy", "p2_health", "opponenthealth"),
            *("player2health", "enemy_hp"),
        ),
    ),
    "win_counter": (
        ("rounds_won", "matches_won", "won_rounds", "p1_rounds_won", "agent_victories"),
        (
            *("enemy_rounds_won", "opponent_rounds_won", "enemy_matches_won", "enemy_wons"),
            *("opponent_matches_won", "p2_rounds_won", "enemy_victories"),
        ),
    ),
    "x": (("x_position", "agent_x", "p1_x"), ("enemy_x_position", "enemy_x", "p2_x")),
}
# In these, the enemy's health is a boss's.
_NO_FIGHTERS = ("RoboCop3-", "MazinSagaMutantFighter-")
# These mean something to Kumite that a variable of the same name need not.
_RESERVED = {
    *("round", "stage", "timer", "facing", "win_counter"),
    *SEAT_FIELDS,
    *(field.name for field in CORE_FIELDS),
}


def may_be_fighter(folder: Path) -> bool:
    """A list of a thousand games asks this, so it reads the variables' names and checks nothing."""
    names = {_snake_case(name) for name in variable_names(folder)}
    return not any(names.isdisjoint(seat) for seat in _PAIRS["health"])


def tables_of(folder: RetroFolder, console: Console) -> dict[str, Any]:
    """Gives all but `title` and `rom`."""
    variables = _readable(folder, console)
    pairs = _pairs(folder, variables)
    paired = {name for pair in pairs.values() for name in pair}
    names = _field_names([name for name in variables if name not in paired])
    fields = {
        field: _paired_field(field, variables[first], variables[second])
        for field, (first, second) in pairs.items()
    }
    fields |= {field: _field(variables[name]) for name, field in names.items()}
    start: dict[str, Any] = {"stable_retro": True}
    if boot := console.tables.get("start", {}).get("versus"):
        start["boot"] = boot
    return {
        **console.tables,
        **_cropped(folder, console),
        "notes": " ".join(_notes(folder, variables, bool(pairs))),
        "fields": fields,
        "rules": _fighters_rules(pairs) if pairs else _scenarios_rules(folder, names),
        "start": start,
    }


def _readable(folder: RetroFolder, console: Console) -> dict[str, Variable]:
    """A core's main RAM is all that Kumite reads. The keys' order must not change the rules."""
    ram = console.tables.get("ram")
    return {
        name: each
        for name, each in sorted(folder.variables.items())
        if ram and 0 <= each.address - ram["start"] <= ram["size"] - type_size(each.type)
    }


@lru_cache(maxsize=4096)
def _snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
    return re.sub(r"[^a-z0-9]+", "_", words).strip("_")


def _field_names(variables: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for variable in variables:
        name = _snake_case(variable)
        if name in _RESERVED or not name[:1].isalpha():
            name = f"ram_{name}"
        while name in names.values():
            name += "_"
        names[variable] = name
    return names


def _pairs(folder: RetroFolder, variables: Mapping[str, Variable]) -> dict[str, tuple[str, str]]:
    """Names P1's and P2's variable for each field. A game without both healths has none."""
    if folder.name.startswith(_NO_FIGHTERS):
        return {}
    given = {_snake_case(name): name for name in variables}
    pairs = {}
    for field, seats in _PAIRS.items():
        first, second = ([given[name] for name in names if name in given] for names in seats)
        if first and second:
            one, other = variables[first[0]], variables[second[0]]
            if field == "win_counter" or (one.type, one.mask) == (other.type, other.mask):
                pairs[field] = first[0], second[0]
    return pairs if "health" in pairs else {}


def _field(variable: Variable) -> dict[str, Any]:
    low, high = in_byte_order(variable.type, "").range
    field: dict[str, Any] = {"address": hex(variable.address), "type": variable.type}
    if variable.mask != -1:
        field["and_mask"] = variable.mask
        # A negative mask can take a negative number below its type's lowest.
        low, high = (0, variable.mask) if variable.mask >= 0 else (low and -_LARGEST, high)
    return field | {"range": [max(low, -_LARGEST), min(high, _LARGEST)]}


def _paired_field(name: str, first: Variable, second: Variable) -> dict[str, Any]:
    if name == "win_counter":  # the lowest byte is enough, and some folders take in a neighbour
        lowest = [
            each.address + in_byte_order(each.type, "").offsets[0] for each in (first, second)
        ]
        return {"address": list(map(hex, lowest)), "hidden": True}
    field = _field(first)
    field["address"] = [hex(first.address), hex(second.address)]
    if name == "health":
        field["range"] = [0, field["range"][1]]
    return field


def _fighters_rules(pairs: Mapping[str, tuple[str, str]]) -> dict[str, Any]:
    rounds = {"rounds_to_win": 2, "refill": True} if "win_counter" in pairs else {}
    return {"knockout": "health <= 0", **rounds}


def _scenarios_rules(folder: RetroFolder, names: Mapping[str, str]) -> dict[str, Any]:
    """In stable-retro, a script takes the place of the variables beside it."""
    reward, done = folder.scenario.first_reward, folder.scenario.done
    rules: dict[str, Any] = {}
    if not reward.script and (rewards := rewards_of(reward, names)):
        rules["rewards"] = rewards
    try:
        if not done.script and (endings := endings_of(done, names)):
            rules |= {"game_over": endings, "longest_round": _LONGEST_GAME_SECONDS}
    except ValueError as error:
        raise RetroFolderError(f"{folder.name}/scenario.json: done: {error}") from None
    return rules


def _cropped(folder: RetroFolder, console: Console) -> dict[str, Any]:
    left, top, width, height = folder.scenario.crop
    if not any(folder.scenario.crop):
        return {}
    screen = console.tables["screen"]
    full_width, full_height = screen["width"], screen["height"]
    if console.stable_retro == "Genesis" and width and left + width <= _NARROW_MEGA_DRIVE:
        full_width = _NARROW_MEGA_DRIVE  # its other mode, which fills the same television
    if left >= full_width or top >= full_height:
        raise RetroFolderError(
            f"{folder.name}/scenario.json: crop: it starts outside the screen of {full_width} by "
            f"{full_height}. Write it as [x, y, width, height]."
        )
    width = min(width or full_width, full_width - left)
    height = min(height or full_height, full_height - top)
    aspect = screen.get("aspect", 4 / 3) * (width / full_width) / (height / full_height)
    size = {"width": width, "height": height, "aspect": round(min(max(aspect, 0.25), 4), 3)}
    tables = {"screen": screen | size}
    for name in {"libretro", "mame"} & console.tables.keys():
        x, y = console.tables[name].get("crop", (0, 0))
        tables[name] = console.tables[name] | {"crop": [x + left, y + top]}
    return tables


def _notes(folder: RetroFolder, readable: Mapping[str, Variable], fights: bool) -> Iterator[str]:
    yield f"From stable-retro's folder {folder.name}."
    scripts = {"reward": folder.scenario.first_reward.script, "ending": folder.scenario.done.script}
    if fights:
        yield "Its reward and ending follow both healths, not scenario.json."
    elif scripted := [name for name, script in scripts.items() if script]:
        yield f"Kumite runs no Lua, so the game has no {' and no '.join(scripted)} from it."
    if outside := [name for name in folder.variables if name not in readable]:
        yield (
            f"Left out with the rules that use them, as they lie outside the console's main RAM: "
            f"{_listed(outside)}."
        )
    if unused := unknown_keys(folder):
        yield f"Kumite does not use these keys: {_listed(unused)}."


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return (", ".join(names[:_MOST_NAMED]) + more).encode(errors="replace").decode()
