"""Resizes and stacks pictures. OpenCV is slow to load, so it is imported only when needed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kumite.engine.checks import Shape
from kumite.engine.game import FrameShape, Picture, Sound


def resized(picture: Picture, shape: Shape) -> Picture:
    """Makes it grey first and then resizes bilinearly, as models trained on DIAMBRA saw it."""
    import cv2

    height, width, grey = shape
    changed: NDArray[np.generic] = picture
    if grey and picture.shape[2] == 3:
        changed = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    if height:
        changed = cv2.resize(np.asarray(changed), (width, height), interpolation=cv2.INTER_LINEAR)
    return np.asarray(changed, np.uint8).reshape(*changed.shape[:2], -1)


def in_shape(picture: Picture, shape: FrameShape) -> Picture:
    """Returns a new array, averaged by area, for a game that draws only at its own size."""
    import cv2

    size = (shape.width or picture.shape[1], shape.height or picture.shape[0])
    result = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if shape.grey else picture.copy()
    if size != picture.shape[1::-1]:
        result = cv2.resize(result, size, interpolation=cv2.INTER_AREA)
    return np.asarray(result, np.uint8).reshape(size[1], size[0], -1)


def stacked(pictures: Sequence[Picture]) -> Picture:
    """Joins the pictures on the channel axis."""
    if len(pictures) == 1:
        return pictures[0]
    import cv2

    if len(pictures) * pictures[0].shape[2] <= 4:  # many times faster than NumPy
        return np.asarray(cv2.merge(list(pictures)), np.uint8)
    return np.concatenate(pictures, axis=2)


def with_sound(heard: NDArray[np.int16], sound: Sound) -> NDArray[np.int16]:
    """Appends the mix of `sound`'s tracks to `heard`, and drops as much from its start."""
    mix = sound.sum(axis=0, dtype=np.int32).clip(-(2**15), 2**15 - 1).astype(np.int16)
    return np.concatenate((heard, mix))[-len(heard) :]
