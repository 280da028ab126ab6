"""Reads many numbers of one type from RAM at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kumite.games.emulated.gamefiles.tables import Ram

Numbers = NDArray[np.int64]
Bytes = NDArray[np.uint8]

_LARGEST_UNALIGNED_RAM = 2**17


def decode_bytes(parts: Sequence[Bytes], number_type: str, ram: Ram) -> Numbers:
    """`parts` holds every number's first byte, then every number's second, and so on."""
    values = np.zeros(parts[0].shape, np.int64)
    for part in parts if ram.byte_order == "big" else reversed(parts):
        if number_type.startswith("bcd"):
            values = values * 100 + (part >> 4) * 10 + (part & 15)
        else:
            values = values << 8 | part
    if number_type.startswith("s"):
        bits = 8 * len(parts)
        values -= values >> bits - 1 << bits
    return values


def alignment(ram: Ram, size: int) -> int:
    """The 8-bit CPUs and the SNES's put a number anywhere. Larger ones keep words aligned."""
    is_small = ram.size <= (2**14 if ram.byte_order == "big" else _LARGEST_UNALIGNED_RAM)
    return 1 if is_small else min(size, 2 if ram.byte_order == "big" else 4)


def offsets_around(seeds: Numbers, size: int, ram: Ram) -> Numbers:
    """Returns where each number of this size starts that holds one of the bytes in `seeds`."""
    starts = np.unique(np.concatenate([seeds - place for place in range(size)]))
    fits = (starts >= 0) & (starts + size <= ram.size)
    return np.asarray(starts[fits & (starts % alignment(ram, size) == 0)])


def is_decimal(value: int) -> bool:
    """Tells whether a binary reading could be BCD."""
    return f"{value:x}".isdigit()
