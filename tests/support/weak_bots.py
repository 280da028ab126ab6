"""Bots for Dojo that each have one planted weakness, and opponents for them.

A bot is a function of what it sees and a random generator. It returns a pad, or a list of pads
with one for each decision, for a fighter who faces right.
"""

import random
from types import SimpleNamespace

from kumite.engine.pad import DOWN, LEFT, RIGHT, UP, mirrored
from kumite.engine.rows import Stance
from kumite.engine.setup import SeatSetup, Setup
from kumite.games.dojo.game import Dojo
from kumite.games.dojo.spec import dojo_spec
from kumite.replays.analysis.fight import FightAnalysis
from support.dojo import HK, HP, LK, LP, MK, MOVES, MP, joined

STEP = 3  # frames for each decision
THROW = LP | LK


def seen(row, seat):
    def fighter(index):
        move = MOVES[row["move"][index]]
        own = dojo_spec().characters[row["character"][index]].frame_data
        data = next((each for each in own if each.move == move), None)
        return SimpleNamespace(
            move=move,
            guard=data.guard if data else "",
            stance=Stance(row["stance"][index]),
            busy=row["busy"][index],
            in_air=row["y"][index] > 0,
            shooting=row["shot_heading"][index] != 0,
        )

    gap = abs(row["x"][0] - row["x"][1])
    return SimpleNamespace(me=fighter(seat), foe=fighter(1 - seat), gap=gap)


def sound(see, chance, lows=True, highs=True, breaks=True, punishes=True):
    """Blocks what it sees, breaks throws and punishes. Each flag takes one of these away."""
    if see.me.move == "thrown":
        return [THROW, 0] if breaks else 0
    open_to_us = see.foe.stance is Stance.RECOVERY and see.foe.busy > 10 and see.gap < 75
    if punishes and open_to_us and see.me.stance is Stance.FREE:
        return DOWN | MK
    high = see.foe.in_air or see.foe.guard == "high"
    if not lows or (high and highs):
        return LEFT
    calm = see.foe.stance is Stance.FREE and not (see.foe.shooting or see.foe.in_air)
    return RIGHT if calm and see.gap > 130 else DOWN | LEFT


def sweeps_only(see, chance):
    return RIGHT if see.gap > 75 else [DOWN | HK, DOWN]


def jumps_in(see, chance):
    if see.me.in_air:
        return HK if see.gap < 70 else 0
    return RIGHT if see.gap > 150 else UP | RIGHT


def uppercuts_on_waking(see, chance):
    if see.me.stance is Stance.DOWN and see.me.busy <= 3 * STEP:
        return [RIGHT, DOWN, DOWN | RIGHT | HP, 0]
    return sound(see, chance, breaks=chance.random() < 0.1)  # or it would never be knocked down


def never_blocks(see, chance):
    return [THROW, 0] if see.me.move == "thrown" else RIGHT if see.gap > 60 else 0


def throws_fireballs(see, chance):
    return [DOWN, DOWN | RIGHT, RIGHT | HP, 0]


def smashes(see, chance):
    return RIGHT if see.gap > 70 else [HP | HK, 0]


def mixes_up(see, chance):
    """Walks in, and picks among a low, a throw, an overhead, a poke and a jump."""
    if see.me.in_air:
        return HK if see.gap < 70 else 0
    if see.me.stance is not Stance.FREE or see.foe.stance is Stance.DOWN:
        return 0
    if see.gap > 48:
        return UP | RIGHT if 90 < see.gap < 110 and chance.random() < 0.1 else RIGHT
    return [chance.choice((DOWN | MK, DOWN | HK, THROW, THROW, MP | MK, MP)), 0]


def baits_wake_ups(see, chance):
    """Throws and sweeps, then stands by and blocks, and punishes what comes."""
    if see.foe.stance is Stance.RECOVERY and see.me.stance is Stance.FREE and not see.foe.in_air:
        return [DOWN | HK, 0] if see.gap < 75 else RIGHT
    if see.foe.stance is Stance.DOWN:
        return RIGHT if see.gap > 50 and see.foe.busy > 6 else [DOWN | LEFT] * 3
    if see.foe.stance in (Stance.STARTUP, Stance.ACTIVE) or see.foe.in_air:
        return DOWN | LEFT
    return RIGHT if see.gap > 48 else [chance.choice((THROW, MP | MK, DOWN | HK)), 0]


def fight_between(bot, opponent, seed, character=None, against=None):
    """Returns the analysis and the bot's seat, which changes with the seed.

    The opponent is a bot or a level of the CPU.
    """
    seat, chance = seed % 2, random.Random(seed)
    own = SeatSetup(characters=(character,) if character else ())
    level = opponent if isinstance(opponent, int) else 0
    other = SeatSetup(cpu=level, characters=(against,) if against else ())
    players = {seat: bot} | ({} if other.cpu else {1 - seat: opponent})
    game = Dojo()
    game.reset(Setup(seed=seed, seats=(other, own) if seat else (own, other)))
    first_row, parts, plans = game.state(), [], {index: [] for index in players}
    while True:
        row, pads = game.state(), [0, 0]
        for index, player in players.items():
            if not plans[index]:
                plan = player(seen(row, index), chance)
                plans[index] = plan if isinstance(plan, list) else [plan]
            pad = plans[index].pop(0)
            pads[index] = mirrored(pad) if row["side"][index] else pad
        if not len(rows := game.advance(tuple(pads), STEP)):
            return FightAnalysis(game.spec, first_row, joined(parts)), seat
        parts.append(rows)
