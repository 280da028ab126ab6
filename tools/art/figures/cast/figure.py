"""What every fighter provides, and the order in which it is drawn."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from tools.art.figures.anatomy import streamer
from tools.art.figures.canvas import Canvas
from tools.art.figures.skeleton import BACK, FRONT, Build, Skeleton


class Figure(ABC):
    """One drawing of a fighter. `phase` moves hair and cloth from cel to cel."""

    build: ClassVar[Build]
    # For each outfit: skin, hair, top, legs, trim, accent and wraps.
    outfits: ClassVar[tuple[str, ...]]
    eyes: ClassVar[str]
    element: ClassVar[str]

    def __init__(self, canvas: Canvas, body: Skeleton, phase: float) -> None:
        self.canvas, self.body, self.phase = canvas, body, phase

    def draw(self, striking: frozenset[str] = frozenset()) -> None:
        kicks_across = "back_leg" in striking
        steps: dict[str, Callable[[], None]] = {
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
        self.canvas.mirrored = self.body.pose.away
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
