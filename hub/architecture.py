"""Checks that an entry's image is for the hub's kind of processor."""

import platform
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from kumite.agents.library import package
from kumite.agents.text import printable
from kumite.errors import AgentError

_DOCKER_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}


def own_architecture() -> str:
    machine = platform.machine().casefold()
    return _DOCKER_NAMES.get(machine, machine)


def check_architecture(found: str, needed: str) -> None:
    if found and needed and found != needed:
        raise AgentError(
            f"The image is for {printable(found[:20])} processors, and this hub has {needed}. "
            f"Build it again with `--platform linux/{needed}`, which both `kumite agent build` "
            "and `docker build` take."
        )


def architecture_in(entry: Path) -> str:
    """Returns nothing if the entry has no image, or is damaged, which the upload reports."""
    from kumite.agents.sandbox.transfer import architecture_of  # Docker's library is slow to load

    damage = (KeyError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
    with suppress(*damage), zipfile.ZipFile(entry) as packed, packed.open(package.IMAGE) as image:
        return architecture_of(image)
    return ""
