"""The parts that all fighters share: limbs, hands, feet, trunk, face, and cloth in the wind."""

from itertools import pairwise

import numpy as np

from tools.art.figures.canvas import Canvas, Path, Stuff, band, disc, smooth
from tools.art.figures.skeleton import Bone, Skeleton

INKED = -9.0  # a light that gives a material's outline colour


def bare_arm(canvas: Canvas, upper: Bone, fore: Bone, muscle: float = 0.6) -> None:
    canvas.form(
        Stuff.SKIN,
        upper.outline(
            (-0.3, 2.6, 2.6), (0, 5.6, 5.6), (0.36, 3.8, 4.4), (0.62, 5.2, 4.4), (1.08, 2.6, 3)
        ),
        fore.outline((-0.15, 2.6, 2.6), (0.25, 4.6, 4), (0.7, 2.8, 2.6), (1.1, 2.4, 2.4)),
        disc(fore.start, 3 * fore.girth),
    )
    canvas.bulge(upper.at((0.3, 1.5), (0.55, 6), (1, 2.5), (0.7, -1.5)), muscle)
    canvas.bulge(upper.at((-0.3, 0), (-0.05, 6.5), (0.45, 2), (0.45, -2), (-0.05, -6.5)), muscle)
    canvas.crease(upper.at((0.22, 4.5), (0.45, 0.5), (0.3, -4)), muscle / 2)
    canvas.crease(upper.at((0.5, -0.5), (0.72, -0.8), (0.95, 0.5)), muscle / 2.5)
    canvas.crease(fore.at((0.1, 1), (0.4, -0.3), (0.7, 0)), muscle / 3)


def bare_leg(canvas: Canvas, thigh: Bone, shin: Bone, stuff: Stuff = Stuff.SKIN) -> None:
    canvas.form(
        stuff,
        thigh.outline((-0.2, 4, 4), (0.1, 7, 7.4), (0.5, 7, 6), (0.9, 4, 3.8), (1.08, 3, 3)),
        shin.outline(
            (-0.1, 3, 3), (0.1, 3.6, 4), (0.33, 3.6, 5.8), (0.72, 2.5, 2.7), (1.1, 2.3, 2.3)
        ),
        disc(shin.start, 3.7 * shin.girth),
    )
    canvas.bulge(thigh.at((0.15, 2), (0.45, 8), (0.95, 3), (0.6, -2)), 0.4)
    canvas.crease(thigh.at((0.35, -2), (0.65, -1.6), (0.9, 0)), 0.22)


def trousers(canvas: Canvas, thigh: Bone, shin: Bone, hem: float, flare: float) -> None:
    canvas.form(
        Stuff.LEGS,
        thigh.outline((-0.25, 4, 4), (0.05, 7.4, 8), (0.5, 8, 7.4), (0.9, 6, 6.4), (1.15, 4, 4)),
        shin.outline(
            (-0.15, 4, 4),
            (0.1, 5.8, 6.4),
            (hem - 0.2, flare, flare + 1.4),
            (hem, flare, flare + 1),
            (hem, flare, flare + 1),
        ),
        disc(shin.start, 5.4 * shin.girth),
    )
    for start, end in ((0.12, 0.62), (0.5, 0.92)):
        canvas.crease(thigh.at((start, -7), (end - 0.15, -2), (end, 4)), 0.3, 1.7)
        canvas.crease(thigh.at((start - 0.1, -4), (end - 0.25, 0), (end - 0.1, 5)), -0.2, 1.6)
    canvas.crease(shin.at((0, -6), (0.08, -2), (0.02, 2)), 0.35, 1.4)
    canvas.crease(shin.at((0.12, 3), (0.35, -1), (hem, -3.5)), 0.3, 1.7)
    canvas.crease(shin.at((hem - 0.3, 3), (hem - 0.15, 1.6), (hem, 1.5)), 0.25)


def sleeve(bone: Bone, start: float, end: float) -> Path:
    """A region that covers a stretch of a limb, to paint on."""
    return bone.at((start, 7), (end, 7), (end, -7), (start, -7))


def wraps(canvas: Canvas, bone: Bone, start: float, end: float) -> None:
    canvas.paint(Stuff.WRAP, sleeve(bone, start, end))
    for share in np.arange(start + 0.06, end, 3.2 / abs(bone.end - bone.start)):
        canvas.crease(bone.at((share - 0.05, 4), (share, 0), (share + 0.05, -4)), 0.24, 1)


