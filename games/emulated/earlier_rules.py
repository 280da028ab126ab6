"""Finds the rules that a replay was played under, whatever its game's file has become since."""

from collections.abc import Iterator
from contextlib import suppress

from kumite.engine.spec import GameSpec
from kumite.errors import KumiteError
from kumite.games.emulated.gamefiles.catalog import former_game_file
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.versions import kept_version
from kumite.games.emulated.library import listing_for
from kumite.games.emulated.listing import GameListing


def listing_as_played(stored: GameSpec) -> GameListing | None:
    if (made_on := stored.emulation) is None:
        return None
    for file in _candidates(stored, made_on.rom):
        with suppress(KumiteError):
            listing = listing_for(file, made_on.emulator)
            if listing.rom.identity == made_on.rom and listing.spec.has_rules(stored.version):
                return listing
    return None


def _candidates(stored: GameSpec, rom: str) -> Iterator[GameFile]:
    if kept := kept_version(stored, rom):
        yield kept
    if former := former_game_file(stored.id):
        yield former
