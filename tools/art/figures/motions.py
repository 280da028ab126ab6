"""The poses of every move that is not an attack."""

import math

from kumite.games.dojo.names import Move
from tools.art.figures.manners import Gait, Manner
from tools.art.figures.skeleton import ANKLE, Pose, heading

_WALK_CEL_FRAMES = 6


def crouching(guard: Pose) -> Pose:
    """A squat, with the rear knee turned out."""
    low = guard.but(hip=-4 + 19j, lean=15, curl=16, back_knee=-0.45, front_heel=0, back_heel=0)
    low = low.but(front_foot=11 + 4j, back_foot=-12 + 4j, front_knee=0.7)
    return low.but(staff=14, grip=0.6, front_hand=14 - 4j, back_hand=2 - 14j)


def airborne(guard: Pose) -> Pose:
    air = guard.but(hip=-3 + 48j, lean=12, front_foot=13 + 29j, back_foot=-13 + 22j)
    return air.but(back_knee=1, wind=-0.5 + 0.7j)


def _step(gait: Gait, cel: int, stride: float) -> complex:
    """Where a foot is. On the floor it goes back by what the fighter advances, so it stays put."""
    cel %= 6
    half = stride * (gait.planted - 1) / 2
    if cel < gait.planted:
        return complex(half - stride * cel, ANKLE)
    swung = (cel - gait.planted + 1) / (7 - gait.planted)
    ahead = -math.cos(math.pi * swung) * half - math.sin(math.tau * swung) * stride * 0.3
    return complex(ahead, ANKLE + 1 + gait.lift * math.sin(math.pi * swung))


def _walk(manner: Manner, stride: float, way: int) -> list[Pose]:
    """Walking back is the same cycle in reverse, with the weight behind."""
    gait, poses = manner.gait, []
    for cel in range(0, 6 * way, way):
        swing = math.cos(math.tau * cel / 6)
        pose = manner.guard.but(
            front_foot=gait.spread + _step(gait, cel, stride),
            back_foot=-gait.spread + _step(gait, cel - gait.lag, stride),
            back_knee=1,
            toes=0.45,
            wind=complex(-0.5 * way - 0.1, -0.12 * (gait.bob[cel] - gait.bob[cel - way])),
        )
        poses.append(
            pose.moved(
                hip=way + 1j * gait.bob[cel],
                lean=3 * way,
                twist=gait.roll * (1 + swing) / 2,
                front_hand=-6 * gait.roll * swing,
                back_hand=14 * gait.roll * swing,
                staff=-4 * swing,
            )
        )
    return poses


def _jumps(manner: Manner) -> dict[Move, list[Pose]]:
    guard = manner.guard
    air = airborne(guard)
    rising = air.but(hip=54j, lean=0, curl=-4, front_foot=10 + 22j, back_foot=-7 + 7j, nod=-10)
    rising = rising.but(wind=-0.2 - 1j).moved(front_hand=-3 + 8j, back_hand=-8 - 6j)
    dropping = air.but(hip=52j, front_foot=13 + 8j, back_foot=-12 + 15j, wind=-0.7 + 1.7j)
    dropping = dropping.moved(front_hand=3 + 5j, back_hand=-4)

    def leap(way: int) -> list[Pose]:
        if manner.somersault:
            middle = [
                turned(pose, way * angle, way)
                for pose, angle in zip(manner.somersault[way < 0], (55, 135, 215, 300), strict=True)
            ]
        else:
            peak = air.but(**manner.leap).moved(lean=9 * way)
            path = (rising.towards(peak, 0.6), peak, peak.moved(curl=6, hip=-1j))
            middle = [
                pose.but(wind=complex(-0.4 - 0.9 * way, 0.55 * cel - 0.3))
                for cel, pose in enumerate((*path, peak.towards(dropping, 0.5)))
            ]
        return [rising.moved(lean=10 * way, wind=-0.5 * way), *middle, dropping]

    return {
        Move.JUMP_UP: [rising, rising.towards(air, 0.7), air, dropping],
        Move.JUMP_FORWARD: leap(1),
        Move.JUMP_BACK: leap(-1),
    }