def hand(canvas: Canvas, fore: Bone, stuff: Stuff, is_open: bool, size: float = 1) -> None:
    def at(*points: complex) -> Path:
        return fore.end + np.array(points) * fore.along * size * fore.girth**0.6

    if is_open:
        palm = smooth(at(-1 + 2.4j, 2 + 3.6j, 6 + 3.2j, 6 - 3.4j, 2 - 3.6j, -1 - 2.4j))
        thumb = band(at(1 - 1.5j, 2.4 - 5j, 5 - 6.4j), (3.2 * size, 2.2 * size))
        fingers = [
            band(at(4 + across, 8 + across * 1.4, 10.4 + across * 1.4 - 1.8j), (2.6 * size, 2))
            for across in (2.2j, 0, -2.2j)
        ]
        canvas.form(stuff, palm, thumb, *fingers, flat=0.3)
        for across in (1.1j, -1.1j):
            canvas.crease(at(5 + across, 8 + across * 1.4, 11 + across * 1.4 - 1.8j), 0.45, 1)
        return
    canvas.form(
        stuff, smooth(at(-1 + 2.4j, 2 + 4.4j, 6.8 + 4j, 7.6 + 1j, 7 - 3.6j, 2.5 - 4j, -1 - 2.4j))
    )
    canvas.crease(at(1.5 + 1j, 4 + 0.8j, 4.6 + 3.5j), 0.4, 1.1)
    canvas.crease(at(4.4 - 1.2j, 6 - 1.2j, 7.5 - 1.2j), 0.35, 1)


def foot(
    canvas: Canvas, body: Skeleton, side: int, stuff: Stuff, instep: Stuff | None = None
) -> None:
    shin = body.legs[side][1]

    def at(*points: complex) -> Path:
        seen = np.real(points) * body.foot_length(side) + 1j * np.imag(points)
        return shin.end + seen * body.foot_heading(side) * shin.girth**0.5

    outline = at(
        -2.6 + 2.5j, 2.4 + 2.5j, 4 - 0.2j, 10.5 - 1.4j, 11 - 3.8j, 11 - 3.8j, -3.4 - 3.8j, -4.2 - 3j
    )
    canvas.form(stuff, smooth(outline), joined=True)
    if instep:
        canvas.paint(instep, at(-5 + 4j, 5.5 + 4j, 5.5 - 5j, 0.5 - 5j, -1 - 1j, -5 - 0.5j))
    if stuff == Stuff.SKIN:
        canvas.crease(at(7.5 - 2.6j, 9 - 2.6j, 11 - 2.9j), 0.3, 1)
    else:
        canvas.crease(at(-6 - 3.3j, 3 - 3.3j, 13 - 3.3j), 0.5, 1.6)


def trunk(canvas: Canvas, body: Skeleton, stuff: Stuff, bust: float = 1) -> None:
    """With the neck, which is always bare."""
    neck = Bone(body.neck, body.on_head(-1 - 2j)[0], body.build.arm_girth**0.8)
    canvas.form(
        Stuff.SKIN, neck.outline((-0.7, 7, 6), (0.15, 4, 3.4), (0.6, 3.4, 3), (1.1, 3.4, 3))
    )
    back = ((-0.12, -0.9), (0.05, -1.05), (0.3, -1), (0.7, -1.05), (0.95, -0.95), (1.07, -0.45))
    front = (
        (1.04, 0.2),
        (0.93, 0.9),
        (0.68, 1.1 * bust),
        (0.5, 1),
        (0.3, 1),
        (0, 1.05),
        (-0.15, 0.6),
    )
    canvas.form(stuff, smooth(body.trunk(*back, *front)), joined=True)


def chest_muscles(canvas: Canvas, body: Skeleton, strength: float) -> None:
    for side in (-0.75, 1.05):
        canvas.bulge(body.trunk((0.95, 0), (0.95, side), (0.58, side), (0.55, 0)), strength)
        canvas.crease(body.trunk((0.66, 0), (0.55, side / 2), (0.68, side)), strength / 1.5, 1.6)
    canvas.crease(body.trunk((0.92, 0), (0.7, 0), (0.55, 0)), strength / 2)
    belly_muscles(canvas, body, strength)


def belly_muscles(canvas: Canvas, body: Skeleton, strength: float) -> None:
    canvas.crease(body.trunk((0.58, 0), (0.35, 0), (0.12, 0)), strength / 2)
    canvas.crease(body.trunk((0.56, -0.5), (0.38, -0.4), (0.15, -0.42)), strength / 2.5)
    for up in (0.44, 0.31):
        canvas.crease(body.trunk((up, -0.38), (up + 0.01, 0), (up, 0.7)), strength / 2.5, 1)


