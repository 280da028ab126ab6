"""An agent as one file: a zip of its folder and, for an image agent, its image."""

import errno
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

from kumite.agents.library.content import files_in, with_imports
from kumite.agents.library.downloads import MOST_BYTES, Progress, downloaded_files
from kumite.agents.library.manifest import (
    LONGEST_NAME,
    MANIFEST,
    PATH_KEYS,
    is_inner_path,
    manifest_text,
    read_manifest,
)
from kumite.agents.library.source import AgentSource
from kumite.errors import AgentError

SUFFIX = ".kumite-agent"
_IMAGE = "image.tar"
_MOST_FILES = 20_000
_MOST_UNPACKED = 4 * MOST_BYTES
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


def export(source: AgentSource, path: Path, progress: Progress = lambda *_: None) -> Path:
    """Returns the file's path. Secrets stay behind, as does the Python that the agent names."""
    if path.suffix.casefold() != SUFFIX:
        path = path.with_name(path.name + SUFFIX)
    unfinished = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        table, files = portable(source)
        with zipfile.ZipFile(
            unfinished, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.writestr(MANIFEST, manifest_text(table))
            for done, (name, file) in enumerate(files.items()):
                progress(f"Packing {name}", done / len(files))
                archive.write(file, name)
            if source.manifest.image:
                from kumite.agents.sandbox.transfer import save_image

                with archive.open(_IMAGE, "w", force_zip64=True) as member:
                    save_image(source.manifest.image, member, progress)
        unfinished.replace(path)
    except OSError as error:
        raise AgentError(f"Cannot export {source.name} to {path}: {error.strerror}.") from error
    finally:
        if unfinished.exists():
            unfinished.unlink()
    return path


def portable(source: AgentSource) -> tuple[dict[str, Any], dict[str, Path]]:
    """Its manifest's keys and its files by name, as they would be in a folder of their own."""
    table = source.manifest.given() | {"name": source.name[:LONGEST_NAME]}
    table.pop("python", None)
    if source.kind == "sb3" and source.config:
        table["config"] = str(source.config)
    files = _files_of(source)
    for key in filter(table.get, PATH_KEYS):
        path = Path(table[key])
        table[key] = next((name for name, file in files.items() if file == path), path.name)
        files[table[key]] = path
    return table, files


def _files_of(source: AgentSource) -> dict[str, Path]:
    if not source.has_file:
        paths = downloaded_files(source)
        return {path.relative_to(source.folder or "").as_posix(): path for path in paths}
    file, root = source.file, source.folder
    if root is not None and file.is_relative_to(root):
        found = set(files_in(root))
    else:
        root = file.parent
        found = {*with_imports(file), file.with_name(f"{file.name}.data")}
    files = {path.relative_to(root).as_posix(): path for path in sorted(found) if path.is_file()}
    return {
        name: path
        for name, path in files.items()
        if name.casefold() != MANIFEST and path.suffix != SUFFIX
    }


def unpack(path: Path, folder: Path, progress: Progress) -> dict[str, Any]:
    """Fills an empty folder, gives an image to Docker, and returns the manifest's keys."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = _checked_members(archive, path)
            archive.extract(MANIFEST, folder)
            table = _checked_table(folder, path)
            for done, member in enumerate(members):
                progress(f"Unpacking {path.name}", done / len(members))
                if member.filename != _IMAGE or "image" not in table:
                    archive.extract(member, folder)
            if "image" in table:
                from kumite.agents.sandbox.transfer import load_image

                if _IMAGE not in archive.namelist():
                    raise zipfile.BadZipFile("its image is missing")
                with archive.open(_IMAGE) as image:
                    table["image"] = load_image(image, folder.parent, progress)
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # the disk's fault, not the file's
        raise AgentError(f"{path} is damaged, or is not an exported agent: {error}.") from error
    return table


def _checked_members(archive: zipfile.ZipFile, path: Path) -> list[zipfile.ZipInfo]:
    members = [member for member in archive.infolist() if not member.is_dir()]
    names = [member.filename for member in members]
    if [name for name in names if name.casefold() == MANIFEST] != [MANIFEST]:
        raise zipfile.BadZipFile(f"it needs one {MANIFEST}")
    if len(members) > _MOST_FILES or sum(each.file_size for each in members) > _MOST_UNPACKED:
        raise AgentError(
            f"{path} holds more than {_MOST_FILES:,} files or {_MOST_UNPACKED // 2**30} GB."
        )
    for name in names:
        if not is_inner_path(name):
            raise AgentError(f"{path} is refused: its file {name!r} would lie outside its folder.")
    return members


def _checked_table(folder: Path, path: Path) -> dict[str, Any]:
    try:
        table = read_manifest(folder / MANIFEST).given()
    except AgentError as error:
        raise AgentError(str(error).replace(str(folder), str(path))) from error
    outside = [key for key in PATH_KEYS if table.get(key) and not is_inner_path(table[key])]
    for key in (*outside, *filter(table.get, ("link", "python"))):
        raise AgentError(f"{path} is refused: its `{key}` points outside the agent's own files.")
    return {key: value for key, value in table.items() if value != ""}
