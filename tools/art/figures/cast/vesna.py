"""Vesna, a tall sorceress with a staff."""

import numpy as np

from tools.art.figures import anatomy as parts
from tools.art.figures.anatomy import ribbon, sleeve
from tools.art.figures.canvas import Stuff, band, disc, smooth
from tools.art.figures.cast.figure import Figure
from tools.art.figures.skeleton import FRONT, Bone, Build


class Vesna(Figure):
    build = Build(33, 55, 29, (8.6, 6, 9.4), 0.78, 0.84, 0.96, 4)
    outfits = (
        "#f8d0b8 #e0e8ff #98d4f8 #5868b8 #f8f8ff #e8ecf8 #f8f8ff",
        "#f0c098 #583070 #d84880 #f0e8e8 #ffd860 #a03878 #ffd860",
        "#f8d0b8 #f0c860 #f06048 #907880 #f0d890 #684038 #f8f0e8",
        "#b87c58 #c0f0e8 #40c8a0 #8098b0 #f0f8f0 #d0d8c8 #f0f8f0",
    )
    eyes, element = "#7060e0", "#a8f0ff"

    def behind(self) -> None:
        body = self.body
        # The cape hangs from the shoulders. Its outer edge is the longest and catches most wind.
        lines = [
            self.hanging(body.trunk((1, across))[0], rest, lag, give)
            for across, rest, lag, give in (
                (-0.95, -15 - 66j, 0, 0.75),
                (-0.7, -8 - 67j, 0.9, 0.52),
                (-0.3, -3 - 65j, 1.8, 0.33),
                (0.2, 2 - 61j, 2.7, 0.18),
            )
        ]
        self.canvas.tone = -0.1
        parts.cape(self.canvas, Stuff.TOP, Stuff.TRIM, *lines)
        self.canvas.tone = 0
        hair = self.hanging(body.on_head(-4 + 5j)[0], -11 - 27j)
        ribbon(self.canvas, Stuff.HAIR, hair, 8, 10, 9, 6, 1)

    def arm(self, side: int) -> None:
        canvas, (upper, fore) = self.canvas, self.body.arms[side]
        parts.bare_arm(canvas, upper, fore, 0.25)
        canvas.paint(Stuff.TOP, sleeve(upper, 0.55, 1.3), sleeve(fore, -0.2, 1))
        canvas.form(
            Stuff.TOP,
            fore.outline((0, 3.4, 3.4), (0.5, 4, 5), (0.9, 4.6, 7.4), (0.9, 4.6, 7.4)),
            joined=True,
        )
        canvas.paint(Stuff.WRAP, fore.at((0.7, 9), (1, 9), (1, -9), (0.7, -9)))
        parts.hand(canvas, fore, Stuff.SKIN, self.body.pose.open_hands and side == FRONT, 0.95)

    def leg(self, side: int) -> None:
        canvas, (thigh, shin) = self.canvas, self.body.legs[side]
        parts.bare_leg(canvas, thigh, shin, Stuff.LEGS)
        canvas.paint(Stuff.ACCENT, sleeve(shin, 0.15, 1.2))
        parts.foot(canvas, self.body, side, Stuff.ACCENT)
        canvas.form(
            Stuff.WRAP, shin.outline((0.06, 4, 4.6), (0.12, 5.4, 6.2), (0.24, 5, 6.4), (0.28, 4, 5))
        )

    def trunk(self) -> None:
        canvas, body, at = self.canvas, self.body, self.body.trunk
        canvas.form(
            Stuff.TOP,
            at(
                (0.25, -1),
                (-0.1, -1.25),
                (-0.5, -1.35),
                (-0.3, -0.5),
                (0.05, 0),
                (-0.3, 1.5),
                (0.25, 1),
            ),
        )
        parts.trunk(canvas, body, Stuff.TOP, 1.3)
        canvas.bulge(at((0.88, -0.5), (0.88, 1.3), (0.52, 1.3), (0.52, -0.5)), 0.5)
        canvas.paint(Stuff.TRIM, band(at((0.9, 0), (0.6, 0.1), (0.2, 0)), (2, 2)))
        ribbon(canvas, Stuff.TRIM, self.hanging(at((0.2, 0.1))[0], 1 - 25j, 2, 0.6), 5, 6.5, 7, 1)
        parts.belt(canvas, body, Stuff.LEGS, 0.17, 0.35)
        canvas.paint(Stuff.GLOW, disc(at((0.25, 0.1))[0], 1.8), light=0.8)
        tufts = (
            (1.14, -0.6),
            (1, -1.15),
            (0.88, -0.85),
            (0.9, -0.55),
            (0.8, -0.3),
            (0.84, 0),
            (0.8, 0.5),
            (0.92, 1.2),
            (1.1, 0.8),
            (1, 0),
        )
        canvas.form(Stuff.WRAP, smooth(at(*tufts)))

    def head(self) -> None:
        canvas, at = self.canvas, self.body.on_head
        parts.face(canvas, self.body, 0.1, 0.45, lashes=True)
        canvas.paint(Stuff.METAL, band(at(-2 + 4.6j, 4 + 3.8j, 8 + 4.4j), (1, 1)))
        crown = smooth(
            at(-6 - 7j, -8.6 + 2j, -6 + 9.4j, 1.4 + 10.8j, 7.6 + 8j, 8.8 + 2j, 8 - 4j), closed=False
        )
        parting = at(7.2 + 3j, 4.6 + 6.8j, 1 + 4.6j, -1.2 + 1.4j, -1 - 5j, -2 - 11j, -4 - 6j)
        parts.hair(
            canvas,
            self.body,
            [*crown, *parting],
            (3 + 8j, -2.6 + 5.6j, -3.4 - 4j),
            (-1 + 9j, -6 + 5j, -6 - 3j),
        )
        canvas.form(Stuff.GLOW, at(4.4 + 3.2j, 5.6 + 5j, 4.6 + 8j, 3.2 + 5j), joined=True)

    def held(self) -> None:
        canvas = self.canvas
        butt, tip = self.body.staff_ends()
        staff = Bone(butt, tip)
        canvas.form(
            Stuff.LEATHER, staff.at((0, 1.3), (0.86, 1.3), (0.86, -1.3), (0, -1.3)), flat=0.4
        )
        canvas.paint(Stuff.METAL, *(sleeve(staff, at, at + 0.05) for at in (0, 0.3, 0.72)))
        horns = np.array([(0.8, 1), (0.84, 5), (0.92, 6), (0.86, 3), (0.85, 0)])
        canvas.form(Stuff.METAL, staff.at(*horns, *horns[::-1] * (1, -1)), joined=True)
        canvas.form(
            Stuff.GLOW, staff.at((0.83, 0), (0.9, 3.8), (1.02, 0), (0.9, -3.8)), joined=True
        )
        canvas.crease(staff.at((0.85, 0.5), (0.9, 1), (1, 0)), -0.5, 1.5)
