"""Exports a match, a range of it or one frame. The file's suffix gives the format."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TypeAlias

import numpy as np

from kumite.engine.game import Game, Picture, Sound
from kumite.engine.spec import Capability, GameSpec
from kumite.errors import KumiteError, UsageError, unknown
from kumite.replays.frames import Frame
from kumite.replays.playback import Playback
from kumite.replays.replay import Replay
from kumite.replays.store import Store
from kumite.system.files import replacing
from kumite.system.progress import Progress, as_stage, no_progress

# Gives a frame's picture, in red, green and blue, always of one size, which is even.
Painter: TypeAlias = Callable[[Frame], Picture]
# Makes the painter that puts overlays round a picture of this width and height.
Overlays: TypeAlias = Callable[[Playback, tuple[int, int]], Painter]

LARGEST_SCALE = 8

_USUAL_HEIGHT = 400  # at least; but half of it for a plain GIF
_LARGEST_HEIGHT = 2160
_GIF_RATE = 20
_PALETTE_SAMPLES = 12


class ExportFormat(StrEnum):
    MP4 = ".mp4"
    GIF = ".gif"
    PNG = ".png"
    KUMITE = ".kumite"

    @classmethod
    def of(cls, path: Path) -> "ExportFormat":
        try:
            return cls(path.suffix.casefold())
        except ValueError:
            raise unknown("kind of file", path.suffix, cls) from None


@dataclass(frozen=True)
class Export:
    path: Path
    frames: range | None = None  # all of them; a PNG shows the first of a range
    overlays: Overlays | None = None
    scale: int | None = None  # times the game's own height


def usual_scale(spec: GameSpec, form: ExportFormat, overlaid: bool) -> int:
    wanted = _USUAL_HEIGHT / (2 if form is ExportFormat.GIF and not overlaid else 1)
    return min(math.ceil(wanted / spec.height), LARGEST_SCALE)


def picture_size(spec: GameSpec, scale: int) -> tuple[int, int]:
    """Returns the width and height, in the shape of the game's screen."""
    height = min(spec.height * scale, _LARGEST_HEIGHT)
    return 2 * max(round(height * spec.aspect / 2), 1), height + height % 2


def export(
    store: Store,
    replay: Replay,
    wanted: Export,
    progress: Progress = no_progress,
    game: Game | None = None,
) -> None:
    """A file that is there already is replaced, but only by a finished one."""
    form = ExportFormat.of(wanted.path)
    if form is ExportFormat.KUMITE:
        from kumite.replays.sharing import portable

        if wanted.frames not in (None, range(len(replay))):
            raise UsageError("A .kumite file holds a whole match. Export a range as MP4 or GIF.")
        bookmarks = [] if replay.record.id is None else store.bookmarks(replay.record.id)
        with replacing(wanted.path) as draft:
            portable.write(draft, replay, bookmarks)
        return
    frames = range(len(replay)) if wanted.frames is None else wanted.frames
    if not len(replay):
        raise KumiteError(f"Match {replay.record.id} has no frames to show: it ended at once.")
    if not 0 <= frames.start < frames.stop <= len(replay):
        raise UsageError(
            f"This replay has frames 0 to {len(replay) - 1}. Choose frames among those, and a "
            "first one that is not after the last."
        )
    spec = replay.header.spec
    scale = wanted.scale or usual_scale(spec, form, wanted.overlays is not None)
    with ExitStack() as cleanup:
        draft = cleanup.enter_context(replacing(wanted.path))
        playback = cleanup.enter_context(Playback(replay, game))
        if playback.problem:
            raise KumiteError(f"{playback.problem} A .kumite file can be exported even so.")
        paint = (wanted.overlays or _plain)(playback, picture_size(spec, scale))
        writing = as_stage(progress, f"Writing {wanted.path.name}")
        _write(form, draft, playback, frames, paint, writing)


def _plain(playback: Playback, size: tuple[int, int]) -> Painter:
    import cv2

    def paint(frame: Frame) -> Picture:
        if frame.picture is None:
            return np.zeros((*size[::-1], 3), np.uint8)
        whole = all(
            new % old == 0 for new, old in zip(size, frame.picture.shape[1::-1], strict=True)
        )
        # When it enlarges, the second keeps edges sharp, and pixels of uneven width from showing.
        method = cv2.INTER_NEAREST if whole else cv2.INTER_AREA
        return np.asarray(cv2.resize(frame.picture, size, interpolation=method), np.uint8)

    return paint


def _write(
    form: ExportFormat,
    path: Path,
    playback: Playback,
    frames: range,
    paint: Painter,
    progress: Progress,
) -> None:
    from kumite.replays.sharing import media

    spec = playback.replay.header.spec

    def played(every: int, audible: bool = False) -> Iterator[tuple[Picture, Sound | None]]:
        for index in frames[::every]:
            progress("Drawing", (index - frames.start) / len(frames))
            frame = playback.frame(index, audible)
            yield paint(frame), frame.sound

    if form is ExportFormat.PNG:
        media.write_png(path, paint(playback.frame(frames.start)))
    elif form is ExportFormat.MP4:
        sound_rate = spec.sound_rate if spec.can(Capability.SOUND) else 0
        media.write_mp4(path, played(1, audible=True), spec.frame_rate, sound_rate)
    else:
        sampled = frames[:: math.ceil(len(frames) / _PALETTE_SAMPLES)]
        samples = [paint(playback.frame(index)) for index in sampled]
        every = max(round(spec.frame_rate / _GIF_RATE), 1)
        pictures = (picture for picture, _ in played(every))
        media.write_gif(path, pictures, samples, every / spec.frame_rate)
