"""Footsies: walk in and out of range, make the other miss, and hit the limb that they leave out."""

from typing import NamedTuple

import cv2
import numpy as np

from kumite import Box, Character, Field, GameSpec, SimpleGame, Stance, Struck

WIDTH, HEIGHT, FLOOR = 480, 270, 232
WALL, BODY = 210, 16  # from mid-stage, and from a fighter's middle
COLOURS = ((76, 184, 255), (255, 159, 67))  # by seat
MOVES = ("stand", "guard", "jab", "kick", "reel")
STAND, GUARD, JAB, KICK, REEL = range(len(MOVES))


class Attack(NamedTuple):
    startup: int
    active: int
    recovery: int
    reach: int
    height: int
    damage: int
    stun: int


ATTACKS = {JAB: Attack(5, 3, 10, 46, 86, 10, 16), KICK: Attack(12, 4, 22, 76, 52, 25, 24)}
SPEEDS, EXTRA_REACH = (3, 2), (0, 10)  # by character

SPEC = GameSpec(
    id="footsies",
    title="Footsies",
    version="1",
    buttons=("Jab", "Kick"),
    height=HEIGHT,
    width=WIDTH,
    rounds_to_win=2,
    cpu_levels=(1, 2, 3),
    characters=(Character("Fox", "Quick on his feet."), Character("Crane", "Slow, but long.")),
    fields=(
        Field("health", 0, 100, per_seat=True, group="basic"),
        Field("x", -WALL, WALL, per_seat=True, group="position"),
        Field.choice("move", MOVES, per_seat=True, group="move"),
        Field.choice("stance", Stance, per_seat=True, group="move"),
        Field("busy", 0, 60, per_seat=True, group="move"),
        Field.choice("struck", Struck, per_seat=True),
        Field.choice("struck_by", MOVES, per_seat=True),
    ),
)
LEFT, RIGHT, JAB_BUTTON, KICK_BUTTON = map(SPEC.bit, ("left", "right", "Jab", "Kick"))
FORWARD, BACK = (RIGHT, LEFT), (LEFT, RIGHT)  # by side


