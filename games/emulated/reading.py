"""Turns the numbers that a machine reads from RAM into the fields of a game file."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeAlias

from kumite.games.emulated.gamefiles.conditions import clauses, parse_condition
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.number_types import retro_type, type_size
from kumite.games.emulated.gamefiles.spec import value_range
from kumite.games.emulated.gamefiles.tables import Number
from kumite.games.emulated.machine import NO_POINTER, Probe

# The mapped fields in the file's order, with two places for a per-seat one.
Values: TypeAlias = list[int]
Test: TypeAlias = Callable[[Values], bool]
FrameTest: TypeAlias = Callable[[Values, Values], bool]  # takes the frame before, and this one

UNKNOWN_CODE = -1


def decode_number(raw: int, number_type: str, mask: int = 0) -> int:
    if mask:
        raw = (raw & mask) // (mask & -mask)
    bits = type_size(number_type) * 8
    if number_type.startswith("bcd"):
        return sum((raw >> 4 * digit & 15) * 10**digit for digit in range(bits // 4))
    return raw - (1 << bits) if number_type.startswith("s") and raw >> bits - 1 else raw


def _probes(number: Number, seat: int, step: int) -> list[Probe]:
    pointer = number.pointer[seat % len(number.pointer)] if number.pointer else NO_POINTER
    address, size = number.address[seat % len(number.address)], type_size(number.type)
    if retro_type(number.type):
        return [Probe(address + offset * step, 1, pointer) for offset in range(size)]
    return [Probe(address, size, pointer)]


class Reader:
    def __init__(self, file: GameFile) -> None:
        self._file = file
        self._step = file.ram.step if file.ram else 1
        self._slots = [
            (name, seat) for name in file.mapped for seat in range(1 + file.is_per_seat(name))
        ]
        self.probes = list(dict.fromkeys(self.probes_of(file.mapped)))
        self._places = {probe: place for place, probe in enumerate(self.probes)}
        self._decoders = [self._decoder(name, seat) for name, seat in self._slots]
        self._last: tuple[bytes | None, Values] = (None, [])

    def probes_of(self, names: Iterable[str]) -> list[Probe]:
        return [
            probe
            for name in names
            for seat in range(1 + self._file.is_per_seat(name))
            for probe in self._inputs(name, seat)
        ]

    def places(self, name: str) -> list[int]:
        return [place for place, (field, _) in enumerate(self._slots) if field == name]

    def values(self, line: bytes) -> Values:
        """Each one within its field's range."""
        if line != self._last[0]:
            raw = line.split()
            self._last = line, [decode(raw) for decode in self._decoders]
        return self._last[1]

    def unlimited(self, line: bytes) -> dict[str, list[int]]:
        """What RAM really says, in range or not."""
        raw = dict(zip(self.probes, map(int, line.split()), strict=True))
        found: dict[str, list[int]] = {name: [] for name in self._file.mapped}
        for name, seat in self._slots:
            found[name].append(self._value(name, seat, raw))
        return found

    def tests(self, texts: Iterable[str], seat: int | None = None) -> list[Test]:
        """A condition on a per-seat field holds for the seat it names, else `seat`, else either."""
        return [self._test(text, seat) for text in texts]

    def frame_test(self, text: str) -> FrameTest:
        """Tests clauses that are joined by `and`, some of which may be about a field's change."""
        tests = [(self._test(each.condition, None), each.is_delta) for each in clauses(text)]

        def holds(before: Values, values: Values) -> bool:
            return all(
                test(list(map(operator.sub, values, before)) if is_delta else values)
                for test, is_delta in tests
            )

        return holds

    def _test(self, text: str, asked_seat: int | None) -> Test:
        name, seat, compare, value = parse_condition(text)
        places = self.places(name)
        if None not in (seat, asked_seat) and seat != asked_seat:
            return lambda _values: False
        seat = asked_seat if seat is None else seat
        first, last = (places[0], places[-1]) if seat is None else (places[seat % len(places)],) * 2
        return lambda values: compare(values[first], value) or compare(values[last], value)

    def _inputs(self, name: str, seat: int) -> list[Probe]:
        field = self._file.fields[name]
        if field.sum:
            return [probe for part in field.sum for probe in self._inputs(part, seat)]
        numbers = (field, *field.plus)
        return [probe for number in numbers for probe in _probes(number, seat, self._step)]

    def _number(self, number: Number, seat: int, raw: dict[Probe, int]) -> int:
        read = [raw[probe] for probe in _probes(number, seat, self._step)]
        retro = retro_type(number.type)
        value = retro.decode(read) if retro else decode_number(read[0], number.type, number.mask)
        return (value & number.and_mask) * number.times

    def _value(self, name: str, seat: int, raw: dict[Probe, int]) -> int:
        field = self._file.fields[name]
        if field.sum:
            return sum(self._limited(part, self._value(part, seat, raw)) for part in field.sum)
        total = sum(self._number(number, seat, raw) for number in (field, *field.plus))
        value = -(-total // field.divide) + field.add  # up, so that only nothing left reads as 0
        if field.counts_up and field.range:
            return field.range[1] - value
        if field.true_between:
            return int(field.true_between[0] <= value <= field.true_between[1])
        if field.codes:
            of_characters = [fighter.code for fighter in self._file.characters]
            codes: Sequence[int | None] = (
                of_characters if isinstance(field.codes, str) else field.codes
            )
            return codes.index(value) if value in codes else UNKNOWN_CODE
        return value

    def _limited(self, name: str, value: int) -> int:
        low, high = value_range(self._file, name)
        return min(max(value, low), high)

    def _decoder(self, name: str, seat: int) -> Callable[[list[bytes]], int]:
        """This runs for every field of every frame, so it remembers its answers."""
        inputs = self._inputs(name, seat)
        places = [self._places[probe] for probe in inputs]

        @lru_cache(maxsize=4096)
        def decode(*texts: bytes) -> int:
            raw = dict(zip(inputs, map(int, texts), strict=True))
            return self._limited(name, self._value(name, seat, raw))

        if len(places) == 1:
            only = places[0]
            return lambda raw: decode(raw[only])
        return lambda raw: decode(*[raw[place] for place in places])
