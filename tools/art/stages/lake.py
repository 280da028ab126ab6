"""A frozen lake under the northern lights."""

import numpy as np

from tools.art.baking import Sprite
from tools.art.easel import Easel, ramp
from tools.art.stages import parts
from tools.art.stages.parts import BACK_EDGE, FAR, MIDDLE, NEAR, Piece, clouds, layer, pillar

_SNOW = ramp(("#2c3868", "#485c90", "#788cbc"), 6)
_TIMBER = ramp(("#1c1830", "#443444", "#705450"), 5)


def _sky() -> Sprite:
    sky = layer(FAR)
    sky.shade(ramp(("#0c1030", "#1c2c5c", "#38588c"), 9), sky.y / 135)
    for n, (x, y) in enumerate(np.random.default_rng(3).integers((-220, 0), (220, 110), (130, 2))):
        sky.box("#e0e8ff" if n % 4 == 0 else "#7888c0", x, y, 1, 1)
    rays = clouds(sky, 5, 400, 1)
    for line, shift, colours in (
        (50, 2.4, ("#242860", "#503c88", "#8860b0")),
        (70, 0, ("#1c3860", "#207878", "#40c090", "#98f0b8")),
    ):
        above = line + 13 * np.sin(sky.x / 47 + shift) + 5 * np.sin(sky.x / 17 + shift) - sky.y
        light = (
            np.exp(-above.clip(0) / (19 + 9 * rays))
            * np.exp(above.clip(None, 0) / 2.5)
            * (0.8 + 0.2 * np.sin(sky.x / 31))
        )
        sky.shade(ramp(colours, 7), light, light > 0.14, 1)
    moon = np.hypot(sky.x + 84, sky.y - 54)
    sky.shade(("#a8b8d8", "#d0dcf0", "#f0f4ff"), 0.7 + 0.5 * clouds(sky, 7, 7, 8), moon < 13)
    peaks = ((40, 80), (-150, 84), (160, 90), (-50, 100), (-215, 104), (105, 108))
    parts.mountains(
        sky, peaks, ramp(("#202c58", "#344878", "#4c6898"), 6), 6, ("#3c4c84", "#6074ac")
    )
    sky.shade(_SNOW[:3], 0.4 + 0.5 * clouds(sky, 40, 2, 2), sky.y > 146)
    return sky.sprite()


