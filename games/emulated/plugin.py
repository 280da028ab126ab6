"""The entry point of the emulated games: one for each game file, and one for each other ROM."""

from collections.abc import Callable
from functools import partial
from operator import methodcaller
from pathlib import Path

from kumite.engine.game import Game
from kumite.engine.registry import DEFAULT_GAME, DiambraProfile, GameEntry, GameSource
from kumite.engine.spec import GameSpec
from kumite.errors import EngineError
from kumite.games.emulated.earlier_rules import listing_as_played
from kumite.games.emulated.gamefiles.catalog import game_file, game_paths
from kumite.games.emulated.gamefiles.spec import diambra_profile
from kumite.games.emulated.library import find_listing, scan_library
from kumite.games.emulated.listing import GameListing
from kumite.games.emulated.roms.ids import known_ids
from kumite.games.emulated.roms.settings import load_settings


class EmulatedGames(GameSource):
    def ids(self) -> list[str]:
        known = dict.fromkeys((*game_paths(), *known_ids().values()))
        return [game_id for game_id in known if game_id != DEFAULT_GAME]

    def entry(self, game_id: str, emulator: str) -> GameEntry:
        listing = find_listing(game_id, emulator)
        return _entry(listing.spec, listing.problem, lambda: listing)

    def entries(self) -> list[GameEntry]:
        library = scan_library()
        return [
            _entry(spec, problem, partial(library.listing, spec.id))
            for spec, problem in library.specs()
        ]

    def entry_as_played(self, stored: GameSpec) -> GameEntry | None:
        listing = listing_as_played(stored)
        return _entry(listing.spec, listing.problem, lambda: listing) if listing else None

    def game_with_rom(self, rom: str) -> str:
        return next((each.id for each in scan_library().summaries() if each.rom_key == rom), "")

    def diambra_profile(self, game_id: str) -> DiambraProfile | None:
        return diambra_profile(game_file(game_id))

    def rom_folders(self) -> list[Path]:
        return load_settings().all_rom_folders()


def _entry(spec: GameSpec, problem: str, listing: Callable[[], GameListing]) -> GameEntry:
    refusal = problem and f"{spec.title} cannot be played yet. {problem}"
    return GameEntry(
        spec,
        partial(_open, listing),
        refusal,
        rom_files=partial(_rom_files, listing),
        save_start=methodcaller("save_start"),
    )


def _open(listing: Callable[[], GameListing]) -> Game:
    from kumite.games.emulated.opening import open_listing  # OpenCV is slow to import

    return open_listing(listing())


def _rom_files(listing: Callable[[], GameListing]) -> list[Path]:
    game = listing()
    if not game.rom.ready:
        raise EngineError(f"{game.file.title} cannot be played yet. {game.rom.message}")
    return game.rom.paths


games = EmulatedGames()
