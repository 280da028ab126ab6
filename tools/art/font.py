"""Dojo's lettering: strokes with cut corners on a grid of 4 by 6, at any size and weight."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from tools.art.baking import Sprite
from tools.art.easel import INK, Easel, grown

# Each stroke is a run of x and y digits.
_STROKES = {
    "A": "060110304146 0444",
    "B": "06003041423303 3344453606",
    "C": "4130100105163645",
    "D": "00304145360600",
    "E": "40000646 0333",
    "F": "400006 0333",
    "G": "40100105164643 2343",
    "H": "0006 4046 0343",
    "I": "1030 2026 1636",
    "J": "4045361605",
    "K": "0006 402303 2346",
    "L": "000646",
    "M": "0600234046",
    "N": "06004640",
    "O": "103041453616050110",
    "P": "06003041423303",
    "Q": "103041453616050110 2446",
    "R": "06003041423303 2346",
    "S": "40100102133344453606",
    "T": "0040 2026",
    "U": "000516364540",
    "V": "002640",
    "W": "0006234640",
    "X": "0046 4006",
    "Y": "0001234140 2326",
    "Z": "00400646",
    "0": "103041453616050110",
    "1": "112026 1636",
    "2": "0110304142050646",
    "3": "003041423313 3344453606",
    "4": "000444 3036",
    "5": "4000033344453606",
    "6": "301001051636454433 0333",
    "7": "0040412426",
    "8": "133342413010010213 1304051636454433",
    "9": "163645413010010213 1343",
    "!": "0003 0606",
    ".": "0606",
    " ": "",
}
_FINE = 4
GOLD = ("#fffbe0", "#ffe45a", "#ffb020", "#f06a10", "#ffc040")
FIRE = ("#fff4b0", "#ffb030", "#f84818", "#b01018", "#f05020")
STEEL = ("#ffffff", "#ffffff", "#c8e4ff", "#78a0e8", "#d8f0ff")


def lettering(
    text: str, size: float, colours: Sequence[str], y: int, slant: float = 0.2, align: float = 0.5
) -> Sprite:
    """Outlined text, `size` pixels to a grid step, with its middle on line `y`."""
    weight = max(1, round(size * 1.4))
    margin = weight + 6
    height = round(6 * size) + 2 * margin
    fine = np.zeros((height * _FINE, round(len(text) * 7 * size + 3 * margin) * _FINE), np.uint8)
    x = float(margin)
    for letter in text:
        strokes = [np.array(list(map(int, run))).reshape(-1, 2) for run in _STROKES[letter].split()]
        first = min((stroke[:, 0].min() for stroke in strokes), default=0)
        last = max((stroke[:, 0].max() for stroke in strokes), default=1)
        wide = 1.25 if letter in "MW" and size > 1 else 1
        for stroke in strokes:
            points = (stroke - (first, 0)) * (size * wide, size) + (x, margin)
            for start, end in pairwise(points):
                # A square nib, dragged along the stroke.
                nib = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (weight - 1 / _FINE)
                corners = np.concatenate([start + nib, end + nib])
                corners[:, 0] += slant * (margin + 6 * size - corners[:, 1])
                hull = cv2.convexHull(np.rint(corners * _FINE).astype(np.int32))
                cv2.fillConvexPoly(fine, hull, 255)
        x += round((last - first) * size * wide + weight + max(1, size * 0.55) + (1 < size < 2))
    mask = cv2.resize(fine, None, fx=1 / _FINE, fy=1 / _FINE, interpolation=cv2.INTER_AREA) > 120
    columns = np.nonzero(mask.any(axis=0))[0]
    left, top = -round(columns[0] + align * np.ptp(columns)), y - (height + weight) // 2
    easel = Easel(left, top, left + mask.shape[1], top + height)
    down = (easel.y - top - margin) / (6 * size + weight - 1)
    rim = grown(grown(mask)) if size > 2.5 else grown(mask)
    for drop in range(1 + round(size / 2)):
        easel.shade([INK], down, np.roll(rim, (drop, drop // 2), (0, 1)))
    easel.shade(colours, down, mask, dither=0.4 if size > 2 else 0)
    if size > 2.5:
        easel.shade(["#ffffff"], down, mask & ~np.roll(mask, 1, 0))
        easel.shade([colours[3]], down, grown(mask) & ~mask & np.roll(mask, 1, 0))
    return easel.sprite()
