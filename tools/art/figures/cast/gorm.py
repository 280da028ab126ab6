"""Gorm, a wrestler in a smith's apron."""

from tools.art.figures import anatomy as parts
from tools.art.figures.anatomy import ribbon, sleeve
from tools.art.figures.canvas import Stuff, band, disc, smooth
from tools.art.figures.cast.figure import Figure
from tools.art.figures.skeleton import Build


class Gorm(Figure):
    build = Build(45, 54, 44, (14, 15, 20), 1.45, 1.36, 1.12, 1)
    outfits = (
        "#f8bc90 #d85820 #b87838 #70b850 #f0c040 #b88048 #e0d8c0",
        "#b47c50 #f0f0f0 #902030 #e8e4e0 #d0d8e8 #b03838 #504858",
        "#e0a070 #383040 #a83028 #6890e0 #f0c040 #604030 #e0d8c0",
        "#f0b898 #f0d060 #386878 #b0a890 #e08030 #784830 #e0d8c0",
    )
    eyes, element = "#506878", "#ff8830"

    def arm(self, side: int) -> None:
        canvas, (upper, fore) = self.canvas, self.body.arms[side]
        # The shoulder, the upper arm and the forearm are three masses with narrow joints between.
        canvas.form(
            Stuff.SKIN,
            upper.outline((0, 4, 4), (0.5, 6, 5.8), (0.8, 4.8, 4.4), (1.12, 2.4, 3)),
            upper.outline((-0.36, 3, 3), (-0.1, 6.8, 6.8), (0.25, 5.8, 6.2), (0.5, 1, 2)),
        )
        canvas.bulge(upper.at((0.32, 1), (0.6, 7), (1, 2.5), (0.7, -1)), 0.6)
        canvas.bulge(upper.at((-0.4, 0), (-0.1, 8), (0.48, 2), (0.48, -2), (-0.1, -8)), 0.6)
        canvas.crease(upper.at((0.2, 6), (0.48, 0), (0.26, -6)), 0.36, 1.6)
        canvas.crease(upper.at((0.5, -0.6), (0.72, -1), (0.95, 0)), 0.26)
        canvas.form(
            Stuff.SKIN,
            fore.outline((-0.2, 2, 2.6), (0.22, 5.4, 4.8), (0.65, 3.6, 3.4), (1.1, 2.6, 2.6)),
            joined=(fore.along / upper.along).real > 0.3,
        )
        cuff = ((0.62, 4, 4), (0.62, 4, 4), (0.98, 3.4, 3.4), (0.98, 3.4, 3.4))
        canvas.form(Stuff.LEATHER, fore.outline(*cuff))
        canvas.paint(Stuff.TRIM, sleeve(fore, 0.74, 0.86))
        parts.hand(canvas, fore, Stuff.SKIN, self.body.pose.open_hands, 1.22)

    def leg(self, side: int) -> None:
        canvas, (thigh, shin) = self.canvas, self.body.legs[side]
        parts.trousers(canvas, thigh, shin, 0.45, 5)
        canvas.form(Stuff.ACCENT, shin.outline((0.35, 4.6, 5.4), (0.75, 3.8, 4), (1.15, 3.4, 3.4)))
        for share in (0.66, 0.84):
            canvas.crease(shin.at((share, 4), (share + 0.03, 0), (share, -4)), 0.35)
        parts.foot(canvas, self.body, side, Stuff.ACCENT)
        canvas.form(
            Stuff.WRAP,
            shin.outline((0.28, 5, 5.6), (0.34, 6, 6.6), (0.5, 5.6, 6.2), (0.54, 4.6, 5)),
        )

    def trunk(self) -> None:
        canvas, body, at = self.canvas, self.body, self.body.trunk
        parts.trunk(canvas, body, Stuff.SKIN)
        parts.chest_muscles(canvas, body, 0.65)
        canvas.paint(Stuff.LEGS, at((0.1, -1.4), (0.1, 1.6), (-0.4, 1.6), (-0.4, -1.4)))
        canvas.form(Stuff.TOP, band(at((1.02, -0.62), (0.6, -0.15), (0.2, 0.85)), (5, 5)), flat=0.4)
        canvas.paint(
            Stuff.METAL,
            *(disc(stud, 1) for stud in at((0.72, -0.27), (0.55, 0.02), (0.38, 0.42))),
            light=1,
        )
        apron = self.hanging(at((0.08, 0.05))[0], -23j * body.turn, 0, 0.35)
        ribbon(canvas, Stuff.TOP, apron, 17, 18, 15)
        parts.belt(canvas, body, Stuff.LEATHER, 0.04, 0.22)
        canvas.form(Stuff.TRIM, smooth(at((0.28, -0.3), (0.28, 0.6), (-0.03, 0.6), (-0.03, -0.3))))
        canvas.crease(at((0.17, -0.18), (0.17, 0.1), (0.17, 0.42)), 0.6, 2.2)
        canvas.crease(at((0.18, 0.06), (0.11, 0.06), (0.03, 0.06)), 0.6, 2.6)

    def head(self) -> None:
        canvas, at = self.canvas, self.body.on_head
        parts.face(canvas, self.body, 1, 1.5)
        canvas.crease(at(0 + 6j, 2.5 + 6.6j, 5 + 5.4j), -0.4, 2)
        crest = at(
            -4.6 - 3j,
            -8 - 1j,
            -8 + 5j,
            -4.6 + 9.6j,
            1 + 10.4j,
            5.4 + 8.6j,
            5.6 + 6.4j,
            1 + 7j,
            -1.4 + 5j,
            -1.4 + 1j,
            -5 + 1.6j,
        )
        canvas.form(Stuff.HAIR, smooth(at(-4 + 8j, -4 + 13j, -9 + 13.6j, -12 + 9j, -8 + 6j)))
        parts.hair(canvas, self.body, smooth(crest), (4 + 8j, -2 + 8j, -6 + 5j))
        cheek = (
            -2.6 + 1j,
            -1.2 + 1j,
            0.2 - 2.4j,
            3 - 3.2j,
            5 - 3.4j,
            7.6 - 2.6j,
            9 - 6j,
            8.6 - 11j,
        )
        point = (
            7 - 10.6j,
            6 - 16j,
            4 - 13.6j,
            2 - 16j,
            0.4 - 12j,
            -2 - 12.6j,
            -2.6 - 8.6j,
            -4.6 - 7j,
            -3 - 3j,
        )
        parts.hair(
            canvas,
            self.body,
            at(*cheek, *point),
            (-1.6 - 4j, -0.4 - 8j, 1.6 - 12j),
            (6.6 - 8j, 5.6 - 10j, 5.4 - 13j),
        )
        gape = 1.2 if self.body.pose.face == "calm" else 3.6
        canvas.paint(
            Stuff.MOUTH,
            at(2.4 - 5.4j, 6.6 - 5.2j, 6 - (5.4 + gape) * 1j, 3 - (5.4 + gape) * 1j),
            light=parts.INKED,
        )
        canvas.paint(Stuff.WHITE, at(3 - 5.3j, 6.2 - 5.2j, 6 - 6.1j, 3.2 - 6.2j), light=0.8)
