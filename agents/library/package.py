"""An agent as one file: a zip of its folder and, for an image agent, its image."""

import errno
import io
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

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
from kumite.files import replacing

SUFFIX = ".kumite-agent"
IMAGE = "image.tar"
_MOST_FILES = 20_000
_DEEPEST = 50
_LONGEST_LIST = 8 * 2**20
_MOST_UNPACKED = 4 * MOST_BYTES
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
_OF_THE_FILE = (None, errno.EINVAL, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.ENAMETOOLONG)


def export(source: AgentSource, path: Path, progress: Progress = lambda *_: None) -> Path:
    """Returns the file's path. Secrets stay behind, as does the Python that the agent names."""
    if path.suffix.casefold() != SUFFIX:
        path = path.with_name(path.name + SUFFIX)
    try:
        table, files = portable(source)
    except OSError as error:
        raise AgentError(f"Cannot export {source.name}: {error.strerror}.") from error
    with (
        replacing(path, AgentError) as draft,
        zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive,
    ):
        archive.writestr(MANIFEST, manifest_text(table))
        for done, (name, file) in enumerate(files.items()):
            progress(f"Packing {name}", done / len(files))
            archive.write(file, name)
        if source.manifest.image:
            from kumite.agents.sandbox.transfer import save_image

            with archive.open(IMAGE, "w", force_zip64=True) as member:
                save_image(source.manifest.image, member, progress)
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


class Contents(NamedTuple):
    table: dict[str, Any]  # its manifest's keys
    members: list[zipfile.ZipInfo]


class TooLarge(AgentError):
    """It would unpack to more than is allowed."""


def look_into(path: Path, most_bytes: int = _MOST_UNPACKED, called: str = "") -> Contents:
    """Checks all that can be checked without unpacking it. Errors name it as it is `called`."""
    called = called or str(path)
    with _damage_named(called), _WaryFile(path) as file, zipfile.ZipFile(file) as archive:
        members = _checked_members(archive, called, most_bytes)
        with tempfile.TemporaryDirectory() as folder:
            table = _checked_table(Path(archive.extract(MANIFEST, folder)), called)
        if "image" in table and IMAGE not in archive.namelist():
            raise zipfile.BadZipFile("its image is missing")
    return Contents(table, members)


def unpack(
    path: Path,
    folder: Path,
    progress: Progress,
    most_bytes: int = _MOST_UNPACKED,
    image_name: str = "",
) -> dict[str, Any]:
    """Fills an empty folder, gives an image to Docker, and returns the manifest's keys."""
    table, members = look_into(path, most_bytes)
    with _damage_named(str(path)), zipfile.ZipFile(path) as archive:
        for done, member in enumerate(members):
            progress(f"Unpacking {path.name}", done / len(members))
            if member.filename != IMAGE or "image" not in table:
                archive.extract(member, folder)
                most_bytes -= member.file_size
        if "image" in table:
            from kumite.agents.sandbox.transfer import load_image

            with archive.open(IMAGE) as image:
                table["image"] = load_image(image, folder.parent, progress, most_bytes, image_name)
    return table


class _WaryFile(io.FileIO):
    """`zipfile` reads an archive's list of files in one piece, however long that claims to be."""

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > _LONGEST_LIST:
            raise zipfile.BadZipFile("its list of files is too long")
        return super().read(size)


@contextmanager
def _damage_named(called: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno not in _OF_THE_FILE:
            raise  # the disk's fault
        raise AgentError(f"{called} is damaged, or is not an exported agent: {error}.") from error


def _checked_members(
    archive: zipfile.ZipFile, called: str, most_bytes: int
) -> list[zipfile.ZipInfo]:
    members = [member for member in archive.infolist() if not member.is_dir()]
    names = [member.filename for member in members]
    if [name for name in names if name.casefold() == MANIFEST] != [MANIFEST]:
        raise zipfile.BadZipFile(f"it needs one {MANIFEST}")
    if len(members) > _MOST_FILES or sum(each.file_size for each in members) > most_bytes:
        raise TooLarge(
            f"{called} holds more than {_MOST_FILES:,} files or {most_bytes // 2**20:,} MB, "
            "which is the limit once it is unpacked."
        )
    if archive.getinfo(MANIFEST).file_size > _LONGEST_LIST:
        raise zipfile.BadZipFile(f"its {MANIFEST} is too long")
    # The other methods unpack a piece whole, whatever size the list gives.
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise zipfile.BadZipFile("it is compressed by another method than deflate")
    for name in names:
        if not is_inner_path(name):
            raise AgentError(
                f"{called} is refused: its file {name[:200]!r} would lie outside its folder."
            )
        if name.count("/") > _DEEPEST:
            raise zipfile.BadZipFile(f"its folders are more than {_DEEPEST} deep")
    return members


def _checked_table(manifest: Path, called: str) -> dict[str, Any]:
    try:
        table = read_manifest(manifest).given()
    except AgentError as error:
        raise AgentError(str(error).replace(str(manifest), f"{called}: {MANIFEST}")) from error
    outside = [key for key in PATH_KEYS if table.get(key) and not is_inner_path(table[key])]
    for key in (*outside, *filter(table.get, ("link", "python"))):
        raise AgentError(f"{called} is refused: its `{key}` points outside the agent's own files.")
    return {key: value for key, value in table.items() if value != ""}