def belt(canvas: Canvas, body: Skeleton, stuff: Stuff, low: float, high: float) -> None:
    edge = ((low + 0.03, -1.06), (low - 0.02, 0), (low + 0.02, 1.12))
    top = ((up + high - low, across) for up, across in edge[::-1])
    canvas.form(stuff, body.trunk(*edge, *top), flat=0.3)


def streamer(body: Skeleton, start: complex, rest: complex, phase: float, give: float = 1) -> Path:
    """The line of something that hangs along `rest`, bent by the wind and rippling."""
    points, wind = [start], body.pose.wind
    flutter = 0.16 + 0.2 * min(abs(wind), 1.6)
    for step in range(5):
        pull = rest / abs(rest) + give * (wind - 0.3j) * (0.4 + step * 0.3)
        pull *= np.exp(1j * flutter * give * np.sin(phase - step * 1.3) * (0.4 + step / 5))
        point = points[-1] + pull / (abs(pull) + 1e-9) * abs(rest) / 5
        below = max(2 - point.imag, 0)  # what reaches the floor spreads out behind
        points.append(point + below * (1j - 0.4))
    return points


def cape(canvas: Canvas, stuff: Stuff, hem: Stuff, *lines: Path) -> None:
    """Cloth between hanging lines, as a panel for each pair, so that it folds where they cross."""
    edges = [smooth(line, closed=False) for line in lines]
    panels, hems = [], []
    for one, other in pairwise(edges):
        sag = (one[-1] + other[-1]) / 2 + 0.25 * (one[-1] - one[-6])
        panels += [[*one[at : at + 2], *other[at : at + 2][::-1]] for at in range(len(one) - 1)]
        panels.append([one[-1], sag, other[-1]])
        hems.append(band([one[-1], sag, other[-1]], (6, 6)))
    canvas.form(stuff, *panels, *(band(line, (4, 7, 4)) for line in lines), flat=0.45)
    for fold, edge in enumerate(edges[1:]):
        canvas.crease(edge[3:], 0.3 + 0.08 * fold, 3.4)
        canvas.crease((edge[6:] + 2 * edges[fold][6:]) / 3, -0.18, 1.8)
    canvas.paint(hem, *hems)


def ribbon(canvas: Canvas, stuff: Stuff, line: Path, *widths: float) -> None:
    outline = band(line, widths)
    canvas.form(stuff, outline.real + 1j * outline.imag.clip(0), flat=0.25)
    if max(widths) > 5:
        canvas.crease(np.array(line[1:]) - 1, 0.25, 1.4)
        canvas.crease(np.array(line[:-1]) + 1.5, -0.22, 1.3)


def face(canvas: Canvas, body: Skeleton, jaw: float, brow: float, lashes: bool = False) -> None:
    """A head in three-quarter view. `jaw` goes from 0 for a pointed chin to 1 for a square one."""
    at, mood = body.on_head, body.pose.face
    skull = (-6.5 + 3j, -4 + 8.5j, 3.5 + 8.5j, 7 + 5j, 7.2 + 1.5j, 6.8 + 0.3j, 7.4 - 2j)
    chin = (
        6.2 + jaw * 0.7 - 5j,
        5 + jaw - 8.3j,
        2.6 - jaw * 0.6 - 8.5j,
        complex(-2 - jaw, -5 - 1.6 * jaw),
        -5.5 - 2j,
    )
    canvas.form(Stuff.SKIN, smooth(at(*skull, *chin)), flat=0.55)
    canvas.crease(at(-2.4 + 3j, -1.4 - 3.5j, 2.4 - 8j), 0.22, 2.6 * canvas.zoom**0.4)
    canvas.paint(Stuff.SKIN, smooth(at(-5 + 1.4j, -2.2 + 1.4j, -2 - 3j, -4.2 - 2.8j)), light=0.7)
    canvas.crease(at(-3 + 0.4j, -3.8 - 0.4j, -3 - 1.8j), 0.45, 1)
    if canvas.zoom > 1:
        _fine_features(canvas, body, brow, lashes)
        return

    def pixels(
        stuff: Stuff, light: float, x: float, y: float, width: float, height: float = 1
    ) -> None:
        corners = np.array(
            [
                0.1 + 0.1j,
                width - 0.1 + 0.1j,
                complex(width - 0.1, height - 0.1),
                0.1 + (height - 0.1) * 1j,
            ]
        )
        canvas.paint(stuff, at(*(corners + complex(x, y)) / body.build.head), light=light)

    if mood == "hurt":
        pixels(Stuff.SKIN, INKED, 0, 0, 4)
        pixels(Stuff.SKIN, INKED, 6, 0, 1)
        pixels(Stuff.HAIR, 0.1, 2, 2, 2)
    else:
        tall = 2 if lashes or mood == "shout" else 1
        pixels(Stuff.WHITE, 1, 1, 1 - tall, 2, tall)
        pixels(Stuff.IRIS, 0.1, 3, 1 - tall, 1, tall)
        pixels(Stuff.IRIS, 0.1, 6, 1 - tall, 1, tall)
        pixels(Stuff.SKIN, INKED, 0 if lashes else 1, 1, 4)
        pixels(Stuff.SKIN, INKED, 6, 1, 2)
        if not lashes:
            pixels(Stuff.HAIR, 0.1, 0, 2, 3)
    pixels(Stuff.SKIN, 0.3, 5, -3, 1 if lashes else 2)
    if mood in ("shout", "hurt"):
        pixels(Stuff.MOUTH, 0.1, 3, -7, 3, 3 - lashes)
        pixels(Stuff.WHITE, 1, 3, -5, 3 - 3 * lashes + 0.2)
    else:
        pixels(*((Stuff.MOUTH, 0.5) if lashes else (Stuff.SKIN, 0.1)), 3, -6 + lashes, 3 - lashes)


