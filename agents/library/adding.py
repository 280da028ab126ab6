"""Puts an agent in the library, from whatever the user has."""

import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from kumite.agents.files.downloads import share_sources
from kumite.agents.files.formats import lfs_note
from kumite.agents.files.manifest import MANIFEST, read_manifest
from kumite.agents.files.source import AgentSource, source_of
from kumite.agents.files.variables import forget_secrets
from kumite.agents.kinds import FILE_SUFFIXES
from kumite.agents.library import library, package, submission, templates
from kumite.agents.spec import AgentSpec
from kumite.errors import AgentError, KumiteError, UsageError
from kumite.system.files import expanded
from kumite.system.progress import UNKNOWN, Progress, no_progress

SUFFIXES = (*FILE_SUFFIXES, ".toml", package.SUFFIX, *submission.SUFFIXES)


def add(
    spec: str, choices: dict[str, Any], progress: Progress = no_progress
) -> library.LibraryEntry:
    """`choices` are keys of an `agent.toml`, and win over the agent's own."""
    if "name" in choices:
        library.checked_name(choices["name"])
    if not spec.strip():
        raise UsageError("Name the agent's file or folder, or an image as docker:IMAGE.")
    choices = choices | _absolute_paths(choices)
    path = expanded(spec)
    suffix = path.suffix.casefold() if os.path.isfile(path) else ""  # noqa: PTH113 (never raises)
    with library.staging() as folder:
        if suffix == package.SUFFIX:
            if fault := lfs_note([path]):
                raise AgentError(fault.strip())
            table = package.unpack(path, folder, progress)
            preferred = table.get("name") or path.stem
        elif suffix in submission.SUFFIXES:
            table = submission.read_submission(path)
            preferred = _short_name(table["image"])
        else:
            source = source_of(AgentSpec.parse(spec))
            if source is None:
                raise UsageError(f"There is no file {spec!r}. For an image, write docker:{spec}.")
            _refuse_twice(source, choices)
            table = _pointing_to(source)
            preferred = _short_name(source.name) if source.folder is None else source.name
        table |= {"name": library.free_name(preferred)} | choices
        progress("Adding it to the library", UNKNOWN)
        is_import = suffix == package.SUFFIX and choices.keys() <= {"name", "owner"}
        return library.install(folder, table, partial(_check, is_import=is_import))


def add_unfinished(folder: Path) -> library.LibraryEntry:
    """Adds a template's folder without checks, since its model may not be trained yet."""
    with library.staging() as staged:
        table = {"name": library.free_name(folder.name), "link": str(folder.resolve())}
        return library.install(staged, table)


def new_bot() -> library.LibraryEntry:
    """Makes a script from the template, whose files the library itself holds."""
    with library.staging() as staged:
        templates.create(staged, "scripted")
        table = read_manifest(staged / MANIFEST).given() | {"name": library.free_name("My bot")}
        return library.install(staged, table)


def folder_of(entry: library.LibraryEntry) -> Path:
    """Returns the folder in which the user would edit or repair the agent."""
    with suppress(KumiteError):
        manifest = read_manifest(entry.folder / MANIFEST)
        file = manifest.script or manifest.model
        folder = entry.folder / (manifest.link or Path(file).parent)
        if folder.is_dir():
            return folder
    return entry.folder


def remove(entry: library.LibraryEntry) -> Path | None:
    """Returns where the files now are that the library held for it, if any. Images stay."""
    kept = library.remove(entry)
    if entry.source is not None:
        forget_secrets(entry.source)
    return kept


def _check(source: AgentSource, is_import: bool) -> None:
    """Raises for whatever can be found wrong without running the agent."""
    if not is_import and (note := source.unused_key_note()):
        raise UsageError(note)
    source.python()
    share_sources(source)
    if fault := source.misnamed_file():
        raise AgentError(fault)
    if source.kind == "onnx":
        from kumite.agents.models.network import open_session  # loads NumPy

        open_session(source.file)
    if source.kind == "sb3":
        from kumite.agents.models.training_config import config_of  # loads NumPy

        config_of(source)


def _absolute_paths(choices: dict[str, Any]) -> dict[str, str]:
    paths = {key: expanded(choices[key]) for key in ("config", "python") if key in choices}
    if "python" in paths and not paths["python"].exists():
        paths["python"] = Path(shutil.which(choices["python"]) or paths["python"])
    return {key: str(path.absolute()) for key, path in paths.items()}


def _refuse_twice(source: AgentSource, choices: dict[str, Any]) -> None:
    """Refuses a duplicate, unless the user names it in order to give it other settings."""
    if "name" in choices:
        return
    for entry in library.entries():
        if (other := entry.source) and _body(other) == _body(source):
            raise UsageError(
                f"It is in the library already, as {entry.name!r}. To add it again, give it a name."
            )


def _body(source: AgentSource) -> tuple[object, ...]:
    """Many agents can share one image, and differ in what they mount in it."""
    manifest = source.manifest
    mounted = source.folder if manifest.sources else None
    return source.file, manifest.image, manifest.llm, manifest.command, manifest.args, mounted


def _pointing_to(source: AgentSource) -> dict[str, Any]:
    return {"link": str(source.folder)} if source.folder else source.manifest.given()


def _short_name(name: str) -> str:
    return name.partition("@")[0].rpartition("/")[2].removesuffix(":latest")
