"""Grabs, the throws that follow them, and breaking free."""

from kumite.engine.rows import Struck
from kumite.games.dojo.names import Cue, Move, Spark
from kumite.games.dojo.sim import damage
from kumite.games.dojo.sim.boxes import body_box, box_of, on_fighter, overlap
from kumite.games.dojo.sim.controls import LIGHT_PAIR, sideways, use_press
from kumite.games.dojo.sim.fighter import begin, is_active, is_blocking, is_in_hit_stun, sound
from kumite.games.dojo.sim.numbers import clamp, toward_zero
from kumite.games.dojo.sim.state import Match
from kumite.games.dojo.sim.tables import PIXEL, FrameTables, Guard
from kumite.system.compiled import compiled

BREAK_FRAMES = 14
RELEASE_FRAME = 28
_THROW_FRAMES = 42
_BROKEN_FRAMES = 16
_BROKEN_PUSH = 30 * PIXEL
_LIFT = 3 * PIXEL
_SWING = 8 * PIXEL
_METER = 10


@compiled
def grab_connects(match: Match, rules: FrameTables, seat: int) -> bool:
    holder, victim = match.fighters[seat], match.fighters[1 - seat]
    attack = rules.kits[holder.character].attacks[holder.move]
    if attack.guard != Guard.GRAB or not is_active(holder, attack):
        return False
    if victim.y > 0 or victim.in_flight or victim.move == Move.TAKE_OFF:
        return False
    if victim.throw_immunity or is_blocking(victim.move) or is_in_hit_stun(victim.move):
        return False
    body = body_box(victim, rules.kits[victim.character])
    return overlap(on_fighter(box_of(attack.box), holder), on_fighter(body, victim))


@compiled
def seize(match: Match, seat: int) -> None:
    holder, victim = match.fighters[seat], match.fighters[1 - seat]
    holder.grab = holder.move
    holder.throws_back = holder.move == Move.THROW and sideways(holder) < 0
    begin(holder, Move.THROWING, _THROW_FRAMES)
    sound(holder, Cue.GRAB, match.clock)
    was_throwing = victim.move == Move.THROW
    begin(victim, Move.THROWN, RELEASE_FRAME)
    victim.facing = -holder.facing
    holder.slide = victim.slide = holder.hit_stop = victim.hit_stop = 0
    if was_throwing and holder.grab == Move.THROW:
        break_free(match, 1 - seat)


@compiled
def break_free(match: Match, seat: int) -> None:
    """Parts the fighters, with the credit going to `seat`."""
    breaker, other = match.fighters[seat], match.fighters[1 - seat]
    for fighter in (breaker, other):
        begin(fighter, Move.THROW_BREAK, _BROKEN_FRAMES)
        fighter.slide = -fighter.toward * _BROKEN_PUSH
        fighter.y = fighter.hit_stop = 0
        use_press(fighter.controls)
    breaker.struck = Struck.BROKE_THROW
    breaker.struck_by = Move.THROW
    middle = toward_zero(breaker.x + other.x, 2)
    damage.spark(breaker, Spark.CLASH, middle, 64 * PIXEL, match.clock)


@compiled
def carry(match: Match, rules: FrameTables, seat: int) -> None:
    """One frame of a throw by `seat`."""
    holder, victim = match.fighters[seat], match.fighters[1 - seat]
    if holder.frame <= BREAK_FRAMES:
        wants_out = victim.controls.buttons & LIGHT_PAIR == LIGHT_PAIR
        if wants_out and holder.grab == Move.THROW and not victim.was_dizzy:
            break_free(match, 1 - seat)
            return
    else:
        if holder.throws_back:
            holder.facing, victim.facing = victim.facing, holder.facing
            holder.throws_back = False
        victim.y += _LIFT
    width = rules.kits[holder.character].half_width + rules.kits[victim.character].half_width
    victim.x += clamp(holder.x + holder.facing * width * PIXEL - victim.x, _SWING)
    if holder.frame == RELEASE_FRAME:
        _release(match, rules, seat)


@compiled
def _release(match: Match, rules: FrameTables, seat: int) -> None:
    holder, victim = match.fighters[seat], match.fighters[1 - seat]
    attack = rules.kits[holder.character].attacks[holder.grab]
    damage.hurt(match, 1 - seat, damage.scaled_damage(victim, attack, holder.strength))
    damage.count_hit(victim, attack)
    damage.share_meter(holder, victim, attack, _METER)
    damage.spark(victim, Spark.HEAVY, victim.x, victim.y + 30 * PIXEL, match.clock)
    damage.knock_down(victim, holder.facing, 7 * PIXEL // 2, 2 * PIXEL)
    damage.knock_out_if_beaten(victim, holder.facing)
    victim.struck = Struck.THROWN
    victim.struck_by = holder.grab
