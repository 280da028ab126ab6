"""Starts the emulator that the library chose for a game."""

from functools import partial

from kumite.engine.emulated.game import EmulatedGame
from kumite.engine.emulated.machine import Machine
from kumite.engine.libretro.launch import launch_core
from kumite.engine.mame.launch import launch_mame
from kumite.engine.roms.library import Listing
from kumite.engine.spec import Emulation
from kumite.errors import EngineError

_LAUNCHERS = {"mame": launch_mame, "libretro": launch_core}


def launch(listing: Listing) -> Machine:
    if listing.problem or not listing.program:
        raise EngineError(f"{listing.file.title} cannot be played yet. {listing.problem}")
    return _LAUNCHERS[listing.emulator](listing.program, listing.file, listing.rom)


def open_listing(listing: Listing) -> EmulatedGame:
    emulation = Emulation(listing.emulator, "", listing.rom.identity)
    return EmulatedGame(listing.file, listing.spec, emulation, partial(launch, listing))
