"""An agent as one file: a zip of its folder and, for an image agent, its image."""

import errno
import io
import os
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from kumite.agents.files.contents import MOST_TOTAL_BYTES
from kumite.agents.files.downloads import MOST_FILES
from kumite.agents.files.folders import EXPORT_SUFFIX
from kumite.agents.files.manifest import MANIFEST, PATH_KEYS, is_inner_path, read_manifest
from kumite.errors import AgentError
from kumite.system.progress import Progress
from kumite.system.scratch import scratch_folder

SUFFIX = EXPORT_SUFFIX
IMAGE = "image.tar"
_DEEPEST = 50
_LONGEST_LIST = 8 * 2**20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
_OF_THE_FILE = (None, errno.EINVAL, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.ENAMETOOLONG)


class PackageIndex(NamedTuple):
    table: dict[str, Any]  # its manifest's keys
    members: list[zipfile.ZipInfo]


class TooLarge(AgentError):
    """It would unpack to more than is allowed."""


def read_index(path: Path, most_bytes: int = MOST_TOTAL_BYTES, called: str = "") -> PackageIndex:
    """Checks all that can be checked without unpacking it. Errors name it as it is `called`."""
    called = called or str(path)
    with _damage_named(called), _LimitedReadFile(path) as file, zipfile.ZipFile(file) as archive:
        members = _checked_members(archive, called, most_bytes)
        with scratch_folder() as folder:
            table = _checked_table(Path(archive.extract(MANIFEST, folder)), called)
        if "image" in table and IMAGE not in archive.namelist():
            raise zipfile.BadZipFile("its image is missing")
    return PackageIndex(table, members)


def unpack(
    path: Path,
    folder: Path,
    progress: Progress,
    most_bytes: int = MOST_TOTAL_BYTES,
    image_name: str = "",
) -> dict[str, Any]:
    """Fills an empty folder, gives an image to Docker, and returns the manifest's keys."""
    table, members = read_index(path, most_bytes)
    with _damage_named(str(path)), zipfile.ZipFile(path) as archive:
        for done, member in enumerate(members):
            progress(f"Unpacking {path.name}", done / len(members))
            if member.filename != IMAGE or "image" not in table:
                _extract(archive, member, folder)
                most_bytes -= member.file_size
        if "image" in table:
            from kumite.agents.sandbox.transfer import load_image

            with archive.open(IMAGE) as image:
                table["image"] = load_image(image, folder.parent, progress, most_bytes, image_name)
    return table


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> None:
    path = Path(archive.extract(member, folder))
    # `zipfile` drops a file's time, and the right to run it.
    os.utime(path, (time.time(), time.mktime((*member.date_time, 0, 0, -1))))
    if member.external_attr >> 16 & 0o100:
        path.chmod(0o755)


class _LimitedReadFile(io.FileIO):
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
    members = archive.infolist()
    names = [member.filename.removesuffix("/") for member in members]
    if [name for name in names if name.casefold() == MANIFEST] != [MANIFEST]:
        raise zipfile.BadZipFile(f"it needs one {MANIFEST}")
    if len(members) > MOST_FILES or sum(each.file_size for each in members) > most_bytes:
        raise TooLarge(
            f"{called} holds more than {MOST_FILES:,} files or {most_bytes // 2**20:,} MB, "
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
    outside += filter(table.get, ("link", "python"))
    if outside:
        key = outside[0]
        raise AgentError(f"{called} is refused: its `{key}` points outside the agent's own files.")
    return {key: value for key, value in table.items() if value != ""}
