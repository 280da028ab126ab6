"""Walks the ROM folders, and remembers what each file held until it changes."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from kumite.errors import KumiteError
from kumite.games.emulated.gamefiles.catalog import catalog
from kumite.games.emulated.roms.inspection import FileInspection, Piece, WantedFiles, inspect
from kumite.system import home
from kumite.system.files import write_whole
from kumite.system.progress import Progress, no_progress

_FORMAT = 1


def files_under(paths: Iterable[Path]) -> Iterator[tuple[str, list[int]]]:
    """Each plain file with its size and time. Links are followed, and a loop of them only once."""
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


def _stamp(path: str | Path) -> list[int]:
    try:
        status = Path(path).stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


def _index_path() -> Path:
    return home.home() / "rom-index.json"


def _read_index(wanted: WantedFiles) -> tuple[Any, dict[str, list[int]], dict[str, FileInspection]]:
    with suppress(OSError, ValueError, TypeError, KeyError):
        index = json.loads(_index_path().read_bytes())
        if (index["format"], index["wanted"]) == (_FORMAT, wanted.fingerprint):
            findings = {
                path: FileInspection(path, tuple(Piece(tuple(p[0]), *p[1:]) for p in pieces), *rest)
                for path, pieces, *rest in index["findings"]
            }
            return index["folders"], dict(index["stamps"]), findings
    return None, {}, {}


def _folder_stamps(folders: Sequence[Path]) -> dict[str, list[int]]:
    return {str(folder): _stamp(folder) for folder in folders}


def remembered(folders: Sequence[Path]) -> list[FileInspection]:
    """The last scan's findings, unless a folder or a file that was found has changed since."""
    folder_stamps, stamps, findings = _read_index(WantedFiles(catalog().games.values()))
    if folder_stamps == _folder_stamps(folders) and all(
        _stamp(path) == stamps.get(path) for path in findings
    ):
        return list(findings.values())
    return scan(folders)


def _stage(done: int, total: int) -> str:
    """A long scan counts in steps, so that its words change no faster than they can be read."""
    step = max(total // 100, 1)
    return f"Looking for ROMs: {done - done % step:,} of {total:,} files"


def scan(folders: Sequence[Path], progress: Progress = no_progress) -> list[FileInspection]:
    """A scan that `progress` cancels keeps what it has found, for the next one."""
    wanted = WantedFiles(catalog().games.values())
    old_folders, old_stamps, old_findings = _read_index(wanted)
    folder_stamps = _folder_stamps(folders)
    listed: dict[str, list[int]] = {}
    for path, stamp in files_under(folders):
        listed[path] = stamp
        if len(listed) % 500 == 0:
            progress(_stage(0, len(listed)), 0)
    stamps = {path: stamp for path, stamp in listed.items() if old_stamps.get(path) == stamp}
    findings = {path: found for path, found in old_findings.items() if path in stamps}
    # A file that could not be read may be readable now, with the same size and time.
    changed = [
        path
        for path in listed
        if path not in stamps or (path in findings and "cannot be read" in findings[path].problem)
    ]
    finished = None
    try:
        for done, path in enumerate(changed):
            progress(_stage(done, len(changed)), done / len(changed))
            findings.pop(path, None)
            if listed[path] and (found := inspect(path, listed[path][0], wanted)):
                findings[path] = found
            stamps[path] = listed[path]
        finished = folder_stamps
    finally:
        if changed or stamps != old_stamps or finished != old_folders:
            index = {"format": _FORMAT, "wanted": wanted.fingerprint, "folders": finished}
            content = index | {"stamps": stamps, "findings": sorted(findings.values())}
            with suppress(KumiteError):  # with a read-only home, every scan starts afresh
                write_whole(_index_path(), json.dumps(content).encode(), durable=False)
    return sorted(findings.values())
