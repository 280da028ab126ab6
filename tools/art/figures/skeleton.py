"""Builds, poses, and the joints that a pose gives a build."""

import cmath
import math
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tools.art.figures.canvas import smooth

FRONT, BACK = 0, 1  # the leading side is the one farther from the viewer
ANKLE = 4
_BALL = 8 - ANKLE * 1j  # from the ankle to the part of the sole that a raised heel turns about


def heading(degrees: float) -> complex:
    return cmath.rect(1, math.radians(degrees))


class Build(NamedTuple):
    """Lengths in pixels. Poses are written for arms of 32 and legs of 50."""

    arm: float
    leg: float
    torso: float
    widths: tuple[float, float, float]  # half of the hips, waist and chest
    arm_girth: float
    leg_girth: float
    head: float  # as a scale
    neck: float


@dataclass(frozen=True)
class Pose:
    """Angles are degrees. Hips and ankles are placed from the floor, and wrists from the neck."""

    hip: complex = -2 + 46j
    lean: float = 8
    curl: float = 8  # how much further the chest leans
    twist: float = 0  # at 1 the back shoulder leads
    nod: float = 0
    front_hand: complex = 20 - 5j
    back_hand: complex = 4 - 14j
    front_foot: complex = 18 + 4j
    back_foot: complex = -21 + 4j
    front_knee: float = 1  # which way a joint bends, and below 1 how foreshortened it is
    back_knee: float = 1  # below 0 a planted leg is turned out, with its foot
    front_elbow: float = 1
    back_elbow: float = 1
    front_heel: float = 0  # how far a planted foot rises onto its ball
    back_heel: float = 0
    toes: float = 1  # at 1 a lifted foot is pointed, and at 0 its heel leads
    spin: float = 0  # of the whole body, forwards about the hips
    wind: complex = 0  # blows hair and cloth
    staff: float = 72  # its angle from level
    grip: float = 0.5  # how much of the staff is beyond the back hand
    face: str = "calm"
    open_hands: bool = False
    two_handed: bool = False  # the front hand is on the staff too
    away: bool = False  # drawn mirrored, as halfway through a turn

    def but(self, **changes: Any) -> "Pose":
        return replace(self, **changes)

    def moved(self, **offsets: complex) -> "Pose":
        return self.but(**{name: getattr(self, name) + by for name, by in offsets.items()})

    def shifted(self, by: complex) -> "Pose":
        return self.moved(hip=by, front_foot=by, back_foot=by)

    def towards(self, other: "Pose", share: float) -> "Pose":
        between: dict[str, Any] = {}
        for field in fields(self):
            mine, theirs = getattr(self, field.name), getattr(other, field.name)
            if isinstance(mine, str | bool):
                between[field.name] = mine if share < 0.5 else theirs
            else:
                between[field.name] = mine + (theirs - mine) * share
        return Pose(**between)


class Bone(NamedTuple):
    """Its left, looking from start to end, is the side of the biceps or the kneecap."""

    start: complex
    end: complex
    girth: float = 1

    @property
    def along(self) -> complex:
        return (self.end - self.start) / (abs(self.end - self.start) + 1e-9)

    def at(self, *points: tuple[float, float]) -> NDArray[np.complex128]:
        """Each point is a share of the length, and a distance to the left."""
        share, left = np.array(points).T
        return self.start + (self.end - self.start) * share + 1j * self.along * left * self.girth

    def outline(self, *sections: tuple[float, float, float]) -> NDArray[np.complex128]:
        """Each section is a share of the length, and how far the shape goes left and right."""
        left = [(share, width) for share, width, _ in sections]
        return smooth(self.at(*left, *((share, -width) for share, _, width in sections[::-1])))


def _limb(
    root: complex, goal: complex, length: float, bend: float, girth: float
) -> tuple[Bone, Bone]:
    """Two bones that reach as near to the goal as they can."""
    distance = min(abs(goal - root), length)
    along = (goal - root) / (abs(goal - root) + 1e-9)
    joint = root + along * complex(distance * 0.51, bend * math.sqrt(length**2 - distance**2) / 2)
    return Bone(root, joint, girth), Bone(joint, root + along * distance, girth)


