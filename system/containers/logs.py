"""The recent output of each running container, in a file that any of the user's Kumites can read.

Docker keeps none, since it would neither cap it by the match's rules nor hide an agent's secrets.
"""

import os
from contextlib import suppress
from pathlib import Path

from kumite.system import home

_MOST_BYTES = 64_000  # a longer file is cut to half of this


def add_to_log(container_id: str, lines: list[str]) -> None:
    """A container whose log cannot be written runs all the same."""
    path = _path(container_id)
    with suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with path.open("ab+") as file:
            file.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))
            if file.tell() > _MOST_BYTES:
                file.seek(-_MOST_BYTES // 2, os.SEEK_END)
                kept = file.read()
                file.truncate(0)
                file.write(kept)


def read_log(container_id: str) -> tuple[str, ...]:
    with suppress(OSError):
        return tuple(_path(container_id).read_text("utf-8", "replace").splitlines())
    return ()


def remove_log(container_id: str) -> None:
    with suppress(OSError):
        _path(container_id).unlink()


def _path(container_id: str) -> Path:
    return home.cache() / "container-logs" / f"{container_id}.log"
