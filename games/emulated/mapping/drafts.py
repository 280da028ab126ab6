"""Writes game files: a first one for a ROM that Kumite does not know, and changes to any."""

import hashlib
import re
import zlib
from pathlib import Path
from typing import Any

from kumite.engine.registry import game_ids, user_games_folder
from kumite.errors import UsageError, unknown
from kumite.games.emulated.gamefiles.catalog import SHIPPED, from_table, read_table
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.library import listing_of, scan_library
from kumite.games.emulated.mame.listxml import describe
from kumite.games.emulated.mame.program import find_mame
from kumite.games.emulated.opening import launch
from kumite.games.emulated.roms.archives import ArchiveError, is_archive, open_archive
from kumite.games.emulated.roms.check import check_files
from kumite.games.emulated.roms.inspection import base_name, set_name
from kumite.games.emulated.roms.settings import load_settings
from kumite.system.files import write_whole
from kumite.system.progress import Progress, no_progress
from kumite.system.tables import toml_over

_CONSOLES_PATH = SHIPPED.parent / "consoles.toml"
_LARGEST_CARTRIDGE = 2**26


def consoles() -> dict[str, dict[str, Any]]:
    """By title: the tables that every game of a console starts with, and its `suffixes`."""
    return read_table(_CONSOLES_PATH)


def console_of(name: str) -> str:
    """The console that a file's suffix points to, or nothing."""
    suffix = Path(name).suffix.lower()
    return next((title for title, known in consoles().items() if suffix in known["suffixes"]), "")


def draft_game(rom: Path, console: str = "", progress: Progress = no_progress) -> GameFile:
    """Writes a game file with no map, and adds the ROM's folder to the library.

    With no `console`, the ROM is an arcade set that MAME knows by its name.
    """
    name = set_name(rom.name) if not console else rom.stem.lower()
    game_id = re.sub(r"[^a-z0-9]+", "_", name).strip("_") or "game"
    while game_id in game_ids():
        game_id += "_2"
    path = user_games_folder() / f"{game_id}.toml"
    table = _cartridge(rom, console, game_id) if console else _arcade_set(rom)
    table |= {"format": 1, "start": {"versus": []}}
    file = from_table(path, table)
    status = check_files(rom, [file])[1]
    if not status.ready:
        raise UsageError(status.message)
    if not console:
        machine = launch(listing_of(file, status))
        try:
            table |= machine.largest_ram()
        finally:
            machine.close()
    file = write_game(path, table)
    scan_library(progress, adding=[rom.absolute().parent])
    return file


def _cartridge(rom: Path, console: str, game_id: str) -> dict[str, Any]:
    if console not in consoles():
        raise unknown("console", console, consoles())
    table = consoles()[console]
    try:
        with rom.open("rb") as stream:
            if is_archive(stream.read(8)):
                archive = open_archive(stream)
                largest = max(archive.entries, key=lambda entry: entry.size).name
                data = archive.read([largest])[largest]
            else:
                stream.seek(0)
                data = stream.read(_LARGEST_CARTRIDGE + 1)
    except (OSError, ArchiveError, ValueError) as error:
        raise UsageError(f"{base_name(str(rom))} cannot be read: {error}.") from error
    if not 0 < len(data) <= _LARGEST_CARTRIDGE:
        raise UsageError(f"{rom.name} is no cartridge: one holds from 1 byte to 64 MB.")
    member = {
        "name": game_id + table.pop("suffixes")[0],
        "size": len(data),
        "crc": f"{zlib.crc32(data):08x}",
        "sha1": hashlib.sha1(data).hexdigest(),
    }
    return {"title": rom.stem, **table, "rom": {"name": game_id, "members": [member]}}


def _arcade_set(rom: Path) -> dict[str, Any]:
    name = set_name(rom.name)
    valid = re.fullmatch(r"[a-z0-9_]+", name)
    driver = describe(find_mame(load_settings().mame), name) if valid else None
    if driver is None or not driver.members:
        raise UsageError(
            f"MAME has no arcade set named {name!r}. Give the file its name in MAME, or choose "
            "the console that it is for."
        )
    numbers = list(range(1, min(driver.buttons, 12) + 1))
    return {
        "title": driver.title,
        "buttons": [f"B{number}" for number in numbers],
        "screen": driver.screen,
        "mame": {"buttons": numbers, "snapshots": driver.snapshots},
        "rom": {"name": name, "members": driver.members},
    }


def write_game(path: Path, table: dict[str, Any]) -> GameFile:
    """Writes nothing unless the file would be valid, and keeps a copy of the old one."""
    file = from_table(path, table)
    if path.exists():
        write_whole(path.with_suffix(".toml.bak"), path.read_bytes())
    write_whole(path, toml_over(path, table), make_folder=True)
    return file


def change_game(file: GameFile, changes: dict[str, dict[str, Any]]) -> GameFile:
    """A shipped file stays as it is: the changes go in a file of the user's that extends it."""
    if file.path.parent == SHIPPED:
        path, table = user_games_folder() / file.path.name, {"format": 1, "extends": file.id}
    else:
        path, table = file.path, read_table(file.path)
    merged: dict[str, Any] = dict(table)
    for name, keys in changes.items():
        merged[name] = merged.get(name, {}) | keys
    return write_game(path, merged)