def _pine(
    easel: Easel, x: int, foot: int, height: int, needles: tuple[str, str], snow: tuple[str, ...]
) -> None:
    ragged = clouds(easel, 3, 6, abs(x))
    tiers = max(3, height // 16)
    for tier in range(tiers, 0, -1):
        bottom = foot - height + height * tier / tiers
        down = 1 + (easel.y - bottom) / (1.5 * height / tiers)
        out = (easel.x - x) / (height * 0.26 * (tier + 0.5) / tiers)
        bough = (np.abs(out) < down) & (down + 0.16 * ragged < 1)
        easel.shade(needles, 0.5 - out + ragged, bough, 0)
        easel.shade(snow, 0.5 - out * 0.7, bough & (down + 0.3 * ragged + 0.15 * out < 0.68), 0)


def _far_shore() -> Sprite:
    shore = layer(MIDDLE, 70, 160)
    random = np.random.default_rng(5)
    for x in (*range(-250, -50, 11), *range(120, 256, 11)):
        _pine(
            shore,
            x,
            153,
            int(random.integers(24, 44)),
            ("#1c2c4c", "#243c58"),
            ("#2c4070", "#3c5484"),
        )
    for half, top, eave in ((22, 120, 138), (14, 104, 120), (7, 84, 104)):  # a stave church
        shore.box(_TIMBER[1], 84 - half + 3, eave, 2 * half - 5, 152 - eave if half > 20 else 7)
        shore.polygon(_SNOW[1], (84 - half, eave), (84, top - 4), (84 + half, eave))
        shore.polygon(_SNOW[3], (84 - half, eave), (84, top - 4), (84 - half // 3, eave))
        shore.box("#e8a850", 83, eave + 2, 3, 3)
    for x in (72, 83, 94):
        shore.box("#e8a850", x, 143, 3, 5)
    shore.shade(
        _SNOW[:4],
        1 - (shore.y - 150) / 8,
        (shore.y > 151 + 2 * clouds(shore, 30, 99, 1)) & (shore.y < 157),
    )
    return shore.sprite()


def _bank() -> Sprite:
    bank = layer(NEAR, 10, BACK_EDGE + 8)
    for x, height in ((-292, 156), (-246, 128), (-204, 92), (296, 150), (176, 84)):
        _pine(bank, x, 170, height, ("#10202c", "#1c3c44"), (_SNOW[1], _SNOW[3], _SNOW[4]))
    cabin = (
        (np.abs(bank.x - 246) < 44) & (bank.y > 84 + np.abs(bank.x - 246) * 0.7) & (bank.y < 172)
    )
    bank.shade(_TIMBER, 0.85 - bank.y % 7 / 9, cabin, 0)
    bank.box(_TIMBER[0], 224, 124, 24, 22)
    for x, y in ((226, 126), (237, 126), (226, 136), (237, 136)):
        bank.box("#d89848", x, y, 9, 8)
    eaves = bank.y - 76 - np.abs(bank.x - 246) * 0.7
    icicles = 9 + 7 * (bank.x % 5 == 0) * parts.scatter(bank.x * 1.0)
    bank.shade(_SNOW, 1 - eaves / 14, (eaves > 0) & (eaves < icicles) & (np.abs(bank.x - 246) < 54))
    for x, height, tilt in ((-112, 30, -7), (-92, 22, 8), (-102, 46, 1), (48, 18, -4), (57, 26, 4)):
        top = (x + tilt, 172 - height)
        bank.polygon(
            "#284c80",
            (x - 6, 172),
            (x - 6 + tilt, top[1] + 9),
            top,
            (x + 6 + tilt, top[1] + 9),
            (x + 5, 172),
        )
        bank.polygon("#4078a8", (x - 6, 172), (x - 6 + tilt, top[1] + 9), top, (x - 1, 172))
        bank.line("#70b0d0", top, (x - 1 + tilt // 2, 172 - height // 2))
    for x in (-150, 128):
        pillar(bank, x, 2, 138, 172, _TIMBER)
        bank.polygon(_TIMBER[1], (x - 9, 132), (x + 9, 132), (x + 4, 139), (x - 4, 139))
    drifts = clouds(bank, 34, 99, 4)
    crest = 167 + 3 * drifts - (bank.x / 130) ** 2
    bank.shade(
        _SNOW,
        0.85 - (bank.y - crest) / 17,
        (bank.y > crest) & (bank.y < 176 + 2 * clouds(bank, 20, 99, 9)),
    )
    return bank.sprite()


def _ice() -> Easel:
    floor, across, _ = parts.floor_layer()
    sheen = np.sin(across / 37) * 0.08 + np.sin(across / 11) * 0.03
    level = 0.36 + sheen + 0.13 * clouds(floor, 50, 3, 2) + (floor.y - BACK_EDGE) / 420
    floor.shade(ramp(("#182c58", "#305888", "#70a8c0"), 10), level)
    random = np.random.default_rng(2)
    for start in random.integers((-380, BACK_EDGE + 6), (380, 226), (26, 2)):
        crack = start + np.cumsum(random.integers((-4, -4), (20, 5), (5, 2)), axis=0)
        floor.line("#244070", *map(tuple, crack + np.array((0, 1))))
        floor.line("#5890b8", *map(tuple, crack))
    return floor


def pieces() -> list[Piece]:
    crowd = [
        Piece(parts.onlooker(seed + 1, robe, "#304070", False), NEAR, x, BACK_EDGE + 1, 10 + seed)
        for seed, (x, robe) in enumerate(((-178, "#c05050"), (152, "#b09060"), (206, "#60a090")))
    ]
    fire = parts.flames(7, 18)
    return [
        Piece([_sky()], FAR),
        Piece([_far_shore()], MIDDLE),
        parts.floor_piece(_ice()),
        Piece([_bank()], NEAR),
        *crowd,
        *(Piece(fire, NEAR, x, 131, 5) for x in (-150, 128)),
        *parts.specks(("#e8f0ff", "#b8c8f0"), 2, (-9, 8), 12),
    ]
