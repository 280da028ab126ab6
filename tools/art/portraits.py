"""Portraits for the window and the HUD, and the app's icon."""

import numpy as np
from PIL import Image

from kumite.games.dojo.frame_data import roster
from kumite.games.dojo.names import OUTFITS
from kumite.games.dojo.picture.sheets import Group
from tools.art.baking import ROOT, Sprite, bake
from tools.art.easel import INK, Easel, blend, ramp
from tools.art.figures.cast import CAST
from tools.art.figures.sprites import bust, palette

_SIZE = 96
_FACE = 28


def _backdrop(size: int, colour: str) -> Easel:
    easel = Easel(0, 0, size, size)
    x, y = easel.x / size - 0.5, easel.y / size - 0.5
    rays = np.sin(np.arctan2(y, x) * 12) > 0
    easel.shade(
        ramp(("#181430", blend(colour, "#181430", 0.3)), 7),
        1.05 - 1.2 * np.hypot(x, y) + 0.15 * rays,
    )
    return easel


def _icon() -> Image.Image:
    size, corner = 64, 11
    easel = _backdrop(size, "#ff5028")
    easel.stamp(Sprite(palette(CAST["Ren"], 0)[bust("Ren", size, 2.3).pixels]))
    inset = (np.abs(axis - (size - 1) / 2) - (size / 2 - corner) for axis in (easel.x, easel.y))
    out = np.hypot(*(distance.clip(0) for distance in inset))
    for colour, radius in (("#ffc838", corner - 3), (INK, corner - 1), ("#00000000", corner)):
        easel.shade([colour], out, out > radius)
    return easel.image.resize((256, 256), Image.Resampling.NEAREST)


def bake_portraits() -> None:
    faces = []
    for fighter in roster():
        figure = CAST[fighter.name]
        large, small = (
            bust(fighter.name, _SIZE, 3.4),
            bust(fighter.name, _FACE, CAST[fighter.name].build.head),
        )
        for outfit in range(OUTFITS):
            colours = palette(figure, outfit)
            easel = _backdrop(_SIZE, figure.element)
            easel.stamp(Sprite(colours[large.pixels]))
            path = ROOT / "resources/dojo/portraits" / f"{fighter.name.lower()}-{outfit}.png"
            easel.image.convert("RGB").quantize(128).save(path, optimize=True)
            faces.append(Sprite(colours[small.pixels], -_FACE // 2, 5))
    bake("faces", {Group.FACE: faces})
    _icon().save(ROOT / "resources/icons/app.png", optimize=True)
