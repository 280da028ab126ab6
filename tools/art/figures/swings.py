"""The plain blow with each limb: how the body winds up, and how it stands as the blow lands."""

from typing import Any, NamedTuple

from kumite.games.dojo.frame_data import AttackData
from tools.art.figures.manners import Manner
from tools.art.figures.skeleton import Pose

_STAFF_ANGLES = {
    "stand_hk": 38,
    "crouch_hp": 68,
    "crouch_hk": -14,
    "jump_hp": -38,
    "overhead": -12,
    "north_star": 58,
    "rime_wave": -42,
    "white_out": 30,
}


class Swing(NamedTuple):
    """The cels that are left out are made from these two and the guard."""

    wound: Pose
    contact: Pose
    height: float = 0.55  # where in its box the blow lands, from bottom to top
    arc: float = 0  # how far the smear bows to the left of its path; 0 is a thrust
    carry: complex = -1  # how the blow moves on between the two cels of contact
    spins: bool = False  # the smear is a level ring
    ready: Pose | None = None
    second: Pose | None = None
    follow: Pose | None = None
    settle: Pose | None = None


def _jab(base: Pose) -> Swing:
    wound = base.but(front_hand=13 - 7j, twist=0.25).moved(hip=-1 - 1j)
    contact = base.but(twist=-0.2, front_elbow=0.3).moved(hip=3 - 1j, lean=5, back_hand=-3 + 2j)
    return Swing(wound, contact, 0.65)


def _cross(base: Pose, limb: str, place: str, heavy: float, spare: complex) -> Swing:
    """The weight goes back, and then the rear leg drives it over the front foot."""
    wound = base.but(back_hand=-17 - 12 * heavy - 17j + 5j * heavy, twist=-0.3).moved(
        hip=-5 * heavy - 2j, lean=-14 * heavy, curl=-5 * heavy, front_hand=3
    )
    contact = base.but(twist=1, front_hand=spare, back_elbow=0.3, back_knee=1, back_heel=40)
    if place == "crouch":
        contact = contact.but(back_heel=60).moved(hip=6 + 3j, lean=4, back_foot=-14, front_foot=5)
    else:
        contact = contact.but(front_heel=0).moved(hip=6 + 5 * heavy - 1j * heavy, lean=12 * heavy)
    if place == "jump":
        wound = wound.but(back_hand=-22 + 6j, back_elbow=-1)
        contact = contact.moved(back_foot=-14 + 2j, front_foot=-2 + 3j, lean=8)
    if limb == "both_hands":
        wound = wound.but(front_hand=2 - 16j, open_hands=True)
        contact = contact.but(twist=0.55, open_hands=True, back_elbow=0.7, front_elbow=0.7)
    if limb.endswith("elbow"):
        arm = limb.removesuffix("_elbow")
        folded: dict[str, Any] = {f"{arm}_hand": 7 - 11j, f"{arm}_elbow": -1}
        return Swing(wound, contact.but(twist=1 if arm == "back" else -0.2, **folded), 0.3, 0.2)
    return Swing(wound, contact, 0.65, 0.12 * (heavy == 1), carry=-1 - 2j * heavy)


