"""Sparks, projectiles, shadows, dust, stars and the super flash."""

import numpy as np
from numpy.typing import ArrayLike

from kumite.games.dojo.frame_data import ShotData, move_names, roster
from kumite.games.dojo.names import FIRST_SPECIAL, SCREEN_HEIGHT, SCREEN_WIDTH, Spark
from kumite.games.dojo.picture.sheets import (
    DUST_CELS,
    FLASH_CELS,
    SHOT_CELS,
    SPARK_CELS,
    STAR_CELS,
    Group,
)
from tools.art.baking import Groups, Sprite
from tools.art.easel import Easel
from tools.art.stages.parts import clouds

_HOT = ("#e03818", "#ff9820", "#ffe860", "#ffffff")
_WATER = ("#1838a8", "#2078e8", "#50c0ff", "#b8f0ff", "#ffffff")
_ICE = ("#4850b8", "#68a0f0", "#b0ecff", "#ffffff")
_SPARKS = {
    Spark.LIGHT: (13, _HOT[1:]),
    Spark.MEDIUM: (18, _HOT),
    Spark.HEAVY: (24, _HOT),
    Spark.BLOCK: (17, _WATER[1:]),
    Spark.COUNTER: (27, ("#a01060", "#ff3860", "#ffb0a0", "#ffffff")),
    Spark.CLASH: (24, ("#7040d0", "#b090ff", "#e8e0ff", "#ffffff")),
    Spark.KNOCKOUT: (50, _HOT),
}


def _star(easel: Easel, colour: str, centre: complex, radii: ArrayLike, turn: float = 0) -> None:
    points = centre + np.array(radii) * np.exp(
        1j * (turn + np.arange(np.size(radii)) * 2 * np.pi / np.size(radii))
    )
    easel.polygon(colour, *((point.real, point.imag) for point in points))


