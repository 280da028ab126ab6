"""Every emulated game: those that have a game file, and every other ROM in the ROM folders."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from kumite.engine.registry import user_games_folder
from kumite.engine.spec import GameSpec
from kumite.errors import EngineError, KumiteError, UsageError, unknown
from kumite.games.emulated.gamefiles.catalog import SHIPPED, catalog, game_paths
from kumite.games.emulated.gamefiles.consoles import ARCADE, consoles
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.retro_folders import package_folder
from kumite.games.emulated.gamefiles.spec import game_spec
from kumite.games.emulated.listing import GameListing, MapStatus, listing_of
from kumite.games.emulated.mame.program import find_mame
from kumite.games.emulated.retro.conversion import may_be_fighter, tables_of
from kumite.games.emulated.retro.folder import RetroFolderError, read_folder, read_states
from kumite.games.emulated.retro.states import with_retro_states
from kumite.games.emulated.roms.diagnosis import RomStatus, concerns, diagnose
from kumite.games.emulated.roms.discovery import (
    FoundGame,
    found_games,
    game_file_for,
    retro_folder_of,
)
from kumite.games.emulated.roms.ids import known_ids
from kumite.games.emulated.roms.inspection import base_name
from kumite.games.emulated.roms.scan import NOTHING, Scan, last_scan, scan
from kumite.games.emulated.roms.settings import EmulatorSettings, change_settings, load_settings
from kumite.system.files import expanded, replace_patiently
from kumite.system.progress import Progress, no_progress

_MOST_PROBLEMS = 5


class GameState(StrEnum):
    """In the order in which games are listed."""

    RATED = "Ready and rated"
    UNVERIFIED = "Plays; map not verified"
    NEEDS_MAP = "Plays; needs a map"
    NEEDS_CORE = "Needs an emulator"
    BROKEN = "Broken"
    NO_ROM = "No ROM"


_PLAYABLE = {
    MapStatus.VERIFIED: GameState.RATED,
    MapStatus.UNTRIED: GameState.UNVERIFIED,
    MapStatus.UNMAPPED: GameState.NEEDS_MAP,
}


class GameSummary(NamedTuple):
    """What a list shows of a game. Thousands of these are quick to make, unlike listings."""

    id: str
    title: str
    system: str
    rom: str  # ready, missing or faulty
    map: MapStatus
    emulator: str
    problem: str  # why it cannot be played, with the fix
    where: str  # a sentence on the ROM that was found
    rom_key: str  # the same for the same ROM

    @property
    def state(self) -> GameState:
        if self.rom != "ready":
            return GameState.NO_ROM if self.rom == "missing" else GameState.BROKEN
        return GameState.NEEDS_CORE if self.problem else _PLAYABLE[self.map]


class RomLibrary:
    def __init__(self, settings: EmulatorSettings, scanned: Scan) -> None:
        self._settings, self._scan = settings, scanned
        self._files, self.broken = catalog()
        self.folders = settings.all_rom_folders()
        self.removable = [expanded(text).absolute() for text in settings.rom_folders]
        self._samples: dict[str, GameListing] = {}

    @cached_property
    def games(self) -> list[GameListing]:
        """Those that have a game file."""
        return [self.listing(game_id) for game_id in self._files]

    @cached_property
    def found(self) -> dict[str, FoundGame]:
        """The ROMs that have none."""
        return found_games(self._scan, self._files.values())

    def listing(self, game_id: str, emulator: str = "") -> GameListing:
        if game_id in self.broken:
            raise self.broken[game_id]
        if game_id in self._files:
            file, found = self._files[game_id], None
        elif found := self.found.get(game_id):
            file = game_file_for(found, self._scan)
        elif game_id in known_ids().values():
            raise EngineError(f"The ROM of {game_id} is no longer in a ROM folder. Put it back.")
        else:
            raise unknown("emulated game", game_id, [*self._files, *self.found])
        rom = diagnose(file, self._scan.findings)
        if found and found.problem:
            rom = replace(rom, state="faulty", message=found.problem)
        listing = listing_of(file, rom, emulator, self._settings)
        if file.start.stable_retro and rom.ready:
            folder = retro_folder_of(self._scan, rom.identity, str(rom.paths[0]))
            return replace(listing, file=with_retro_states(file, folder, listing.emulator))
        return listing

    def summaries(self) -> list[GameSummary]:
        """Sorted by state, and then by title."""
        order = {state: place for place, state in enumerate(GameState)}
        listed = [*map(_summary_of, self.games), *map(self._summary_of_found, self.found.values())]
        return sorted(listed, key=lambda game: (order[game.state], game.title.casefold()))

    def specs(self) -> Iterator[tuple[GameSpec, str]]:
        """Yields each game's spec, with why it cannot be played."""
        yield from ((game.spec, game.problem) for game in self.games)
        for found in sorted(self.found.values(), key=lambda each: each.id):
            like = self._listing_like(found)
            if found.retro_folder and like is self._samples.get(found.system):
                file = game_file_for(found, self._scan)
                file = with_retro_states(file, found.retro_folder, like.emulator)
                spec = game_spec(file, like.emulator, rated=False)
            else:
                spec = replace(like.spec, id=found.id, title=found.title)
            yield spec, found.problem or like.emulator_problem

    @property
    def left_out(self) -> int:
        """Counts the files in the ROM folders that are no ROM."""
        findings = self._scan.findings
        roms = {file.path for file in findings.files if any(p.cartridge for p in file.pieces)}
        roms.update(path for each in self._scan.sets or () for path in each.paths)
        roms.update(file.path for game in self._files.values() for file in findings.about(game))
        folders = tuple(f"{folder}{os.sep}" for folder in self.folders)
        return sum(f.path.startswith(folders) and f.path not in roms for f in findings.files)

    @property
    def folder_problems(self) -> list[str]:
        """Folders that are gone, and refused files that are not known to be any game's."""
        findings = self._scan.findings
        known = {path for each in self._scan.sets or () for path in each.paths}
        for game in self._files.values():
            known.update(file.path for file in findings.about(game) if concerns(game, file))
        refused = [file for file in findings.files if file.problem and file.path not in known]
        problems = [
            f"The ROM folder {folder} cannot be read. Is its drive there?"
            for folder in self.folders[1:]
            if not os.access(folder, os.R_OK)
        ]
        problems += islice(self._retro_problems(), _MOST_PROBLEMS)
        problems += [f"{file.path} {file.problem}." for file in refused[:_MOST_PROBLEMS]]
        if len(refused) > _MOST_PROBLEMS:
            problems.append(f"{len(refused) - _MOST_PROBLEMS:,} more files cannot be read.")
        return problems

    def _retro_problems(self) -> Iterator[str]:
        """Says what is wrong with the user's own stable-retro folders of these ROMs."""
        installed = f"{package_folder()}{os.sep}"
        for found in self.found.values():
            if found.retro_folder and not found.retro_folder.startswith(installed):
                folder = Path(found.retro_folder)
                try:
                    tables_of(read_folder(folder), consoles()[found.system])
                    read_states(folder)
                except RetroFolderError as error:
                    yield f"In {folder.parent}, {error}"

    def _listing_like(self, found: FoundGame) -> GameListing:
        """The unmapped cartridges of one console have the same state, so one stands for all."""
        if found.system == ARCADE or found.id in self._settings.emulator or _may_have_a_map(found):
            return self.listing(found.id)
        if found.system not in self._samples:
            plain = game_file_for(found._replace(retro_folder=""), self._scan)
            rom = RomStatus("ready", "")
            self._samples[found.system] = listing_of(plain, rom, "", self._settings)
        return self._samples[found.system]

    def _summary_of_found(self, found: FoundGame) -> GameSummary:
        if found.system == ARCADE:
            status, emulator, emulator_problem = MapStatus.UNMAPPED, "mame", self._mame_problem
        else:
            like = self._listing_like(found)
            status, emulator, emulator_problem = (
                like.map_status,
                like.emulator,
                like.emulator_problem,
            )
        place = found.paths[0] if len(found.paths) == 1 else str(Path(found.paths[0]).parent)
        return GameSummary(
            id=found.id,
            title=found.title,
            system=found.system,
            rom="faulty" if found.problem else "ready",
            map=status,
            emulator=emulator,
            problem=found.problem or emulator_problem,
            where=f"Found in {base_name(place)}.",
            rom_key=found.key,
        )

    @cached_property
    def _mame_problem(self) -> str:
        try:
            find_mame(self._settings.mame)
        except EngineError as error:
            return str(error)
        return ""


