"""What sets a move apart from the plain blow with the same limb."""

from typing import Any

from tools.art.figures.motions import airborne, crouching, turned
from tools.art.figures.skeleton import Pose
from tools.art.figures.swings import Swing

_RISING: dict[str, Any] = {"lean": 4, "curl": -10, "nod": -20, "wind": -0.3 - 1.5j}


def _landing(base: Pose) -> Pose:
    return base.towards(crouching(base), 0.55).moved(lean=8, front_hand=-6j).but(wind=-0.4 + 1j)


def _rising_crane(base: Pose, contact: Pose) -> Swing:
    low = crouching(base).but(back_hand=-12 - 24j, twist=-0.2, lean=30)
    leap = contact.but(**_RISING, hip=4 + 52j, front_foot=13 + 30j, back_foot=-5 + 6j)
    leap = leap.but(front_hand=-14 - 26j)
    # He turns his back at the top of the leap, with the fist still up.
    peak = leap.but(away=True, hip=-4 + 54j, front_hand=16 - 24j, back_hand=4 + 30j, twist=0.5)
    peak = peak.but(front_foot=4 + 28j, back_foot=-10 + 7j, wind=-0.8 + 0.6j)
    wound = low.but(back_hand=14 - 16j, twist=0.7, lean=18).moved(hip=5 + 9j)
    return Swing(wound, leap, 0.93, -0.3, -4 + 2j, ready=low, follow=peak, settle=_landing(base))


def _swallow_flip(base: Pose) -> Swing:
    """A whole backward somersault behind the kicking foot."""
    low = crouching(base).but(front_hand=-6 - 28j, back_hand=-28 - 16j, lean=34)
    launch = base.but(hip=4 + 46j, lean=-18, curl=-14, nod=-15, front_foot=32 + 22j, wind=0.4 - 1j)
    launch = launch.but(back_foot=-8 + 4j, back_heel=45, front_hand=22 + 14j, back_hand=-30 - 14j)
    kick = launch.but(hip=6 + 56j, lean=-52, curl=-24, nod=-60, back_foot=4 + 9j, wind=0.6 - 1j)
    kick = kick.but(front_hand=-8 + 28j, back_hand=-22 - 28j)
    over = kick.but(lean=-92, curl=-28, nod=-120, back_foot=42 + 32j, wind=1.2 + 0.4j)
    over = over.but(front_hand=-28 + 4j, back_hand=-6 - 36j)
    split = Pose(hip=56j, lean=0, curl=-12, nod=-15, front_foot=42 + 30j, back_foot=-36 + 26j)
    split = turned(split.but(front_hand=32 + 2j, back_hand=-36 - 2j, back_elbow=-1), -195, -1)
    return Swing(
        launch,
        kick,
        0.84,
        -0.4,
        -9 + 8j,
        ready=low,
        second=over,
        follow=split,
        settle=_landing(base),
    )


def _wheel_kick(base: Pose) -> Swing:
    """A level spin in the air. The cels of contact face opposite ways, and alternate."""
    coiled = base.but(twist=1, front_hand=-12 - 12j, back_hand=20 - 12j).moved(hip=-8j, lean=12)
    turning = airborne(base).but(away=True, lean=2, front_hand=12 - 8j, back_hand=4 - 14j)
    turning = turning.but(front_foot=8 + 30j, back_foot=-4 + 8j, wind=-1.4 + 0.4j)
    kick = base.but(hip=-2 + 48j, lean=-14, curl=12, twist=-0.2, back_foot=-6 + 24j, toes=0.7)
    kick = kick.but(front_hand=17 - 3j, back_hand=-38 - 6j, wind=-1.8 + 0.7j)
    heel = kick.but(away=True, hip=2 + 48j, lean=22, curl=-10, twist=0.7, back_foot=2 + 25j)
    heel = heel.but(front_hand=30 - 6j, back_hand=8 - 12j, toes=0.3)
    folded = turning.but(away=False, front_foot=20 + 24j, back_foot=-8 + 6j, twist=0.3, wind=0.8j)
    folded = folded.but(front_hand=26 - 6j, back_hand=-28 - 18j)
    return Swing(
        turning,
        kick,
        0.6,
        spins=True,
        ready=coiled,
        second=heel,
        follow=folded,
        settle=_landing(base),
    )


