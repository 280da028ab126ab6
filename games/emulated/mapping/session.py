"""A game that runs while it is mapped, and remembers the way to where it is."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from kumite.engine.game import Picture
from kumite.engine.pad import SWITCHES, Pads, without_opposites
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Capability, Emulation
from kumite.errors import UsageError
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.number_types import type_size
from kumite.games.emulated.gamefiles.spec import paths
from kumite.games.emulated.gamefiles.tables import Ram
from kumite.games.emulated.listing import GameListing
from kumite.games.emulated.machine import Probe
from kumite.games.emulated.opening import launch, open_listing
from kumite.games.emulated.reading import decode_number
from kumite.games.emulated.screen import fit_to_screen
from kumite.games.emulated.start_states import write_state
from kumite.system.progress import UNKNOWN, Progress, no_progress

_LONGEST_STEP = 100_000
_FRAMES_BETWEEN_REPORTS = 60


class Step(NamedTuple):
    """A step of `[start]`, with the same defaults."""

    wait: int = 0
    press: str = ""
    hold: int = 4
    times: int = 1

    def table(self) -> dict[str, Any]:
        return {key: v for key, v in self._asdict().items() if v != self._field_defaults[key]}


class SavePoint(NamedTuple):
    """A point in a game's course, to which a session can go back."""

    setup: Setup | None = None  # with one, the steps follow the game file's start, not power-on
    steps: tuple[Step, ...] = ()
    snapshot: bytes = b""


