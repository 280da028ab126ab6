"""The titles of known dumps, from the software lists that come with MAME."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

# From the program's folder: as mamedev.org packs it, then Debian, and then the other packagers.
_PLACES = ("hash", "../share/games/mame/hash", "../share/mame/hash", "../lib/mame/hash")


class SoftwareLists:
    """Knows no title where MAME or its lists are missing."""

    def __init__(self, program: Path | None) -> None:
        places = [program.resolve().parent / place for place in _PLACES] if program else []
        self.folder = next((place for place in places if place.is_dir()), None)

    def title(self, names: Iterable[str], sha1: str) -> str:
        for name in names if self.folder else ():
            if title := _titles(f"{self.folder}/{name}.xml").get(sha1):
                return title
        return ""


@cache
def _titles(path: str) -> dict[str, str]:
    """Has only the cartridges that are one chip, since only those are one file."""
    titles = {}
    with suppress(OSError, ElementTree.ParseError):
        for software in ElementTree.parse(path).iter("software"):
            hashes = [rom.attrib["sha1"] for rom in software.iter("rom") if rom.get("sha1")]
            if len(hashes) == 1:
                titles[hashes[0]] = software.findtext("description", "")
    return titles
