"""What the stages share. x is from the middle of the screen, and y down from its top."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from kumite.games.dojo.names import CAMERA_REACH, FLOOR_LINE, SCREEN_HEIGHT, SCREEN_WIDTH
from tools.art.baking import Sprite
from tools.art.easel import Easel, blend, rgba
from tools.art.figures.canvas import Canvas, Stuff, band, disc, smooth
from tools.art.figures.cast.ren import Ren
from tools.art.figures.sprites import palette

FAR, MIDDLE, NEAR = 32, 96, 192  # depths, in 256ths of the camera's movement
BACK_EDGE = 172  # of the floor, where the depth is NEAR
_SHAKE = 6
_DEPTH_PER_LINE = (1 - NEAR / 256) / (FLOOR_LINE - BACK_EDGE)

Field = NDArray[np.float64]


class Piece(NamedTuple):
    cels: Sequence[Sprite]
    depth: int
    x: int = 0
    y: int = 0
    cel_frames: int = 8
    lean: int = 0
    drift: tuple[int, int] = (0, 0)


def layer(depth: float, top: int = -_SHAKE, bottom: int = BACK_EDGE + 4) -> Easel:
    """Wide enough for wherever the camera goes."""
    half = SCREEN_WIDTH // 2 + round(CAMERA_REACH * depth / 256) + 8
    return Easel(-half, top, half, bottom)


def floor_layer() -> tuple[Easel, Field, Field]:
    """With each pixel's place on the ground: across, and away from the viewer."""
    easel = layer(310, BACK_EDGE, SCREEN_HEIGHT + _SHAKE)
    depth = NEAR / 256 + (easel.y - BACK_EDGE) * _DEPTH_PER_LINE
    return easel, easel.x / depth, 400 / depth


def floor_piece(easel: Easel) -> Piece:
    return Piece([easel.sprite()], NEAR, lean=round(_DEPTH_PER_LINE * 65536))


def clouds(easel: Easel, across: float, down: float, seed: int) -> Field:
    """Smooth noise from about -1 to 1, with features of the given size."""
    random = np.random.default_rng(seed)
    height, width = easel.x.shape
    total = np.zeros((height, width))
    for octave in (1, 2, 4):
        coarse = random.uniform(
            -1, 1, (int(height * octave / down) + 2, int(width * octave / across) + 2)
        )
        total += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC) / octave
    return total * 0.75


def scatter(*cells: Field) -> Field:
    """A steady value from 0 to 1 for each cell of a grid."""
    return (
        np.sin(sum(np.floor(cell) * (12.99 + 65.2 * n) for n, cell in enumerate(cells)))
        * 437.585
        % 1
    )


def edges(cells: Field, axis: int) -> NDArray[np.bool_]:
    return np.floor(cells) != np.roll(np.floor(cells), 1, axis)


def mountains(
    easel: Easel,
    peaks: Sequence[tuple[int, int]],
    colours: Sequence[str],
    seed: int,
    snow: Sequence[str] = (),
) -> None:
    rough = clouds(easel, 14, 22, seed)
    for x, top in peaks:
        below = easel.y - top - np.abs(easel.x - x) ** 0.92 * 0.85 - 3 * rough[:1]
        lit = (easel.x - x + 0.45 * (easel.y - top) * rough * 2.2 > 0) * 0.45
        easel.shade(colours, 0.1 + lit + (easel.y - top) / 190, below > 0)
        if snow:
            easel.shade(snow, lit * 2.2, (below > 0) & (easel.y - top < 22 + 16 * rough))


