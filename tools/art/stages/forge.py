"""A smithy's hall, cut into a volcano."""

import numpy as np

from tools.art.baking import Sprite
from tools.art.easel import Easel, ramp
from tools.art.stages import parts
from tools.art.stages.parts import BACK_EDGE, FAR, MIDDLE, NEAR, Piece, clouds, layer, pillar

_BRICK = ramp(("#1c1828", "#403448", "#705054", "#b87450"), 10)
_IRON = ramp(("#181824", "#404458", "#80849c"), 5)
_WOOD = ramp(("#281820", "#5c382c", "#946038"), 5)
_LAVA = ("#782028", "#b83820", "#e86820", "#ffa838")


def _cavern() -> Sprite:
    cave = layer(FAR, 40)
    cave.shade(
        ramp(("#40182c", "#8c3030", "#c85830"), 8),
        (cave.y - 40) / 130 + 0.14 * clouds(cave, 30, 16, 1),
    )
    peaks = ((-130, 76), (-30, 90), (50, 84), (140, 72), (210, 92), (-200, 96))
    parts.mountains(cave, peaks, ramp(("#1c1020", "#381c2c", "#683030"), 5), 5)
    flow, bends = clouds(cave, 5, 20, 2), clouds(cave, 12, 9, 6)
    for x, top in peaks:
        down = cave.y - top
        rivers = np.abs(np.sin((cave.x - x) / (5 + down.clip(0) / 5) + 0.9 * bends)) < 0.2
        molten = (rivers | (down < 9 + 5 * flow)) & (np.abs(cave.x - x) < down * 0.9)
        cave.shade(_LAVA, 0.8 - down / 70 + 0.2 * flow, molten)
    cave.shade(_LAVA, 0.25 + 0.4 * clouds(cave, 18, 3, 3), cave.y > 146)
    return cave.sprite()


def _gantry() -> Sprite:
    works = layer(MIDDLE, 50)
    dark = "#301c2c"
    works.box(dark, -260, 134, 520, 5)
    works.line(dark, (-260, 126), (260, 126))
    for x in range(-252, 260, 28):
        works.box(dark, x, 126, 2, 50)
        works.line(dark, (x, 139), (x + 28, 166))
    for x, y, radius in ((-170, 82, 22), (92, 72, 18)):
        angle, out = np.arctan2(works.y - y, works.x - x), np.hypot(works.y - y, works.x - x)
        rim = (out < radius + 3 * (np.sin(12 * angle) > 0)) & (
            (out > radius - 5) | (out < 5) | (np.sin(5 * angle) > 0.75)
        )
        works.shade((dark, "#58303c"), (works.y - y) / radius, rim)
    return works.sprite()


