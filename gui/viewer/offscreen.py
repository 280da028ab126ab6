"""The viewer's overlays, in the form that an export takes."""

from collections.abc import Set

import cv2
import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage

from kumite.engine.game import Picture
from kumite.gui.viewer.overlays import render_scene, size_around
from kumite.gui.viewer.scene import Overlay
from kumite.gui.viewer.scene_builder import SceneBuilder
from kumite.replays.frames import Frame
from kumite.replays.playback import Playback
from kumite.replays.sharing.exporting import Overlays, Painter


def overlays_for_export(chosen: Set[Overlay]) -> Overlays:
    def painter_for(playback: Playback, picture_size: tuple[int, int]) -> Painter:
        spec, shown = playback.replay.header.spec, chosen - {Overlay.KEYS}
        return painter_at(playback, size_around(QSize(*picture_size), spec, shown), shown)

    return painter_for


def painter_at(playback: Playback, size: QSize, chosen: Set[Overlay]) -> Painter:
    """Returns a painter whose picture and overlays together have this size."""
    replay, shown = playback.replay, chosen - {Overlay.KEYS}  # a file takes no keys
    scenes = SceneBuilder(replay.header, playback.game)

    def paint(frame: Frame) -> Picture:
        return as_picture(render_scene(scenes.scene_in(replay, frame), size, shown))

    return paint


def as_picture(image: QImage) -> Picture:
    """Converts an image in `Format_RGB32` to an array of RGB pixels."""
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB), np.uint8)