class Footsies(SimpleGame):
    spec = SPEC
    round_seconds = 30

    def start_round(self, state):
        distance = 70 + self.roll(40)
        state.fighters[0].x, state.fighters[1].x = -distance, distance

    def step(self, state):
        left, right = state.fighters
        for fighter in state.fighters:
            act(fighter)
        # Both blows are found before either lands, so that neither seat goes first.
        pairs = ((left, right), (right, left))
        blows = [(one.move, other) for one, other in pairs if connects(one, other)]
        for move, victim in blows:
            land(move, victim)
        push = max(0, (2 * BODY - (right.x - left.x) + 1) // 2)
        left.x = min(max(left.x - push, -WALL), WALL - 2 * BODY)
        right.x = max(min(right.x + push, WALL), 2 * BODY - WALL)

    def cpu_pad(self, state, seat, level):
        me, other = state.fighters[seat], state.fighters[1 - seat]
        gap, alert = abs(me.x - other.x) - BODY, self.roll(4) < level
        if alert and other.stance in (Stance.STARTUP, Stance.ACTIVE):
            return BACK[me.side]
        if (alert and other.stance == Stance.RECOVERY) or self.roll(50 - 10 * level) == 0:
            for move, button in ((JAB, JAB_BUTTON), (KICK, KICK_BUTTON)):
                if gap < reach(me, move):
                    return button
        if self.roll(10):  # it keeps walking the same way for a few frames
            return me.pad & (LEFT | RIGHT)
        return FORWARD[me.side] if gap > 30 + self.roll(60) else BACK[me.side]

    def hitboxes(self, state):
        boxes = []
        for seat, fighter in enumerate(state.fighters):
            x = WIDTH // 2 + fighter.x
            boxes.append(Box(seat, "hurt", x - BODY, FLOOR - 116, x + BODY, FLOOR))
            if fighter.stance in (Stance.ACTIVE, Stance.RECOVERY):
                kind = "hit" if fighter.stance == Stance.ACTIVE else "hurt"
                left, right = sorted((x, x + facing(fighter) * extent(fighter)))
                y = FLOOR - ATTACKS[fighter.move].height
                boxes.append(Box(seat, kind, left, y - 6, right, y + 6))
        return boxes

    def render(self, state):
        picture = STAGE.copy()
        for fighter, colour in zip(state.fighters, COLOURS, strict=True):
            draw_fighter(picture, fighter, colour)
        return picture


def facing(fighter):
    return -1 if fighter.side else 1


def reach(fighter, move):
    return ATTACKS[move].reach + EXTRA_REACH[fighter.character]


def extent(fighter):
    """Returns how far out the fighter is. A limb comes back slowly, and can be hit meanwhile."""
    if fighter.stance == Stance.RECOVERY:
        out = reach(fighter, fighter.move) - BODY
        return BODY + out * fighter.busy // ATTACKS[fighter.move].recovery
    return reach(fighter, fighter.move) if fighter.stance == Stance.ACTIVE else BODY


def act(fighter):
    if fighter.busy:
        fighter.busy -= 1
    elif fighter.pad & (JAB_BUTTON | KICK_BUTTON):
        fighter.move = KICK if fighter.pad & KICK_BUTTON else JAB
        attack, fighter.stance = ATTACKS[fighter.move], Stance.STARTUP
        fighter.busy = attack.startup + attack.active + attack.recovery - 1
    else:
        fighter.move, fighter.stance = STAND, Stance.FREE
        if fighter.pad & FORWARD[fighter.side]:
            fighter.x += facing(fighter) * SPEEDS[fighter.character]
        elif fighter.pad & BACK[fighter.side]:
            fighter.move = GUARD
            fighter.x -= facing(fighter) * (SPEEDS[fighter.character] - 1)
    if attack := ATTACKS.get(fighter.move):
        if fighter.busy < attack.active + attack.recovery:
            fighter.stance = Stance.RECOVERY if fighter.busy < attack.recovery else Stance.ACTIVE
    elif fighter.busy > 8:  # pushed back by a blow
        fighter.x -= 2 * facing(fighter)


def connects(attacker, victim):
    in_reach = abs(attacker.x - victim.x) < extent(attacker) + extent(victim)
    stunned = victim.stance in (Stance.HIT_STUN, Stance.BLOCK_STUN)
    return attacker.stance == Stance.ACTIVE and in_reach and not stunned


def land(move, victim):
    attack, victim.struck_by = ATTACKS[move], move
    if victim.move == GUARD:
        victim.struck, victim.stance = Struck.BLOCKED, Stance.BLOCK_STUN
        victim.health, victim.busy = victim.health - attack.damage // 8, attack.stun - 6
    else:
        victim.struck, victim.stance, victim.move = Struck.HIT, Stance.HIT_STUN, REEL
        victim.health, victim.busy = victim.health - attack.damage, attack.stun


def draw_fighter(picture, fighter, colour):
    def line(points, width, ink=colour):
        """Each point is how far it is ahead of the fighter, and how high."""
        on_screen = [(WIDTH // 2 + fighter.x + facing(fighter) * x, FLOOR - y) for x, y in points]
        cv2.polylines(picture, [np.array(on_screen, np.int32)], False, ink, width, cv2.LINE_AA)

    lean = {REEL: -16, GUARD: -5, JAB: 6, KICK: -10}.get(fighter.move, 2)
    stride, out, shade = abs(fighter.x % 24 - 12) - 6, extent(fighter), [c * 0.6 for c in colour]
    hip, neck = (0, 52), (lean, 88)
    arm = [neck, (lean + 13, 78), (lean + 15, 102) if fighter.move == GUARD else (lean + 25, 88)]
    leg = [hip, (13, 30), (14 + stride, 4)]
    if fighter.move == JAB:
        arm = [neck, (out // 2, 82), (out, 86)]
    elif fighter.move == KICK:
        leg = [hip, (max(out // 2, 20), 58), (out, 52 if out > BODY else 34)]
    line([(-20, -2), (20, -2)], 8, (22, 16, 32))
    line([hip, (-5, 28), (-16 - stride, 4)], 10, shade)
    line([neck, (lean + 2, 72), (lean + 16, 76)], 8, shade)
    line([hip, neck], 18)
    line([(lean + 3, 107)] * 2, 22, (255, 255, 255) if fighter.move == REEL else colour)
    line(leg, 10)
    line(arm, 8)
    line([(-8, 54), (8, 54)], 4, (30, 22, 44))


STAGE = np.linspace((24, 18, 52), (150, 70, 90), HEIGHT).astype(np.uint8)[:, None].repeat(WIDTH, 1)
cv2.circle(STAGE, (WIDTH // 2, 62), 36, (250, 214, 170), -1, cv2.LINE_AA)
HILLS = [(0, 170), (70, 128), (160, 176), (250, 150), (330, 182), (410, 120), (480, 160)]
cv2.fillPoly(STAGE, [np.array([*HILLS, (WIDTH, FLOOR), (0, FLOOR)])], (52, 34, 66), cv2.LINE_AA)
STAGE[FLOOR - 10 :] = (36, 26, 48)