def _falling_heel(base: Pose) -> Swing:
    spring = airborne(base).but(lean=-4, front_foot=22 + 44j, back_foot=-10 + 7j, wind=-0.6 - 1j)
    raised = spring.but(front_foot=18 + 97j, back_foot=-8 + 8j, lean=-26, curl=10, wind=-0.6 + 1j)
    raised = raised.but(front_hand=26 - 14j, back_hand=-30 - 20j)
    chop = raised.but(hip=4 + 46j, lean=-6, curl=30, back_foot=-14 + 20j, toes=0.1, wind=1.8j)
    landed = _landing(base).moved(front_foot=8, hip=4, lean=8)
    return Swing(raised, chop, 0.6, 0.4, -1 - 12j, ready=spring, follow=landed)


def _windmill(base: Pose) -> Swing:
    coiled = base.but(twist=1, front_hand=-14 - 14j, back_hand=22 - 14j).moved(hip=-6j)
    spread = base.but(hip=48j, lean=-3, curl=0, front_foot=13 + 4j, back_foot=-13 + 4j)
    spread = spread.but(front_hand=38 - 1j, back_hand=-38 - 7j, back_elbow=-0.5, front_elbow=0.5)
    spent = base.but(twist=0.6, front_hand=-20 - 22j, back_hand=26 - 18j).moved(hip=-3j, lean=8)
    return Swing(coiled, spread, spins=True, second=spread.but(away=True, wind=-1.2), follow=spent)


def _grab(base: Pose, contact: Pose) -> Swing:
    """Both arms open wide, and close on whatever is there."""
    wide = base.but(front_hand=28 + 8j, back_hand=-28 + 4j, back_elbow=-1, open_hands=True)
    reach = contact.but(twist=0.15, open_hands=True, lean=6).moved(hip=-7)
    empty = reach.but(twist=0.6, front_hand=14 - 14j, back_hand=17 - 18j, open_hands=False)
    return Swing(wide.moved(hip=-3j, curl=-12), reach, 0.7, follow=empty.moved(lean=12, hip=3))


def signature(move: str, base: Pose, plain: Swing) -> Swing:
    wound, contact = plain.wound, plain.contact
    staff = contact.two_handed
    match move:
        case "crouch_hp" if not staff:
            coiled = base.moved(hip=-2j, lean=10).but(back_hand=-4 - 24j, front_hand=12 - 20j)
            tall = contact.but(**_RISING, hip=5 + 44j, open_hands=False, back_knee=1, back_heel=40)
            return Swing(coiled, tall.moved(back_foot=-7, front_foot=5), 0.9, -0.3, -3 + 2j)
        case "overhead" if not staff:
            raised = wound.but(hip=-3 + 49j, lean=-10, curl=-14, open_hands=False, back_elbow=-1)
            raised = raised.but(back_hand=-12 + 25j, front_hand=4 + 23j, twist=0.1)
            chop = contact.moved(lean=12, hip=-3j).but(open_hands=False)
            return Swing(raised, chop, 0.6, 0.4, -1 - 8j)
        case "smash" if not staff:
            return plain._replace(contact=contact.but(toes=0.1), arc=0, carry=-1)
        case "rising_crane":
            return _rising_crane(base, contact)
        case "swallow_flip":
            return _swallow_flip(base)
        case "wheel_kick":
            return _wheel_kick(base)
        case "falling_heel":
            return _falling_heel(base)
        case "windmill":
            return _windmill(base)
        case "spark_rush":
            lunge = contact.but(hip=2 + 31j, lean=42, front_foot=24 + 4j, back_foot=-42 + 4j)
            return Swing(wound.towards(crouching(base), 0.5), lunge.but(wind=-2 + 0.5j), 0.5)
        case "tide_palm" | "great_tide":
            drawn = wound.but(back_hand=-19 - 24j, front_hand=-11 - 17j, twist=0.1, back_knee=-0.6)
            thrust = contact.but(hip=4 + 36j, lean=18, back_foot=-30 + 4j, back_heel=0)
            return Swing(drawn.moved(hip=-4 - 5j, lean=10), thrust)
        case "throw" | "anvil_drop" | "mountain_fall" if contact.open_hands:
            return _grab(base, contact)
    return plain
