"""Starts the emulator that the library chose for a game."""

from functools import partial
from pathlib import Path

from kumite.engine.spec import Emulation
from kumite.errors import EngineError
from kumite.games.emulated.game import EmulatedGame
from kumite.games.emulated.gamefiles.consoles import ARCADE
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.versions import keep_version
from kumite.games.emulated.libretro.cores import find_cores
from kumite.games.emulated.libretro.launch import CoreRefusal, launch_core
from kumite.games.emulated.listing import GameListing, listing_of
from kumite.games.emulated.machine import Machine
from kumite.games.emulated.mame.launch import launch_board, launch_console
from kumite.games.emulated.mame.listxml import name_in_mame
from kumite.games.emulated.roms.settings import load_settings
from kumite.games.emulated.roms.unpacking import read_members, set_folder


def launch(listing: GameListing) -> Machine:
    if listing.problem or not listing.program:
        raise EngineError(listing.refusal)
    program, file, rom = listing.program, listing.file, listing.rom
    if listing.system == ARCADE:
        name = name_in_mame(program, file, rom.revision)
        # A newer MAME may want a chip that the game file does not list. The user's set has it.
        beside = sorted({path.parent for path in rom.paths})
        return launch_board(program, file, name, [set_folder(rom, name), *beside])
    [(member, data)] = read_members(rom).items()
    cartridge = f"rom{Path(member.name).suffix}"
    if listing.emulator == "libretro":
        return _launch_any_core(program, file, cartridge, data)
    return launch_console(program, file, cartridge, data)


def _launch_any_core(first: Path, file: GameFile, cartridge: str, data: bytes) -> Machine:
    assert file.libretro
    installed = find_cores(file.libretro.cores, load_settings().all_core_folders())
    refusals = []
    for core in dict.fromkeys((first, *installed)):
        try:
            return launch_core(core, file, cartridge, data)
        except CoreRefusal as refusal:
            refusals.append(str(refusal))
    raise CoreRefusal("\n".join(refusals))


def open_listing(listing: GameListing) -> EmulatedGame:
    """A ROM that every core refuses runs on MAME, unless libretro was asked for."""
    try:
        return _open(listing)
    except CoreRefusal as refusal:
        if listing.is_chosen or not listing.file.mame:
            raise
        try:
            return _open(listing_of(listing.file, listing.rom, "mame"))
        except EngineError as error:
            raise EngineError(f"{refusal}\nMAME could not stand in. {error}") from error


def _open(listing: GameListing) -> EmulatedGame:
    emulation = Emulation(listing.emulator, "", listing.rom.identity)
    file = listing.file
    if not listing.problem:
        file = keep_version(file, listing.spec, listing.rom.identity)
    return EmulatedGame(file, listing.spec, emulation, partial(launch, listing))
