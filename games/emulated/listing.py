"""One emulated game, with whether this machine can play it and how far its map is trusted."""

import json
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from kumite.engine.spec import GameSpec
from kumite.errors import EngineError, KumiteError, unknown
from kumite.games.emulated.gamefiles.consoles import system_of
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.spec import game_spec
from kumite.games.emulated.libretro.cores import find_core
from kumite.games.emulated.mame.program import find_mame
from kumite.games.emulated.roms.diagnosis import RomStatus
from kumite.games.emulated.roms.settings import EmulatorSettings, load_settings
from kumite.system import home
from kumite.system.files import write_whole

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
    is_chosen: bool = False  # the emulator was asked for, so no other may stand in for it

    @property
    def system(self) -> str:
        return system_of(self.file)

    @cached_property
    def map_status(self) -> MapStatus:
        if not self.file.score:
            return MapStatus.UNMAPPED
        passed = (_verdicts() or {}).get(self.proof)
        if passed is not None:  # what was seen here counts for more than what the file claims
            return MapStatus.VERIFIED if passed else MapStatus.UNTRIED
        as_shipped = self.file.verified == self.file.version
        if as_shipped and (not self.rom.ready or self.rom.revision == self.file.rom.name):
            return MapStatus.VERIFIED
        return MapStatus.UNTRIED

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


def listing_of(
    file: GameFile, rom: RomStatus, emulator: str = "", settings: EmulatorSettings | None = None
) -> GameListing:
    """Runs on `emulator`, else on the one that the user chose, else on the first at hand."""
    settings = settings or load_settings()
    if emulator and emulator not in file.backends:
        raise unknown(f"{file.title} emulator", emulator, file.backends)
    chosen = emulator or settings.chosen_emulator(file.id)
    candidates = [chosen] if chosen in file.backends else list(file.backends)
    problems = []
    for name in candidates:
        try:
            program = _program(file, name, settings)
            return GameListing(file, rom, name, program, "", is_chosen=name == chosen)
        except EngineError as error:
            problems.append(str(error))
    if len(problems) > 1:
        problems.insert(0, "It needs one of two emulators.")
    return GameListing(file, rom, candidates[0], None, " ".join(problems))


def _program(file: GameFile, emulator: str, settings: EmulatorSettings) -> Path:
    if emulator == "libretro" and file.libretro:
        return find_core(file.libretro.cores, settings.all_core_folders())
    return find_mame(settings.mame)


def _proofs_path() -> Path:
    return home.home() / "verified-maps.json"


def _verdicts() -> dict[str, bool] | None:
    """Says whether each checked map passed, or is None if a newer Kumite keeps the file."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        stored = json.loads(_proofs_path().read_bytes())
        if stored["format"] > _PROOFS_FORMAT:
            return None
        failed = dict.fromkeys(stored.get("failed", ()), False)
        return failed | dict.fromkeys(stored["verified"], True)
    return {}


def mark_verified(listing: GameListing, passed: bool) -> None:
    if (earlier := _verdicts()) is None:
        raise KumiteError(f"{_proofs_path()} is from a newer Kumite. Upgrade Kumite.")
    verdicts = earlier | {listing.proof: passed}
    stored = {
        "format": _PROOFS_FORMAT,
        "verified": sorted(proof for proof in verdicts if verdicts[proof]),
        "failed": sorted(proof for proof in verdicts if not verdicts[proof]),
    }
    write_whole(_proofs_path(), json.dumps(stored))