def turned(pose: Pose, spin: float, way: int) -> Pose:
    """Part of a somersault: about the body's middle, with the hair trailing round."""
    turn = heading(-spin)
    middle = 8 * heading(90 - 2 * pose.lean - pose.curl / 2)
    return pose.but(spin=spin, wind=-1.6 * way * turn + 0.5j).shifted(middle * (1 - turn))


def _hurts(guard: Pose) -> dict[Move, list[Pose]]:
    low = crouching(guard)
    hurt = guard.but(face="hurt", open_hands=True, wind=1 + 0.4j, back_knee=1, back_heel=0)
    reel = hurt.but(hip=1 + 46j, lean=-16, curl=-26, nod=-45, front_hand=33 - 12j, staff=100)
    reel = reel.but(back_hand=-8 - 36j, twist=-0.1).moved(front_foot=5 + 6j)
    duck = low.but(
        face="hurt", lean=0, curl=-12, nod=-30, wind=1, front_hand=23 - 10j, back_hand=4 - 20j
    )
    flung = reel.but(
        hip=46j,
        front_foot=17 + 8j,
        back_foot=3 + 7j,
        front_hand=34 + 4j,
        back_hand=22 - 18j,
        staff=70,
    )

    def tumbling(spin: float, height: float) -> Pose:
        return flung.but(spin=spin, wind=1 + 0.7j).shifted(1j * (height - 46))

    lying = hurt.but(
        hip=4 + 9j,
        lean=-88,
        curl=0,
        nod=-90,
        front_foot=40 + 4j,
        back_foot=52 + 4j,
        toes=0.2,
        wind=0.6 - 1j,
        front_heel=0,
    )
    lying = lying.but(
        front_hand=-24 - 1j,
        back_hand=27 - 4j,
        front_elbow=-0.5,
        back_elbow=0.3,
        twist=0.45,
        staff=178,
    )
    bounced = lying.but(
        hip=4 + 13j,
        lean=-97,
        curl=20,
        nod=-70,
        front_foot=38 + 28j,
        back_foot=47 + 18j,
        front_hand=10 + 22j,
    )
    sitting = lying.but(
        hip=-2 + 9j, lean=-35, curl=30, nod=0, front_foot=24 + 4j, back_foot=32 + 4j, face="calm"
    )
    sitting = sitting.but(
        front_hand=22 - 8j, front_elbow=1, back_hand=-14 - 28j, back_elbow=1, twist=0, staff=165
    )
    limp = hurt.but(
        hip=45j,
        curl=24,
        nod=25,
        front_hand=10 - 31j,
        back_hand=-7 - 32j,
        front_foot=11 + 4j,
        back_foot=-12 + 4j,
        wind=0,
        staff=15,
    )
    beaten = limp.but(
        hip=-6 + 24j,
        lean=22,
        curl=30,
        nod=45,
        front_foot=17 + 4j,
        back_foot=-31 + 4j,
        back_heel=65,
        front_hand=9 - 19j,
        staff=95,
        grip=0.8,
    )
    doubled = hurt.but(
        hip=-7 + 47j, lean=18, curl=30, nod=20, front_hand=10 - 22j, back_hand=0 - 22j
    )
    return {
        Move.HIT_STANDING: [
            reel,
            reel.towards(doubled, 0.2).moved(hip=-4 - 2j),
            reel.towards(guard, 0.6),
        ],
        Move.HIT_CROUCHING: [duck, duck.towards(low, 0.25).moved(hip=-2), duck.towards(low, 0.6)],
        Move.FALLING: [tumbling(-10, 46), tumbling(-36, 39), tumbling(-58, 31), tumbling(-72, 25)],
        Move.DOWN: [bounced, lying],
        Move.WAKE_UP: [sitting, low.moved(lean=14, front_hand=-14j), low.towards(guard, 0.55)],
        Move.DIZZY: [
            limp.moved(
                hip=-3 * sway + 1j * dip, lean=9 * sway - 6, nod=20 * sway - 15, front_hand=3 * sway
            )
            for sway, dip in ((1, 0), (0, -2), (-1, 0), (0, 1))
        ],
        Move.THROWN: [
            doubled,
            doubled.moved(hip=4j, front_foot=-12 + 6j, back_foot=4j),
            tumbling(-35, 42),
            tumbling(-60, 36),
        ],
        Move.LOSE: [beaten, beaten.moved(curl=5, hip=-1j)],
    }