def _low_kick(base: Pose, limb: str, heavy: float) -> Swing:
    """The fighter sits over one heel, with that knee turned out, and shoots the other leg out."""
    if limb == "back_foot":  # a sweep: a whole turn, with the hands on the floor
        wound = base.but(hip=5 + 19j, lean=38, curl=18, twist=-0.3, back_foot=-38 + 6j)
        wound = wound.but(front_foot=10 + 4j)
        wound = wound.but(front_hand=6 - 30j, back_hand=-12 - 30j, open_hands=True, back_knee=0.5)
        contact = wound.but(hip=12 + 19j, lean=14, curl=20, twist=0.2, front_foot=-4 + 4j, toes=0.6)
        contact = contact.but(front_knee=-1, back_knee=1, front_hand=20 - 6j, back_hand=-22 - 34j)
        follow = base.but(hip=-4 + 18j, lean=34, front_foot=14 + 4j, back_foot=-44 + 6j, away=True)
        follow = follow.but(front_hand=6 - 30j, back_hand=-24 - 16j, open_hands=True, wind=1)
        settle = base.moved(lean=10, front_hand=-8j, twist=0.4)
        return Swing(wound, contact, 0.45, spins=True, follow=follow, settle=settle)
    wound = base.but(front_foot=17 + 12j, toes=0.3).moved(hip=-3 + 1j, lean=-14)
    contact = base.but(hip=3 + 19j, lean=-2, curl=16, back_knee=-0.8, twist=-0.15)
    contact = contact.moved(back_foot=-4)
    contact = contact.but(front_hand=20 - 7j, back_hand=3 - 10j, toes=0.25 + heavy)
    if heavy:  # a longer kick throws the rear arm back, for balance
        contact = contact.but(lean=-18, curl=22, back_hand=-38 - 10j, front_hand=24 - 3j)
        contact = contact.moved(staff=20)
    return Swing(wound, contact, 0.45, 0.05 * heavy)


def _air_kick(base: Pose, limb: str) -> Swing:
    kicker, other = "front_foot", "back_foot"
    if limb == "back_foot":
        kicker, other = other, kicker
    wound = base.but(**{kicker: 10 + 38j}).moved(curl=12)
    contact = base.but(hip=-2 + 46j, lean=-24, curl=24, twist=0.7 * (limb == "back_foot"))
    contact = contact.but(front_hand=20 - 4j, back_hand=-31 - 17j, staff=140, **{other: 2 + 33j})
    if limb == "both_feet":
        contact = contact.but(lean=-62, nod=-20)
    if limb == "front_knee":
        contact = contact.but(back_foot=-26 + 14j, lean=-8)
    return Swing(wound, contact, 0.4)


def _kick(base: Pose, limb: str, rise: float) -> Swing:
    """The knee comes up first. The trunk then leans away and an arm swings back, for balance."""
    lean = -10 - 32 * rise
    flat = base.but(front_heel=0, back_heel=0, front_knee=1, back_knee=1)
    if limb == "back_foot":  # the front foot stays where it is, and the body passes over it
        pivot = base.front_foot.real
        ready = flat.but(hip=pivot - 12 + 45j, twist=-0.2, back_heel=45).moved(lean=6)
        wound = flat.but(hip=pivot - 6 + 50j, lean=lean / 3, twist=0.4, back_hand=-8 - 22j)
        wound = wound.but(back_foot=pivot - 8 + (26 + 12 * rise) * 1j, front_hand=18 + 1j)
        contact = flat.but(hip=pivot - 4 + 52j, lean=lean, curl=16, twist=0.6, front_knee=-0.4)
        contact = contact.but(front_hand=15 + 3j, back_hand=-22 - 29j)
        settle = ready.moved(back_foot=8 + 4j, hip=-2, twist=0.4)
        return Swing(wound, contact, 0.6, -0.3, -1 - 3j, ready=ready, settle=settle)
    # The rear foot comes up under the hips by as much as the kick is high.
    support = complex(base.back_foot.real * (0.75 - 0.55 * rise), 4)
    wound = flat.but(hip=support.real / 2 + 50j, lean=lean / 4, back_foot=support)
    wound = wound.but(front_foot=12 + (20 + 14 * rise) * 1j).moved(curl=6)
    contact = wound.but(hip=5 + 50j, lean=lean, curl=16, twist=-0.15, back_knee=-0.4)
    contact = contact.but(front_hand=21 - 7j, back_hand=-29 - 25j if rise > 0.5 else base.back_hand)
    if limb == "front_knee":
        contact = contact.but(lean=-14, curl=28, front_hand=22 - 10j, back_knee=1, back_heel=35)
        return Swing(base.moved(hip=-3 - 4j, lean=10, front_hand=8j), contact, 0.6)
    return Swing(wound, contact, 0.6, -0.25 * (rise > 0.8))