class Skeleton:
    def __init__(self, build: Build, pose: Pose) -> None:
        self.build, self.pose = build, pose
        self.turn = heading(-pose.spin)
        arms = build.arm / 32
        self.hip = pose.hip * build.leg / 50
        self._lower = self.turn * heading(90 - pose.lean)
        self._upper = self.turn * heading(90 - pose.lean - pose.curl)
        self.neck = self.hip + (self._lower + self._upper) * build.torso / 2
        nod = pose.nod + pose.spin
        # A head on whole pixels and at few angles keeps the same face from cel to cel.
        self.head_turn = heading(-15 * round(nod / 15)) * build.head
        head = self.neck + self._upper * build.neck + self.head_turn * (1 + 6j)
        self.head = complex(round(head.real), round(head.imag))
        self.legs: list[tuple[Bone, Bone]] = []
        self._heels: list[float | None] = []  # None for a foot in the air
        self._place_leg(1, pose.front_foot, pose.front_knee, pose.front_heel)
        self._place_leg(-1, pose.back_foot, pose.back_knee, pose.back_heel)
        self.arms = [
            self._arm(1, self.neck + pose.front_hand * arms * self.turn, pose.front_elbow),
            self._arm(-1, self.neck + pose.back_hand * arms * self.turn, pose.back_elbow),
        ]
        if pose.two_handed:
            shoulder, along = self.arms[FRONT][0].start, self.turn * heading(pose.staff)
            holds = [self.fist(BACK) + along * apart for apart in (20, 16, 12, 8, -10, -16)]
            hold = min(holds, key=lambda at: max(abs(at - shoulder), build.arm + 1))
            self.arms[FRONT] = self._arm(1, hold - 3 * Bone(shoulder, hold).along, 0.7)

    def _arm(self, side: int, wrist: complex, elbow: float) -> tuple[Bone, Bone]:
        build, square = self.build, 1 - 1.75 * self.pose.twist
        across = 0.74j * side * square * build.widths[2]
        shoulder = self.neck - self._upper * (4.5 * build.arm / 32 + across)
        wrist = complex(wrist.real, max(wrist.imag, 6 * build.arm_girth))  # above the floor
        return _limb(shoulder, wrist, build.arm, -elbow, build.arm_girth)

    def _place_leg(self, side: int, foot: complex, knee: float, heel: float) -> None:
        build, pose = self.build, self.pose
        socket = self.hip - self._lower * 0.42j * side * (1 - pose.twist) * build.widths[0]
        ankle = self.hip + (foot - pose.hip) * build.leg / 50 * self.turn
        planted = ankle.imag < ANKLE + 1.5 and not pose.spin
        if not planted:
            knee = abs(knee)
        else:
            if knee < 0:
                heel = 0
            elif ankle.real < socket.real - 8 and pose.hip.imag > 30:
                knee *= 0.45  # a rear leg points partly at the viewer
            # A foot that is out of reach rises onto its ball, and slides only when that fails.
            ball = complex(ankle.real, ANKLE) + _BALL
            ankle = ball - _BALL * heading(-heel)
            while abs(ankle - socket) > build.leg and heel < 50 and knee >= 0:
                heel += 5
                ankle = ball - _BALL * heading(-heel)
            room = math.sqrt(max(build.leg**2 - (socket.imag - ankle.imag) ** 2, 0))
            ankle += min(max(ankle.real, socket.real - room), socket.real + room) - ankle.real
        leg = _limb(socket, ankle, build.leg, knee, build.leg_girth)
        while leg[0].end.imag < 5 * build.leg_girth and abs(knee) > 0.1:
            knee *= 0.9  # a knee swings towards the viewer, not into the floor
            leg = _limb(socket, ankle, build.leg, knee, build.leg_girth)
        self.legs.append(leg)
        self._heels.append(heel if planted else None)

    def trunk(self, *points: tuple[float, float]) -> NDArray[np.complex128]:
        """Each point goes from hips (0) to neck (1), and from back (-1) by breastbone to front."""
        up, across = np.array(points).T
        middle = 0.28 + 0.55 * min(max(self.pose.twist, -0.4), 1)
        across = middle + across * np.where(across < 0, 1 + middle, 1 - middle)
        hips, waist, chest = self.build.widths
        width = np.interp(up, (0, 0.3, 0.68, 1), (hips, waist, chest, chest))
        width *= 1 - 0.12 * math.sin(math.pi * self.pose.twist * 0.7)
        spine = self._lower * np.minimum(up, 0.5) + self._upper * np.maximum(up - 0.5, 0)
        normal = -1j * (self._lower + (self._upper - self._lower) * np.clip(up, 0, 1))
        return self.hip + spine * self.build.torso + normal * across * width

    def on_head(self, *points: complex) -> NDArray[np.complex128]:
        return self.head + np.array(points, complex) * self.head_turn

    def fist(self, side: int) -> complex:
        forearm = self.arms[side][1]
        return forearm.end + forearm.along * 3 * forearm.girth**0.6

    def foot_length(self, side: int) -> float:
        """As a scale. A foot that is turned out is foreshortened, and points backwards."""
        knee = (self.pose.front_knee, self.pose.back_knee)[side]
        return -0.75 if knee < 0 and self._heels[side] is not None else 1

    def foot_heading(self, side: int) -> complex:
        shin, heel = self.legs[side][1], self._heels[side]
        if heel is not None and (heel or shin.along.imag < -0.35 or self.foot_length(side) < 0):
            return heading(-heel)
        pointed = shin.along * heading(90 - 62 * self.pose.toes)
        lowest = max(-1, (ANKLE - 1 - shin.end.imag) / 9)  # toes stop at the floor
        if pointed.imag < min(lowest, 0):
            return complex(math.copysign(math.sqrt(1 - lowest**2), pointed.real + 0.5), lowest)
        return pointed

    def staff_ends(self) -> tuple[complex, complex]:
        along = self.turn * heading(self.pose.staff) * STAFF
        butt = self.fist(BACK) - along * (1 - self.pose.grip)
        if butt.imag < 0 < along.imag:  # the floor pushes it through the hand
            butt -= along * butt.imag / along.imag
        return butt, butt + along


STAFF = 84
