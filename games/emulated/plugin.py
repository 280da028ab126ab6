"""The entry point of the emulated games. There is one for each game file."""

from functools import partial
from pathlib import Path

from kumite.engine.game import Game
from kumite.engine.registry import DEFAULT_GAME, DiambraProfile, GameEntry, GameSource
from kumite.errors import EngineError
from kumite.games.emulated.gamefiles.catalog import game_file, game_paths
from kumite.games.emulated.gamefiles.spec import diambra_profile
from kumite.games.emulated.library import GameListing, find_listing, remembered_library
from kumite.games.emulated.roms.settings import load_settings


class EmulatedGames(GameSource):
    def ids(self) -> list[str]:
        return [game_id for game_id in game_paths() if game_id != DEFAULT_GAME]

    def entry(self, game_id: str, emulator: str) -> GameEntry:
        return _entry(find_listing(game_id, emulator))

    def entries(self) -> list[GameEntry]:
        return [_entry(listing) for listing in remembered_library().games]

    def diambra_profile(self, game_id: str) -> DiambraProfile | None:
        return diambra_profile(game_file(game_id))

    def rom_folders(self) -> list[Path]:
        return load_settings().all_rom_folders()


def _entry(listing: GameListing) -> GameEntry:
    return GameEntry(
        listing.spec,
        partial(_open, listing),
        listing.refusal,
        rom_files=partial(_rom_files, listing),
    )


def _open(listing: GameListing) -> Game:
    from kumite.games.emulated.opening import open_listing  # OpenCV is slow to import

    return open_listing(listing)


def _rom_files(listing: GameListing) -> list[Path]:
    if not listing.rom.ready:
        raise EngineError(f"{listing.file.title} cannot be played yet. {listing.rom.message}")
    return listing.rom.paths


games = EmulatedGames()
