"""Says which game one file or folder is, and whether it can run."""

from collections.abc import Sequence
from pathlib import Path

from kumite.errors import EngineError, UsageError
from kumite.games.emulated.gamefiles import retro_folders
from kumite.games.emulated.gamefiles.catalog import catalog
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.mame.software_lists import SoftwareLists
from kumite.games.emulated.roms.arcade import find_sets
from kumite.games.emulated.roms.diagnosis import RomStatus, concerns, diagnose
from kumite.games.emulated.roms.discovery import found_games, game_file_for
from kumite.games.emulated.roms.findings import Findings
from kumite.games.emulated.roms.inspection import FileInspection, base_name, inspect, set_name
from kumite.games.emulated.roms.scan import Scan, files_under, scan
from kumite.games.emulated.roms.settings import load_settings
from kumite.games.emulated.roms.unpacking import read_members
from kumite.system.files import expanded
from kumite.system.progress import no_progress

_BY_NAME = 1  # what `concerns` gives a file that has a game's name, and none of its content


def check_files(path: Path) -> tuple[GameFile | None, RomStatus]:
    """A BIOS or a parent set may lie beside `path`, or in the library."""
    path = expanded(path).absolute()
    if not path.exists():
        raise UsageError(f"{path} does not exist. Check the path.")
    settings, games = load_settings(), list(catalog().games.values())
    mame = settings.mame_at_hand()
    own = Findings(_inspect([path], mame))
    scores = {
        game.id: max((concerns(game, f) for f in own.about(game)), default=0) for game in games
    }
    game = max(games, key=lambda game: scores[game.id])
    if scores[game.id] <= _BY_NAME:
        # The library goes first, so that a ROM in it has the same id as there.
        library = scan(settings.all_rom_folders(), mame)
        found_games(library, games)
        others = _games_without_a_file(own, library, mame, games)
        if len(others) > 1:
            ids = ", ".join(other.id for other in others)
            return None, RomStatus("ready", f"{path.name} holds {len(others)} games: {ids}.")
        if others:
            game = others[0]
        elif not scores[game.id]:
            return None, _unknown(path, own, games)
    status = diagnose(game, own)
    if not status.ready:
        helpers = _helpers(path, game, status.revision, mame)
        status = diagnose(game, Findings([*own.files, *helpers]), status.revision)
    try:
        read_members(status)
    except EngineError as error:
        return game, RomStatus("faulty", str(error), status.revision)
    return game, status


def _inspect(paths: Sequence[Path], mame: Path | None) -> list[FileInspection]:
    lists = SoftwareLists(mame)
    return [inspect(path, stamp[0], lists) for path, stamp in files_under(paths) if stamp]


def _games_without_a_file(
    own: Findings, library: Scan, mame: Path | None, games: Sequence[GameFile]
) -> list[GameFile]:
    retro = retro_folders.by_hash(retro_folders.installed_folders()) | library.retro
    alone = library._replace(retro=retro, sets=find_sets(own, mame, no_progress), findings=own)
    return [game_file_for(found, alone) for found in found_games(alone, games).values()]


def _helpers(path: Path, game: GameFile, revision: str, mame: Path | None) -> list[FileInspection]:
    members = game.revisions[revision or game.rom.name]
    helpers = {name for member in members for name in (member.bios, member.parent) if name}
    helpers |= {game.rom.name} - {revision}
    beside = [other for other in path.parent.iterdir() if set_name(other.name) in helpers]
    library = scan(load_settings().all_rom_folders(), mame).findings.files
    return _inspect([other for other in beside if other != path], mame) + [
        file
        for file in library
        if set_name(file.path if file.is_archive else str(Path(file.path).parent)) in helpers
    ]


def _unknown(path: Path, own: Findings, games: Sequence[GameFile]) -> RomStatus:
    users = {g.id: m.bios for g in games for m in g.rom.members if own.has(m.key)}
    message = " ".join(f"{base_name(f.path)} {f.problem}." for f in own.files if f.problem)
    if users and not message:
        bios = next(iter(users.values()))
        message = f"{path.name} is no game, but the BIOS set {bios} for {', '.join(users)}."
    no_rom = (
        f"{path.name} is no ROM: it has no console's header or program, and is no game in MAME's "
        "lists."
    )
    return RomStatus("faulty", message or no_rom)
