"""An emulator that runs only when asked. MAME's script and the libretro host speak the same lines:

    hello CPU                   the emulator's name and version
    check                       refuses an option that the core does not offer (libretro only)
    bind NAME                   gives an input the next bit of the mask; 1 if it exists
    probes A,SIZE,POINTER,W ..  sets the numbers to read after every frame; W is 1 to watch one
    peek                        their values now
    run MASK FRAMES             their values after each frame, until a watched one changes
    picture                     size, width and height of the bulk data (MAME only)
    show MASK FRAMES            `run`, then `picture`; the answers are PICTURE|RUN (MAME only)
    listen 1 or 0               starts or stops collecting sound (MAME only)
    sound FRAMES                size of the bulk data: the samples of the last frames
    memory START SIZE STEP      size of the bulk data
    write START STEP HEX        puts these bytes in RAM
    ram                         start, size, step and byte order of the largest RAM (MAME only)
    save, load                  through the file at `SNAPSHOT_PATH`

Bulk data travels through a file named `bulk` in the process's folder.
"""

import mmap
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import Picture
from kumite.errors import EngineError
from kumite.games.emulated.child import START_SECONDS, Child
from kumite.system.scratch import scratch_folder

SNAPSHOT_PATH = "states/snapshot.sta"
NO_POINTER = -1
# A slow board must finish one request well within the time allowed for an answer.
_FRAMES_PER_REQUEST = 60
_PIXEL_FORMATS = {
    "xrgb8888": (4, cv2.COLOR_BGRA2RGB),
    "rgb565": (2, cv2.COLOR_BGR5652RGB),
    "xrgb1555": (2, cv2.COLOR_BGR5552RGB),
}


class Probe(NamedTuple):
    """An unsigned number in RAM. With a pointer, `address` counts from where that points."""

    address: int
    size: int
    pointer: int = NO_POINTER


class Press(NamedTuple):
    """Inputs that were held for some frames, after these bytes were put at these addresses."""

    mask: int
    frames: int
    writes: tuple[tuple[int, int], ...] = ()


def start_child(
    name: str, command: Sequence[str], files: Mapping[str, bytes], environment: Mapping[str, str]
) -> Child:
    """In a new folder that holds `files`, so that it has its own settings and NVRAM."""
    with ExitStack() as cleanup:
        try:
            folder = cleanup.enter_context(scratch_folder())
            (folder / SNAPSHOT_PATH).parent.mkdir()
            for file, data in {"bulk": b"", **files}.items():
                (folder / file).write_bytes(data)
        except OSError as error:
            raise EngineError(f"Cannot make a temporary folder for {name}: {error}") from error
        return Child(name, command, folder, environment, cleanup.pop_all())


def rgb_picture(data: NDArray[np.uint8], width: int, height: int, form: str) -> Picture:
    """`data` is whole lines, which may be padded."""
    depth, conversion = _PIXEL_FORMATS[form]
    lines = data.reshape(height, -1)[:, : width * depth]
    return np.asarray(cv2.cvtColor(lines.reshape(height, width, depth), conversion))