def _spark(kind: Spark, cel: int) -> Sprite:
    size, colours = _SPARKS[kind]
    easel = Easel(-2 * size, -2 * size, 2 * size, 2 * size)
    random = np.random.default_rng(kind)
    age = cel / (SPARK_CELS - 1)
    if kind == Spark.BLOCK:  # a shield, bowed towards the blow
        out = np.hypot((easel.x + 8) * 1.5, easel.y) / (size * (0.9 + 0.6 * age))
        light = 1 - np.abs(out - 0.85) * (4 + 12 * age)
        easel.shade(colours, light, (light > 0) & (easel.x > -7), 0)
    elif cel < 3:
        radii = random.uniform(0.65, 1.25, 18) * size * (0.7, 1, 1.1)[cel]
        radii[::2] = size * (0.36, 0.36, 0.2)[cel]
        for inset, colour in enumerate(colours[-2:] if cel == 0 else colours):
            _star(easel, colour, 0, radii * (1 - 0.2 * inset), kind)
        if cel == 2:
            easel.oval("#00000000", 0, 0, size * 0.25, size * 0.25)
    elif cel < 5:
        easel.shade(
            [colours[-2]],
            easel.x * 0.0,
            np.abs(np.hypot(easel.x, easel.y) - size * age) < 1.4 - age,
        )
    for angle, speed in random.uniform((0, 0.9), (2 * np.pi, 1.6), (size // 2 * (cel > 0), 2)):
        ends = np.exp(1j * angle) * speed * size * np.array([0.25 + 0.85 * age, 0.6 + 0.58 * age])
        easel.line(
            colours[-1 - cel // 2], *((end.real, end.imag) for end in ends), width=1 + (cel < 4)
        )
    return easel.sprite()


def _crystal(easel: Easel, base: complex, tip: complex, half: float) -> None:
    across = 1j * (tip - base) / abs(tip - base) * half
    waist = base + (tip - base) * 0.4
    for colour, side in ((_ICE[1], across), (_ICE[2], -across), (_ICE[3], -across / 3)):
        easel.polygon(colour, *((point.real, point.imag) for point in (base, waist + side, tip)))


def _shot(move: str, shot: ShotData, cel: int) -> Sprite:
    near, far, bottom, top = shot.box
    easel = Easel(near - 50, -top - 14, far + 14, -bottom + 14)
    random = np.random.default_rng(cel)
    turn = cel / SHOT_CELS * 2 * np.pi
    if move in ("tide_palm", "great_tide"):
        u, v = easel.x / (far + 1), easel.y / (top + 2)
        out = np.hypot(u, v)
        wake = 0.8 + 0.24 * u - np.abs(v) * 0.75 + 0.45 * clouds(easel, 20, 3, cel)
        easel.shade(_WATER, wake, (u < 0) & (wake > 0.12) & (np.abs(v) < 1.1), 0)
        swirl = np.sin(2 * np.arctan2(v, u) + 6 * out - turn)
        easel.shade(_WATER, 1.12 - 0.7 * out + 0.2 * swirl + 0.2 * u, out < 1 + 0.06 * swirl, 0)
    elif move == "white_out":
        up = -easel.y / top
        u = (easel.x - 3 * np.sin(up * 7 + turn)) / (far * (0.62 + 0.4 * up.clip(0)))
        gusts = np.sin(up * 42 + 3 * u + 2 * np.sqrt(np.abs(1 - u * u)) - turn)
        storm = (
            (np.abs(u) < 0.85 + 0.25 * gusts)
            & (up > 0)
            & (up < 1.02 + 0.04 * u - 0.06 * u * u)
            & (gusts > -0.75)
        )
        easel.shade(_ICE, 0.6 + 0.35 * gusts + 0.2 * u, storm, 0)
        for y in random.uniform(-top, -8, 7):
            x = random.uniform(near - 8, far - 8)
            _crystal(easel, complex(x, y), complex(x + 12, y - 5), 3)
    elif move == "rime_wave":
        for step, x in enumerate(range(near - 22, far, 7)):
            height = top * min(1.1, 0.2 + step / 5) * random.uniform(0.8, 1.05)
            _crystal(easel, complex(x - 3, 3), complex(x + height / 4, -height), 5)
    elif move == "north_star":
        for point in range(8):
            _crystal(
                easel,
                0,
                np.exp(1j * (point * np.pi / 4 + turn / 4)) * (far + 3 - 7 * (point % 2)),
                4,
            )
    else:
        for side in (-1, 1):
            _crystal(easel, complex(-2, side), complex(near - 4, side * (top + cel % 2)), 3)
        _crystal(easel, near - 4, far + 3, top - 1)
    easel.outline("#182868")
    for x, y in random.uniform((near - 30, -top), (near, -bottom), (6, 2)):
        _star(easel, "#e0f8ff", complex(x, y), (2.4, 0.6) * 4)
    return easel.sprite()


def _shadow(half: int) -> Sprite:
    easel = Easel(-half - 1, -8, half + 2, 8)
    easel.oval("#10082070", 0, -1, half, min(5, half / 5))
    return easel.sprite()


def _dust(cel: int) -> Sprite:
    easel = Easel(-64, -24, 64, 6)
    for side in (-1, 1):
        for puff in range(3):
            size = (3 + puff) * (0.7, 1, 1, 0.7, 0.4)[cel]
            x, y = side * (12 + 6 * puff + cel * (2 + puff)), -1 - puff - cel * puff / 1.5
            easel.oval("#c8b8b890", x, y, size * 1.2, size * 0.8)
            easel.oval("#f0e8e0b0", x + 1, y - 1, size * 0.8, size / 2)
    return easel.sprite()


def _stars(cel: int) -> Sprite:
    easel = Easel(-26, -20, 26, 12)
    for star in range(3):
        angle = (star + cel / STAR_CELS) * 2 * np.pi / 3
        size = 4.8 + 1.2 * np.sin(angle)
        centre = complex(17 * np.cos(angle), 4 * np.sin(angle) - 6)
        _star(easel, _HOT[2], centre, (size, size / 2.2) * 5, angle)
        easel.box("#ffffff", centre.real, centre.imag - 1, 2, 2)
    easel.outline("#804010")
    return easel.sprite()


def _flash(cel: int) -> Sprite:
    easel = Easel(-130, -130, 130, 130)
    age = cel / (FLASH_CELS - 1)
    out, angle = np.hypot(easel.x, easel.y), np.arctan2(easel.y, easel.x)
    rays = (np.sin(angle * 9 + cel) * np.sin(angle * 4 - 2 * cel)).clip(0) ** 2
    light = (38 + 90 * rays) * (1 - 0.5 * age) / (out + 1) - 0.9
    colours = ("#3060ff70", "#50b0ffb0", "#c0f0ff", "#ffffff")
    easel.shade(colours, light, light > 0.1, 0)
    easel.shade(colours, out * 0 + 0.7, np.abs(out - 120 * (1 - age) ** 1.5) < 1.5)
    return easel.sprite()


def effect_sprites() -> Groups:
    shots = {move: attack.shot for fighter in roster() for move, attack in fighter.attacks.items()}
    dim = Easel(0, 0, SCREEN_WIDTH, SCREEN_HEIGHT)
    dim.box("#080420c0", 0, 0, SCREEN_WIDTH, SCREEN_HEIGHT)
    return {
        Group.SHADOW: [_shadow(half) for half in (15, 19, 24, 30, 50)],
        Group.SPARK: [
            _spark(kind, cel) if kind else None for kind in Spark for cel in range(SPARK_CELS)
        ],
        Group.SHOT: [
            _shot(name, shot, cel) if (shot := shots[move]) else None
            for move, name in enumerate(move_names()[FIRST_SPECIAL:], FIRST_SPECIAL)
            for cel in range(SHOT_CELS)
        ],
        Group.DUST: [_dust(cel) for cel in range(DUST_CELS)],
        Group.STAR: [_stars(cel) for cel in range(STAR_CELS)],
        Group.DIM: [dim.sprite()],
        Group.FLASH: [_flash(cel) for cel in range(FLASH_CELS)],
    }
