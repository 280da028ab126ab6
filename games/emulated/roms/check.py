"""Says which game one file or folder is, and whether it can run."""

from collections.abc import Sequence
from pathlib import Path

from kumite.errors import EngineError, UsageError
from kumite.games.emulated.gamefiles.catalog import catalog
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.roms import scan
from kumite.games.emulated.roms.diagnosis import RomStatus, concerns, diagnose
from kumite.games.emulated.roms.inspection import (
    FileInspection,
    WantedFiles,
    base_name,
    inspect,
    set_name,
)
from kumite.games.emulated.roms.settings import load_settings
from kumite.games.emulated.roms.unpacking import read_members
from kumite.system.files import expanded


def _findings(paths: Sequence[Path], sought: WantedFiles) -> list[FileInspection]:
    found = (inspect(path, stamp[0], sought) for path, stamp in scan.files_under(paths) if stamp)
    return sorted(filter(None, found))


def check_files(
    path: Path, games: Sequence[GameFile] | None = None
) -> tuple[GameFile | None, RomStatus]:
    """A BIOS or a parent set may lie beside `path`, or in the library."""
    path = expanded(path).absolute()
    if not path.exists():
        raise UsageError(f"{path} does not exist. Check the path.")
    games = list(catalog().games.values()) if games is None else games
    sought = WantedFiles(games)
    own = _findings([path], sought)
    game = max(games, key=lambda game: sum(concerns(game, finding) for finding in own))
    if not any(concerns(game, finding) for finding in own):
        return None, _unknown(path, own, games)
    status = diagnose(game, own)
    if not status.ready:
        status = diagnose(game, own + _helpers(path, game, status, sought), status.revision)
    try:
        read_members(status)
    except EngineError as error:
        return game, RomStatus("faulty", str(error), status.revision)
    return game, status


def _helpers(
    path: Path, game: GameFile, first: RomStatus, sought: WantedFiles
) -> list[FileInspection]:
    members = game.revisions[first.revision]
    helpers = {name for member in members for name in (member.bios, member.parent) if name}
    helpers |= {game.rom.name} - {first.revision}
    beside = [other for other in path.parent.iterdir() if set_name(other.name) in helpers]
    library = scan.remembered(load_settings().all_rom_folders())
    return _findings([other for other in beside if other != path], sought) + [
        finding
        for finding in library
        if set_name(finding.path if finding.sha256 else str(Path(finding.path).parent)) in helpers
    ]


def _unknown(path: Path, findings: list[FileInspection], games: Sequence[GameFile]) -> RomStatus:
    keys = {(piece.size, piece.crc) for finding in findings for piece in finding.pieces}
    users = {g.id: m.bios for g in games for m in g.rom.members if (m.size, m.crc) in keys}
    message = " ".join(f"{base_name(f.path)} {f.problem}." for f in findings if f.problem)
    if users and not message:
        bios = next(iter(users.values()))
        message = f"{path.name} is no game, but the BIOS set {bios} for {', '.join(users)}."
    return RomStatus(
        "faulty",
        message
        or f"{path.name} holds no ROM that Kumite knows. To add its game, choose New game on the "
        "Games page, or write a game file.",
    )
