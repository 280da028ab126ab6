"""Poses each attack so that its limb reaches the far side of its box."""

from typing import Any, NamedTuple

from kumite.games.dojo.frame_data import AttackData, SpecialData
from tools.art.figures.motions import airborne, crouching
from tools.art.figures.skeleton import BACK, FRONT, STAFF, Build, Pose, Skeleton, heading

_SIDES = {"front": FRONT, "back": BACK}
_BODY_PARTS = {"head": {"head"}, "body": {"trunk"}, "shoulder": {"back_arm"}, "staff": {"staff"}}


class Swing(NamedTuple):
    wound: Pose
    contact: Pose
    height: float = 0.55  # where in its box the blow lands, from bottom to top
    arc: float = 0  # how far the smear bows to the left of its path; 0 is a thrust


def striking_parts(limb: str) -> frozenset[str]:
    if limb in _BODY_PARTS:
        return frozenset(_BODY_PARTS[limb])
    side, end = limb.split("_")
    part = "leg" if end in ("foot", "feet", "knee") else "arm"
    return frozenset(f"{each}_{part}" for each in (_SIDES if side == "both" else (side,)))


def tip(body: Skeleton, limb: str) -> complex:
    side = BACK if limb.startswith(("back", "both")) else FRONT
    if limb.endswith(("foot", "feet")):
        return body.legs[side][1].end + body.legs[side][1].along * (3 + 4 * body.pose.toes)
    if limb.endswith(("knee", "elbow")):
        return (body.legs if limb.endswith("knee") else body.arms)[side][0].end
    trunk = {
        "head": body.head + 5,
        "body": body.trunk((0.6, 1))[0],
        "shoulder": body.arms[BACK][0].start + 5,
    }
    return (trunk | {"staff": body.staff_ends()[1]}).get(limb, body.fist(side))


def _punch(base: Pose, limb: str, heavy: float) -> Swing:
    if limb == "front_hand":
        wound = base.moved(front_hand=-9 - 2j, twist=0.2)
        return Swing(wound, base.moved(hip=2, lean=5, twist=-0.15, back_hand=-2 + 3j), 0.65)
    wound = base.but(back_hand=-12 - 8 * heavy - 13j, twist=-0.25).moved(
        hip=-3 * heavy - 1j, lean=-9 * heavy, front_hand=2
    )
    contact = base.but(twist=1, front_hand=3 - 14j).moved(
        hip=4 - 2j * heavy, lean=6 + 7 * heavy, back_foot=-3 * heavy + 1j, front_foot=4 * heavy
    )
    if limb == "both_hands":
        wound = wound.but(front_hand=2 - 16j, open_hands=True)
        contact = contact.but(twist=0.55, open_hands=True)
    if limb.endswith("elbow"):
        arm = limb.removesuffix("_elbow")
        folded = {f"{arm}_hand": 7 - 11j, f"{arm}_elbow": -1}
        return Swing(wound, contact.but(twist=1 if arm == "back" else -0.2, **folded), 0.6, 0.2)
    return Swing(wound, contact, 0.65, 0.12 * (heavy == 1))


def _kick(base: Pose, limb: str, place: str, rise: float, heavy: float) -> Swing:
    kicker, other = (
        ("back_foot", "front_foot") if limb == "back_foot" else ("front_foot", "back_foot")
    )
    turned = 0.9 if limb == "back_foot" else 0
    arms = {"front_hand": 15 - 4j, "back_hand": -17 - 19j, "staff": 110}
    if turned:
        arms |= {"front_hand": 10 + 2j, "back_hand": -12 - 24j}
    if place == "crouch":
        contact = base.but(
            hip=6 + 15j, lean=-14 - 34 * heavy, curl=26, twist=turned / 2, **{other: -2 + 4j}
        )
        contact = contact.but(back_hand=-13 - 30j, front_hand=16 - 6j, open_hands=True, staff=172)
        wound = base.moved(hip=-2j, lean=-10).but(**{kicker: -26 + 5j if turned else 12 + 9j})
        return Swing(wound, contact, 0.45, 0.06 * heavy)
    if place == "jump":
        contact = base.but(
            hip=-2 + 46j, lean=-20, curl=22, twist=turned, **arms, **{other: -2 + 31j}
        )
        if limb == "both_feet":
            contact = contact.but(lean=-62, nod=-20)
        return Swing(base.but(**{kicker: 8 + 38j}), contact, 0.4)
    lean = -8 - 34 * rise
    contact = base.but(hip=8 + 51j, lean=lean, curl=14, twist=turned, **arms, **{other: 0 + 4j})
    wound = base.but(
        hip=2 + 50j,
        lean=lean / 3,
        twist=turned / 3,
        **{other: -3 + 4j, kicker: (-12 if turned else 11) + (20 + 12 * rise) * 1j},
    )
    if limb == "front_knee":
        return Swing(
            base.moved(hip=-3 - 3j, lean=8), contact.but(lean=-8, curl=22, front_hand=19 - 9j), 0.6
        )
    return Swing(wound, contact, 0.6, -0.3 * (rise > 0.7 or bool(turned)))


