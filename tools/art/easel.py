"""A small RGBA canvas for stages, effects and the HUD, with hard pixel edges."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

from tools.art.baking import Pixels, Sprite

Point = tuple[float, float]
INK = "#140c1c"
_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) / 16 + 1 / 32


def rgba(colour: str) -> Pixels:
    return np.array(ImageColor.getcolor(colour, "RGBA"), np.uint8)


def blend(first: str, second: str, share: float) -> str:
    mixed = rgba(first) * (1 - share) + rgba(second) * share
    return "#" + bytes(np.rint(mixed).astype(np.uint8)).hex()


def ramp(colours: Sequence[str], steps: int) -> list[str]:
    """That many colours, evenly along the given ones."""
    places = np.linspace(0, len(colours) - 1.0001, steps)
    return [blend(colours[int(at)], colours[int(at) + 1], at % 1) for at in places]


def grown(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    padded = np.pad(mask, 1)
    return mask | padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]


class Easel:
    """Covers the given range of coordinates, with y downwards."""

    def __init__(self, left: int, top: int, right: int, bottom: int) -> None:
        self.left, self.top = left, top
        self.image = Image.new("RGBA", (right - left, bottom - top))
        self._pen = ImageDraw.Draw(self.image)
        self.y, self.x = np.mgrid[top:bottom, left:right]

    def _at(self, points: Sequence[Point]) -> list[Point]:
        return [(round(x - self.left), round(y - self.top)) for x, y in points]

    def polygon(self, colour: str, *points: Point) -> None:
        self._pen.polygon(self._at(points), colour)

    def line(self, colour: str, *points: Point, width: int = 1) -> None:
        self._pen.line(self._at(points), colour, width)

    def box(self, colour: str, x: float, y: float, width: float, height: float) -> None:
        self._pen.rectangle(self._at([(x, y), (x + width - 1, y + height - 1)]), colour)

    def oval(self, colour: str, x: float, y: float, across: float, down: float) -> None:
        self._pen.ellipse(self._at([(x - across, y - down), (x + across, y + down)]), colour)

    def shade(
        self,
        colours: Sequence[str],
        level: NDArray[np.floating],
        where: NDArray[np.bool_] | bool = True,
        dither: float = 0.6,
    ) -> None:
        """Paints `level`, from 0 to 1, in the given colours, dithered where they meet."""
        threshold = 0.5 + (_BAYER[self.y % 4, self.x % 4] - 0.5) * dither
        step = np.clip(level * (len(colours) - 1) + threshold, 0, len(colours) - 1).astype(int)
        painted = np.array([rgba(colour) for colour in colours])[step]
        mask = np.broadcast_to(where, step.shape)
        self.image.paste(Image.fromarray(painted), mask=Image.fromarray(mask))

    def solid(self) -> NDArray[np.bool_]:
        return np.asarray(self.image)[..., 3] > 0

    def outline(self, colour: str = INK) -> None:
        self.shade([colour], self.x * 0.0, grown(self.solid()) & ~self.solid())

    def stamp(self, sprite: Sprite, x: int = 0, y: int = 0) -> None:
        corner = (x + sprite.left - self.left, y + sprite.top - self.top)
        self.image.alpha_composite(Image.fromarray(sprite.pixels), corner)

    def sprite(self) -> Sprite:
        return Sprite(np.array(self.image), self.left, self.top)
