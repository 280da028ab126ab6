"""Suzu, a kickboxer in gloves and shorts."""

from tools.art.figures import anatomy as parts
from tools.art.figures.anatomy import ribbon, sleeve
from tools.art.figures.canvas import Stuff, band, smooth
from tools.art.figures.cast.figure import Figure
from tools.art.figures.skeleton import Build


class Suzu(Figure):
    build = Build(30, 48, 26, (8.4, 5.8, 8.8), 0.8, 0.95, 0.95, 3)
    outfits = (
        "#f8c498 #f87830 #ffe038 #ffe038 #705078 #f84848 #f8f4e8",
        "#f8cca8 #f8f8ff #2830b0 #2028a0 #ffffff #ffffff #2830b0",
        "#f8c498 #f8d860 #ff88c0 #ff88c0 #f8f8f8 #f860a0 #f8f4e8",
        "#f0bc88 #68e8d8 #f0f0f0 #58e090 #4890a0 #ffa030 #f0e8c0",
    )
    eyes, element = "#38a050", "#ffe840"

    def behind(self) -> None:
        root = self.body.on_head(-5 + 8j)[0]
        tail = self.hanging(self.body.on_head(-10 + 11j)[0], -17 - 15j, 0, 1.2)
        ribbon(self.canvas, Stuff.HAIR, [root, *tail], 3, 8, 7.5, 4.5, 0.5)

    def arm(self, side: int) -> None:
        canvas, (upper, fore) = self.canvas, self.body.arms[side]
        parts.bare_arm(canvas, upper, fore, 0.35)
        canvas.paint(Stuff.TRIM, sleeve(upper, 0.42, 0.56))
        parts.wraps(canvas, fore, 0.5, 1.2)
        parts.hand(canvas, fore, Stuff.ACCENT, False, 1.3)

    def leg(self, side: int) -> None:
        canvas, (thigh, shin) = self.canvas, self.body.legs[side]
        parts.bare_leg(canvas, thigh, shin)
        parts.wraps(canvas, shin, 0.45, 1.2)
        canvas.paint(Stuff.ACCENT, sleeve(shin, 0.36, 0.47))
        parts.foot(canvas, self.body, side, Stuff.SKIN, Stuff.WRAP)
        canvas.form(
            Stuff.LEGS,
            thigh.outline((-0.28, 4, 4), (0, 7.6, 8.4), (0.44, 8.4, 8.2), (0.44, 8.4, 8.2)),
        )
        canvas.paint(Stuff.TRIM, thigh.at((0.34, 10), (0.5, 10), (0.5, -10), (0.34, -10)))
        canvas.paint(
            Stuff.TRIM,
            thigh.at((-0.05, -1), (0.16, 2.5), (0.16, 0), (0.36, 2), (0.1, -3.5), (0.1, -1)),
        )

    def trunk(self) -> None:
        canvas, body, at = self.canvas, self.body, self.body.trunk
        parts.trunk(canvas, body, Stuff.SKIN, 1.3)
        parts.belly_muscles(canvas, body, 0.4)
        canvas.paint(
            Stuff.TOP,
            at(
                (0.52, -1.3),
                (0.5, 1.6),
                (0.9, 1.6),
                (1.1, 0.5),
                (0.86, 0),
                (1.15, -0.5),
                (0.9, -1.3),
            ),
        )
        canvas.bulge(at((0.88, -0.5), (0.88, 1.3), (0.52, 1.3), (0.52, -0.5)), 0.45)
        canvas.paint(Stuff.TRIM, band(at((0.53, -1.3), (0.5, 0), (0.53, 1.6)), (2, 2)))
        canvas.paint(Stuff.LEGS, at((0.14, -1.4), (0.12, 1.6), (-0.4, 1.6), (-0.4, -1.4)))
        parts.belt(canvas, body, Stuff.TRIM, 0.07, 0.19)

    def head(self) -> None:
        canvas, at = self.canvas, self.body.on_head
        parts.face(canvas, self.body, 0, 0.5, lashes=True)
        crown = smooth(
            at(-5 - 3j, -8.4 + 2j, -6.4 + 9j, 1 + 11j, 7.6 + 8.6j, 9.4 + 3j), closed=False
        )
        fringe = at(
            7.2 + 4.8j,
            5.4 + 2.2j,
            4 + 5.4j,
            1.6 + 3j,
            0.4 + 5j,
            -1 + 2j,
            -0.8 - 5j,
            -3 + 1j,
            -4.6 + 1.4j,
        )
        parts.hair(
            canvas,
            self.body,
            [*crown, *fringe],
            (-5 + 6.6j, 0 + 8j, 5.5 + 6j),
            (-6 + 5j, -4.4 + 4j, -2.6 + 2j),
        )
        canvas.form(Stuff.TOP, band(at(-8 + 7j, -6.6 + 9j, -4.4 + 10.6j), (2.6, 2.6)), joined=True)
