"""Ren, a karateka in a short-sleeved gi."""

from tools.art.figures import anatomy as parts
from tools.art.figures.anatomy import ribbon, sleeve
from tools.art.figures.canvas import Stuff, band, disc
from tools.art.figures.cast.figure import Figure
from tools.art.figures.skeleton import Build


class Ren(Figure):
    build = Build(33, 50, 31, (9.5, 9, 13), 1.08, 1, 1, 3)
    outfits = (
        "#eaa870 #2c4c88 #f0ece4 #dcdce4 #2088d8 #e03828 #f0e8d8",
        "#e8a468 #f0f0f8 #f85038 #f05838 #302840 #fff0c0 #fff0c0",
        "#eaa870 #5c3420 #48b0e8 #4890d8 #f0f0e8 #f0c030 #f0e8d8",
        "#d09058 #686080 #ffd058 #ffc848 #4068b0 #4068b0 #e8e0d0",
    )
    eyes, element = "#3070b0", "#48b8ff"

    def behind(self) -> None:
        knot = self.body.on_head(-6 + 3j)[0]
        ribbon(self.canvas, Stuff.TRIM, self.hanging(knot, -17 - 5j), 2.5, 3.6, 1.5)
        ribbon(self.canvas, Stuff.TRIM, self.hanging(knot, -10 - 10j, 2), 2.5, 3.4, 1.5)

    def arm(self, side: int) -> None:
        canvas, (upper, fore) = self.canvas, self.body.arms[side]
        parts.bare_arm(canvas, upper, fore)
        parts.wraps(canvas, fore, 0.5, 1.2)
        parts.hand(canvas, fore, Stuff.SKIN, self.body.pose.open_hands)
        canvas.paint(Stuff.TRIM, sleeve(fore, 0.8, 1.22))
        cap = ((-0.36, 3, 3), (-0.1, 6.2, 6.2), (0.36, 5.8, 6.2), (0.36, 5.8, 6.2))
        canvas.form(Stuff.TOP, upper.outline(*cap))
        canvas.paint(Stuff.TRIM, sleeve(upper, 0.23, 0.5))
        canvas.crease(upper.at((-0.15, -3), (0.05, -1), (0.2, 2)), 0.25)

    def leg(self, side: int) -> None:
        thigh, shin = self.body.legs[side]
        self.canvas.form(Stuff.SKIN, shin.outline((0.4, 3, 4), (0.8, 2.8, 3), (1.15, 2.6, 2.6)))
        parts.foot(self.canvas, self.body, side, Stuff.SKIN)
        parts.trousers(self.canvas, thigh, shin, 0.76, 5.8)
        self.canvas.paint(Stuff.TRIM, shin.at((0.66, 9), (0.8, 9), (0.8, -9), (0.66, -9)))

    def trunk(self) -> None:
        canvas, body, at = self.canvas, self.body, self.body.trunk
        skirt = at(
            (0.2, -1),
            (-0.24, -1.25),
            (-0.3, -0.2),
            (-0.08, 0.05),
            (-0.27, 0.4),
            (-0.2, 1.45),
            (0.2, 1),
        )
        canvas.form(Stuff.TOP, skirt)
        parts.trunk(canvas, body, Stuff.TOP)
        canvas.paint(
            Stuff.SKIN, at((1.2, -0.5), (0.8, -0.38), (0.36, 0.05), (0.8, 0.6), (1.2, 0.45))
        )
        canvas.crease(at((0.92, 0), (0.75, 0.02), (0.5, 0)), 0.35)
        canvas.crease(at((0.7, -0.35), (0.6, 0), (0.7, 0.55)), 0.35, 1.5)
        canvas.crease(at((0.98, -0.35), (0.92, 0), (0.97, 0.45)), 0.25)
        for lapel in (
            ((1.08, 0.45), (0.75, 0.68), (0.3, 0)),
            ((1.1, -0.5), (0.72, -0.4), (0.2, 0.3)),
        ):
            canvas.paint(Stuff.TRIM, band(at(*lapel), (3, 3)))
        for up in (0.6, 0.42):
            canvas.crease(at((up, -0.95), (up - 0.14, -0.6), (0.22, -0.25)), 0.28, 1.5)
        parts.belt(canvas, body, Stuff.ACCENT, 0.08, 0.22)
        knot = at((0.13, 0.15))[0]
        ribbon(canvas, Stuff.ACCENT, self.hanging(knot, -4 - 15j, 1, 0.7), 3, 3.4)
        ribbon(canvas, Stuff.ACCENT, self.hanging(knot, 6 - 12j, 3, 0.7), 3, 3.4)
        canvas.form(Stuff.ACCENT, disc(knot, 2.5), joined=True)

    def head(self) -> None:
        canvas, at = self.canvas, self.body.on_head
        parts.face(canvas, self.body, 0.7, 0.9)
        canvas.paint(Stuff.TRIM, at(-8 + 1.6j, 0 + 3.2j, 8 + 3.2j, 8 + 7j, -8 + 6j))
        spikes = (
            -4.6 - 3j,
            -9 - 2j,
            -7.4 + 1j,
            -12 + 4j,
            -8 + 5.6j,
            -12 + 10j,
            -5.6 + 9.4j,
            -7 + 14j,
            -1 + 10.8j,
        )
        fringe = (
            0.5 + 14.5j,
            3.4 + 10.4j,
            8 + 12j,
            7 + 8.6j,
            10.6 + 6j,
            7 + 5.8j,
            5.6 + 3.6j,
            4 + 5.8j,
            -1 + 5.4j,
        )
        outline = at(*spikes, *fringe, -1.4 - 0.6j, -2.8 + 1.6j, -5 + 1.4j)
        parts.hair(
            canvas,
            self.body,
            outline,
            (-9 + 8.6j, -4 + 7j, 0 + 6.6j),
            (-4 + 11j, 0 + 8.6j, 5 + 7.6j),
        )
