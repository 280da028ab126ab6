"""Starts the emulator that the library chose for a game."""

from functools import partial
from pathlib import Path

from kumite.engine.spec import Emulation
from kumite.errors import EngineError
from kumite.games.emulated.game import EmulatedGame
from kumite.games.emulated.gamefiles.consoles import ARCADE
from kumite.games.emulated.gamefiles.versions import keep_version
from kumite.games.emulated.libretro.launch import launch_core
from kumite.games.emulated.listing import GameListing
from kumite.games.emulated.machine import Machine
from kumite.games.emulated.mame.launch import launch_board, launch_console
from kumite.games.emulated.mame.listxml import name_in_mame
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
    start = launch_core if listing.emulator == "libretro" else launch_console
    return start(program, file, f"rom{Path(member.name).suffix}", data)


def open_listing(listing: GameListing) -> EmulatedGame:
    emulation = Emulation(listing.emulator, "", listing.rom.identity)
    file = listing.file
    if not listing.problem:
        file = keep_version(file, listing.spec, listing.rom.identity)
    return EmulatedGame(file, listing.spec, emulation, partial(launch, listing))
