"""Every emulated game, with whether this machine can play it and how far its map is trusted."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from kumite.engine.spec import GameSpec
from kumite.errors import EngineError, KumiteError, UsageError, unknown
from kumite.games.emulated.gamefiles.catalog import GameFileError, catalog, game_file
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.spec import game_spec
from kumite.games.emulated.libretro.cores import find_core
from kumite.games.emulated.mame.program import find_mame
from kumite.games.emulated.roms import scan
from kumite.games.emulated.roms.diagnosis import RomStatus, concerns, diagnose
from kumite.games.emulated.roms.inspection import FileInspection
from kumite.games.emulated.roms.settings import EmulatorSettings, change_settings, load_settings
from kumite.system import home
from kumite.system.files import expanded, write_whole
from kumite.system.progress import Progress, no_progress

_PROOFS_FORMAT = 1


class MapStatus(StrEnum):
    VERIFIED = "verified"
    UNTRIED = "mapped, not yet run on a ROM"
    UNMAPPED = "needs mapping"


@dataclass(frozen=True)
class GameListing:
    file: GameFile
    rom: RomStatus
    emulator: str
    program: Path | None  # MAME, or the core
    emulator_problem: str

    @cached_property
    def map_status(self) -> MapStatus:
        if not self.file.score:
            return MapStatus.UNMAPPED
        as_shipped = self.file.verified == self.file.version
        if as_shipped and (not self.rom.ready or self.rom.revision == self.file.rom.name):
            return MapStatus.VERIFIED
        return MapStatus.VERIFIED if self.proof in (_proofs() or ()) else MapStatus.UNTRIED

    @property
    def proof(self) -> str:
        return f"{self.file.id} {self.file.version} {self.rom.identity}"

    @property
    def problem(self) -> str:
        """Why it cannot be played, with the fix."""
        problems = ("" if self.rom.ready else self.rom.message, self.emulator_problem)
        return " ".join(problem for problem in problems if problem)

    @property
    def refusal(self) -> str:
        return self.problem and f"{self.file.title} cannot be played yet. {self.problem}"

    @cached_property
    def spec(self) -> GameSpec:
        return game_spec(self.file, self.emulator, self.map_status is MapStatus.VERIFIED)


@dataclass(frozen=True)
class RomLibrary:
    games: list[GameListing]
    broken: dict[str, GameFileError]
    folders: list[Path]
    findings: list[FileInspection]

    @property
    def removable(self) -> list[Path]:
        """The folders that the user added."""
        return [expanded(text).absolute() for text in load_settings().rom_folders]

    @property
    def folder_problems(self) -> list[str]:
        """Folders that are gone, and refused files that are not known to be any game's."""
        gone = (folder for folder in self.folders[1:] if not os.access(folder, os.R_OK))
        return [
            *(f"The ROM folder {folder} cannot be read. Is its drive there?" for folder in gone),
            *(
                f"{finding.path} {finding.problem}."
                for finding in self.findings
                if finding.problem and not any(concerns(game.file, finding) for game in self.games)
            ),
        ]


def listing_of(file: GameFile, rom: RomStatus, emulator: str = "") -> GameListing:
    """Runs on `emulator`, else on the one that the user chose, else on the first at hand."""
    settings = load_settings()
    if emulator and emulator not in file.backends:
        raise unknown(f"{file.title} emulator", emulator, file.backends)
    chosen = emulator or settings.chosen_emulator(file.id)
    candidates = [chosen] if chosen in file.backends else list(file.backends)
    problems = []
    for name in candidates:
        try:
            return GameListing(file, rom, name, _program(file, name, settings), "")
        except EngineError as error:
            problems.append(str(error))
    if len(problems) > 1:
        problems.insert(0, "It needs one of two emulators.")
    return GameListing(file, rom, candidates[0], None, " ".join(problems))


def _program(file: GameFile, emulator: str, settings: EmulatorSettings) -> Path:
    if emulator == "libretro" and file.libretro:
        return find_core(file.libretro.cores, settings.all_core_folders())
    return find_mame(settings.mame)


def _library(folders: list[Path], findings: list[FileInspection]) -> RomLibrary:
    games, broken = catalog()
    listings = [listing_of(file, diagnose(file, findings)) for file in games.values()]
    return RomLibrary(listings, broken, folders, findings)


def remembered_library() -> RomLibrary:
    """Scans only if a ROM folder has changed since the last scan."""
    folders = load_settings().all_rom_folders()
    return _library(folders, scan.remembered(folders))


def scan_library(progress: Progress = no_progress, adding: Sequence[Path] = ()) -> RomLibrary:
    """The folders in `adding` are remembered once their scan has ended."""
    added = [expanded(folder).absolute() for folder in adding]
    for folder in added:
        if not folder.is_dir():
            fix = "Give the folder that holds it." if folder.exists() else "Check the path."
            raise UsageError(f"{folder} is not a folder. {fix}")
    settings = load_settings()
    own = tuple(dict.fromkeys((*settings.rom_folders, *map(str, added))))
    folders = settings.model_copy(update={"rom_folders": own}).all_rom_folders()
    findings = scan.scan(folders, progress)
    if own != settings.rom_folders:
        change_settings(rom_folders=own)
    return _library(folders, findings)


def forget_folder(folder: Path) -> None:
    """Kumite stops looking in it. Its files stay as they are."""
    own = load_settings().rom_folders
    kept = [text for text in own if expanded(text).resolve() != folder.resolve()]
    if len(kept) == len(own):
        raise unknown("ROM folder", str(folder), own)
    change_settings(rom_folders=kept)


def find_listing(game_id: str, emulator: str = "") -> GameListing:
    file = game_file(game_id)
    folders = load_settings().all_rom_folders()
    rom = diagnose(file, scan.remembered(folders))
    if not rom.ready:
        rom = diagnose(file, scan.scan(folders))
    return listing_of(file, rom, emulator)


def _proofs_path() -> Path:
    return home.home() / "verified-maps.json"


def _proofs() -> list[str] | None:
    """None if a newer Kumite keeps them. A damaged file holds none."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        stored = json.loads(_proofs_path().read_bytes())
        return None if stored["format"] > _PROOFS_FORMAT else list(stored["verified"])
    return []


def mark_verified(listing: GameListing, passed: bool) -> None:
    if (earlier := _proofs()) is None:
        raise KumiteError(f"{_proofs_path()} is from a newer Kumite. Upgrade Kumite.")
    proofs = sorted({*earlier, listing.proof} - (set() if passed else {listing.proof}))
    write_whole(_proofs_path(), json.dumps({"format": _PROOFS_FORMAT, "verified": proofs}))
