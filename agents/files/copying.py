"""Writes an agent's files into a folder of their own."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kumite.agents.files.contents import Contents, contents_of
from kumite.agents.files.downloads import share_sources
from kumite.agents.files.folders import SOURCES
from kumite.agents.files.manifest import LONGEST_NAME, MANIFEST, write_manifest
from kumite.agents.files.source import AgentSource, source_at
from kumite.agents.files.usage import FileUsage
from kumite.errors import AgentError

_FILE_OF_SECRETS = re.compile(r"\.env(\..*)?|\.netrc")


def write_copy(
    source: AgentSource,
    folder: Path,
    check: Callable[[], None] = lambda: None,
    usage: FileUsage | None = None,
) -> AgentSource:
    """Replaces `folder`. Files keep their relative paths. `check` may raise to cancel."""
    places = _places(source, contents_of(source, usage))
    table: dict[str, Any] = source.portable_manifest.given() | {"name": source.name[:LONGEST_NAME]}
    if source.has_file:
        table["script" if source.manifest.script else "model"] = places[source.file]
        table |= {key: places[path] for key, path in source.settings_files.items()}
    if python := source.python():
        table["python"] = python
    try:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for path, name in places.items():
            check()
            _copy(path, folder / name)
    except OSError as error:
        raise AgentError(f"Cannot copy {source.name} into {folder}: {error}.") from error
    write_manifest(folder / MANIFEST, table)
    share_sources(copy := source_at(folder))
    return copy


def refuse_outside_files(copy: AgentSource, usage: FileUsage) -> None:
    """A copy that reads the original's files plays alike only until those change or are gone."""
    assert copy.folder is not None
    files = contents_of(copy, usage).files
    if outside := sorted(path for path in files if not path.is_relative_to(copy.folder)):
        raise AgentError(
            f"{copy.name} cannot be copied: it opens {outside[0]} by its full path, so a copy "
            f"would not use its own. Put that file, or a link to it, beside {copy.file.name}, and "
            "open it by a relative path."
        )


def refuse_private_parts(source: AgentSource, copy: AgentSource) -> None:
    """Raises if a copy that is to leave this machine holds secrets or private paths."""
    for path in contents_of(copy).files:
        if holds_secrets(path):
            raise AgentError(
                f"{source.name} opens {path.name}, which may hold secrets, and so stays on this "
                "machine. Give its values under [env] in an agent.toml, as {{ .Secrets.NAME }}."
            )
    if source.has_file:  # an image's arguments name paths in its container
        for word in (*copy.manifest.args, *copy.manifest.env.values()):
            path = Path(word.rpartition("=")[2])
            if path.is_absolute() and _is_private(path, source.file.parent):
                raise AgentError(
                    f"{source.name}'s {MANIFEST} holds {path}, which is a path on this machine. "
                    f"Write it relative to {source.file.name}."
                )


def holds_secrets(path: Path) -> bool:
    return bool(_FILE_OF_SECRETS.fullmatch(path.name))


def _is_private(path: Path, root: Path) -> bool:
    """It lies in the user's home folder, or shares a folder with the agent."""
    return path.is_relative_to(Path.home()) or path.parts[:2] == root.parts[:2]


def _places(source: AgentSource, contents: Contents) -> dict[Path, str]:
    paths = contents.files | contents.extras
    if not source.has_file:
        return {path: f"{SOURCES}/{contents.name_of(path)}" for path in sorted(paths)}
    home = source.own_folder or contents.root
    # The manifest says where these are, so they can move in from anywhere.
    moved = {
        path: f"{key}/{path.name}"
        for key, path in source.settings_files.items()
        if not path.is_relative_to(home)
    }
    paths = {path for path in paths - moved.keys() if path.drive == home.drive}
    top = Path(os.path.commonpath([home, *paths]))
    return {path: path.relative_to(top).as_posix() for path in sorted(paths)} | moved


def _copy(path: Path, target: Path) -> None:
    if path.is_dir():
        target.mkdir(parents=True, exist_ok=True)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    about = path.stat()
    shutil.copyfile(path, target)
    os.utime(target, (about.st_atime, about.st_mtime))  # it may choose its newest checkpoint
    if about.st_mode & 0o100:
        target.chmod(0o755)
