"""Poses each attack so that its limb reaches the far side of its box."""

from kumite.games.dojo.frame_data import AttackData, SpecialData
from tools.art.figures.manners import Manner
from tools.art.figures.motions import airborne, crouching
from tools.art.figures.signatures import signature
from tools.art.figures.skeleton import BACK, FRONT, STAFF, Build, Pose, Skeleton, heading
from tools.art.figures.swings import Swing, plain_swing

_SIDES = {"front": FRONT, "back": BACK}
_BODY_PARTS = {"head": {"head"}, "body": {"trunk"}, "shoulder": {"back_arm"}, "staff": {"staff"}}


def striking_parts(limb: str) -> frozenset[str]:
    if limb in _BODY_PARTS:
        return frozenset(_BODY_PARTS[limb])
    side, end = limb.split("_")
    part = "leg" if end in ("foot", "feet", "knee") else "arm"
    return frozenset(f"{each}_{part}" for each in (_SIDES if side == "both" else (side,)))


def tip(body: Skeleton, limb: str) -> complex:
    """Where the striking part is drawn."""
    point = _tip(body, limb)
    return -point.conjugate() if body.pose.away else point


def _tip(body: Skeleton, limb: str) -> complex:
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


def _aimed(build: Build, pose: Pose, limb: str, goal: complex, planted: bool) -> Pose:
    """Points the limb at the goal, and moves the hips by whatever it still falls short."""
    legs, arms = build.leg / 50, build.arm / 32
    sides = [side for side in _SIDES if limb.startswith((side, "both"))]
    goal = -goal.conjugate() if pose.away else goal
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
            pose = pose.but(grip=grip, back_hand=hand)
        miss = (goal - _tip(Skeleton(build, pose), limb)) / legs * 0.6
        if limb.endswith(("foot", "feet", "hand")):
            # A blow is thrown with a straight limb, so the body gives it room, within reason.
            # An arm may also look a little short, as it does when it crosses the body.
            kick = not limb.endswith("hand")
            aimed = Skeleton(build, pose)
            upper, lower = (aimed.legs if kick else aimed.arms)[_SIDES[sides[-1]]]
            slack = (build.leg - 0.3 if kick else build.arm * 0.88) - abs(lower.end - upper.start)
            if slack > 0 and not kick and pose.lean > 4:
                pose = pose.moved(lean=-min(slack, 3))
            if abs(pose.hip.real) < 8 or pose.hip.real * goal.real > 0:
                miss -= min(0.5 * max(0, slack), 2) * (-1 if pose.away else 1)
        if planted:
            hip = pose.hip + miss
            pose = pose.but(hip=complex(hip.real, min(max(hip.imag, 12 * build.leg_girth), 52)))
        else:
            pose = pose.shifted(miss)
    return pose


def _goals(attack: AttackData, build: Build, swing: Swing) -> tuple[complex, complex]:
    """Where the blow lands in each of the two cels of contact."""
    near, far, bottom, top = attack.box
    if attack.shot:
        near, far, bottom, top = (
            edge + attack.shot.start[at // 2] for at, edge in enumerate(attack.shot.box)
        )
        far, top = (near + far) // 2, min(top, bottom + 90)
    out = far - (1 if attack.limb == "staff" else 2 * build.arm_girth)
    out -= 8 if top - bottom > 50 else 0
    if attack.hits > 2 and not attack.shot:  # a flurry lands low and high
        return complex(out, bottom + 7), complex(out, top - 4)
    first = complex(out, bottom + (top - bottom) * swing.height)
    return first, first + swing.carry


def _charging(guard: Pose) -> Pose:
    """Held through a super's flash."""
    pose = guard.but(hip=40j, lean=-4, curl=-8, front_foot=24 + 4j, back_foot=-24 + 4j, twist=0)
    pose = pose.but(front_hand=30 - 18j, back_hand=-28 - 18j, back_elbow=-1, back_knee=-0.8)
    return pose.but(face="shout", nod=-15, wind=-0.9 + 1.6j, staff=95, front_heel=0)


def attack_poses(
    move: str, attack: AttackData, build: Build, manner: Manner
) -> tuple[list[Pose], Swing]:
    """The six cels, and the swing that they were made from."""
    guard, in_air, limb = manner.guard, move.startswith("jump_"), attack.limb
    base = airborne(guard) if in_air else crouching(guard) if attack.crouched else guard
    closed = base.but(open_hands=False, wind=base.wind if in_air else 0)
    swing = signature(move, closed, plain_swing(move, attack, closed, manner))
    face = "calm" if attack.weight == "light" else "shout"
    # Hair and cloth lag: they swing forward as the body draws back, stream out behind the blow,
    # and then overtake the body as it stops.
    wound = swing.wound.but(wind=swing.wound.wind or 0.25)
    gust = -0.5 if attack.weight == "light" else -1.2 + 0.2j
    first = swing.contact.but(face=face, wind=swing.contact.wind or gust)
    second = swing.second or first.moved(curl=4, wind=0.3 + 0.4j)
    second = second.but(face=face)
    if limb != "both_arms":
        planted = not (in_air or attack.leap)
        goals = _goals(attack, build, swing)
        first = _aimed(build, first, limb, goals[0], planted)
        second = _aimed(build, second, limb, goals[1], planted)
    ready = swing.ready or _between(closed, wound, 0.55)
    if isinstance(attack, SpecialData) and attack.role == "super":
        ready = _charging(closed)
    if swing.follow:
        follow = swing.follow
    elif attack.shot:
        follow = second.towards(base, 0.1).but(wind=-0.6)
    elif limb.endswith("foot"):  # the shin folds before the knee comes down
        follow = second.towards(wound, 0.55).but(wind=0.4)
    else:
        follow = second.towards(base, 0.4).moved(curl=4).but(wind=0.4)
    settle = swing.settle or _between(follow, base, 0.72).moved(hip=-1.5j).but(wind=0.15)
    return [ready, wound, first, second, follow, settle], swing


def _between(start: Pose, end: Pose, share: float) -> Pose:
    """A foot that changes place is lifted, so that it steps and does not slide."""
    pose = start.towards(end, share)
    if max(pose.front_foot.imag, pose.back_foot.imag) < 5:
        if abs(end.front_foot - start.front_foot) > 4:
            return pose.moved(front_foot=3j).but(toes=0.2)
        if abs(end.back_foot - start.back_foot) > 4:
            return pose.moved(back_foot=4j).but(toes=0)
    return pose
