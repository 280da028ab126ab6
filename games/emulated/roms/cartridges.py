"""Tells from its bytes whether a file is a cartridge, and for which console."""

import hashlib
import re
from typing import NamedTuple

from kumite.games.emulated.gamefiles.consoles import Console, console_of_suffix, consoles
from kumite.games.emulated.mame.software_lists import SoftwareLists

COPIER_HEADER = 512
HEAD_BYTES = 0x10000 + COPIER_HEADER  # every console's header lies within these

_SNES_HEADERS = (0x7FC0, 0xFFC0)
_ATARI_SIZES = (2048, 4096, 8192, 10240, 10495, 12288, 16384, 29696, 32768, 65536)
# A 2600 has no frame buffer, so each program stores to WSYNC often, and to VSYNC at least once.
_WSYNC = re.compile(rb"[\x84-\x86][\x02\x42]|\x8d\x02\x00")
_VSYNC = re.compile(rb"[\x84-\x86][\x00\x40]|\x8d\x00\x00")
_UNMARKED_LISTS = ("Atari 2600", "PC Engine", "Master System", "Game Gear", "WonderSwan", "SG-1000")


class Cartridge(NamedTuple):
    console: str
    sha1: str  # of the chips alone, without any header
    listed_title: str  # as MAME knows this dump
    header_title: str
    problem: str  # completes a sentence that starts with the file's name


def has_header(head: bytes, size: int, name: str) -> bool:
    """Needs only the first `HEAD_BYTES` of a file."""
    return any(_by_header(head[skipped:], name) for skipped in _skips(size))


def identify(data: bytes, name: str, lists: SoftwareLists) -> tuple[Cartridge, int] | None:
    """Returns the cartridge, and the length of the copier's header before it."""
    for skipped in _skips(len(data)):
        if console := _by_header(data[skipped : skipped + HEAD_BYTES], name):
            return _describe(data[skipped:], console, lists), skipped
    skipped = _skips(len(data))[-1]
    console = _by_content(data[skipped:], name, lists)
    return (_describe(data[skipped:], console, lists), skipped) if console else None


def _skips(size: int) -> tuple[int, ...]:
    return (0, COPIER_HEADER) if size % 1024 == COPIER_HEADER else (0,)


def _by_header(head: bytes, name: str) -> Console | None:
    known = consoles()
    for console in known.values():
        if any(head.startswith(bytes.fromhex(mark), offset) for offset, mark in console.marks):
            # Two pairs of consoles share a mark, and differ in one more byte.
            if console.name == "Game Boy" and head[0x143:0x144] in (b"\x80", b"\xc0"):
                return known["Game Boy Color"]
            if console.name == "Master System" and b"\x50" <= head[0x7FFF:0x8000] < b"\x80":
                return known["Master System" if name.lower().endswith(".sms") else "Game Gear"]
            return console
    return known["SNES"] if _snes_header(head, name) else None


def _snes_header(head: bytes, name: str) -> bytes:
    """Homebrew often has no checksum, and is then known by its suffix, map mode and title."""
    is_named = console_of_suffix(name) is consoles()["SNES"]
    for offset in _SNES_HEADERS:
        header = head[offset : offset + 64]
        if len(header) == 64 and header[0x15] & 0xE0 == 0x20 and header[0x3D] >= 0x80:
            checksums = int.from_bytes(header[0x1C:0x1E]) ^ int.from_bytes(header[0x1E:0x20])
            if checksums == 0xFFFF or (is_named and header[:21].isascii()):
                return header
    return b""


def _by_content(data: bytes, name: str, lists: SoftwareLists) -> Console | None:
    known, named = consoles(), console_of_suffix(name)
    if data.isascii() or (len(data) % 1024 and len(data) not in _ATARI_SIZES):
        return None
    sha1 = hashlib.sha1(data).hexdigest()
    for console in filter(None, (named, *(known[each] for each in _UNMARKED_LISTS))):
        if lists.title(console.software_lists, sha1):
            return console
    if named and named.often_unmarked and len(data) % 8192 == 0:
        return named
    least = 3 if named is known["Atari 2600"] else 8
    if len(data) in _ATARI_SIZES and _VSYNC.search(data):
        # Chance alone gives one of these stores in 10 KB.
        is_program = len(_WSYNC.findall(data)) >= least + len(data) // 2048
        return known["Atari 2600"] if is_program else None
    return None


def _describe(data: bytes, console: Console, lists: SoftwareLists) -> Cartridge:
    sha1 = hashlib.sha1(data[console.header :]).hexdigest()
    offset, length = console.title
    title = data[offset : offset + length]
    if console.name == "SNES":
        title = _snes_header(data, console.suffixes[0])[:21]
    words = re.sub(rb"[^!-~]+", b" ", title).decode().split()
    problem = ""
    if len(data) < (whole := _declared_size(data, console)):
        problem = f"is cut off: it has {len(data):,} of {whole:,} bytes. Copy or download it again"
    listed = lists.title(console.software_lists, sha1)
    if console.name == "Atari 2600":  # its list adds every other name that a game was sold under
        listed = listed.partition(" - ")[0]
    return Cartridge(console.name, sha1, listed, " ".join(words), problem)


def _declared_size(data: bytes, console: Console) -> int:
    """Other consoles' headers often give a size that is not the dump's."""
    if console.name == "NES" and len(data) > 5:
        return console.header + data[4] * 0x4000 + data[5] * 0x2000
    if console.name in ("Game Boy", "Game Boy Color") and len(data) > 0x148:
        return 0x8000 << data[0x148] if data[0x148] <= 8 else 0
    return 0
