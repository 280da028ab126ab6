"""The four fighters' builds, clothes and colours."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from tools.art.figures import anatomy as parts
from tools.art.figures.anatomy import ribbon, sleeve, streamer
from tools.art.figures.canvas import Canvas, Stuff, band, disc, smooth
from tools.art.figures.skeleton import BACK, FRONT, Bone, Build, Skeleton


class Figure(ABC):
    """One drawing of a fighter. `phase` moves hair and cloth from cel to cel."""

    build: ClassVar[Build]
    stance: ClassVar[dict[str, Any]]  # how its guard differs from the plain pose
    # For each outfit: skin, hair, top, legs, trim, accent and wraps.
    outfits: ClassVar[tuple[str, ...]]
    eyes: ClassVar[str]
    element: ClassVar[str]

    def __init__(self, canvas: Canvas, body: Skeleton, phase: float) -> None:
        self.canvas, self.body, self.phase = canvas, body, phase

    def draw(self, striking: frozenset[str] = frozenset()) -> None:
        kicks_across = "back_leg" in striking
        steps = {
            "behind": self.behind,
            "front_arm": lambda: self.arm(FRONT),
            "front_leg": lambda: self.leg(FRONT),
            **({} if kicks_across else {"back_leg": lambda: self.leg(BACK)}),
            "trunk": self.trunk,
            **({"back_leg": lambda: self.leg(BACK)} if kicks_across else {}),
            "head": self.head,
            "staff": self.held,
            "back_arm": lambda: self.arm(BACK),
        }
        for name, step in steps.items():
            self.canvas.striking = name in striking
            self.canvas.tone = -0.07 if name.startswith("front") and name not in striking else 0
            step()

    def hanging(self, start: complex, rest: complex, lag: float = 0, give: float = 1) -> Any:
        return streamer(self.body, start, rest, self.phase + lag, give)

    def behind(self) -> None:  # noqa: B027
        """What hangs behind the body."""

    def held(self) -> None:  # noqa: B027
        """What the back hand holds."""

    @abstractmethod
    def arm(self, side: int) -> None: ...
    @abstractmethod
    def leg(self, side: int) -> None: ...
    @abstractmethod
    def trunk(self) -> None: ...
    @abstractmethod
    def head(self) -> None: ...


class Ren(Figure):
    build = Build(33, 50, 31, (9.5, 9, 13), 1.08, 1, 1, 3)
    stance: ClassVar = {}
    outfits = (
        "#eaa870 #2c4c88 #f0ece4 #dcdce4 #2088d8 #e03828 #f0e8d8",
        "#c88450 #e0e4f0 #383450 #34304c #e83838 #f0b828 #c04040",
        "#eaa870 #5c3420 #2890c8 #24508c #f0f0e8 #f0c030 #f0e8d8",
        "#a86840 #282030 #f08828 #e07820 #304880 #304880 #e8e0d0",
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


class Suzu(Figure):
    build = Build(30, 48, 26, (8.4, 5.8, 8.8), 0.76, 0.9, 0.95, 3)
    stance: ClassVar = {
        "front_hand": 20 + 4j,
        "back_hand": 9 - 3j,
        "front_foot": 14 + 4j,
        "back_foot": -16 + 4j,
        "hip": -1 + 48j,
        "curl": 6,
    }
    outfits = (
        "#f4b888 #e85820 #ffd828 #ffd020 #302840 #e02830 #f8f4e8",
        "#b06c44 #302848 #6030a8 #40288c #f0e060 #3848c8 #585070",
        "#f4b888 #f8d860 #f05090 #383050 #f8f8f8 #f05090 #f8f4e8",
        "#d89860 #48c8b8 #f0f0f0 #20a060 #203040 #f08020 #f0e8c0",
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


class Gorm(Figure):
    build = Build(40, 50, 44, (14, 15, 20), 1.68, 1.3, 1.12, 1)
    stance: ClassVar = {
        "front_hand": 27 - 12j,
        "back_hand": 1 - 20j,
        "front_foot": 19 + 4j,
        "back_foot": -22 + 4j,
        "hip": -2 + 49j,
        "lean": 4,
        "curl": 14,
        "open_hands": True,
    }
    outfits = (
        "#f0ac80 #d85820 #b87838 #58a048 #f0c040 #a06838 #e0d8c0",
        "#8c5838 #e0e0e0 #403848 #702030 #c0c8d8 #383040 #807888",
        "#e0a070 #383040 #a83028 #3850a0 #f0c040 #604030 #e0d8c0",
        "#f0b898 #f0d060 #386878 #585060 #e08030 #784830 #e0d8c0",
    )
    eyes, element = "#506878", "#ff8830"

    def arm(self, side: int) -> None:
        canvas, (upper, fore) = self.canvas, self.body.arms[side]
        parts.bare_arm(canvas, upper, fore, 0.7)
        canvas.form(
            Stuff.METAL, fore.outline((0.5, 4, 4), (0.5, 4, 4), (1, 3.3, 3.3), (1, 3.3, 3.3))
        )
        canvas.paint(Stuff.TRIM, sleeve(fore, 0.45, 0.6), sleeve(fore, 0.9, 1.1))
        canvas.paint(
            Stuff.METAL, *(disc(stud, 0.9) for stud in fore.at((0.75, 1.5), (0.75, -1.5))), light=1
        )
        parts.hand(canvas, fore, Stuff.SKIN, self.body.pose.open_hands, 1.12)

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


class Vesna(Figure):
    build = Build(33, 55, 29, (8.6, 6, 9.4), 0.78, 0.84, 0.96, 4)
    stance: ClassVar = {
        "front_hand": 23 - 9j,
        "back_hand": 3 - 23j,
        "front_foot": 13 + 4j,
        "back_foot": -15 + 4j,
        "hip": -1 + 50j,
        "lean": 2,
        "curl": 0,
        "staff": 48,
        "grip": 0.6,
    }
    outfits = (
        "#f8d0b8 #e0e8ff #88c8f0 #485090 #f8f8ff #e8ecf8 #f8f8ff",
        "#d8a888 #383058 #582878 #282038 #e0b048 #403050 #9880b0",
        "#f8d0b8 #f0c860 #c83048 #382838 #f0d890 #684038 #f8f0e8",
        "#a87050 #c0f0e8 #209880 #283848 #f0f8f0 #d0d8c8 #f0f8f0",
    )
    eyes, element = "#7060e0", "#a8f0ff"

    def behind(self) -> None:
        body = self.body
        ribbon(
            self.canvas,
            Stuff.HAIR,
            self.hanging(body.on_head(-4 + 5j)[0], -15 - 33j),
            8,
            11,
            10,
            7,
            1,
        )
        tails = self.hanging(body.trunk((0.22, -0.3))[0], -17 - 42j, 1, 0.7)
        ribbon(self.canvas, Stuff.TOP, tails, 11, 19, 23, 24)
        self.canvas.paint(
            Stuff.TRIM,
            band(
                [tails[-1] + (tails[-2] - tails[-1]) * 0.35, tails[-1], 2 * tails[-1] - tails[-2]],
                (40, 40),
            ),
        )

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


CAST: dict[str, type[Figure]] = {"Ren": Ren, "Suzu": Suzu, "Gorm": Gorm, "Vesna": Vesna}
