"""What a blow does to the one who takes it."""

from kumite.engine.rows import Phase, Struck
from kumite.games.dojo.names import Move, Spark
from kumite.games.dojo.sim.fighter import begin, gain_meter, is_attack, is_crouched
from kumite.games.dojo.sim.numbers import pixels
from kumite.games.dojo.sim.state import Fighter, Match
from kumite.games.dojo.sim.tables import PIXEL, Attack, Kit, Role
from kumite.system.compiled import compiled

_SCALING_STEP = 10  # percent less for each hit already in the combo
_LEAST_SCALING = 30
_LEAST_SUPER_SCALING = 70
_FULL_STUN_HITS = 5  # later hits stun a frame less each, so no combo can go on for ever
_COUNTER_BONUS_FRAMES = 3
_KNOCKOUT_STOP = 20


@compiled
def spark(fighter: Fighter, kind: int, x: int, y: int, clock: int) -> None:
    fighter.spark = kind
    fighter.spark_x = pixels(x)
    fighter.spark_y = pixels(y)
    fighter.spark_at = clock


@compiled
def base_damage(attack: Attack, strength: int) -> int:
    return attack.damage + attack.heavier_damage * strength


@compiled
def scaled_damage(victim: Fighter, attack: Attack, strength: int) -> int:
    least = _LEAST_SUPER_SCALING if attack.role == Role.SUPER else _LEAST_SCALING
    percent = max(100 - _SCALING_STEP * victim.combo_taken, least)
    return max(base_damage(attack, strength) * percent // 100, 1)


@compiled
def hurt(match: Match, seat: int, amount: int) -> None:
    victim = match.fighters[seat]
    if match.phase != Phase.FIGHT:
        return
    amount = min(amount, victim.health - (1 if match.practice else 0))
    victim.health -= amount
    victim.calm_frames = 0
    match.reward += amount if seat == 1 else -amount


@compiled
def share_meter(attacker: Fighter, victim: Fighter, attack: Attack, amount: int) -> None:
    if attack.role != Role.SUPER:
        gain_meter(attacker, amount)
    gain_meter(victim, amount // 2)


@compiled
def count_hit(victim: Fighter, attack: Attack) -> None:
    victim.combo_taken += 1
    if victim.was_dizzy:
        victim.stun = 0
        victim.dizzy_due = False
    else:
        victim.stun = min(victim.stun + attack.stun, victim.stun_limit)
        victim.dizzy_due = victim.stun == victim.stun_limit


@compiled
def guard_wear(attack: Attack) -> int:
    """Returns what a blocked blow adds to the stun bar. A projectile risks too little to add."""
    return 0 if attack.shoots else attack.stun // 2


@compiled
def crushes_guard(victim: Fighter, attack: Attack) -> bool:
    """The blow that would fill the stun bar cannot be blocked."""
    return 0 < guard_wear(attack) >= victim.stun_limit - victim.stun


@compiled
def stagger(victim: Fighter, move: int, frames: int) -> None:
    """Begins a stun, which counts from the frame after the blow."""
    begin(victim, move, frames)
    victim.frame = 0


@compiled
def knock_down(victim: Fighter, way: int, speed: int, lift: int) -> None:
    stagger(victim, Move.FALLING, 0)
    victim.in_flight = True
    victim.facing = -way
    victim.vx, victim.vy = way * speed, lift
    victim.slide = 0


@compiled
def knock_out_if_beaten(victim: Fighter, way: int) -> None:
    if victim.health == 0:
        knock_down(victim, way, 3 * PIXEL, 6 * PIXEL)
        victim.spark = Spark.KNOCKOUT
        victim.hit_stop = _KNOCKOUT_STOP


@compiled
def is_open_to_counter(victim: Fighter, kit: Kit) -> bool:
    attack = kit.attacks[victim.move]
    return is_attack(victim.move) and victim.frame <= attack.startup + attack.active


@compiled
def flinch(victim: Fighter, kit: Kit, attack: Attack, way: int, last_hit: bool) -> None:
    """Puts a fighter who was hit into hit stun, or into the air."""
    if last_hit and (attack.knockdown or victim.dizzy_due or victim.y > 0):
        knock_down(victim, way, attack.pushback * PIXEL // 20 + PIXEL, 5 * PIXEL)
    elif victim.y > 0 or victim.dizzy_due:
        knock_down(victim, way, PIXEL, 2 * PIXEL)  # stays near, for the hits still to come
    else:
        frames = attack.hit_stun - max(victim.combo_taken - _FULL_STUN_HITS, 0)
        if victim.struck == Struck.COUNTER_HIT:
            frames += _COUNTER_BONUS_FRAMES
        crouched = is_crouched(victim.move, kit)
        stagger(victim, Move.HIT_CROUCHING if crouched else Move.HIT_STANDING, max(frames, 1))
        victim.in_flight = False
        victim.facing = victim.toward
