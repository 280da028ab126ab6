"""Starts the emulator that the library chose for a game."""

from functools import partial

from kumite.engine.spec import Emulation
from kumite.errors import EngineError
from kumite.games.emulated.game import EmulatedGame
from kumite.games.emulated.library import GameListing
from kumite.games.emulated.libretro.launch import launch_core
from kumite.games.emulated.machine import Machine
from kumite.games.emulated.mame.launch import launch_mame

_LAUNCHERS = {"mame": launch_mame, "libretro": launch_core}


def launch(listing: GameListing) -> Machine:
    if listing.problem or not listing.program:
        raise EngineError(listing.refusal)
    return _LAUNCHERS[listing.emulator](listing.program, listing.file, listing.rom)


def open_listing(listing: GameListing) -> EmulatedGame:
    emulation = Emulation(listing.emulator, "", listing.rom.identity)
    return EmulatedGame(listing.file, listing.spec, emulation, partial(launch, listing))
