"""All that the viewer draws for one frame. Overlays come from it alone, with no memory of their
own, so a frame looks the same live, after a seek and in an export."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from kumite.engine.game import Box, Picture
from kumite.engine.registry import DEFAULT_GAME
from kumite.engine.rows import Row, Rows
from kumite.engine.spec import Capability, GameSpec, Mode
from kumite.replays.analysis.meter import has_meter

HISTORY_FRAMES = 900  # as far back as any overlay looks
_TRAIL_HOLD = 40  # frames after the last blow for which the damage trail stays
_TRAIL_DRAIN = 20
_COMBO_LINGER = 50


class Overlay(StrEnum):
    NAMES = "names"
    HEALTH = "health"
    ROUNDS = "rounds"
    PADS = "pads"
    HISTORY = "history"
    MOVE = "move"
    COMBO = "combo"
    DECISION_TIME = "decision_time"
    KEYS = "keys"
    BOXES = "boxes"
    METER = "meter"


OVERLAY_TITLES = {
    Overlay.NAMES: "Names",
    Overlay.HEALTH: "Health or points",
    Overlay.ROUNDS: "Rounds and timer",
    Overlay.PADS: "Stick and buttons",
    Overlay.HISTORY: "Input history",
    Overlay.MOVE: "Current move",
    Overlay.COMBO: "Combo count",
    Overlay.DECISION_TIME: "Decision time",
    Overlay.KEYS: "Keys",
    Overlay.BOXES: "Hit boxes",
    Overlay.METER: "Frame meter",
}
DEFAULT_OVERLAYS = frozenset(Overlay) - {Overlay.BOXES, Overlay.METER}


def chosen_overlays(switches: Mapping[str, bool]) -> frozenset[Overlay]:
    return frozenset(each for each in Overlay if switches.get(each, each in DEFAULT_OVERLAYS))


def draws_own_hud(spec: GameSpec) -> bool:
    """Tells whether the picture is known to show health, rounds, characters and combos."""
    return (spec.variant.base if spec.variant else spec.id) == DEFAULT_GAME


def offered_overlays(spec: GameSpec) -> frozenset[Overlay]:
    """Returns the overlays that the game has the state for, and does not draw itself."""
    drawn = draws_own_hud(spec)
    lacking = {
        Overlay.HEALTH: drawn or not (spec.has("health") or spec.has("points")),
        Overlay.ROUNDS: drawn or not any(spec.has(name) for name in ("wins", "round", "timer")),
        Overlay.MOVE: not spec.has("move"),
        Overlay.COMBO: drawn or not spec.has("combo"),
        Overlay.BOXES: not spec.can(Capability.HITBOXES),
        Overlay.METER: not has_meter(spec),
    }
    return frozenset(each for each in Overlay if not lacking.get(each))


@dataclass(frozen=True)
class SeatLabel:
    name: str
    decision_seconds: float | None = None
    keys: tuple[str, ...] = ()  # in the order of a pad's bits, while a person holds the seat
    hint: str = ""  # how to take the seat or give it back
    misses: int = 0  # decisions that came too late for their frame
    one_button_specials: bool = False


@dataclass(frozen=True)
class Scene:
    spec: GameSpec
    frame: int
    rows: Rows  # up to `HISTORY_FRAMES` of them, ending with this frame's
    picture: Picture
    seats: tuple[SeatLabel, SeatLabel]
    boxes: tuple[Box, ...] = ()
    mode: Mode = Mode.VERSUS

    @property
    def row(self) -> Row:
        row: Row = self.rows[-1]
        return row

    def label(self, field: str, seat: int) -> str:
        """Returns the name of a seat's value in a field of choices, or an empty string."""
        labels = self.spec.field(field).labels if self.spec.has(field) else ()
        value = int(self.row[field][seat]) if labels else -1
        return labels[value] if 0 <= value < len(labels) else ""

    def input_history(self, seat: int, limit: int) -> list[tuple[int, int]]:
        """Returns each pad with the frames for which it was held, the newest first."""
        pads = self.rows["pad"][::-1, seat]
        ends = [*(np.flatnonzero(pads[1:] != pads[:-1])[:limit] + 1).tolist(), len(pads)][:limit]
        starts = [0, *ends[:-1]]
        return [(int(pads[start]), end - start) for start, end in zip(starts, ends, strict=True)]

    def trail(self, seat: int) -> float:
        """Returns the health before the latest run of hits, which drains once they stop."""
        health = self.rows["health"][::-1, seat]
        now = float(health[0])
        ages = np.flatnonzero(health[1:] != health[:-1]).tolist()
        if not ages or ages[0] >= _TRAIL_HOLD + _TRAIL_DRAIN:
            return now
        before, later = now, ages[0]
        for age in ages:
            if age - later > _TRAIL_HOLD or health[age + 1] < before:
                break
            before, later = float(health[age + 1]), age
        return float(before - (before - now) * max(0, ages[0] - _TRAIL_HOLD) / _TRAIL_DRAIN)

    def combo(self, seat: int) -> int:
        """Returns the hits in the seat's combo, which lingers long enough to be read, or 0."""
        recent = self.rows["combo"][-_COMBO_LINGER:, seat]
        combos = recent[recent > 1]
        return int(combos[-1]) if len(combos) else 0


class RecentRows:
    """The last `HISTORY_FRAMES` rows of a match of any length."""

    def __init__(self, spec: GameSpec) -> None:
        self._buffer = np.empty(2 * HISTORY_FRAMES, spec.row_type)
        self._count = 0

    def add(self, rows: Rows) -> Rows:
        """Returns the recent rows, which no later call changes."""
        rows = rows[-HISTORY_FRAMES:]
        if self._count + len(rows) > len(self._buffer):
            kept = self._buffer[self._count - HISTORY_FRAMES : self._count]
            self._buffer = np.empty_like(self._buffer)
            self._buffer[:HISTORY_FRAMES] = kept
            self._count = HISTORY_FRAMES
        self._buffer[self._count : self._count + len(rows)] = rows
        self._count += len(rows)
        return self._buffer[max(0, self._count - HISTORY_FRAMES) : self._count]
