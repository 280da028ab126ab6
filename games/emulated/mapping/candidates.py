"""A guess at where a field lies in RAM, and how two seats' guesses become one."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.games.emulated.gamefiles.number_types import type_size
from kumite.games.emulated.gamefiles.tables import Ram
from kumite.games.emulated.mapping.numbers import Numbers
from kumite.games.emulated.mapping.trace import Trace

MOST_CANDIDATES = 5
_MOST_SIGHTINGS = 2000
# Each sighting is paired with its neighbours in RAM, and the best also with each other.
_NEIGHBOURS, _BEST = 12, 80
_FAR = 2**15


class HigherDigits(NamedTuple):
    """A clock's minutes, or its tens, where those lie apart from its seconds."""

    offset: int
    mask: int
    times: int


@dataclass(frozen=True)
class FieldCandidate:
    field: str
    offsets: tuple[int, ...]  # from the start of RAM: one, or P1's and P2's
    type: str
    merit: float  # how well it fits what was seen: 1 is flawless
    low: int = 0
    high: int = 0
    divide: int = 1
    higher: HigherDigits | None = None
    counts_up: bool = False  # RAM holds the damage taken
    is_hinted: bool = False

    @property
    def places(self) -> list[tuple[int, str]]:
        """The offset and type of each number that `combine` needs."""
        higher = [(self.higher.offset, "u8")] if self.higher else []
        return [(offset, self.type) for offset in self.offsets] + higher

    def combine(self, numbers: Sequence[Any]) -> list[Any]:
        """Works out each seat's value as a game file does, from numbers or from arrays."""
        if self.higher:
            _, mask, times = self.higher
            return [numbers[0] + (numbers[1] & mask) // (mask & -mask) * times]
        if self.counts_up:
            return [self.high - number for number in numbers]
        return [-(-number // self.divide) for number in numbers]

    def series(self, trace: Trace) -> Numbers:
        """Returns a row for each seat, and a column for each sample."""
        return np.array(self.combine([trace.series(*place) for place in self.places]))

    def addresses(self, ram: Ram) -> list[str]:
        return [_address(offset, ram) for offset in self.offsets]

    def where(self, ram: Ram) -> str:
        higher = f" and {_address(self.higher.offset, ram)}" if self.higher else ""
        damage = ", as damage" if self.counts_up else ""
        return f"{', '.join(self.addresses(ram))}{higher} ({self.type}{damage})"

    def table(self, ram: Ram) -> dict[str, Any]:
        """Returns its entry under `[fields]`."""
        addresses = self.addresses(ram)
        table: dict[str, Any] = {
            "address": addresses if len(addresses) > 1 else addresses[0],
            "type": self.type,
        }
        if self.divide > 1:
            table["divide"] = self.divide
        if self.counts_up:
            table["counts_up"] = True
        if self.higher:
            offset, mask, times = self.higher
            table["plus"] = {"address": _address(offset, ram), "times": times}
            if mask != 0xFF:
                table["plus"]["mask"] = f"0x{mask:X}"
        if self.field in ("win_counter", "in_fight"):
            return table | {"hidden": True}
        return table | {"range": [self.low, self.high]}


class FieldSighting(NamedTuple):
    """One number that behaved as one seat's field should."""

    merit: float
    offset: int
    type: str
    first: int  # its value as the fight began


def sightings(
    merit: NDArray[np.floating], offsets: Numbers, number_type: str, first: Numbers
) -> list[FieldSighting]:
    """Returns the best of a batch. Of two types that fit alike, the plainer one wins."""
    plainness = 1 - 0.01 * type_size(number_type) - 0.004 * number_type.startswith("s")
    return [
        FieldSighting(float(merit[at]) * plainness, int(offsets[at]), number_type, int(first[at]))
        for at in np.argsort(-merit, kind="stable")[:_MOST_SIGHTINGS]
        if merit[at] > 0
    ]


def pairs(
    field: str,
    by_seat: Sequence[Iterable[FieldSighting]],
    likeness: Callable[[FieldSighting, FieldSighting], float],
) -> list[FieldCandidate]:
    """Games keep both seats' numbers in one type, near each other, and mostly P1's first."""
    firsts, seconds = (sorted(seen, reverse=True)[:_MOST_SIGHTINGS] for seen in by_seat)
    by_place = sorted(seconds, key=attrgetter("offset"))
    found = []
    for rank, one in enumerate(firsts):
        size, place = type_size(one.type), bisect(by_place, one.offset, key=attrgetter("offset"))
        neighbours = by_place[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]
        for two in dict.fromkeys(neighbours + (seconds[:_BEST] if rank < _BEST else [])):
            distance = abs(two.offset - one.offset)
            if one.type == two.type and distance >= size:
                merit = math.sqrt(one.merit * two.merit) * likeness(one, two)
                merit *= 0.75 + 0.25 / (1 + math.log2(distance / size) / 2)
                merit *= 1 if distance < _FAR else 0.7
                merit *= 1 if one.offset < two.offset else 0.75
                found.append(FieldCandidate(field, (one.offset, two.offset), one.type, merit))
    return found


def shortlist(
    candidates: Iterable[FieldCandidate], least_merit: float, most: int = MOST_CANDIDATES
) -> list[FieldCandidate]:
    """Returns the best first, and leaves out other readings of the same bytes."""
    kept: list[FieldCandidate] = []
    for candidate in sorted(candidates, key=lambda each: -each.merit):
        if candidate.merit < least_merit or len(kept) == most:
            break
        if not any(_overlap(candidate, other) for other in kept):
            kept.append(candidate)
    return kept


def _overlap(one: FieldCandidate, other: FieldCandidate) -> bool:
    return all(
        own < theirs + type_size(other.type) and theirs < own + type_size(one.type)
        for own, theirs in zip(one.offsets, other.offsets, strict=True)
    )


def _address(offset: int, ram: Ram) -> str:
    return f"0x{ram.start + offset * ram.step:X}"
