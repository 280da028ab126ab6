"""The one list of an agent's files, for its version and for every copy of it."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path

from kumite.agents.files.code import code_of
from kumite.agents.files.downloads import MOST_BYTES, MOST_FILES, downloaded_files
from kumite.agents.files.folders import SOURCES, is_users_file, name_from, path_from, walk
from kumite.agents.files.manifest import MANIFEST
from kumite.agents.files.model_files import onnx_weights
from kumite.agents.files.source import AgentSource
from kumite.agents.files.usage import FileUsage, UsageRecord
from kumite.errors import AgentError

MOST_TOTAL_BYTES = 4 * MOST_BYTES

_SETTINGS_SUFFIXES = (".cfg", ".ini", ".json", ".toml", ".yaml", ".yml")
_LONGEST_SETTINGS = 20_000  # bytes; a longer file holds data
_FILE_NAME = re.compile(r"(?<![\w./-])(?:[\w.-]++/)*+[\w.-]*\.[A-Za-z]\w*")


@dataclass(frozen=True)
class Contents:
    root: Path  # the folder of the script or the model, from which names count
    files: set[Path] = field(default_factory=set)  # all that can change how it plays
    # Only copies hold these: what else is in a model's folder, and folders that may be empty.
    extras: set[Path] = field(default_factory=set)

    def name_of(self, path: Path) -> str:
        return name_from(self.root, path)


def contents_of(source: AgentSource, usage: FileUsage | None = None) -> Contents:
    """`usage` is what the agent has been seen to open; by default, all that is on record."""
    try:
        if not source.has_file:
            return Contents((source.folder or Path()) / SOURCES, set(downloaded_files(source)))
        if usage is None:
            usage = UsageRecord(source).read()
        return _contents_of_files(source, usage)
    except OSError as error:
        raise AgentError(
            f"Cannot read {error.filename}, which is among {source.name}'s files: {error.strerror}."
        ) from error


def _contents_of_files(source: AgentSource, usage: FileUsage) -> Contents:
    root = source.file.parent
    opened = {path_from(root, name) for name in usage.read}
    files = {path for path in opened if is_users_file(path, root)}
    extras = set(_limited(walk(source.own_folder), source) if source.own_folder else ())
    unopened: set[Path] = set()
    if source.manifest.script:
        files |= _named(source, files)
        unopened = {path for path in extras if path.is_file()} - files
        files |= unopened
    files |= {source.file, *source.settings_files.values()}
    for model in [path for path in files if path.suffix.casefold() == ".onnx"]:
        files.update(onnx_weights(model))

    outputs = _outputs(source, usage, unopened) - {source.file}
    extras |= {path.parent for path in outputs if path.is_relative_to(root)}
    manifests = {
        path
        for path in files | extras
        if path.name.casefold() == MANIFEST and path.parent in (root, source.own_folder)
    }
    left_out = outputs | manifests
    return Contents(root, files - left_out, extras - files - left_out)


def _outputs(source: AgentSource, usage: FileUsage, unopened: set[Path]) -> set[Path]:
    """Lists the files that it only writes, its earlier logs, and where this command prints."""
    root = source.file.parent
    outputs = {path_from(root, name) for name in usage.outputs}
    if unopened and code_of(source.file).is_traceable:
        logs = {(path.parent, path.suffix) for path in outputs if path.parent != root}
        outputs |= {path for path in unopened if (path.parent, path.suffix) in logs}
    for descriptor in (1, 2):
        with suppress(OSError):
            if stat.S_ISREG((stream := os.fstat(descriptor)).st_mode):
                outputs |= {path for path in unopened if os.path.samestat(stream, path.stat())}
    return outputs


def _named(source: AgentSource, opened: set[Path]) -> set[Path]:
    """It may open a file only in some matches, so each that its code or settings name counts."""
    root, code = source.file.parent, code_of(source.file)
    words = (*source.manifest.args, *source.manifest.env.values())
    # A full path in the code is often only for training. If it is opened, that is seen.
    texts = {text for text in code.strings if not (code.is_traceable and Path(text).is_absolute())}
    texts |= {word.rpartition("=")[2] for word in words}
    for path in opened:
        if path.suffix in _SETTINGS_SUFFIXES and path.stat().st_size < _LONGEST_SETTINGS:
            texts.update(_FILE_NAME.findall(path.read_text("utf-8", "replace")))
    names = {text for text in texts if text.strip("./") and text.isprintable()}
    folders = {root, *filter(os.path.isdir, (path_from(root, name) for name in names))}
    paths = {path_from(folder, name) for folder, name in product(folders, names)}
    # Having opened `Ren.json` by the pattern `{name}.json`, it may open any other that fits.
    for path, pattern in product(opened, code.patterns):
        if path.name not in names and fnmatchcase(path.name, pattern):
            paths.update(each for each in path.parent.iterdir() if fnmatchcase(each.name, pattern))
    return code.files | {path for path in paths if is_users_file(path, root)}


def _limited(paths: Iterable[Path], source: AgentSource) -> Iterator[Path]:
    size = 0
    for count, path in enumerate(paths, 1):
        size += path.stat().st_size
        if count > MOST_FILES or size > MOST_TOTAL_BYTES:
            raise AgentError(
                f"All of {source.own_folder} is the agent {source.name}, and that is more than "
                f"{MOST_FILES:,} files or {MOST_TOTAL_BYTES // 2**30} GB. Move out what it does "
                f"not need, or give {source.file.name} in place of the folder."
            )
        yield path