def _staff(base: Pose, move: str, angle: float) -> Swing:
    wound = base.but(back_hand=-16 - 16j, staff=angle + 6, grip=0.62, twist=-0.2).moved(
        hip=-4, lean=-7
    )
    contact = base.but(back_hand=17 - 16j, staff=angle, grip=0.7, twist=0.7).moved(
        hip=4 - 3j, lean=12, front_foot=7
    )
    if move in ("overhead", "jump_hp", "rime_wave"):
        raised = wound.but(back_hand=-2 + 14j, staff=150, grip=0.75, curl=-10)
        return Swing(raised, contact.moved(lean=10), 0.4, 0.35)
    if angle > 25:
        return Swing(
            wound.but(staff=-12, back_hand=-6 - 22j),
            contact.but(back_hand=14 - 4j, lean=0, nod=-15),
            0.85,
            -0.3,
        )
    return Swing(wound, contact, 0.5)


def _signature(move: str, base: Pose, plain: Swing) -> Swing:
    """What sets a move apart from the plain blow with the same limb."""
    wound, contact = plain.wound, plain.contact
    low = crouching(base)
    rising: dict[str, Any] = {"hip": 4 + 52j, "lean": 4, "curl": -8, "nod": -20, "wind": -1.5j}
    match move:
        case "crouch_hp":
            coiled = base.moved(hip=-2j, lean=8).but(back_hand=4 - 22j, front_hand=12 - 18j)
            tall = contact.but(**rising).but(hip=3 + 44j, open_hands=False, back_foot=-17 + 4j)
            return Swing(coiled, tall, 0.9, -0.3)
        case "rising_crane":
            leap = contact.but(
                **rising, front_foot=17 + 30j, back_foot=-3 + 4j, front_hand=-6 - 22j
            )
            return Swing(low.but(back_hand=2 - 22j, twist=0.3), leap, 0.95, -0.3)
        case "swallow_flip":
            flip = contact.but(
                hip=10 + 56j, lean=-62, curl=-20, nod=-60, back_foot=8 + 14j, wind=-1j
            )
            return Swing(low, flip.but(front_hand=4 + 20j, back_hand=-14 - 22j), 0.9, -0.45)
        case "falling_heel":
            raised = wound.but(front_foot=16 + 98j, back_foot=-6 + 14j, lean=-22, wind=1j)
            return Swing(
                raised,
                contact.but(hip=4 + 46j, back_foot=-10 + 22j, toes=0.2, wind=1.5j),
                0.45,
                0.4,
            )
        case "wheel_kick":
            return Swing(
                wound.but(twist=0.9),
                contact.but(lean=-8, back_foot=-2 + 22j, back_hand=-28 - 6j),
                0.6,
                -0.2,
            )
        case "overhead":
            raised = wound.but(
                hip=-2 + 51j,
                lean=-8,
                curl=-10,
                back_hand=-6 + 22j,
                front_hand=8 + 18j,
                open_hands=False,
            )
            return Swing(raised, contact.moved(lean=12, hip=-3j).but(open_hands=False), 0.5, 0.4)
        case "spark_rush":
            return Swing(
                wound.towards(low, 0.5),
                contact.but(hip=2 + 31j, lean=42, front_foot=24 + 4j, back_foot=-38 + 6j),
                0.5,
            )
        case "windmill":
            spread = base.but(
                hip=50j,
                lean=0,
                curl=0,
                twist=0,
                front_hand=44 + 0j,
                back_hand=-44 + 0j,
                open_hands=False,
            )
            return Swing(
                base.but(twist=0.9, front_hand=-8 - 10j, back_hand=18 - 10j).moved(hip=-5j), spread
            )
        case "tide_palm" | "great_tide":
            drawn = wound.but(back_hand=-17 - 22j, front_hand=-9 - 17j, twist=-0.2).moved(hip=-4j)
            return Swing(drawn, contact.but(hip=2 + 37j, front_foot=23 + 4j, back_foot=-30 + 4j))
        case "throw" | "anvil_drop" | "mountain_fall":
            wide = base.but(front_hand=24 + 8j, back_hand=-24 + 4j, back_elbow=-1, open_hands=True)
            return Swing(wide.moved(hip=-3j), contact.but(twist=0.2, open_hands=True), 0.7)
        case "smash":
            return Swing(wound.moved(hip=-3, lean=-6), contact.but(toes=0.1), plain.height)
    return plain


