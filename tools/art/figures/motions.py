"""The poses of every move that is not an attack."""

import cmath
import math

from kumite.games.dojo.names import Move
from tools.art.figures.skeleton import Pose

_CHEERS = {
    "Ren": {"front_hand": 19 + 24j, "back_hand": -8 - 26j},
    "Suzu": {
        "front_hand": 14 + 27j,
        "back_hand": -6 - 24j,
        "front_foot": 2 + 26j,
        "back_foot": -3 + 4j,
    },
    "Gorm": {"front_hand": 24 + 14j, "back_hand": -24 + 14j, "back_elbow": -1},
    "Vesna": {
        "front_hand": 9 - 24j,
        "front_elbow": -1,
        "back_hand": -20 + 8j,
        "back_elbow": -1,
        "staff": 90,
        "grip": 0.55,
    },
}


def crouching(guard: Pose) -> Pose:
    low = guard.but(
        hip=-5 + 19j, lean=22, curl=guard.curl + 8, front_foot=15 + 4j, back_foot=-12 + 4j
    )
    return low.but(staff=20).moved(front_hand=-4, back_hand=2j)


def airborne(guard: Pose) -> Pose:
    return guard.but(
        hip=-3 + 50j, lean=12, front_foot=11 + 27j, back_foot=-9 + 22j, wind=-0.3 + 0.7j
    )


def _cycle() -> list[complex]:
    return [cmath.rect(1, math.tau * cel / 6) for cel in range(6)]


def _walk(guard: Pose, way: int) -> list[Pose]:
    """A fighter's shuffle: the feet part and close, and never cross."""
    return [
        guard.moved(
            hip=1.5j + 1.5j * turn.real + way,
            lean=3 * way,
            front_foot=complex(-3 - 8 * turn.real, 6 * max(0, way * turn.imag)),
            back_foot=complex(4 + 8 * turn.real, 5 * max(0, -way * turn.imag)),
            front_hand=turn.imag * 1.5,
            back_hand=-turn.imag * 1.5,
            wind=-0.35 * way,
        )
        for turn in _cycle()
    ]


def _jumps(guard: Pose) -> dict[Move, list[Pose]]:
    air = airborne(guard)
    rising = guard.but(
        hip=54j, lean=0, curl=-4, front_foot=9 + 16j, back_foot=-5 + 5j, wind=-1j, nod=-10
    )
    rising = rising.moved(front_hand=-5 + 8j, back_hand=-8 - 6j)
    dropping = air.but(hip=53j, front_foot=12 + 9j, back_foot=-8 + 14j, wind=1.6j).moved(
        front_hand=5j
    )
    ball = air.but(hip=-4 + 52j, lean=20, curl=45, nod=45, front_foot=8 + 42j, back_foot=2 + 39j)
    ball = ball.but(front_hand=4 - 19j, back_hand=1 - 20j, staff=10, grip=0.5, wind=-0.8)

    def flip(way: int) -> list[Pose]:
        turns = [way * angle for angle in (50, 130, 210, 290)]
        # The ball turns about its middle, which is in front of the hips and above them.
        rolled = [ball.but(spin=spin) for spin in turns]
        shifts = [(8 + 10j) * (1 - cmath.rect(1, -math.radians(spin))) for spin in turns]
        rolled = [
            pose.moved(hip=by, front_foot=by, back_foot=by)
            for pose, by in zip(rolled, shifts, strict=True)
        ]
        return [rising.but(spin=10 * way), *rolled, dropping]

    return {
        Move.JUMP_UP: [rising, rising.towards(air, 0.7), air, dropping],
        Move.JUMP_FORWARD: flip(1),
        Move.JUMP_BACK: flip(-1),
    }


def _hurts(guard: Pose) -> dict[Move, list[Pose]]:
    low = crouching(guard)
    hurt = guard.but(face="hurt", open_hands=True, wind=1 + 0.4j)
    reel = hurt.but(
        hip=1 + 46j, lean=-16, curl=-26, nod=-45, front_hand=27 - 21j, front_elbow=-1, staff=100
    )
    reel = reel.but(back_hand=-20 - 20j, twist=-0.1).moved(front_foot=5 + 6j)
    duck = low.but(
        face="hurt", lean=0, curl=-12, nod=-30, wind=1, front_hand=23 - 10j, back_hand=4 - 20j
    )
    flung = reel.but(
        hip=46j,
        front_foot=17 + 8j,
        back_foot=3 + 7j,
        front_hand=28 - 2j,
        back_hand=17 - 16j,
        staff=70,
    )

    def tumbling(spin: float, height: float) -> Pose:
        by = 1j * (height - 46)
        return flung.but(spin=spin, wind=0.6 + 0.9j).moved(hip=by, front_foot=by, back_foot=by)

    lying = hurt.but(
        hip=4 + 9j,
        lean=-88,
        curl=0,
        nod=-90,
        front_foot=40 + 4j,
        back_foot=52 + 4j,
        toes=0.2,
        wind=-0.4,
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
        back_foot=-27 + 5j,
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


def motions(name: str, guard: Pose) -> dict[Move, list[Pose]]:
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
        hip=4 + 40j, lean=32, front_foot=24 + 9j, back_foot=-32 + 7j, wind=-2, staff=25
    )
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
    tall = guard.but(
        hip=52j,
        lean=0,
        curl=-5,
        front_foot=11 + 4j,
        back_foot=-12 + 4j,
        open_hands=False,
        wind=-0.9,
    )
    cheer = tall.but(face="shout", nod=-10).but(**_CHEERS[name])
    return {
        Move.IDLE: [
            guard.moved(
                hip=1.6j * (turn.real - 0.6),
                curl=-1.5 * turn.real,
                front_hand=1.2j * turn.imag,
                back_hand=1j * turn.imag,
            )
            for turn in _cycle()
        ],
        Move.WALK_FORWARD: _walk(guard, 1),
        Move.WALK_BACK: _walk(guard, -1),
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
        Move.WIN: [
            guard.towards(tall, 0.7),
            tall.but(front_hand=13 - 8j, back_hand=2 - 16j, nod=15),
            cheer,
            cheer.moved(hip=-0.8j, wind=-0.4),
        ],
        **_jumps(guard),
        **_hurts(guard),
    }