def _may_have_a_map(found: FoundGame) -> bool:
    return bool(found.retro_folder) and may_be_fighter(Path(found.retro_folder))


def _summary_of(game: GameListing) -> GameSummary:
    return GameSummary(
        id=game.file.id,
        title=game.file.title,
        system=game.system,
        rom=game.rom.state,
        map=game.map_status,
        emulator=game.emulator,
        problem=game.problem,
        where=game.rom.message,
        rom_key=game.rom.identity,
    )


def remembered_library() -> RomLibrary:
    """Returns the library as the last scan left it, without looking at the folders."""
    settings = load_settings()
    return RomLibrary(settings, last_scan(settings.all_rom_folders()) or NOTHING)


def scan_library(progress: Progress = no_progress, adding: Sequence[Path] = ()) -> RomLibrary:
    """The folders in `adding` are remembered once their scan has ended."""
    added = [expanded(folder).absolute() for folder in adding]
    for folder in added:
        if not folder.is_dir():
            fix = "Give the folder that holds it." if folder.exists() else "Check the path."
            raise UsageError(f"{folder} is not a folder. {fix}")
    before = load_settings()
    own = tuple(dict.fromkeys((*before.rom_folders, *map(str, added))))
    settings = before.model_copy(update={"rom_folders": own})
    scanned = scan(settings.all_rom_folders(), settings.mame_at_hand(), progress)
    if own != before.rom_folders:
        change_settings(rom_folders=own)
    return RomLibrary(settings, scanned)


