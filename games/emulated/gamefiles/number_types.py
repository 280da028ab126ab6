"""The types of number in RAM: Kumite's own names, and stable-retro's, such as `>d3`."""

import re
import sys
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

NAMES = ("u8", "s8", "u16", "s16", "u32", "s32", "bcd8", "bcd16")
_RETRO_TYPE = re.compile(r"(><|<>|>=|<=|[<>=|])([uidn])([1-8])")
_BASES = {"u": 256, "i": 256, "d": 100, "n": 10}


class RetroType(NamedTuple):
    """A number with a byte order of its own, which is therefore read byte by byte."""

    form: str  # u, i, d (two decimal digits to a byte) or n (one digit to a byte)
    offsets: tuple[int, ...]  # of its bytes, from the least significant

    @property
    def range(self) -> tuple[int, int]:
        count: int = _BASES[self.form] ** len(self.offsets)
        return (-count // 2, count // 2 - 1) if self.form == "i" else (0, count - 1)

    def decode(self, data: Sequence[int]) -> int:
        """Takes the bytes in the order of RAM. A digit above 9 wraps, as in stable-retro."""
        value = 0
        for offset in reversed(self.offsets):
            value = value * _BASES[self.form] + self._digit(data[offset])
        low, high = self.range
        return value + 2 * low if value > high else value

    def encode(self, value: int) -> bytes:
        data = bytearray(len(self.offsets))
        for offset in self.offsets:
            value, digit = divmod(value, _BASES[self.form])
            data[offset] = digit // 10 * 16 + digit % 10 if self.form == "d" else digit
        return bytes(data)

    def _digit(self, byte: int) -> int:
        if self.form == "d":
            return (byte >> 4) % 10 * 10 + (byte & 15) % 10
        return (byte & 15) % 10 if self.form == "n" else byte


@cache
def retro_type(text: str) -> RetroType | None:
    if not (match := _RETRO_TYPE.fullmatch(text)):
        return None
    order = match[1].replace("=", "<" if sys.byteorder == "little" else ">")
    places = list(range(int(match[3])))
    first, second = places[: len(places) // 2], places[len(places) // 2 :]
    # A mixed order gives that of the two halves, and then that within each half.
    offsets = {
        ">": places[::-1],
        ">>": places[::-1],
        "><": second + first,
        "<>": first[::-1] + second[::-1],
    }
    return RetroType(match[2], tuple(offsets.get(order, places)))


def check_type(text: str) -> str:
    if text not in NAMES and not retro_type(text):
        raise ValueError(
            f"it must be {', '.join(map(repr, NAMES))}, or one of stable-retro's such as '>d3', "
            f"not {text!r}"
        )
    return text


def type_size(number_type: str) -> int:
    if retro := retro_type(number_type):
        return len(retro.offsets)
    return int(number_type.lstrip("usbcd")) // 8


def in_byte_order(number_type: str, byte_order: str) -> RetroType:
    """Gives one of Kumite's own types the byte order of its game."""
    form = {"u": "u", "s": "i", "b": "d"}.get(number_type[0])
    order = ">" if byte_order == "big" else "<"
    found = retro_type(f"{order}{form}{type_size(number_type)}" if form else number_type)
    assert found
    return found
