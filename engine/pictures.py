"""The picture and the sound of an observation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kumite.engine.checks import Shape
from kumite.engine.game import Picture, Sound


def resized(picture: Picture, shape: Shape) -> Picture:
    """Grey first, then bilinear, which is what models trained on DIAMBRA saw."""
    import cv2  # slow to load, and seldom needed

    height, width, grey = shape
    changed: NDArray[np.generic] = picture
    if grey and picture.shape[2] == 3:
        changed = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    if height:
        changed = cv2.resize(np.asarray(changed), (width, height), interpolation=cv2.INTER_LINEAR)
    return np.asarray(changed, np.uint8).reshape(*changed.shape[:2], -1)


def stacked(pictures: Sequence[Picture]) -> Picture:
    """Joined on the channel axis."""
    if len(pictures) == 1:
        return pictures[0]
    import cv2

    if len(pictures) * pictures[0].shape[2] <= 4:  # many times faster than NumPy
        return np.asarray(cv2.merge(list(pictures)), np.uint8)
    return np.concatenate(pictures, axis=2)


def with_sound(heard: NDArray[np.int16], sound: Sound) -> NDArray[np.int16]:
    """`heard`, moved on by the mix of all of `sound`'s tracks."""
    mix = sound.sum(axis=0, dtype=np.int32).clip(-(2**15), 2**15 - 1).astype(np.int16)
    return np.concatenate((heard, mix))[-len(heard) :]
