"""The consoles that Kumite knows, from `resources/consoles.toml`."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from kumite.games.emulated.gamefiles.model import GameFile
from kumite.resources import RESOURCES

ARCADE = "Arcade"


@dataclass(frozen=True)
class Console:
    """The file explains each field."""

    name: str
    tables: dict[str, Any]  # with which each of its games' files starts
    id: str
    suffixes: list[str]
    marks: list[tuple[int, str]] = field(default_factory=list)
    often_unmarked: bool = False
    header: int = 0
    title: tuple[int, int] = (0, 0)
    software_lists: list[str] = field(default_factory=list)
    stable_retro: str = ""


@cache
def consoles() -> dict[str, Console]:
    known = tomllib.loads((RESOURCES / "consoles.toml").read_text(encoding="utf-8"))
    cartridges = {name: tables.pop("cartridge") for name, tables in known.items()}
    return {name: Console(name, tables, **cartridges[name]) for name, tables in known.items()}


def console_of_suffix(name: str) -> Console | None:
    name = name.lower()
    return next((each for each in consoles().values() if name.endswith(tuple(each.suffixes))), None)


def system_of(file: GameFile) -> str:
    """Names the machine that a game file is for."""
    if file.mame and not file.mame.system:
        return ARCADE
    if console := console_of_suffix(file.rom.members[0].name):
        return console.name
    return (file.mame and file.mame.system) or "Console"
