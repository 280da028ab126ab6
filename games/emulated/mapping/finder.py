"""A game run by hand from power-on, while its RAM is searched and its game file is filled in."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, NamedTuple

from kumite.engine.game import Picture
from kumite.engine.pad import Pads
from kumite.engine.registry import user_games_folder
from kumite.engine.spec import Capability, Emulation
from kumite.errors import UsageError
from kumite.games.emulated.gamefiles.editing import change_game
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.number_types import type_size
from kumite.games.emulated.gamefiles.tables import Ram
from kumite.games.emulated.listing import GameListing
from kumite.games.emulated.machine import Probe
from kumite.games.emulated.mapping.search import Change, RamSearch
from kumite.games.emulated.opening import launch
from kumite.games.emulated.reading import decode_number
from kumite.games.emulated.screen import fit_to_screen
from kumite.games.emulated.snapshot import MachineSnapshot
from kumite.games.emulated.start_states import read_start_state
from kumite.system.files import write_whole

SHARED_FIELDS = ("timer", "in_fight")
_USUAL_FIELDS = ("health", "points", "timer", "in_fight", "x", "y", "win_counter")
_HIDDEN = ("in_fight", "win_counter")
_LONGEST_STEP = 100_000


class Found(NamedTuple):
    address: int
    type: str
    highest: int  # for `in_fight`, its value during a fight


class Finder:
    """For one thread at a time."""

    def __init__(self, listing: GameListing) -> None:
        self.file, self._listing = listing.file, listing
        self.found: dict[tuple[str, int], Found] = {}  # by field and seat, until `write`
        self._machine = launch(listing)
        # MAME knows where a board's RAM is.
        is_unknown = listing.file.ram is None and listing.emulator == "mame"
        self._new_tables: dict[str, Any] = self._machine.largest_ram() if is_unknown else {}
        if not (listing.file.ram or self._new_tables):
            self._machine.close()
            raise UsageError(f"{listing.file.path}: ram: add `start` and `size`, to search it.")
        self._ram = listing.file.ram or Ram.model_validate(self._new_tables["ram"])
        self._emulation = Emulation(listing.emulator, self._machine.version, listing.rom.identity)
        self._has_snapshots = listing.spec.can(Capability.SNAPSHOTS)
        self._presses: list[tuple[frozenset[str], int]] = []  # since power-on
        self._start: tuple[str, bytes, list[tuple[frozenset[str], int]]] | None = None
        self.run((), 1)
        self.search = RamSearch(self._ram, "u8", self._memory())

    @property
    def switches(self) -> list[str]:
        """The inputs beside the pads, such as coin and start."""
        return [name for name in self._machine.bits if not name.startswith(("p1.", "p2."))]

    @property
    def field_names(self) -> list[str]:
        own = (name for name, field in self.file.fields.items() if not (field.sum or field.hidden))
        return list(dict.fromkeys((*_USUAL_FIELDS, *own)))

    def inputs_of(self, pads: Pads) -> list[str]:
        return [
            f"p{seat + 1}.{name}"
            for seat, pad in enumerate(pads)
            for bit, name in enumerate(self.file.pad_inputs)
            if pad >> bit & 1
        ]

    def run(self, inputs: Iterable[str], frames: int) -> None:
        held, left = frozenset(inputs), frames
        while left:
            left -= len(self._machine.run(self._machine.mask(held), left))
        last = self._presses[-1] if self._presses else None
        if last and last[0] == held and last[1] + frames <= _LONGEST_STEP:
            frames += self._presses.pop()[1]
        self._presses.append((held, frames))

    def picture(self) -> Picture:
        crop = self.file.backends[self._listing.emulator].crop
        return fit_to_screen(self._machine.picture(), self.file.screen, crop)

    def new_search(self, number_type: str) -> None:
        self.search = RamSearch(self._ram, number_type, self._memory())

    def narrow(self, by: Change | int) -> None:
        self.search.narrow(self._memory(), by)

    def watch(self, places: list[tuple[int, str]]) -> list[int]:
        """The numbers now at these addresses, each read as its type."""
        self._machine.set_probes([Probe(address, type_size(kind)) for address, kind in places])
        raw = self._machine.peek().split()
        self._machine.set_probes([])
        return [decode_number(int(text), kind) for text, (_, kind) in zip(raw, places, strict=True)]

    def assign(self, name: str, seat: int, address: int, highest: int | None = None) -> None:
        seat, kind = 0 if name in SHARED_FIELDS else seat, self.search.type
        known = self.file.fields.get(name)
        if highest is None and name == "in_fight":
            [highest] = self.watch([(address, kind)])
        elif highest is None:
            size = type_size(kind)
            most = 100**size if kind.startswith("bcd") else 2 ** (8 * size - kind.startswith("s"))
            highest = known.range[1] if known and known.range else min(most, 2**30) - 1
        self.found[name, seat] = Found(address, kind, highest)

    def save_start(self, path: str) -> None:
        """Makes this moment the start of a `versus`, `p1` or `p2` match, from the next `write`."""
        snapshot = self._machine.save() if self._has_snapshots else b""
        self._start = (path, snapshot, list(self._presses))

    def back_to_start(self) -> None:
        """Goes to the start that was saved last, or else to power-on."""
        _, snapshot, presses = self._start or ("", b"", [])
        if not self._start and self.file.start.states:
            name = next(iter(self.file.start.states.values()))
            snapshot = read_start_state(self.file, name, self._emulation).machine
        if snapshot:
            self._machine.load(snapshot)
        else:
            self._machine.close()
            self._machine, self._presses = launch(self._listing), []
            for inputs, frames in presses:
                self.run(inputs, frames)
        self.run((), 1)

    def write(self) -> GameFile:
        if not (self.found or self._start):
            raise UsageError("There is nothing to write yet. Use an address, or save a start.")
        fields = {name: self._field(name) for name, _ in self.found}
        changes: dict[str, Any] = {
            "fields": fields,
            "rules": self._rules(),
            "start": self._start_keys(),
        }
        self.file = change_game(self.file, self._new_tables | changes)
        if self._start and self._start[1]:
            state = MachineSnapshot({"emulation": asdict(self._emulation)}, b"", self._start[1])
            path = user_games_folder() / f"{self.file.id}-{self._start[0]}.state"
            write_whole(path, state.packed(), make_folder=True)
        return self.file

    def close(self) -> None:
        self._machine.close()

    def _memory(self) -> bytes:
        return self._machine.memory(self._ram.start, self._ram.size, self._ram.step)

    def _field(self, name: str) -> dict[str, Any]:
        seats = (0,) if name in SHARED_FIELDS else (0, 1)
        for seat in seats:
            if (name, seat) not in self.found:
                raise UsageError(f"Find P{seat + 1}'s {name} too: the field needs both seats.")
        found = [self.found[name, seat] for seat in seats]
        if len({each.type for each in found}) > 1:
            raise UsageError(f"Find both seats' {name} with the same type of number.")
        table: dict[str, Any] = {
            "address": [f"{each.address:#x}" for each in found],
            "type": found[0].type,
        }
        known = self.file.fields.get(name)
        highest = max(each.highest for each in found)
        if name in _HIDDEN:
            return table | {"hidden": True}
        if known and known.codes and any(each.code is not None for each in self.file.characters):
            return table | {"codes": known.codes}
        lowest = -highest if found[0].type.startswith("s") and name != "health" else 0
        lowest = known.range[0] if known and known.range else lowest
        return table | {"range": [lowest, highest], "kind": known.kind if known else "amount"}

    def _rules(self) -> dict[str, str]:
        rules = {}
        for (name, _), found in self.found.items():
            if name == "in_fight":
                rules["fighting"] = f"in_fight == {found.highest}"
            elif name == "timer":
                rules["time_up"] = "timer == 0"
            elif name == "points":
                rules["knockout"] = f"points >= {found.highest}"
            elif name == "health" and not self.file.rules.knockout:
                rules["knockout"] = "health <= 0"
        return rules

    def _start_keys(self) -> dict[str, Any]:
        if not self._start:
            return {}
        path, snapshot, presses = self._start
        if snapshot:
            return {"states": {**self.file.start.states, path: f"{self.file.id}-{path}.state"}}
        # A board without snapshots gets there by the same presses. They include its boot.
        steps = [
            {"press": "+".join(sorted(inputs)), "hold": frames} if inputs else {"wait": frames}
            for inputs, frames in presses
        ]
        start = self.file.start
        boot = [step.model_dump(exclude_unset=True) for step in start.boot]
        others = {
            other: boot + [step.model_dump(exclude_unset=True) for step in getattr(start, other)]
            for other in ("versus", "p1", "p2")
            if boot and getattr(start, other) is not None
        }
        return {"boot": [], **others, path: steps}