class Machine:
    def __init__(self, child: Child, cpu: str, inputs: Mapping[str, str]) -> None:
        """`inputs` maps Kumite's names to the emulator's; `bits` gets those that exist."""
        self.child = child
        self.presses: list[Press] | None = None  # a list here gets every later run
        self._writes: list[tuple[int, int]] = []  # since the last of the presses
        self._was_seen = self._is_listening = False
        self._in_bulk = b""  # the answer to `picture`, while the bulk data is the newest picture
        self._mapped = np.empty(0, np.uint8)  # the file of bulk data
        self.version = child.ask(f"hello {cpu}", START_SECONDS).decode(errors="replace")
        self.bits = {
            name: 1 << index
            for index, (name, target) in enumerate(inputs.items())
            if child.ask(f"bind {target}") == b"1"
        }

    def mask(self, inputs: Iterable[str]) -> int:
        """An input that the machine lacks, such as a second seat's, does nothing."""
        return sum(self.bits.get(name, 0) for name in set(inputs))

    def set_probes(self, probes: Sequence[Probe], watched: Iterable[Probe] = ()) -> None:
        watched = set(watched)
        listed = (f"{p.address},{p.size},{p.pointer},{int(p in watched)}" for p in probes)
        self.child.ask(f"probes {' '.join(listed)}")

    def peek(self) -> bytes:
        return self.child.ask("peek")

    def run(self, mask: int, frames: int) -> list[bytes]:
        """Runs from 1 to `frames` frames, and returns the probes' values after each, as text.

        If the last run's picture was wanted, this one's comes along, which saves a round trip.
        """
        verb, self._was_seen = "show" if self._was_seen else "run", False
        answer = self.child.ask(f"{verb} {mask} {min(frames, _FRAMES_PER_REQUEST)}")
        self._in_bulk, _, values = answer.rpartition(b"|")
        lines = values.split(b";")
        if self.presses is not None:
            self._note_press(self.presses, mask, len(lines))
        return lines

    def _note_press(self, presses: list[Press], mask: int, frames: int) -> None:
        writes, self._writes = tuple(self._writes), []
        if presses and (presses[-1].mask, presses[-1].writes) == (mask, writes):
            frames += presses.pop().frames
        presses.append(Press(mask, frames, writes))

    def picture(self) -> Picture:
        answer, self._in_bulk = self._in_bulk or self.child.ask("picture"), b""
        size, width, height = map(int, answer.split())
        self._was_seen = True
        return rgb_picture(self._read_bulk(size), width, height, "xrgb8888")

    def listen(self, wanted: bool) -> None:
        """`sound` is silent for frames that were run while nobody listened."""
        if wanted != self._is_listening:
            self._is_listening = wanted
            self.child.ask(f"listen {int(wanted)}")

    def sound(self, frames: int) -> NDArray[np.int16]:
        """Left and right samples of the last frames, at the emulator's own rate."""
        return self._bulk(f"sound {frames}").view(np.int16).reshape(-1, 2).copy()

    def memory(self, start: int, size: int, step: int) -> bytes:
        return self._bulk(f"memory {start} {size} {step}").tobytes()

    def write(self, start: int, step: int, data: bytes) -> None:
        self.child.ask(f"write {start} {step} {data.hex()}")
        if self.presses is not None:
            self._writes += [(start + place * step, byte) for place, byte in enumerate(data)]

    def largest_ram(self) -> dict[str, object]:
        """As the `ram` table of a game file, if the board declares any."""
        if not (answer := self.child.ask("ram").decode().split()):
            return {}
        start, size, step = map(int, answer[:3])
        return {"ram": {"start": hex(start), "size": size, "step": step, "byte_order": answer[3]}}

    def save(self) -> bytes:
        path = self.child.folder / SNAPSHOT_PATH
        path.unlink(missing_ok=True)
        self.child.ask("save")
        if not path.is_file():
            raise self.child.fail("could not take a snapshot")
        return path.read_bytes()

    def load(self, snapshot: bytes) -> None:
        self._in_bulk = b""
        try:
            (self.child.folder / SNAPSHOT_PATH).write_bytes(snapshot)
        except OSError as error:
            raise self.child.fail(f"could not be handed a snapshot: {error.strerror}") from error
        self.child.ask("load")

    def close(self) -> None:
        self._in_bulk, self._mapped = b"", np.empty(0, np.uint8)
        self.child.close()

    def _bulk(self, request: str) -> NDArray[np.uint8]:
        self._in_bulk = b""
        return self._read_bulk(int(self.child.ask(request)))

    def _read_bulk(self, size: int) -> NDArray[np.uint8]:
        """Returns a view of the file, which the next request may change."""
        if size > len(self._mapped):
            try:
                with (self.child.folder / "bulk").open("rb") as bulk:
                    mapping = mmap.mmap(bulk.fileno(), size, access=mmap.ACCESS_READ)
            except (OSError, ValueError) as error:
                raise self.child.fail(f"left no data to read: {error}") from error
            self._mapped = np.frombuffer(mapping, np.uint8)
        return self._mapped[:size]
