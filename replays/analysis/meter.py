"""The frame meter: what each fighter was doing in each frame of the newest exchange."""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.engine.rows import Phase, Rows, Stance
from kumite.engine.spec import GameSpec

CELLS = 80
_LULL = 20  # frames with both fighters free, after which a new exchange starts a new meter


class MeterSegment(NamedTuple):
    stance: Stance
    frames: int


class Timing(NamedTuple):
    """The frame data of a seat's newest attack, so far."""

    startup: int
    active: int
    recovery: int


class Meter(NamedTuple):
    runs: tuple[list[MeterSegment], list[MeterSegment]]  # by seat, oldest first, of equal length
    timings: tuple[Timing | None, Timing | None]
    # Frames by which seat 0 can act before seat 1, after the exchange's last blow.
    advantage: int | None


def has_meter(spec: GameSpec) -> bool:
    return spec.has("stance")


def meter_of(spec: GameSpec, rows: Rows) -> Meter:
    """Returns the meter at the last row. It rests while both are free, and skips the frames in
    which an impact holds both, so that its counts are the moves' frame data."""
    stance, frozen = rows["stance"], _frozen(spec, rows)
    fighting = rows["phase"] == Phase.FIGHT
    fighting[1:] |= fighting[:-1].copy()  # with the frame that decides a round
    kept = np.flatnonzero(fighting & ~frozen.all(axis=1))
    engaged = np.flatnonzero((stance[kept] != Stance.FREE).any(axis=1))
    if not len(engaged):
        return Meter(([], []), (None, None), None)
    apart = (np.diff(engaged) > _LULL) | (np.diff(np.cumsum(~fighting)[kept[engaged]]) > 0)
    lulls = np.flatnonzero(apart)
    frames = kept[engaged[lulls[-1] + 1 if len(lulls) else 0] : engaged[-1] + 1]
    first, second = (_runs(stance[frames[-CELLS:], seat]) for seat in (0, 1))
    own, other = (_timing(stance[frames[~frozen[frames, seat]], seat]) for seat in (0, 1))
    return Meter((first, second), (own, other), _advantage(spec, rows[frames[0] :]))


def _frozen(spec: GameSpec, rows: Rows) -> NDArray[np.bool_]:
    """Marks the frames in which hit stop or a super flash holds each seat."""
    frozen = np.zeros((len(rows), 2), bool)
    if spec.has("hit_stop"):
        frozen[1:] |= rows["hit_stop"][:-1] > 0
    if spec.has("flash"):
        frozen[1:] |= (rows["flash"][:-1] > 0).any(axis=1, keepdims=True)
    if spec.has("struck"):
        frozen &= rows["struck"] == 0
    return frozen


def _runs(stances: NDArray[np.int32]) -> list[MeterSegment]:
    return [
        MeterSegment(Stance(stance), len(list(run))) for stance, run in groupby(stances.tolist())
    ]


def _timing(stances: NDArray[np.int32]) -> Timing | None:
    found = _runs(stances)
    starts = [place for place, run in enumerate(found) if run.stance is Stance.STARTUP]
    if not starts:
        return None
    frames = dict.fromkeys((Stance.STARTUP, Stance.ACTIVE, Stance.RECOVERY), 0)
    for stance, length in found[starts[-1] :]:
        if stance not in frames:
            break
        frames[stance] += length
    return Timing(*frames.values())


def _advantage(spec: GameSpec, rows: Rows) -> int | None:
    """Predicts the advantage at the blow, and measures it once both have been free again."""
    if not (spec.has("struck") and spec.has("busy")):
        return None
    blows = np.flatnonzero(rows["struck"].any(axis=1))
    if not len(blows) or rows["phase"][blows[-1]] != Phase.FIGHT:
        return None
    busy = rows["busy"][blows[-1] :]
    ready = [np.flatnonzero(busy[:, seat] == 0) for seat in (0, 1)]
    if all(map(len, ready)):
        return int(ready[1][0] - ready[0][0])
    return int(busy[0, 1] - busy[0, 0])