def _staff(base: Pose, move: str, heavy: float) -> Swing:
    angle = _STAFF_ANGLES.get(move, 0)
    held = base.but(two_handed=True)
    wound = held.but(back_hand=-22 - 18j, staff=angle + 8, grip=0.66, twist=-0.25)
    wound = wound.moved(hip=-5 - 3j, lean=-6)
    contact = held.but(back_hand=17 - 16j, staff=angle, grip=0.7, twist=0.7, back_knee=1)
    if move.startswith("crouch"):
        contact = contact.moved(hip=8 + 2j, lean=10, back_heel=60, back_foot=-12, front_foot=9)
    elif move.startswith("jump"):
        contact = contact.moved(lean=12, back_foot=-12)
    else:  # a fencer's lunge
        contact = contact.moved(hip=8 + 5 * heavy - 7j - 6j * heavy, lean=16, curl=4)
        contact = contact.moved(front_foot=11 + 9 * heavy)
    if move in ("overhead", "jump_hp", "rime_wave"):
        raised = wound.but(back_hand=4 + 16j, staff=155, grip=0.75, curl=-12, twist=0.3)
        return Swing(raised, contact.moved(lean=10), 0.4, 0.35)
    if angle > 25:
        lowered = wound.but(staff=-12, back_hand=-10 - 24j).moved(hip=-3j, lean=14)
        lifted = contact.but(back_hand=14 - 4j, lean=0, curl=-8, nod=-15)
        return Swing(lowered, lifted, 0.85, -0.3)
    return Swing(wound, contact, 0.5)


def _ram(base: Pose, limb: str) -> Swing:
    if limb == "body":
        splash = base.but(hip=-12 + 44j, lean=84, curl=-24, front_foot=-50 + 58j, twist=0.2)
        splash = splash.but(back_foot=-56 + 44j, front_hand=32 + 6j, back_hand=-20 + 27j)
        return Swing(base.moved(lean=-14, front_hand=14j), splash.but(open_hands=True), 0.2)
    ram = base.but(hip=2 + 41j, lean=36, curl=18, back_foot=-32 + 4j, back_knee=1, back_heel=40)
    if limb == "shoulder":
        ram = ram.but(twist=1, back_hand=6 - 24j, front_hand=-28 - 12j, nod=15)
        wound = base.but(twist=-0.3, lean=26, back_hand=-22 - 22j, front_hand=10 - 30j)
        return Swing(wound.moved(hip=-5 - 7j), ram, 0.65, second=ram.moved(back_foot=14 + 10j))
    ram = ram.but(nod=45, front_hand=-14 - 28j, back_hand=-36 - 12j)
    wound = base.but(front_hand=32 - 8j, back_hand=14 - 20j)
    return Swing(wound.moved(hip=-4, lean=-22, curl=-22, nod=-15), ram, 0.65)


def plain_swing(move: str, attack: AttackData, base: Pose, manner: Manner) -> Swing:
    limb, place = attack.limb, "crouch" if attack.crouched else move.split("_")[0]
    heavy = ("light", "medium", "heavy").index(attack.weight) / 2
    if limb == "staff":
        return _staff(base, move, heavy)
    if limb in ("body", "head", "shoulder"):
        return _ram(base, limb)
    if not limb.endswith(("foot", "feet", "knee")):
        return (
            _jab(base)
            if limb == "front_hand"
            else _cross(base, limb, place, heavy, manner.spare_hand)
        )
    if place == "crouch":
        return _low_kick(base, limb, heavy)
    if place == "jump":
        return _air_kick(base, limb)
    return _kick(base, limb, min((attack.box[2] + attack.box[3]) / 140, 1))
