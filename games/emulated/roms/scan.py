"""Walks the ROM folders, and remembers what each file held until it changes."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from kumite.errors import KumiteError
from kumite.games.emulated.gamefiles import retro_folders
from kumite.games.emulated.gamefiles.catalog import catalog
from kumite.games.emulated.mame.listxml import program_stamp
from kumite.games.emulated.mame.software_lists import SoftwareLists
from kumite.games.emulated.roms.arcade import ArcadeSet, find_sets
from kumite.games.emulated.roms.cartridges import Cartridge
from kumite.games.emulated.roms.findings import Findings
from kumite.games.emulated.roms.inspection import FileInspection, Piece, inspect
from kumite.system import home
from kumite.system.files import write_whole
from kumite.system.progress import Progress, no_progress

Stamp: TypeAlias = list[int]  # a file's size and time

_FORMAT = 2


class Scan(NamedTuple):
    folders: list[str]
    mame: str  # the stamp of the program whose lists were used
    stamps: dict[str, Stamp]
    retro: dict[str, str]  # stable-retro's folder for each cartridge that has one, by SHA-1
    sets: list[ArcadeSet] | None  # None until a scan has come to its end
    findings: Findings

    def is_current(self, paths: Iterable[Path]) -> bool:
        return all(_stamp(path) == self.stamps.get(str(path)) for path in paths)


NOTHING = Scan([], "", {}, {}, None, Findings(()))


def files_under(paths: Iterable[Path]) -> Iterator[tuple[str, Stamp]]:
    """Links are followed, and a loop of them only once."""
    pending, seen = [str(path) for path in paths], set()
    while pending:
        folder = pending.pop()
        with suppress(OSError):
            if (real := os.path.realpath(folder)) in seen:
                continue
            seen.add(real)
            if Path(folder).is_file():
                yield folder, _stamp(folder)
                continue
            with os.scandir(folder) as listing:
                for entry in listing:
                    with suppress(OSError):
                        if entry.name.startswith("."):
                            continue
                        if entry.is_dir():
                            pending.append(entry.path)
                        elif entry.is_file():
                            status = entry.stat()
                            yield entry.path, [status.st_size, status.st_mtime_ns]


def last_scan(folders: Sequence[Path]) -> Scan | None:
    """Returns the last whole scan of these folders, without looking at them."""
    last = _read_index()
    return last if last.sets is not None and last.folders == list(map(str, folders)) else None


def scan(folders: Sequence[Path], mame: Path | None, progress: Progress = no_progress) -> Scan:
    """A scan that `progress` cancels keeps what it has found, for the next one."""
    last, mame_stamp = _read_index(), program_stamp(mame) if mame else ""
    listed, retro = _list_files(folders, progress)
    files = {
        file.path: file
        for file in (last.findings.files if last.mame == mame_stamp else ())
        # A file that could not be read may be readable now, with the same size and time.
        if last.stamps[file.path] == listed.get(file.path) and "cannot be read" not in file.problem
    }
    changed = [path for path in listed if path not in files]
    is_same = not changed and len(files) == len(last.stamps) and last.mame == mame_stamp
    lists, sets = SoftwareLists(mame), last.sets if is_same else None
    try:
        for done, path in enumerate(changed):
            progress(_stage(done, len(changed)), done / len(changed))
            files[path] = inspect(path, listed[path][0], lists)
        if sets is None:
            _hash_diambras_zips(files)
            sets = find_sets(Findings(files.values()), mame, progress)
    finally:
        hashes = {p.cartridge.sha1 for file in files.values() for p in file.pieces if p.cartridge}
        result = Scan(
            folders=list(map(str, folders)),
            mame=mame_stamp,
            stamps={path: listed[path] for path in files},
            retro={sha1: folder for sha1, folder in retro.items() if sha1 in hashes},
            sets=sets,
            findings=Findings(files.values()),
        )
        if changed or result[:-1] != last[:-1]:
            _write_index(result)
    return result


def _list_files(
    folders: Sequence[Path], progress: Progress
) -> tuple[dict[str, Stamp], dict[str, str]]:
    """Returns the files to look into, and stable-retro's folders by the hashes of their ROMs."""
    listed: dict[str, Stamp] = {}
    for path, stamp in files_under(folders):
        listed[path] = stamp
        if len(listed) % 500 == 0:
            progress(_stage(0, len(listed)), 0)
    retro = [Path(path).parent for path in listed if path.endswith(retro_folders.HASH_FILE)]
    for path, _ in files_under(retro):
        listed.pop(path, None)
    retro += retro_folders.installed_folders()
    roms = (rom for folder in retro for rom in retro_folders.roms_in(folder))
    listed |= dict(files_under(roms))
    return {path: stamp for path, stamp in listed.items() if stamp}, retro_folders.by_hash(retro)


def _hash_diambras_zips(files: dict[str, FileInspection]) -> None:
    findings = Findings(files.values())
    for game in catalog().games.values():
        for file in findings.about(game) if game.rom.diambra_sha256 else ():
            if file.is_archive and not file.sha256:
                with suppress(OSError), Path(file.path).open("rb") as stream:
                    sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
                    files[file.path] = files[file.path]._replace(sha256=sha256)


def _stamp(path: str | Path) -> Stamp:
    try:
        status = Path(path).stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


def _stage(done: int, total: int) -> str:
    """A long scan counts in steps, so that its words change no faster than they can be read."""
    step = max(total // 100, 1)
    return f"Looking for ROMs: {done - done % step:,} of {total:,} files"


def _index_path() -> Path:
    return home.home() / "rom-index.json"


def _write_index(result: Scan) -> None:
    index = result._asdict() | {"format": _FORMAT, "findings": result.findings.files}
    with suppress(KumiteError):  # with a read-only home, every scan starts afresh
        write_whole(_index_path(), json.dumps(index), durable=False)


def _read_index() -> Scan:
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        index = json.loads(_index_path().read_bytes())
        if index.pop("format") == _FORMAT:
            sets = index["sets"] and [ArcadeSet(*each) for each in index["sets"]]
            files = (
                FileInspection(path, tuple(map(_piece, pieces)), *rest)
                for path, pieces, *rest in index["findings"]
            )
            return Scan(**index | {"sets": sets, "findings": Findings(files)})
    return NOTHING


def _piece(stored: list[Any]) -> Piece:
    inside, size, crc, header, cartridge = stored
    return Piece(tuple(inside), size, crc, header, cartridge and Cartridge(*cartridge))
