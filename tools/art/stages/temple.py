"""A temple's deck above the sea, at sunset."""

import numpy as np

from tools.art.baking import Sprite
from tools.art.easel import Easel, ramp
from tools.art.stages import parts
from tools.art.stages.parts import BACK_EDGE, FAR, MIDDLE, NEAR, Piece, clouds, layer, pillar, roof

_RED = ramp(("#38142c", "#7c2430", "#b84838"), 5)
_TILES = ramp(("#1c1830", "#343c58", "#68708c"), 5)
_STONE = ramp(("#30283c", "#544858", "#806c74"), 5)
_SHORE = 122


def _sky() -> Sprite:
    sky = layer(FAR)
    sun = np.hypot(sky.x - 34, sky.y - 72)
    glow = np.exp(-sun / 70)
    sky.shade(
        ramp(("#282058", "#583070", "#984070", "#cc6060", "#f09860"), 14), sky.y / 230 + 0.5 * glow
    )
    sky.shade(("#ffe8a8", "#ffd080", "#ffac68"), (sky.y - 52) / 40, sun < 21)
    puffs = clouds(sky, 80, 11, 4) - np.abs(sky.y - 52) / 95
    underside = puffs - np.roll(puffs, -2, 0)
    sky.shade(
        ("#5c3470", "#84407c", "#c86074", "#f8a078"),
        0.25 + 1.5 * underside + 0.6 * glow,
        puffs > 0.12,
    )
    peaks = ((-60, 76), (150, 84), (-150, 92), (215, 96), (100, 104))
    parts.mountains(
        sky, peaks, ramp(("#54386c", "#70447c", "#a05878"), 6), 2, ("#805c90", "#c08090")
    )
    waves = clouds(sky, 16, 1.6, 7)
    glitter = np.exp(-(((sky.x - 34) / (14 + (sky.y - _SHORE) * 0.6)) ** 2))
    sea = 0.36 - (sky.y - _SHORE) / 170 + 0.13 * waves + 0.3 * glitter * (waves > 0)
    sky.shade(ramp(("#302c60", "#644478", "#a85c78", "#f0a070"), 8), sea, sky.y >= _SHORE, 0)
    return sky.sprite()


def _headlands() -> Sprite:
    land = layer(MIDDLE, 30)
    dusk = ramp(("#2c2444", "#443058", "#6c4464"), 4)
    for storey in range(5):
        y, half = 124 - 16 * storey, 19 - 2 * storey
        land.box("#5c2c48", -118 - half, y - 12, 2 * half, 16)
        for window in (-8, -1, 6):
            land.box("#c87850", -118 + window, y - 6, 3, 5)
        roof(land, -118, y - 11, half + 13, 7, dusk)
    land.line(dusk[0], (-118, 31), (-118, 44))
    rocks = clouds(land, 12, 8, 3)
    hills = 124 + np.minimum((land.x + 150) ** 2 / 260, (land.x - 215) ** 2 / 240) + 3 * rocks[:1]
    land.shade(dusk, 0.4 + 0.4 * rocks - (land.y - hills) / 70, land.y > hills)
    for seed, (x, y) in enumerate(((-176, 122), (-222, 130), (-84, 138), (190, 120), (232, 116))):
        parts.foliage(land, x, y, 22, 10, ("#242440", "#303c50", "#4c5458"), seed)
    for x in (76, 96):  # a gate that stands in the water
        land.box("#70304c", x, 116, 3, 24)
        land.box("#503060", x, 141, 3, 7)
    land.box("#70304c", 72, 121, 31, 2)
    roof(land, 87, 116, 20, 3, dusk)
    return land.sprite()


