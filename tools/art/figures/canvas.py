"""Turns outlines into shaded, inked pixel art. A point is a complex number, with y upwards."""

from collections.abc import Sequence
from enum import IntEnum
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from kumite.games.dojo.picture.sheets import STRIKING
from tools.art.baking import Sprite
from tools.art.easel import grown

Path: TypeAlias = Sequence[complex] | NDArray[np.complex128]
_Window: TypeAlias = tuple[slice, slice]

SHADES = 6  # the ink of outlines, and then from shadow to highlight
_STEPS = (0.17, 0.4, 0.64, 0.9)
_FINE = 3
_LIGHT = (0.46, -0.62, 0.63)  # from above, in front of the fighter


class Stuff(IntEnum):
    SKIN = 1
    HAIR = 2
    TOP = 3
    LEGS = 4
    TRIM = 5
    ACCENT = 6
    WRAP = 7
    METAL = 8
    LEATHER = 9
    WHITE = 10
    IRIS = 11
    MOUTH = 12
    GLOW = 13
    SMEAR = 14


def smooth(points: Path, closed: bool = True) -> NDArray[np.complex128]:
    """Cuts corners twice. A point given twice stays sharp."""
    path = np.asarray(points, complex)
    for _ in range(2):
        ahead = np.roll(path, -1)
        cut = np.stack([0.75 * path + 0.25 * ahead, 0.25 * path + 0.75 * ahead], 1).ravel()
        path = cut if closed else np.concatenate([path[:1], cut[:-2], path[-1:]])
    return path


def disc(centre: complex, radius: float) -> NDArray[np.complex128]:
    return centre + radius * np.exp(2j * np.pi * np.arange(16) / 16)


def band(points: Path, widths: Sequence[float]) -> NDArray[np.complex128]:
    """The outline of a smooth stroke whose width runs through the given ones."""
    path = smooth(points, closed=False)
    along = np.gradient(path)
    half = np.interp(np.linspace(0, 1, len(path)), np.linspace(0, 1, len(widths)), widths) / 2
    across = 1j * along / (np.abs(along) + 1e-9) * half
    return np.concatenate([path + across, (path - across)[::-1]])


