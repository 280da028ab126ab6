"""Reads hints from a MAME cheat file: what "Infinite Energy PL1" writes to is P1's health."""

import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from kumite.errors import UsageError
from kumite.games.emulated.gamefiles.tables import Ram
from kumite.games.emulated.mapping.candidates import FieldCandidate

_LARGEST_FILE = 2**23
_MEANINGS = {
    "health": re.compile(r"energy|health|\blife\b|vitality|\bhp\b", re.IGNORECASE),
    "timer": re.compile(r"\btimer?\b|round now", re.IGNORECASE),
    "points": re.compile(r"\bscore\b|\bpoints\b", re.IGNORECASE),
    "win_counter": re.compile(r"\bwins?\b|rounds? won", re.IGNORECASE),
}
_SEAT = re.compile(r"\b(?:pl?|player ?)([12])\b|\b([12])p\b", re.IGNORECASE)
# An action such as `maincpu.pw@FF8042=00B0`, whose numbers are hexadecimal.
_WRITE = re.compile(r"\.[lp]?[pro]([bwd])[@!](?:0x|\$)?([0-9a-f]+)\s*=(?!=)", re.IGNORECASE)
_SIZES = {"b": 1, "w": 2, "d": 4}
_HINTED_MERIT = 1.4  # for each seat


class Hint(NamedTuple):
    field: str
    seat: int | None
    offset: int
    size: int


def read_hints(path: Path, names: Sequence[str], ram: Ram) -> list[Hint]:
    """`path` is one game's XML file, or an archive in which one of `names` has such a file."""
    try:
        xml = _xml_of(path, names)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        root = ElementTree.fromstring(xml)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise _not_a_cheat_file(path) from error
    if root.tag != "mamecheat":
        raise _not_a_cheat_file(path)
    hints = list(dict.fromkeys(hint for cheat in root.iter("cheat") for hint in _hints(cheat, ram)))
    if not hints:
        raise UsageError(
            f"{path} has no cheat for health, time, points or wins in this game's RAM. Check that "
            "it is for this game, or map without it."
        )
    return hints


def hinted_bytes(hints: Iterable[Hint], *fields: str) -> list[int]:
    return [h.offset + place for h in hints if h.field in fields for place in range(h.size)]


def favour_hinted(
    candidates: Iterable[FieldCandidate], hints: Sequence[Hint]
) -> list[FieldCandidate]:
    """A hint counts only for a number that also behaved as it should."""
    places = {
        (hint.field, seat, hint.offset + place)
        for hint in hints
        for seat in ((0, 1) if hint.seat is None else (hint.seat,))
        for place in range(hint.size)
    }
    favoured = []
    for each in candidates:
        named = [(each.field, seat, offset) in places for seat, offset in enumerate(each.offsets)]
        merit = each.merit * _HINTED_MERIT ** sum(named)
        favoured.append(replace(each, merit=merit, is_hinted=any(named)))
    return favoured


def _hints(cheat: ElementTree.Element, ram: Ram) -> Iterator[Hint]:
    title = cheat.get("desc", "")
    field = next((name for name, words in _MEANINGS.items() if words.search(title)), None)
    if field is None:
        return
    named = _SEAT.search(title)
    seat = int(named[1] or named[2]) - 1 if named else None
    for action in cheat.iter("action"):
        for letter, digits in _WRITE.findall(action.text or ""):
            size = _SIZES[letter.lower()]
            # A MIPS or an SH-2 sees the same RAM under several values of the top three bits.
            for address in {int(digits, 16), int(digits, 16) & 0x1FFFFFFF}:
                offset = (address - ram.start) // ram.step
                if 0 <= offset <= ram.size - size:
                    yield Hint(field, seat, offset, size)


def _xml_of(path: Path, names: Sequence[str]) -> bytes:
    """The whole collection has more files than a ROM's archive may, so it is opened here."""
    import py7zr
    from py7zr.io import BytesIOFactory

    with path.open("rb") as stream:
        start = stream.read(_LARGEST_FILE)
    if not start.startswith((b"PK", b"7z")):
        return start
    try:
        if start.startswith(b"PK"):
            with (
                zipfile.ZipFile(path) as zipped,
                zipped.open(_member(path, zipped.namelist(), names)) as member,
            ):
                return member.read(_LARGEST_FILE)
        with py7zr.SevenZipFile(path) as archive:
            name = _member(path, archive.getnames(), names)
            factory: Any = BytesIOFactory(_LARGEST_FILE)
            archive.extract(targets=[name], factory=factory)
            factory.get(name).seek(0)
            return bytes(factory.get(name).read())
    except UsageError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise UsageError(f"{path} is cut off, damaged or locked. Unpack {names[0]}.xml.") from error


def _member(path: Path, members: Sequence[str], names: Sequence[str]) -> str:
    """An arcade set's file lies at the top, and a cartridge's in its system's folder."""
    for name in names:
        matches = [each for each in members if f"/{each.lower()}".endswith(f"/{name}.xml")]
        if matches:
            return min(matches, key=len)
    raise UsageError(f"{path} holds no {names[0]}.xml. Unpack this game's file, and choose that.")


def _not_a_cheat_file(path: Path) -> UsageError:
    return UsageError(
        f"{path} is no MAME cheat file. Choose an XML file that starts with <mamecheat>, or "
        "cheat.7z or cheat.zip."
    )