def _swing(move: str, attack: AttackData, base: Pose) -> Swing:
    limb, place = attack.limb, "crouch" if attack.crouched else move.split("_")[0]
    heavy = ("light", "medium", "heavy").index(attack.weight) / 2
    middle = (attack.box[2] + attack.box[3]) / 2
    if limb == "staff":
        angles = {
            "stand_hk": 38,
            "crouch_hp": 68,
            "crouch_hk": -14,
            "jump_hp": -38,
            "overhead": -12,
            "north_star": 58,
            "rime_wave": -42,
            "white_out": 30,
        }
        return _staff(base, move, angles.get(move, 0))
    if limb == "body":
        splash = base.but(
            hip=-12 + 44j,
            lean=80,
            curl=-20,
            front_foot=-44 + 52j,
            back_foot=-52 + 42j,
            front_hand=26 + 10j,
            back_hand=-6 + 24j,
            back_elbow=-1,
        )
        return Swing(base.moved(lean=-14, front_hand=14j), splash, 0.2)
    if limb in ("head", "shoulder"):
        ram = base.but(
            hip=2 + 42j, lean=36, curl=18, front_foot=20 + 4j, back_foot=-32 + 5j, open_hands=False
        )
        ram = (
            ram.but(twist=1, back_hand=2 - 20j, front_hand=-12 - 16j, nod=15)
            if limb == "shoulder"
            else ram.but(nod=45, front_hand=-4 - 26j, back_hand=-26 - 12j)
        )
        return Swing(base.moved(hip=-4 - 2j, lean=-16, curl=-14, nod=-15), ram, 0.65)
    if limb.endswith(("foot", "feet", "knee")):
        return _signature(move, base, _kick(base, limb, place, min(middle / 70, 1), heavy))
    return _signature(move, base, _punch(base, limb, heavy))