def foliage(
    easel: Easel, x: int, y: int, across: int, down: int, colours: Sequence[str], seed: int
) -> None:
    random = np.random.default_rng(seed)
    leaves = clouds(easel, 4, 3, seed)
    clumps = random.uniform(-1, 1, (across * down // 34, 2))
    for dx, dy in sorted(clumps[np.hypot(*clumps.T) < 1].tolist(), key=lambda clump: -clump[1]):
        size = random.uniform(7, 13)
        u, v = (easel.x - x - dx * across) / size, (easel.y - y - dy * down) / size * 1.5
        easel.shade(
            colours,
            0.5 - 0.36 * v + 0.12 * u - 0.15 * dy + 0.25 * leaves,
            np.hypot(u, v) + 0.3 * leaves < 1,
            0,
        )


def pillar(
    easel: Easel, x: float, half: float, top: int, bottom: int, colours: Sequence[str]
) -> None:
    across = (easel.x - x) / half
    easel.shade(
        colours,
        0.95 - 0.7 * np.abs(across - 0.35),
        (np.abs(across) <= 1) & (easel.y >= top) & (easel.y < bottom),
    )


def roof(easel: Easel, x: int, y: int, half: int, height: int, colours: Sequence[str]) -> None:
    """Tiled, with eaves that turn up. `y` is its lower edge."""
    out = np.abs(easel.x - x) / half
    eave = y - height * 0.4 * out**4
    ridge = y - height + height * 0.6 * np.clip((out - 0.45) / 0.5, 0, 1) ** 0.6 - 1
    inside = (out <= 1) & (easel.y <= eave) & (easel.y >= ridge)
    easel.shade(
        colours, 0.25 + 0.3 * (easel.x % 4 < 2) + 0.3 * (eave - easel.y) / height, inside, 0
    )
    easel.shade(colours, out * 0 + 1, inside & (eave - easel.y < 1))
    easel.shade(colours, out * 0, (out < 0.95) & (easel.y > eave) & (easel.y <= eave + 2))


def flames(half: int, height: int) -> list[Sprite]:
    cels = []
    for cel in range(4):
        easel = Easel(-half - 2, -height - 4, half + 3, 1)
        up = -easel.y / height
        heat = 1.05 - up - (easel.x / half) ** 2 * 0.8 + 0.55 * up * clouds(easel, 5, 12, cel)
        easel.shade(("#c83818", "#f07018", "#ffb030", "#ffe890"), heat, heat > 0.18, 0)
        cels.append(easel.sprite())
    return cels


def specks(colours: Sequence[str], size: int, drift: tuple[int, int], count: int) -> list[Piece]:
    """Petals, embers or snow, blowing across the whole screen."""
    cels = []
    for cel, colour in enumerate(colours):
        easel = Easel(-4, -4, 5, 5)
        easel.box(colour, cel % 2, 0, size, size - cel % 2 * (size > 1))
        cels.append(easel.sprite())
    random = np.random.default_rng(count)
    return [
        Piece(
            cels,
            230,
            n * 512 // count,
            int(random.integers(224)),
            9,
            0,
            (drift[0] + n % 5, drift[1] + n % 4),
        )
        for n in range(count)
    ]


def onlooker(seed: int, robe: str, haze: str, hat: bool) -> list[Sprite]:
    """Someone small and dim who cheers, standing on the point that they are placed by."""
    colours = palette(Ren, seed % 4).astype(float)
    colours[Stuff.TOP * 6 :][:6] = [rgba(blend("#181028", robe, share / 5)) for share in range(6)]
    colours[:, :3] = colours[:, :3] * 0.45 + rgba(haze)[:3] * 0.45
    cels = []
    for lift in (0, 0.5, 1, 0.5):
        canvas = Canvas(-24, -66, 48, 68, 0.9 + seed % 3 * 0.05)
        neck = 37j + lift * 1.5j
        canvas.form(
            Stuff.TOP, smooth([-8, -8, -7 + 20j, neck - 9, neck + 1j, neck + 9, 7 + 20j, 8, 8])
        )
        canvas.paint(Stuff.LEATHER, [-9 + 19j, 9 + 19j, 9 + 22j, -9 + 22j])
        canvas.crease([neck - 3, neck - 7j, 3 + 22j], 0.4)
        canvas.crease([2 + 18j, 1 + 9j, 3], 0.3)
        for side in (-1, 1):
            raised = seed % 3 == 2 or side == seed % 2 * 2 - 1
            elbow = neck + (12 * side + 4j * lift if raised else 10 * side - 11j)
            fist = elbow + (9j - side * (3 - 3 * lift) if raised else -7 * side - 2j)
            canvas.form(Stuff.SKIN, band([elbow, fist], (3.6, 3)), disc(fist, 2.3))
            canvas.form(
                Stuff.TOP,
                band([neck + 5 * side - 2j, elbow], (5, 5.5)),
                disc(elbow, 2.4),
                joined=True,
            )
        head = neck + 5j
        canvas.form(Stuff.SKIN, disc(head, 4.6), disc(head - 1.5j, 3.8), flat=0.4)
        canvas.paint(
            Stuff.HAIR, head + np.array([-6 - 1j, -3 + 2.4j, 3 + 2.4j, 6 - 1j, 6 + 6j, -6 + 6j])
        )
        canvas.paint(
            Stuff.SKIN,
            disc(head - 1.8, 0.85),
            disc(head + 1.8, 0.85),
            disc(head - 3j, 1.1 * lift + 0.1),
            light=-9,
        )
        if hat:
            canvas.form(Stuff.LEATHER, head + np.array([-10 + 1.5j, 8j, 10 + 1.5j]))
        sprite = canvas.sprite()
        cels.append(sprite._replace(pixels=colours.astype(np.uint8)[sprite.pixels]))
    return cels
