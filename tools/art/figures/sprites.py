"""Draws every cel of a fighter, and their portraits and palettes."""

import math

import numpy as np

from kumite.games.dojo.frame_data import CharacterData, SpecialData, move_names
from kumite.games.dojo.names import ATTACK_CELS, CONTACT_CEL, FIRST_SPECIAL, Move
from kumite.games.dojo.picture.sheets import STRIKING
from tools.art.baking import Pixels, Sprite
from tools.art.easel import blend, rgba
from tools.art.figures.attacks import attack_poses, striking_parts, tip
from tools.art.figures.canvas import SHADES, Canvas, Stuff, band, disc
from tools.art.figures.cast import CAST
from tools.art.figures.cast.figure import Figure
from tools.art.figures.manners import MANNERS
from tools.art.figures.motions import motions
from tools.art.figures.skeleton import Pose, Skeleton


def palette(figure: type[Figure], outfit: int) -> Pixels:
    """Shadows lean to violet, or to red on skin, and highlights to warm white."""
    colours = (
        *figure.outfits[outfit].split(),
        "#a0a8c0",
        "#8c5830",
        "#f8f8f8",
        figure.eyes,
        "#d04858",
    )
    table = np.zeros((256, 4), np.uint8)
    for stuff, base in zip(Stuff, (*colours, figure.element, "#ffffff"), strict=True):
        dark = "#581828" if stuff == Stuff.SKIN else "#20184c"
        shades = [blend(base, "#100818", 0.86), blend(base, dark, 0.62), blend(base, dark, 0.4)]
        shades += [blend(base, dark, 0.17), base, blend(base, "#fffcec", 0.42)]
        if stuff == Stuff.GLOW:
            shades[3:] = [base, blend(base, "#ffffff", 0.5), "#ffffff"]
        if stuff == Stuff.SMEAR:
            shades = [f"#f0f8ff{opacity:02x}" for opacity in (0, 60, 100, 150, 200, 240)]
        table[stuff * SHADES :][:SHADES] = [rgba(shade) for shade in shades]
    table[STRIKING:] = table[:STRIKING]
    return table


def _canvas() -> Canvas:
    return Canvas(-105, -175, 230, 195)


def _smear(
    canvas: Canvas, start: complex, end: complex, arc: float, width: float, stuff: Stuff
) -> None:
    path = end - start
    if arc:
        for scale, light in ((1, 0.3), (0.6, 0.7), (0.25, 1)):
            share = np.linspace(0.15, 1, 9)
            bow = start + path * (share + 3j * arc * share * (1 - share) * (1.15 - 0.15 * scale))
            widths = np.array([0.1, 0.5, 1.1, 1.2]) * width * scale
            canvas.glow(stuff, band(bow, widths), light)
        return
    along = path / abs(path)
    for side, length in ((-1, 0.7), (1, 0.9), (-1.5, 0.45), (1.5, 0.5)):
        head = end + along * (0.6j * side * width - 3 * abs(side) ** 2)
        tail = head - along * min(abs(path), 36) * length
        canvas.glow(stuff, band([tail, (head + tail) / 2, head], (0.2, 1.8, 1)), 0.8)


def _aura(canvas: Canvas, centre: complex, radius: float, seed: int) -> None:
    spikes = np.random.default_rng(seed).uniform(0.9, 1.6, 16)
    spikes[::2] = 0.7
    for scale, light in ((1, 0.5), (0.72, 0.8), (0.45, 1)):
        canvas.glow(Stuff.GLOW, centre + disc(0, radius * scale) * spikes, light)


def _blaze(canvas: Canvas, body: Skeleton) -> None:
    """Power that rises round the whole body."""
    random = np.random.default_rng(0)
    for across in (-1, 1, -0.8, 0.8, -0.55, 0.55, -0.25, 0.25):
        out = across * 1.8 * (body.build.widths[2] + 11)
        height = (body.head.imag + 38) * (1 - 0.5 * across**2) * random.uniform(0.85, 1.1)
        bends = np.array([0.55, 1.1, 1.15, 0.8, 0.9]) * out
        tongue = bends + 1j * np.linspace(0, height, len(bends))
        for width, light in ((7, 0.3), (5, 0.5), (2, 0.8)):
            canvas.glow(Stuff.GLOW, band(tongue, (0.5, width, width * 0.7, 0.2)), light)


