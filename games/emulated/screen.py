"""Brings an emulator's picture to the size that the game file, or a caller, asks for."""

import cv2
import numpy as np

from kumite.engine.game import Picture
from kumite.games.emulated.gamefiles.tables import ScreenTable


def fit_to_screen(picture: Picture, screen: ScreenTable, crop: tuple[int, int] | None) -> Picture:
    """Some boards change their resolution as they run. A game's pictures have one size."""
    if crop:
        left, top = crop
        cropped = picture[top : top + screen.height, left : left + screen.width]
        picture = cropped if cropped.size else picture
    if picture.shape[:2] == (screen.height, screen.width):
        return picture
    return np.asarray(
        cv2.resize(picture, (screen.width, screen.height), None, 0, 0, cv2.INTER_NEAREST)
    )