def _aimed(build: Build, pose: Pose, limb: str, goal: complex, planted: bool) -> Pose:
    """Points the limb at the goal, and moves the hips by whatever it still falls short."""
    legs, arms = build.leg / 50, build.arm / 32
    sides = [side for side in _SIDES if limb.startswith((side, "both"))]
    for _ in range(12):
        body = Skeleton(build, pose)
        for side in sides:
            if limb.endswith(("hand", "hands")):
                wrist = goal - (body.fist(_SIDES[side]) - body.arms[_SIDES[side]][1].end)
                wrist += 7j if limb == "both_hands" and side == "front" else 0
                pose = pose.but(**{f"{side}_hand": (wrist - body.neck) / arms})
            elif limb.endswith(("foot", "feet")):
                ankle = goal - body.legs[_SIDES[side]][1].along * (3 + 4 * pose.toes)
                ankle += 8j if limb == "both_feet" and side == "front" else 0
                pose = pose.but(**{f"{side}_foot": ankle / legs})
            elif limb.endswith("knee"):
                socket = body.legs[_SIDES[side]][0].start
                thigh = (goal - socket) / abs(goal - socket) * 25
                pose = pose.but(**{f"{side}_foot": socket / legs + thigh * (1 + heading(-125))})
        if limb == "staff":
            along = heading(pose.staff)
            grip = min(max(((goal - body.fist(BACK)) / along).real / STAFF, 0.45), 0.86)
            miss = goal - body.fist(BACK) - along * grip * STAFF
            hand = pose.back_hand + miss / arms
            hand *= min(1, 34 / abs(hand))
            pose = pose.but(grip=grip, back_hand=hand, front_hand=hand + 13 * along + 1j)
        miss = (goal - tip(Skeleton(build, pose), limb)) / legs * 0.6
        if limb.endswith(("foot", "feet", "hand", "hands")):
            # A blow is thrown with a straight limb, so the body gives it room, within reason.
            kick = "f" in limb.split("_")[1]
            aimed = Skeleton(build, pose)
            upper, lower = (aimed.legs if kick else aimed.arms)[_SIDES[sides[-1]]]
            slack = (build.leg if kick else build.arm) - 0.3 - abs(lower.end - upper.start)
            if slack > 0 and not kick and pose.lean > 2:
                pose = pose.moved(lean=-min(slack, 3))
            miss -= min(0.5 * max(0, slack), 2) * (pose.hip.real > -8)
        hip = pose.hip + miss
        if planted:
            hip = complex(hip.real, min(max(hip.imag, 13 * build.leg_girth), 52))
        by, pose = hip - pose.hip, pose.but(hip=hip)
        # Feet that are not striking come along, all the way in the air and part of it on the floor.
        for foot in ("front_foot", "back_foot"):
            if f"{foot[:-5]}_leg" not in striking_parts(limb):
                pose = pose.moved(**{foot: 0.7 * by.real if planted else by})
    return pose


def attack_poses(
    move: str, attack: AttackData, build: Build, guard: Pose
) -> tuple[list[Pose], float]:
    """The six cels, and how the smear bows."""
    in_air = move.startswith("jump_")
    base = airborne(guard) if in_air else crouching(guard) if attack.crouched else guard
    closed = base.but(open_hands=False)
    wound, contact, height, arc = _swing(move, attack, closed)
    contact = contact.but(
        face="calm" if attack.weight == "light" else "shout", wind=contact.wind or -1.2
    )
    near, far, bottom, top = attack.box
    if attack.shot:
        near, far, bottom, top = (
            edge + attack.shot.start[at // 2] for at, edge in enumerate(attack.shot.box)
        )
        far, top = (near + far) // 2, min(top, bottom + 90)
    inset = 1 if attack.limb == "staff" else 2 * build.arm_girth
    goal = complex(far - inset - (8 if top - bottom > 50 else 0), bottom + (top - bottom) * height)
    planted = not (in_air or attack.leap)
    if attack.limb == "both_arms":
        first, second = (
            contact,
            contact.but(twist=1.1, front_hand=-44 + 0j, back_hand=44 + 0j, wind=1.2),
        )
    else:
        first = _aimed(build, contact, attack.limb, goal, planted)
        second = _aimed(build, contact.moved(curl=3, wind=0.6), attack.limb, goal - 1, planted)
    if attack.hits > 2 and not attack.shot:  # a flurry lands high and low
        second = _aimed(
            build, contact.moved(lean=-12), attack.limb, complex(goal.real, top - 4), planted
        )
        first = _aimed(build, contact, attack.limb, complex(goal.real, bottom + 7), planted)
    if attack.limb == "staff":
        wound = wound.but(front_hand=wound.back_hand + 18 * heading(wound.staff))
    ready = closed.towards(wound, 0.6)
    if isinstance(attack, SpecialData) and attack.role == "super":  # held through the flash
        ready = closed.but(hip=40j, lean=-4, curl=-8, front_foot=24 + 4j, back_foot=-24 + 4j)
        ready = ready.but(front_hand=26 - 16j, back_hand=-24 - 16j, back_elbow=-1, front_elbow=1)
        ready = ready.but(face="shout", nod=-15, wind=-0.6 + 1.8j, staff=95)
    rest = airborne(guard).moved(front_foot=-14j, back_foot=-12j) if attack.leap else base
    chambered = wound if attack.limb.endswith("foot") and not attack.leap else rest
    drawn_back = second.towards(chambered, 0.12 if attack.shot else 0.42).but(wind=0.5)
    return [
        ready,
        wound,
        first,
        second,
        drawn_back,
        drawn_back.towards(rest, 0.65),
    ], arc