def motions(manner: Manner, walk: tuple[float, float]) -> dict[Move, list[Pose]]:
    """`walk` is the speed forwards and backwards, in a pose's units for each frame."""
    guard = manner.guard
    low = crouching(guard)
    covered = {
        "front_hand": 14 + 9j,
        "back_hand": 13 + 1j,
        "nod": 15,
        "twist": 0.35,
        "open_hands": False,
        "staff": 92,
        "grip": 0.45,
    }
    high_block = guard.but(**covered, lean=-4, curl=18).moved(hip=-3 - 1j)
    low_block = low.but(**covered, lean=8).but(grip=0.55)
    lunge = guard.but(
        hip=4 + 40j, lean=32, front_foot=24 + 9j, back_foot=-36 + 4j, wind=-2, staff=25
    ).but(back_knee=1, back_heel=50)
    hop = guard.but(hip=-5 + 51j, lean=-6, front_foot=20 + 10j, back_foot=-14 + 11j, wind=1.6)
    hold = guard.but(
        twist=0.5, lean=14, front_hand=27 - 6j, back_hand=23 - 12j, open_hands=False, staff=100
    )
    heave = hold.but(
        hip=-3 + 49j,
        lean=-8,
        curl=-10,
        nod=-20,
        front_hand=25 + 18j,
        back_hand=20 + 16j,
        face="shout",
    )
    hurl = hold.but(
        back_knee=1,
        back_heel=35,
        hip=6 + 42j,
        lean=30,
        twist=0.9,
        front_hand=24 - 12j,
        back_hand=33 - 4j,
        face="shout",
        open_hands=True,
        wind=-1,
        staff=60,
    )
    shove = guard.but(
        lean=-10, front_hand=29 + 2j, back_hand=17 - 3j, open_hands=True, face="shout", wind=1
    ).moved(hip=-4)
    return {
        Move.IDLE: [manner.idle(guard, heading(60 * cel)) for cel in range(6)],
        Move.WALK_FORWARD: _walk(manner, walk[0] * _WALK_CEL_FRAMES, 1),
        Move.WALK_BACK: _walk(manner, walk[1] * _WALK_CEL_FRAMES, -1),
        Move.CROUCH: [low.moved(hip=1j), low],
        Move.TAKE_OFF: [guard.towards(low, 0.45).moved(front_hand=-8j, back_hand=-6 - 4j)],
        Move.LAND: [guard.towards(low, 0.55).but(wind=1.2j)],
        Move.DASH_FORWARD: [
            guard.towards(lunge, 0.6),
            lunge,
            guard.towards(low, 0.25).but(wind=0.6),
        ],
        Move.DASH_BACK: [guard.towards(hop, 0.5), hop, guard.towards(low, 0.25).but(wind=-0.6)],
        Move.BLOCK_HIGH: [high_block.moved(hip=-2, lean=-4, wind=0.8), high_block],
        Move.BLOCK_LOW: [low_block.moved(hip=-2, lean=-4, wind=0.8), low_block],
        Move.THROWING: [
            hold,
            hold.moved(hip=-2 - 7j, lean=4),
            hold.towards(heave, 0.6),
            heave,
            hurl,
            hurl.towards(guard, 0.55),
        ],
        Move.THROW_BREAK: [shove, shove.towards(guard, 0.45)],
        Move.WIN: list(manner.win),
        **_jumps(manner),
        **_hurts(guard),
    }