def _fine_features(canvas: Canvas, body: Skeleton, brow: float, lashes: bool) -> None:
    """What a portrait has room for."""
    at = body.on_head
    lid = 1.15 if lashes else 0.8
    for inner, outer, iris in ((3.3, -0.3, 2.0), (5.1, 7.1, 6.1)):
        middle = (inner + outer) / 2
        top = at(
            inner + 0j,
            complex((inner + middle) / 2, lid),
            complex(middle, lid + 0.1),
            complex(outer, lid),
        )
        canvas.crease(top + 0.7j, 0.25, 2.6)
        white = smooth(
            [top[0], *top, top[-1], *at((outer + middle) / 2 - 0.8j, (inner + middle) / 2 - 0.7j)]
        )
        canvas.paint(Stuff.WHITE, white, light=0.8)
        size = body.build.head * (0.85 if inner < outer else 1) * (0.85 if lashes else 0.7)
        canvas.paint(Stuff.IRIS, disc(at(iris + 0.2j)[0], size), light=0.5)
        canvas.paint(Stuff.IRIS, disc(at(iris + 0.3j)[0], size / 2), light=INKED)
        canvas.paint(Stuff.WHITE, disc(at(iris + 0.35 + 0.45j)[0], 0.22), light=1)
        canvas.paint(
            Stuff.SKIN, band(top + 0.1j, (0.25, 0.45, 0.7 if lashes else 0.4)), light=INKED
        )
        arch = at(
            inner + 1.3j + 0.5j * lashes,
            middle + 2.3j + 0.3j * lashes,
            outer + (outer - inner) / 6 + 2.7j,
        )
        canvas.paint(Stuff.HAIR, band(arch, (brow, brow, brow / 3)), light=0.1)
    canvas.crease(at(4.1 + 0.6j, 4.3 - 1.5j, 4 - 2.8j), 0.25, 1.8)
    canvas.crease(at(4.8 + 0.3j, 5.3 - 1.2j, 5.7 - 2.3j), -0.3, 1)
    canvas.paint(
        Stuff.SKIN, band(at(3.9 - 2.9j, 5 - 3.4j, 5.9 - 2.7j), (0.2, 0.45, 0.2)), light=0.1
    )
    lips = at(2.2 - 4.9j, 4.2 - 5.2j, 5.7 - 5j)
    if lashes:
        canvas.paint(Stuff.MOUTH, band(lips - 0.15j, (0.1, 1.2, 0.3)), light=0.7)
    else:
        canvas.crease(at(-0.2 - 1.8j, 0.8 - 3j, 1 - 5j), 0.25, 1)
    canvas.paint(Stuff.SKIN, band(lips, (0.3, 0.32, 0.2)), light=INKED)
    canvas.crease(at(3.2 - 6.2j, 4.2 - 6.4j, 5.2 - 6.2j), 0.3, 1)


def hair(canvas: Canvas, body: Skeleton, outline: Path, *strands: Path) -> None:
    canvas.form(Stuff.HAIR, outline, joined=canvas.zoom == 1)
    for strand in strands:
        canvas.crease(body.on_head(*strand), 0.3, 1.1)
        canvas.crease(body.on_head(*strand) + 0.9j, -0.25, 1.1)
