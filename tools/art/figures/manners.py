"""How each fighter stands, walks, leaps and wins."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tools.art.figures.skeleton import Pose


class Gait(NamedTuple):
    """A walk of six cels, which starts as the front foot lands."""

    spread: float  # how far each foot keeps to its own side; at 0 they pass each other
    planted: int  # for how many cels a foot is on the floor
    lag: int  # how many cels later the back foot lands
    lift: float
    bob: tuple[float, ...]  # the hips' height in each cel, from that of the stance
    roll: float  # how much the shoulders turn


class Manner(NamedTuple):
    guard: Pose
    idle: Callable[[Pose, complex], Pose]  # the guard at a point on the unit circle
    gait: Gait
    win: tuple[Pose, Pose, Pose, Pose]  # the last two alternate
    spare_hand: complex  # where the front hand goes when the back one punches
    # A jump sideways is a somersault of four poses, forwards and backwards, or else a leap.
    somersault: tuple[tuple[Pose, ...], tuple[Pose, ...]] | None = None
    leap: dict[str, Any] = {}  # noqa: RUF012


_TUCK = Pose(hip=-4 + 50j, lean=16, curl=40, nod=45, front_foot=9 + 36j, back_foot=4 + 32j)
_TUCK = _TUCK.but(front_hand=7 - 22j, back_hand=4 - 25j, twist=0.5)
_OPENING = _TUCK.but(lean=8, curl=22, nod=20, front_foot=24 + 24j, back_foot=6 + 26j)
_OPENING = _OPENING.but(front_hand=24 - 8j, back_hand=10 - 16j, twist=0.2)


def _ren() -> Manner:
    """A karateka: a long, level stance, one fist out and one at the belt. He bows when he wins."""
    guard = Pose(hip=-2 + 45j, lean=4, curl=7, front_foot=18 + 4j, back_foot=-22 + 4j)
    guard = guard.but(front_hand=26 - 7j, back_hand=5 - 20j, wind=-0.15)
    upright = Pose(hip=53j, lean=0, curl=-3, front_foot=7 + 4j, back_foot=-8 + 4j, twist=0.3)
    bow = upright.but(hip=-4 + 52j, lean=22, curl=16, nod=30, twist=0.5)
    bow = bow.but(front_hand=-3 - 33j, back_hand=-9 - 32j, wind=0.3j)
    proud = upright.but(hip=51j, front_foot=13 + 4j, back_foot=-14 + 4j, back_knee=-0.4, twist=0)
    proud = proud.but(front_hand=17 + 27j, back_hand=-4 - 26j, face="shout", nod=-10, wind=-1.3)
    return Manner(
        guard,
        lambda pose, at: pose.moved(
            hip=1.3j * at.real + at.imag, curl=-2 * at.real, front_hand=1.2j * at.imag
        ),
        Gait(spread=14, planted=3, lag=3, lift=3, bob=(0, 2, 2, 3, 2, 0), roll=0.1),
        (upright.but(front_hand=9 - 12j, back_hand=7 - 13j), bow, proud, proud.moved(wind=0.5j)),
        spare_hand=-13 - 22j,
        somersault=((_OPENING, _TUCK, _TUCK, _OPENING),) * 2,
    )


def _suzu() -> Manner:
    """A kickboxer: chin down, gloves up, and always bouncing on her toes."""
    guard = Pose(hip=-2 + 48j, lean=6, curl=10, front_foot=12 + 4j, back_foot=-18 + 4j)
    guard = guard.but(front_hand=19 + 1j, back_hand=7 - 6j, front_heel=12, back_heel=32)
    dip = guard.but(hip=-3 + 38j, lean=20, front_hand=12 - 10j, back_hand=2 - 14j, nod=15)
    hop = Pose(hip=66j, lean=-4, curl=-12, front_foot=-6 + 42j, back_foot=-22 + 40j, nod=-15)
    hop = hop.but(front_hand=22 + 24j, back_hand=-24 + 22j, back_elbow=-1, face="shout", wind=-1j)
    cheer = Pose(hip=3 + 54j, lean=4, curl=-14, front_foot=2 + 4j, back_foot=-24 + 36j, nod=-10)
    cheer = cheer.but(front_hand=20 + 26j, back_hand=-3 - 26j, face="shout", front_heel=25)
    landed = cheer.moved(hip=-4j, front_hand=1 - 10j, back_foot=3 - 6j, curl=5, front_heel=-25)
    # Forwards she dives into a pike, and backwards she arches over with her legs split.
    dive = Pose(hip=50j, lean=4, curl=14, nod=15, front_foot=-4 + 2j, back_foot=-20 + 10j)
    dive = dive.but(front_hand=28 - 10j, back_hand=-26 - 26j, twist=0.2)
    pike = _TUCK.but(lean=22, curl=26, nod=30, front_foot=44 + 42j, back_foot=41 + 33j)
    pike = pike.but(front_hand=17 - 24j, back_hand=12 - 26j)
    arch = Pose(hip=50j, lean=-8, curl=-26, nod=-30, front_foot=24 + 22j, back_foot=-14 + 4j)
    arch = arch.but(front_hand=6 + 30j, back_hand=-22 + 24j, back_elbow=-1, twist=0.2)
    split = arch.but(front_foot=42 + 24j, back_foot=-40 + 26j, curl=-18)
    split = split.but(front_hand=30 + 8j, back_hand=-36 + 2j)
    closing = split.but(front_foot=34 + 16j, back_foot=-18 + 18j, lean=4, curl=10, nod=10)
    return Manner(
        guard,
        lambda pose, at: pose.moved(
            hip=3j * (at * at).real + 1.5 * at.imag,
            front_heel=12 * (at * at).real,
            back_heel=14 * (at * at).real,
            front_hand=-1.5j * (at * at).imag,
            back_hand=-1.5j * (at * at).imag,
            wind=0.6j * (at * at).imag - 0.2,
        ),
        Gait(spread=14, planted=2, lag=4, lift=6, bob=(-2, -1, 4, 4, 0, -2), roll=0.12),
        (dip, hop, cheer.but(wind=-0.6 - 0.4j), landed.but(wind=-0.6 + 1j)),
        spare_hand=5 - 3j,
        somersault=((dive, pike, _TUCK, _OPENING), (arch, split, closing, _OPENING)),
    )


def _gorm() -> Manner:
    """A wrestler: wide and hunched, with both hands open to seize. He stamps, and he flexes."""
    guard = Pose(hip=-4 + 44j, lean=6, curl=16, front_foot=20 + 4j, back_foot=-22 + 4j)
    guard = guard.but(front_hand=23 - 7j, back_hand=2 - 18j, back_knee=-0.6, open_hands=True)
    wide = guard.but(hip=-1 + 46j, lean=0, curl=-6, open_hands=False)
    gather = wide.but(hip=-2 + 39j, lean=12, curl=22, nod=20)
    gather = gather.but(front_hand=7 - 27j, back_hand=-3 - 28j, front_elbow=-1)
    spread = wide.but(front_hand=36 - 4j, back_hand=-36 - 4j, back_elbow=-1, nod=-15)
    flex = spread.but(front_hand=23 + 11j, back_hand=-23 + 11j, face="shout")
    return Manner(
        guard,
        lambda pose, at: pose.moved(
            hip=0.9j * at.real,
            curl=-4 * at.real,
            front_hand=1.5j * at.imag,
            back_hand=1.5 * at.imag,
        ),
        Gait(spread=12, planted=4, lag=3, lift=9, bob=(-1, 1, 3, 0, 2, 3), roll=0.35),
        (gather, spread, flex, flex.moved(hip=-2j, front_hand=-3 - 2j, back_hand=3 - 2j, nod=15)),
        spare_hand=-12 - 24j,
        leap={"front_hand": 27 + 6j, "back_hand": -32 - 10j, "front_foot": 18 + 30j, "hip": 44j},
    )


def _vesna() -> Manner:
    """A sorceress: upright, with her staff grounded and one hand held out to keep others off."""
    guard = Pose(hip=52j, lean=-2, curl=-2, front_foot=11 + 4j, back_foot=-11 + 4j, wind=-0.05)
    guard = guard.but(front_hand=30 - 8j, back_hand=11 - 23j, staff=72, grip=0.45, open_hands=True)
    twirl = guard.but(back_hand=16 - 12j, staff=20, front_hand=14 - 28j, twist=0.5, wind=0.4)
    raised = guard.but(back_hand=-21 + 21j, back_elbow=-1, staff=100, grip=0.5, curl=-9, nod=-15)
    raised = raised.but(front_hand=33 - 16j, front_foot=5 + 4j, wind=-1.3 + 0.3j)
    return Manner(
        guard,
        lambda pose, at: pose.moved(
            hip=0.5j * at.real, curl=-at.real, front_hand=1.8j * at.imag + at.real
        ),
        Gait(spread=1, planted=4, lag=3, lift=3, bob=(-1, 0, 0.5, -1, 0, 0.5), roll=0.08),
        (twirl, twirl.but(back_hand=6 + 16j, staff=160, wind=-0.6), raised, raised.moved(wind=0.2)),
        spare_hand=12 - 12j,
        leap={
            "front_hand": 32 - 2j,
            "back_hand": -24 - 22j,
            "staff": 140,
            "lean": 2,
            "front_foot": 4 + 28j,
            "back_foot": -22 + 10j,
        },
    )


MANNERS = {"Ren": _ren(), "Suzu": _suzu(), "Gorm": _gorm(), "Vesna": _vesna()}