class Canvas:
    """Forms are laid from back to front. Details stay inside the form laid last."""

    def __init__(self, left: int, top: int, width: int, height: int, zoom: float = 1) -> None:
        self.left, self.top, self.zoom = left, top, zoom
        self.striking = False
        self.mirrored = False
        self.tone = 0.0  # added to the light of new forms: far limbs are darker
        self._stuff = np.zeros((height, width), np.uint8)
        self._light = np.zeros((height, width), np.float32)
        self._layer = np.zeros((height, width), np.uint8)
        self._strikes = np.zeros((height, width), bool)
        self._last = np.zeros((height, width), bool)
        self._layers = 0

    def _raster(self, outlines: Sequence[Path]) -> tuple[_Window, NDArray[np.uint8]]:
        flipped = (np.negative(path) if self.mirrored else np.conj(path) for path in outlines)
        paths = [path * self.zoom - complex(self.left, self.top) for path in flipped]
        every = np.concatenate(paths)
        height, width = self._stuff.shape
        x, y = (
            min(max(int(v.min()) - 1, 0), n - 1)
            for v, n in ((every.real, width), (every.imag, height))
        )
        right = max(x + 1, min(int(every.real.max()) + 2, width))
        bottom = max(y + 1, min(int(every.imag.max()) + 2, height))
        fine = np.zeros(((bottom - y) * _FINE, (right - x) * _FINE), np.uint8)
        for path in paths:
            exact = ((path - complex(x, y)) * _FINE - (0.5 + 0.5j)) * 16
            cv2.fillPoly(
                fine, [exact.view(float).reshape(-1, 2).round().astype(np.int32)], 255, shift=4
            )
        return (slice(y, bottom), slice(x, right)), fine

    @staticmethod
    def _reduce(fine: NDArray[np.generic]) -> NDArray[np.float32]:
        size = (fine.shape[1] // _FINE, fine.shape[0] // _FINE)
        return cv2.resize(fine.astype(np.float32), size, interpolation=cv2.INTER_AREA)

    def _lit(self, fine: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The light on the shape, blown up like a cushion."""
        depth = cv2.distanceTransform(fine, cv2.DIST_L2, 5)
        radius = max(float(depth.max()), 1)
        height = cv2.GaussianBlur(np.sqrt(depth * (2 * radius - depth)), (0, 0), 0.6 + radius / 7)
        dx, dy = (
            self._reduce(cv2.Sobel(height, -1, *axis, scale=-0.15)) for axis in ((1, 0), (0, 1))
        )
        facing = (dx * _LIGHT[0] + dy * _LIGHT[1] + _LIGHT[2]) / np.sqrt(dx * dx + dy * dy + 1)
        return 0.2 + 0.76 * facing

    def form(self, stuff: Stuff, *outlines: Path, joined: bool = False, flat: float = 0) -> None:
        """A solid part. Unless it is `joined` to the last, it is inked and casts a shadow."""
        window, fine = self._raster(outlines)
        inside = self._reduce(fine) > 140
        self._last[:] = False
        self._last[window] = inside
        if not joined:
            self._layers += 1
            drop = round(2 * self.zoom**0.6)
            self._light[drop:, : -drop // 2][self._last[:-drop, (drop + 1) // 2 :]] -= 0.2
        self._stuff[window][inside] = stuff
        self._light[window][inside] = self._lit(fine)[inside] * (1 - flat) + 0.72 * flat + self.tone
        self._layer[window][inside] = self._layers
        self._strikes[window][inside] = self.striking

    def _detail(self, *outlines: Path) -> tuple[_Window, NDArray[np.bool_], NDArray[np.uint8]]:
        window, fine = self._raster(outlines)
        return window, (self._reduce(fine) > 135) & self._last[window], fine

    def paint(self, stuff: Stuff, *outlines: Path, light: float | None = None) -> None:
        window, inside, _ = self._detail(*outlines)
        self._stuff[window][inside] = stuff
        if light is not None:
            self._light[window][inside] = light

    def bulge(self, outline: Path, strength: float = 0.6) -> None:
        """A muscle, or a swell of cloth."""
        window, inside, fine = self._detail(smooth(outline))
        self._light[window][inside] += strength * (self._lit(fine)[inside] - 0.56)

    def crease(self, points: Path, depth: float = 0.3, width: float = 1.2) -> None:
        """A tapered fold. A negative depth makes a glint."""
        width /= self.zoom**0.4
        window, inside, _ = self._detail(band(points, (width / 3, width, width / 3)))
        self._light[window][inside] -= depth

    def glow(self, stuff: Stuff, outline: Path, light: float) -> None:
        """Light in the air, which has no ink round it."""
        window, fine = self._raster([outline])
        inside = self._reduce(fine) > 135
        self._stuff[window][inside] = stuff
        self._light[window][inside] = light
        self._layer[window][inside] = 0
        self._strikes[window][inside] = False

    def sprite(self) -> Sprite:
        stuff, layer = self._stuff.copy(), self._layer
        shade = 1 + np.digitize(self._light, _STEPS)
        shade[self._light < -1] = 0
        outside = grown(layer > 0) & (layer == 0)
        for step in ((1, 0), (0, 1), (0, -1), (-1, 0)):
            beside = np.roll(layer, step, (0, 1))
            covered = (layer > 0) & (beside > layer)
            shade[covered] = np.minimum(shade[covered], 1 if step == (-1, 0) else 0)
            edge = outside & (beside > 0)
            stuff[edge], shade[edge] = np.roll(self._stuff, step, (0, 1))[edge], 0
        indices = (stuff * SHADES + shade) * (stuff > 0) + STRIKING * self._strikes
        return Sprite(indices.astype(np.uint8), self.left, self.top)