def find_listing(game_id: str, emulator: str = "") -> GameListing:
    """Scans only if the last scan did not find the ROM, or its files have changed since."""
    game_id, settings = game_id.lower(), load_settings()
    if last := last_scan(settings.all_rom_folders()):
        library = RomLibrary(settings, last)
        if game_id in game_paths() or game_id in library.found:
            listing = library.listing(game_id, emulator)
            if listing.rom.ready and last.is_current(listing.rom.paths):
                return listing
    return scan_library().listing(game_id, emulator)


def listing_for(file: GameFile, emulator: str) -> GameListing:
    """Finds the ROM of a game file that is not among today's."""
    settings = load_settings()
    last = last_scan(settings.all_rom_folders())
    rom = diagnose(file, (last or NOTHING).findings)
    if not (last and rom.ready and last.is_current(rom.paths)):
        rom = diagnose(file, scan(settings.all_rom_folders(), settings.mame_at_hand()).findings)
    return listing_of(file, rom, emulator, settings)


def forget_folder(folder: Path) -> None:
    """Kumite stops looking in it. Its files stay as they are."""
    own = load_settings().rom_folders
    kept = [text for text in own if expanded(text).resolve() != folder.resolve()]
    if len(kept) == len(own):
        raise unknown("ROM folder", str(folder), own)
    change_settings(rom_folders=kept)


def own_game_files() -> dict[str, Path]:
    return {game_id: path for game_id, path in game_paths().items() if path.parent != SHIPPED}


def remove_game(game_id: str) -> Path:
    """Sets the user's game file aside, and returns where it is now. The ROM stays as it is."""
    game_id, own = game_id.lower(), own_game_files()
    if game_id not in own:
        raise unknown("game of your own", game_id, own)
    choices = load_settings().emulator
    if game_id in choices:
        change_settings(emulator={key: name for key, name in choices.items() if key != game_id})
    folder = user_games_folder() / "removed"
    try:
        folder.mkdir(exist_ok=True)
        copies = len(list(folder.glob(f"{game_id}.*")))
        target = folder / (f"{game_id}.{copies + 1}.toml" if copies else f"{game_id}.toml")
        replace_patiently(own[game_id], target)
    except OSError as error:
        raise KumiteError(f"Cannot remove {own[game_id]}: {error.strerror}.") from error
    return target