def _wall() -> Sprite:
    wall = layer(NEAR)
    course = wall.y / 9
    brick = wall.x / 20 + np.floor(course) / 2
    warmth = 0.42 * np.exp(-np.hypot(wall.x, wall.y - 125) / 75)
    for x in (-212, 212):
        warmth += 0.4 * np.exp(-np.hypot(wall.x - x, wall.y - 84) / 30)
    level = (
        0.16
        + wall.y / 1100
        + warmth
        + 0.09 * parts.scatter(brick, course)
        + 0.04 * clouds(wall, 5, 4, 1)
    )
    level += 0.07 * (wall.y % 9 == 1) - 0.15 * (parts.edges(course, 0) | parts.edges(brick, 1))
    wall.shade(_BRICK, level, wall.y < BACK_EDGE + 1, 0.3)
    for x, y, radius, inside in (
        (-128, 100, 44, "#00000000"),
        (128, 100, 44, "#00000000"),
        (0, 112, 30, "#481820"),
    ):
        out = np.hypot(wall.x - x, np.minimum(wall.y - y, 0))
        stone = np.where(wall.y < y, np.arctan2(wall.y - y, wall.x - x) * 4.1, wall.y / 11)
        seams = parts.edges(stone, 0) | parts.edges(stone, 1) | (out > radius + 8)
        arch = 0.36 + warmth + 0.1 * parts.scatter(stone) - 0.3 * seams + 0.2 * (out < radius + 2)
        wall.shade(_BRICK, arch, (out < radius + 9) & (wall.y < 152))
        wall.shade([inside], out, (out < radius) & (wall.y < (146 if x else 134)))
    wall.shade(
        _LAVA[:3],
        (wall.y - 95) / 50,
        (np.hypot(wall.x, np.minimum(wall.y - 112, 0)) < 27) & (wall.y < 134),
    )
    hood = (np.abs(wall.x) < 22 + (wall.y - 20).clip(0) * 0.5) & (wall.y < 72)
    wall.shade(
        _IRON, 0.2 + wall.y / 260 - np.abs(wall.x - 8) / 200 - 0.2 * (wall.y % 16 == 0), hood
    )
    wall.box(_IRON[2], -50, 69, 101, 5)
    for x in range(-46, 50, 9):
        wall.box("#c88860", x, 71, 1, 1)
    for x in (-62, 62, -190, 190, -292, 292):
        pillar(wall, x, 5, -6, BACK_EDGE + 1, _WOOD)
        for y in (58, 140):
            pillar(wall, x, 6, y, y + 4, _IRON)
    for x in (-240, 240):
        wall.polygon("#782430", (x - 14, 30), (x + 14, 30), (x + 14, 92), (x, 104), (x - 14, 92))
        wall.line("#b88038", (x - 11, 30), (x - 11, 90), (x, 100), (x + 11, 90), (x + 11, 30))
        wall.box("#b88038", x - 7, 54, 15, 8)
        wall.box("#b88038", x - 1, 52, 3, 30)
    for x, length in ((-96, 70), (-160, 48), (104, 52), (150, 78)):
        for y in range(0, length, 5):
            wall.oval(_IRON[1 + y // 5 % 2], x, y, 1 + y // 5 % 2, 3)
        wall.line(
            _IRON[3],
            (x, length),
            (x + 4, length + 6),
            (x, length + 10),
            (x - 3, length + 7),
            width=2,
        )
    for x in (-212, 212):
        wall.polygon(_IRON[1], (x - 6, 88), (x + 6, 88), (x + 1, 96), (x, 106), (x - 1, 96))
    return wall.sprite()


def _furniture() -> Sprite:
    room = layer(NEAR, 120, BACK_EDGE + 6)
    for x in range(-27, 30, 6):
        room.box(_IRON[0], x, 125, 2, 10)
    room.box(_IRON[1], -34, 133, 69, 4)
    pillar(room, 0, 13, 160, 177, _WOOD)
    room.polygon(
        _IRON[1],
        (-28, 144),
        (19, 143),
        (19, 149),
        (7, 152),
        (7, 156),
        (13, 160),
        (-13, 160),
        (-7, 156),
        (-8, 151),
        (-18, 149),
    )
    room.line("#d08858", (-27, 144), (19, 143))
    room.line(_IRON[2], (-20, 146), (18, 145))
    for x in (-272, -80, 82, 250, 274):
        staves = (room.x - x) / (11 - (room.y - 163) ** 2 / 70)
        barrel = (np.abs(staves) < 1) & (np.abs(room.y - 163) < 14)
        level = 0.75 - 0.6 * np.abs(staves + np.sign(x) * 0.3)
        room.shade(_WOOD, level - 0.3 * parts.edges(staves * 2.5, 1), barrel)
        room.shade(_IRON, level, barrel & (np.abs(np.abs(room.y - 163) - 7.5) < 1))
    room.outline("#1c1420")
    return room.sprite()


def _flagstones() -> Easel:
    floor, across, away = parts.floor_layer()
    course = away / 30
    stone = across / 46 + np.floor(course) / 2
    level = 0.38 + 0.1 * parts.scatter(stone, course) + 0.05 * clouds(floor, 9, 2, 4)
    level += 0.28 * np.exp(-((across / 120) ** 2)) - 0.3 * np.exp(-(floor.y - BACK_EDGE) / 5)
    seams = parts.edges(course, 0) | parts.edges(stone, 1)
    floor.shade(_BRICK, level - 0.22 * seams + 0.08 * np.roll(seams, 1, 0), dither=0.3)
    return floor


def pieces() -> list[Piece]:
    places = (-246, -222, -152, -124, 112, 142, 218)
    robes = ("#a06840", "#5878a8", "#789058", "#b04840")
    crowd = [
        Piece(
            parts.onlooker(seed, robes[seed % 4], "#503040", False),
            NEAR,
            x,
            BACK_EDGE + 2,
            7 + seed,
        )
        for seed, x in enumerate(places)
    ]
    torch = parts.flames(5, 16)
    return [
        Piece([_cavern()], FAR),
        Piece([_gantry()], MIDDLE),
        parts.floor_piece(_flagstones()),
        Piece([_wall()], NEAR),
        Piece(parts.flames(24, 34), NEAR, 0, 133, 6),
        *(Piece(torch, NEAR, x, 87, 5) for x in (-212, 212)),
        *crowd,
        Piece([_furniture()], NEAR),
        *parts.specks(("#ffc050", "#f07020"), 2, (2, -11), 8),
    ]