class MappingSession:
    """For one thread at a time. Long work reports to `progress`, which may raise to cancel it."""

    def __init__(self, listing: GameListing, progress: Progress = no_progress) -> None:
        self.listing, self.progress = listing, progress
        self.has_snapshots = listing.spec.can(Capability.SNAPSHOTS)
        self.frames_run = 0
        self._machine = launch(listing)
        # MAME knows where a board's RAM is.
        is_unknown = listing.file.ram is None and listing.emulator == "mame"
        self.new_tables: dict[str, Any] = self._machine.largest_ram() if is_unknown else {}
        if not (listing.file.ram or self.new_tables):
            self._machine.close()
            raise UsageError(
                f"Kumite does not know where {self.file.title} keeps its RAM. Add [ram], with "
                f"`start` and `size`, to {self.file.path}."
            )
        self.ram = listing.file.ram or Ram.model_validate(self.new_tables["ram"])
        self._setup: Setup | None = None
        self._steps: list[Step] = []
        self._is_fresh = True
        self.power_on = self.now()

    @property
    def file(self) -> GameFile:
        return self.listing.file

    @property
    def switches(self) -> list[str]:
        """The inputs beside the pads, such as coin and start."""
        return [name for name in self._machine.bits if not name.startswith(("p1.", "p2."))]

    @property
    def file_start(self) -> SavePoint:
        """Where the game file's first kind of match begins."""
        path = paths(self.file)[0]
        seats = (SeatSetup(cpu=int(path == "p2")), SeatSetup(cpu=int(path == "p1")))
        return SavePoint(Setup(seats=seats))

    @property
    def has_two_pads(self) -> bool:
        return any(name.startswith("p2.") for name in self._machine.bits)

    def inputs_of(self, pads: Pads) -> list[str]:
        held = []
        for seat, pad in enumerate(map(without_opposites, pads)):
            names = enumerate(self.file.pad_inputs)
            held += [f"p{seat + 1}.{name}" for bit, name in names if pad >> bit & 1]
            switches = self.file.switch_inputs(self.listing.emulator, seat)
            held += [name for switch, name in switches.items() if pad & SWITCHES[switch]]
        return [name for name in held if name in self._machine.bits]

    def run(self, inputs: Iterable[str], frames: int) -> None:
        press = "+".join(sorted(set(inputs)))
        self._hold(press, frames)
        last = self._steps[-1] if self._steps else None
        is_plain = last and last.times == 1 and not (last.press and last.wait)
        if last and is_plain and last.press == press:
            before = last.hold if press else last.wait
            if before + frames <= _LONGEST_STEP:
                frames += before
                self._steps.pop()
        self._steps.append(Step(press=press, hold=frames) if press else Step(wait=frames))

    def follow(self, steps: Iterable[Step], stage: str = "Going to the fight") -> None:
        for step in steps:
            for press in (step.press.split() or [""]) * step.times:
                for held, frames in (("", step.wait), (press, step.hold if press else 0)):
                    for done in range(0, frames, _FRAMES_BETWEEN_REPORTS):
                        self._hold(held, min(frames - done, _FRAMES_BETWEEN_REPORTS))
                        self.progress(stage, UNKNOWN)
            self._steps.append(step)

    def now(self) -> SavePoint:
        snapshot = self._machine.save() if self.has_snapshots else b""
        return SavePoint(self._setup, tuple(self._steps), snapshot)

    def go_to(self, moment: SavePoint) -> None:
        """Without a snapshot, it starts the machine again and repeats every press."""
        if moment.snapshot:
            self._machine.load(moment.snapshot)
            self._setup, self._steps = moment.setup, list(moment.steps)
            return
        if moment.setup is not None:
            self._start_as_file(moment.setup)
        elif self.power_on.snapshot:
            self._machine.load(self.power_on.snapshot)
        elif not self._is_fresh:
            self._machine.close()
            self._machine, self._is_fresh = launch(self.listing), True
        self._setup, self._steps = moment.setup, []
        self.follow(moment.steps)

    def picture(self) -> Picture:
        crop = self.file.backends[self.listing.emulator].crop
        return fit_to_screen(self._machine.picture(), self.file.screen, crop)

    def memory(self) -> bytes:
        return self._machine.memory(self.ram.start, self.ram.size, self.ram.step)

    def address(self, offset: int) -> int:
        return self.ram.start + offset * self.ram.step

    def watch(self, places: Sequence[tuple[int, str]]) -> list[int]:
        """Returns the numbers now at these addresses, each read as its type."""
        if not places:
            return []
        self._machine.set_probes([Probe(address, type_size(kind)) for address, kind in places])
        raw = self._machine.peek().split()
        self._machine.set_probes([])
        return [decode_number(int(text), kind) for text, (_, kind) in zip(raw, places, strict=True)]

    def write(self, offset: int, number_type: str, value: int) -> None:
        """No step can repeat this, so go back to an earlier moment afterwards."""
        size = type_size(number_type)
        raw = int(str(value), 16) if number_type.startswith("bcd") else value % 256**size
        data = raw.to_bytes(size, self.ram.byte_order)
        self._machine.write(self.address(offset), self.ram.step, data)

    def start_table(self, path: str, moment: SavePoint, as_state: bool = False) -> dict[str, Any]:
        """Returns the keys of `[start]` that begin a `versus`, `p1` or `p2` match at `moment`."""
        start = self.file.start
        if as_state:
            return {"states": {**start.states, path: self._write_state(path, moment)}}
        steps = [step.table() for step in moment.steps]
        if moment.setup is not None:
            if not steps:
                return {}
            if path in start.states or getattr(start, path) is None:
                return self.start_table(path, moment, as_state=True)
            return {path: [*_tables(getattr(start, path)), {"wait": 1}, *steps]}
        # The steps include the boot, so the file's other ways get their own copy of it.
        others = {
            other: _tables(start.boot) + _tables(getattr(start, other))
            for other in ("versus", "p1", "p2")
            if start.boot and getattr(start, other) is not None
        }
        table: dict[str, Any] = {"boot": [], **others} if start.boot else {}
        if path in start.states:
            table["states"] = {key: name for key, name in start.states.items() if key != path}
        return table | {path: steps}

    def close(self) -> None:
        self._machine.close()

    def _hold(self, press: str, frames: int) -> None:
        self._is_fresh = False
        mask, left = self._machine.mask(press.split("+")), frames
        while left:
            left -= len(self._machine.run(mask, left))
        self.frames_run += frames

    def _start_as_file(self, setup: Setup) -> None:
        self.progress("Going to the fight", UNKNOWN)
        game = open_listing(self.listing)
        try:
            game.reset(setup)
        except BaseException:
            game.close()
            raise
        self._machine.close()
        self._machine, self._is_fresh = game.machine, False
        self._machine.set_probes([])

    def _write_state(self, path: str, moment: SavePoint) -> str:
        emulation = Emulation(
            self.listing.emulator, self._machine.version, self.listing.rom.identity
        )
        return write_state(self.file, path, moment.snapshot, emulation)


def _tables(steps: Iterable[Any]) -> list[dict[str, Any]]:
    return [step.model_dump(mode="json", exclude_unset=True) for step in steps]
