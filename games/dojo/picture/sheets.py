"""Reads the baked sprite sheets and their index."""

import json
import struct
import zlib
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.errors import EngineError
from kumite.games.dojo.names import SCENES
from kumite.resources import RESOURCES

SHEETS = RESOURCES / "dojo" / "sheets"
SPARK_CELS, SHOT_CELS, DUST_CELS, STAR_CELS, FLASH_CELS = 6, 4, 5, 6, 8
# In a fighter's sheet, the limb that strikes has the same colours at indices this much higher.
STRIKING = 128


class Group(IntEnum):
    """A run of sprites. A fighter's is `FIGHTER + character * OUTFITS + outfit`."""

    SHADOW = 0  # from small to large
    SPARK = 1  # by kind and cel
    SHOT = 2  # by special and cel
    DUST = 3
    STAR = 4
    DIM = 5
    FLASH = 6
    PANEL = 7  # the top by rounds to win, then the bottom by stocks
    BAR = 8
    FACE = 9  # by character and outfit
    NAME = 10  # by character and seat
    TIMER_DIGIT = 11  # white, then red
    COMBO_DIGIT = 12
    STAGE_NUMBER = 13
    BADGE = 14  # then the small letters of names, and the large ones of banners
    BANNER = 15
    ROUND_BANNER = 16
    WINNER_BANNER = 17
    SCENERY = 18  # and one more group for each further scene
    FIGHTER = SCENERY + SCENES  # by move and cel


class Bar(IntEnum):
    HEALTH = 0
    LOW_HEALTH = 1
    TRAIL = 2
    STUN = 3
    SUPER = 4
    FULL_SUPER = 5


class Badge(IntEnum):
    WIN = 0
    STOCK = 1
    HITS = 2
    PRACTICE = 3
    ENDLESS = 4
    COUNTER = 5


class BannerText(IntEnum):
    FIGHT = 0
    KNOCKOUT = 1
    TIME = 2
    DRAW = 3
    PERFECT = 4


def record_of(*columns: str) -> np.dtype[np.void]:
    return np.dtype([(column, np.int64) for column in columns], align=True)


# A piece of scenery. `depth` is how far it moves with the camera, in 256ths, and `lean` what each
# line down adds to that, in 65536ths: a floor in perspective. It drifts in 16ths of a pixel.
_PROP = record_of(
    "scene", "sprite", "cels", "cel_frames", "x", "y", "depth", "lean", "drift_x", "drift_y"
)
# `left` and `top` are from the point that the sprite is placed by.
_SPRITE = record_of("start", "stride", "width", "height", "left", "top", "palette")


class Sheets(NamedTuple):
    indices: NDArray[np.uint8]  # every sheet's pixels, end to end
    palettes: NDArray[np.uint8]  # palettes by 256 by red, green, blue and opacity
    sprites: NDArray[np.void]
    groups: NDArray[np.int64]  # each group's first sprite, and then the number of sprites
    scenery: NDArray[np.void]  # from back to front

    def sprite(self, group: int, number: int) -> tuple[NDArray[np.uint8], int, int]:
        """A sprite's palette indices, and its left and top."""
        start, stride, width, height, left, top, _ = self.sprites[self.groups[group] + number]
        lines = start + stride * np.arange(height)
        return self.indices[lines[:, None] + np.arange(width)], int(left), int(top)


@cache
def sheets() -> Sheets:
    try:
        return _read(json.loads((SHEETS / "index.json").read_bytes()))
    except (OSError, ValueError, KeyError, struct.error, zlib.error) as error:
        raise EngineError(
            f"Dojo's art in {SHEETS} is damaged ({error}). Install Kumite again."
        ) from error


def _read(index: dict[str, Any]) -> Sheets:
    images: list[NDArray[np.uint8]] = []
    palettes: list[bytes] = []
    groups: dict[int, NDArray[np.int64]] = {}
    for name, sheet in index["sheets"].items():
        image = _read_png((SHEETS / f"{name}.png").read_bytes())
        start, stride = sum(earlier.size for earlier in images), image.shape[1]
        images.append(image.reshape(-1))
        for first_group, places in sheet["groups"].items():
            x, y, *rest = np.array(places, np.int64).reshape(-1, 6).T
            # The same pixels make one group for each of the sheet's palettes.
            for swap in range(len(sheet["palettes"])):
                columns = (start + y * stride + x + 1, stride, *rest, len(palettes) + swap)
                groups[int(first_group) + swap] = np.stack(np.broadcast_arrays(*columns), axis=1)
        palettes += map(bytes.fromhex, sheet["palettes"])
    runs = [groups[group] for group in range(len(groups))]
    return Sheets(
        np.concatenate(images),
        np.frombuffer(b"".join(palettes), np.uint8).reshape(-1, 256, 4).copy(),
        np.ascontiguousarray(np.concatenate(runs)).view(_SPRITE).ravel(),
        np.cumsum([0, *map(len, runs)], dtype=np.int64),
        np.array(index["scenery"], np.int64).view(_PROP).ravel(),
    )


def _read_png(data: bytes) -> NDArray[np.uint8]:
    """The lines of an indexed PNG, each after its filter byte. OpenCV would give only colours."""
    width, height = struct.unpack_from(">II", data, 16)
    packed = []
    at = 8
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"IDAT":
            packed.append(data[at + 8 : at + 8 + size])
        at += size + 12
    lines = np.frombuffer(zlib.decompress(b"".join(packed)), np.uint8).reshape(height, width + 1)
    if lines[:, 0].any():
        raise ValueError("a sheet has filtered lines")
    return lines
