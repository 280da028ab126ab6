"""Dojo behind the Game contract."""

import zlib
from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import NATIVE, Box, FrameShape, Game, Picture, Sound
from kumite.engine.pad import NEUTRAL, Pads
from kumite.engine.rows import Row, Rows
from kumite.engine.setup import Setup, check_cpu
from kumite.engine.spec import GameSpec
from kumite.errors import UsageError
from kumite.games.dojo import names, step
from kumite.games.dojo.match_setup import blank_match, reseed, seat_cpu
from kumite.games.dojo.sim.state import MATCH
from kumite.games.dojo.sim.tables import rules
from kumite.games.dojo.spec import dojo_spec
from kumite.games.dojo.variants import ruleset_of

_SNAPSHOT_MARK = b"dojo rules "
_LONGEST_ADVANCE = 4096  # frames; longer than any phase but a practice session
_BOX_KINDS: dict[str, Literal["hurt", "hit", "throw"]] = {
    "body_box": "hurt",
    "limb_box": "hurt",
    "hit_box": "hit",
    "throw_box": "throw",
    "shot_box": "hit",
}


class Dojo(Game):
    _match: Any  # an array of one `Match`

    def __init__(self, spec: GameSpec | None = None, drawn_as: GameSpec | None = None) -> None:
        """`spec` is Dojo's or a variant's. `drawn_as` is that of a replay, whose rows it draws."""
        self.spec = spec or dojo_spec()
        self._drawn_as = drawn_as or self.spec
        self._row_type = self.spec.row_type
        self._rules: Any = rules(ruleset_of(self.spec))
        # Compiles now, so that a match never stalls on its first frame.
        self.reset(Setup())
        self.advance(NEUTRAL, 0)

    def reset(self, setup: Setup) -> None:
        self._match = blank_match(setup, self.spec)
        self._newest: Rows = np.empty(1, self._row_type)
        self._advanced: Rows = self._newest[:0]
        step.start_one(self._match, self._rules, setup.seed, self._newest)

    def advance(self, pads: Pads, frames: int) -> Rows:
        rows = np.empty(min(frames, _LONGEST_ADVANCE), self._row_type)
        count = step.advance_one(self._match, self._rules, int(pads[0]), int(pads[1]), rows)
        if count < len(rows):
            rows = np.frombuffer(bytearray(rows[:count].data), self._row_type)
        if count:
            self._newest = rows
        self._advanced = rows
        return rows

    def state(self) -> Row:
        row: Row = self._newest[-1]
        return row

    def picture(self, shape: FrameShape = NATIVE) -> Picture:
        return self.draw(self._newest[-1], shape)

    def draw(self, row: Row, shape: FrameShape = NATIVE) -> Picture:
        return self._draw(row, shape)

    @cached_property
    def _draw(self) -> Callable[[Row, FrameShape], Picture]:
        """Loaded on first use, since many matches are never seen."""
        from kumite.games.dojo.picture import drawer_for

        return drawer_for(self._drawn_as)

    def sound(self) -> Sound:
        return self.sound_of(self._advanced)

    def sound_of(self, rows: Rows) -> Sound:
        from kumite.games.dojo.sound import sound_of

        return sound_of(rows)

    def boxes(self, row: Row) -> list[Box]:
        found = []
        for seat in range(2):
            for field, kind in _BOX_KINDS.items():
                near, far, bottom, top = row[field][seat].tolist()
                if near == far:
                    continue
                place = ("shot_x", "shot_y", "shot_heading")
                if field != "shot_box":
                    place = ("x", "y", "facing")
                x, y, facing = (int(row[name][seat]) for name in place)
                x += names.SCREEN_WIDTH // 2 - int(row["camera"])
                left, right = sorted((x + facing * near, x + facing * far))
                feet = names.FLOOR_LINE - y
                found.append(Box(seat, kind, left, feet - top, right, feet - bottom))
        return found

    def set_cpu(self, seat: int, level: int) -> None:
        check_cpu(self.spec, seat, level)
        seat_cpu(self._match, seat, level)

    def save(self) -> bytes:
        body = b"".join((self._match.data.cast("B"), self._newest[-1:].data.cast("B")))
        return _snapshot_header(self.spec) + body + zlib.crc32(body).to_bytes(4)

    def load(self, snapshot: bytes) -> None:
        body = _body_of(snapshot, self.spec)
        self._match = np.frombuffer(body, MATCH, 1)
        self._newest = np.frombuffer(body, self._row_type, 1, MATCH.itemsize)
        self._advanced = self._newest[:0]

    def reseed(self, seed: int) -> None:
        reseed(self._match, seed)


def match_in(snapshot: bytes, spec: GameSpec) -> NDArray[np.void]:
    """Returns an array of the snapshot's one `Match`."""
    return np.frombuffer(_body_of(snapshot, spec), MATCH, 1)


def _snapshot_header(spec: GameSpec) -> bytes:
    return _SNAPSHOT_MARK + spec.version.encode() + b"\n"


def _body_of(snapshot: bytes, spec: GameSpec) -> bytearray:
    header, _, rest = bytes(snapshot).partition(b"\n")
    if not header.startswith(_SNAPSHOT_MARK):
        raise UsageError("This is not a snapshot of Dojo. Pass what Dojo's own save returned.")
    if header + b"\n" != _snapshot_header(spec):
        version = header.removeprefix(_SNAPSHOT_MARK)[:40].decode(errors="replace")
        raise UsageError(
            f"This snapshot is of Dojo's rules version {version}, and this is version "
            f"{spec.version}. Take a new snapshot."
        )
    body = bytearray(rest[:-4])
    whole = len(body) == MATCH.itemsize + spec.row_type.itemsize
    if not whole or zlib.crc32(body).to_bytes(4) != rest[-4:]:
        raise UsageError("This snapshot of Dojo is cut off or damaged. Take a new one.")
    return body
