"""Reads a file to import, within the size limit."""

from pathlib import Path

LARGEST_FILE = 2**30


class Refused(Exception):
    """Why a file is not taken, as the end of a sentence."""


def read_whole(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise Refused("it is not a file" if path.exists() else "there is no such file")
        if path.stat().st_size > LARGEST_FILE:
            raise Refused(f"it is larger than {LARGEST_FILE // 2**30} GB, the limit for a replay")
        return path.read_bytes()
    except OSError as error:
        raise Refused(f"it cannot be read ({error.strerror})") from error