def _terrace() -> Sprite:
    deck = layer(NEAR)
    deck.box("#382030", 196, 60, 120, BACK_EDGE - 60)
    paper = (deck.x > 200) & (deck.y > 84) & (deck.y < 156)
    deck.shade(
        ("#683c48", "#805050", "#986858"), 1 - np.hypot(deck.x - 250, deck.y - 118) / 70, paper
    )
    deck.shade(["#4c2834"], deck.x * 0.0, paper & ((deck.x % 9 == 0) | (deck.y % 12 == 0)))
    for x in (198, 252, 304):
        pillar(deck, x, 5, 60, BACK_EDGE, _RED)
    deck.box(_RED[1], 184, 72, 130, 6)
    deck.box(_RED[3], 184, 72, 130, 1)
    roof(deck, 290, 66, 135, 34, _TILES)
    for y in (150, 162):
        deck.box(_RED[1], -310, y, 503, 4)
        deck.box(_RED[3], -310, y, 503, 1)
    for x in range(-288, 190, 48):
        pillar(deck, x, 3, 145, BACK_EDGE, _RED)
        deck.oval("#a87848", x, 143, 2, 2)
    trunk = ((-262, 174), (-254, 140), (-262, 112), (-246, 84), (-214, 62), (-170, 50))
    for colour, shift, thin in (("#2c1c2c", 0, 0), ("#543440", 3, 8)):
        for step in range(5):
            limb = [(x + shift, y) for x, y in trunk[step : step + 2]]
            deck.line(colour, *limb, width=max(1, 19 - 3 * step - thin))
            deck.oval(colour, *limb[1], max(1, 8 - 1.5 * step - thin / 2), 4)
    deck.line("#2c1c2c", (-260, 112), (-284, 80), (-296, 50), width=7)
    blossom = ("#5c2c5c", "#94487c", "#c87098", "#eca0b4")
    parts.foliage(deck, -252, 44, 66, 34, blossom, 1)
    parts.foliage(deck, -176, 34, 42, 18, blossom, 2)
    for x in (-144, 144):
        for half, top, bottom in ((10, 166, 174), (4, 140, 166), (10, 135, 140), (7, 121, 135)):
            pillar(deck, x, half, top, bottom, _STONE)
        deck.box("#502830", x - 4, 124, 9, 10)
        roof(deck, x, 121, 15, 8, _STONE)
        deck.oval(_STONE[2], x, 110, 2, 3)
    return deck.sprite()


def _boards() -> Easel:
    floor, across, away = parts.floor_layer()
    plank = across / 22
    length = away / 70 + parts.scatter(plank)
    level = 0.42 + 0.16 * parts.scatter(plank, length) + 0.05 * np.sin(across * 1.3 + away / 14)
    level += 0.2 * np.exp(-(((across - 30) / 110) ** 2)) - 0.4 * np.exp(-(floor.y - BACK_EDGE) / 5)
    level += 0.1 * (plank % 1 < 0.14) - 0.3 * parts.edges(plank, 1) - 0.14 * parts.edges(length, 0)
    floor.shade(ramp(("#341c30", "#70403c", "#b87850"), 9), level, dither=0.3)
    for x, y in np.random.default_rng(1).integers((-380, BACK_EDGE + 3), (380, 226), (70, 2)):
        floor.box("#d088a0", x, y, 2, 1)
    return floor


def pieces() -> list[Piece]:
    crowd = [
        Piece(parts.onlooker(seed, robe, "#603858", seed % 2 == 0), NEAR, x, BACK_EDGE, 9 + seed)
        for seed, (x, robe) in enumerate(
            ((-218, "#6080c0"), (-190, "#f09030"), (-168, "#70a070"), (174, "#f09030"))
        )
    ]
    flame = parts.flames(3, 8)
    return [
        Piece([_sky()], FAR),
        Piece([_headlands()], MIDDLE),
        parts.floor_piece(_boards()),
        *crowd,
        Piece([_terrace()], NEAR),
        *(Piece(flame, NEAR, x, 133, 6) for x in (-144, 144)),
        *parts.specks(("#f8b8c8", "#e890b0"), 2, (9, 6), 9),
    ]