def _ring(canvas: Canvas, centre: complex, radius: float, near: bool, stuff: Stuff) -> None:
    """The level path of a spinning limb: the half that is near the viewer, or the far one."""
    angles = np.linspace(0.1, 1, 12) * math.pi
    path = centre - radius * np.cos(angles) + (-0.2j if near else 0.2j) * radius * np.sin(angles)
    for scale, light in ((1, 0.5), (0.55, 0.8), (0.2, 1)):
        canvas.glow(stuff, band(path, np.array([0.3, 3, 6, 7, 3]) * scale), light)


def attack_sprites(fighter: CharacterData, move: int) -> list[Sprite]:
    figure, attack = CAST[fighter.name], fighter.attacks[move]
    poses, swing = attack_poses(move_names()[move], attack, figure.build, MANNERS[fighter.name])
    bodies = [Skeleton(figure.build, pose) for pose in poses]
    tips = [tip(body, attack.limb) for body in bodies]
    special = move >= FIRST_SPECIAL
    grabs = attack.guard == "grab"
    stuff = Stuff.GLOW if special else Stuff.SMEAR
    sprites = []
    for cel, body in enumerate(bodies):
        canvas = _canvas()
        contact = cel // 2 == CONTACT_CEL // 2
        if contact and swing.spins:
            centre = complex(0, max(tips[cel].imag - 2, 11))
            _ring(canvas, centre, abs(tips[cel].real), cel == CONTACT_CEL, stuff)
        elif contact and not grabs and (special or cel == CONTACT_CEL) and attack.weight != "light":
            _smear(canvas, tips[1], tips[cel], swing.arc, 10 if cel == CONTACT_CEL else 7, stuff)
        if cel == 0 and isinstance(attack, SpecialData) and attack.role == "super":
            _blaze(canvas, body)
        elif special and cel < 4 and not swing.spins:
            _aura(canvas, tips[cel], (6, 9, 11, 9)[cel], cel)
        figure(canvas, body, cel * 1.3).draw(striking_parts(attack.limb))
        sprites.append(canvas.sprite().trimmed())
    return sprites


def motion_poses(fighter: CharacterData) -> dict[Move, list[Pose]]:
    legs = CAST[fighter.name].build.leg / 50
    return motions(MANNERS[fighter.name], (fighter.walk[0] / legs, fighter.walk[1] / legs))


def motion_sprites(fighter: CharacterData, poses: list[Pose]) -> list[Sprite]:
    figure, sprites = CAST[fighter.name], []
    for cel, pose in enumerate(poses):
        canvas = _canvas()
        figure(canvas, Skeleton(figure.build, pose), math.tau * cel / len(poses)).draw()
        sprites.append(canvas.sprite().trimmed())
    return sprites


def fighter_sprites(fighter: CharacterData) -> list[Sprite | None]:
    """By move and cel. A cel past a move's last repeats it."""
    moves = {move: attack_sprites(fighter, move) for move in fighter.attacks}
    moves |= {move: motion_sprites(fighter, poses) for move, poses in motion_poses(fighter).items()}
    return [
        moves[move][min(cel, len(moves[move]) - 1)] if move in moves else None
        for move in range(max(moves) + 1)
        for cel in range(ATTACK_CELS)
    ]


def bust(name: str, size: int, zoom: float) -> Sprite:
    """Head and shoulders, filling a square."""
    figure = CAST[name]
    pose = Pose(lean=2, curl=4, front_hand=14 - 32j, back_hand=-14 - 32j, staff=0, wind=-0.3)
    body = Skeleton(figure.build, pose)
    zoom /= figure.build.head
    left, top = (
        round(body.head.real * zoom - size * 0.5),
        round(-body.head.imag * zoom - size * 0.47),
    )
    margin = 40
    canvas = Canvas(left - margin, top - margin, size + 2 * margin, size + 2 * margin, zoom)
    figure(canvas, body, 0).draw()
    return Sprite(canvas.sprite().pixels[margin:-margin, margin:-margin])
