"""The viewer's overlays, in the form that an export takes."""

from collections.abc import Set

import cv2
import numpy as np
from PySide6.QtCore import QSize

from kumite.engine.game import Picture
from kumite.gui.viewer.overlays import render_scene, size_around
from kumite.gui.viewer.scene import HISTORY_FRAMES, Overlay
from kumite.gui.viewer.staging import Staging
from kumite.replays.exchange.exporting import Overlays, Painter
from kumite.replays.frames import Frame
from kumite.replays.playback import Playback


def overlays_for_export(chosen: Set[Overlay]) -> Overlays:
    shown = chosen - {Overlay.KEYS}  # a file takes no keys

    def painter_for(playback: Playback, picture_size: tuple[int, int]) -> Painter:
        replay = playback.replay
        staging = Staging(replay.header, playback.game)
        size = size_around(QSize(*picture_size), replay.header.spec, shown)

        def paint(frame: Frame) -> Picture:
            rows = replay.rows[max(0, frame.index + 1 - HISTORY_FRAMES) : frame.index + 1]
            image = render_scene(staging.scene(frame, rows), size, shown)
            pixels = np.frombuffer(image.constBits(), np.uint8).reshape(size.height(), -1, 4)
            return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB), np.uint8)

        return paint

    return painter_for
