"""Finds the limbs, grabs and projectiles that connect in a frame, and applies them together."""

from kumite.engine.pad import DOWN
from kumite.engine.rows import Struck
from kumite.games.dojo.names import SCREEN_WIDTH, Move, Spark
from kumite.games.dojo.sim import damage, throws
from kumite.games.dojo.sim.boxes import (
    Area,
    body_box,
    box_of,
    is_immune,
    limb_box,
    on_fighter,
    overlap,
    placed,
)
from kumite.games.dojo.sim.controls import holds, sideways
from kumite.games.dojo.sim.fighter import is_active, is_attack, is_blocking, is_free
from kumite.games.dojo.sim.numbers import toward_zero, within
from kumite.games.dojo.sim.space import WALL
from kumite.games.dojo.sim.state import Fighter, Match
from kumite.games.dojo.sim.tables import PIXEL, Attack, FrameTables, Guard, Immunity, Kit, Role
from kumite.system.compiled import compiled

_CHIP_DIVISOR = 6
_SHOT_RANGE = (SCREEN_WIDTH // 2 + 24) * PIXEL  # from mid-screen


@compiled
def move_shot(match: Match, rules: FrameTables, seat: int) -> None:
    owner = match.fighters[seat]
    shot = owner.shot
    if shot.hit_stop > 0:
        shot.hit_stop -= 1
        return
    attack = rules.kits[owner.character].attacks[shot.move]
    if shot.age > 0:
        shot.x += shot.heading * attack.shot_speed[shot.strength]
        shot.y += attack.shot_rise
    shot.age += 1
    if shot.age > attack.shot_life or shot.heading * (shot.x - match.camera) > _SHOT_RANGE:
        shot.heading = 0


@compiled
def can_connect(fighter: Fighter, rules: FrameTables) -> bool:
    """Whether a limb, a grab or a projectile is out, which in most frames none is."""
    attack = rules.kits[fighter.character].attacks[fighter.move]
    return fighter.shot.heading != 0 or is_active(fighter, attack)


@compiled
def resolve_contacts(match: Match, rules: FrameTables) -> None:
    first, second = match.fighters[0], match.fighters[1]
    if first.shot.heading and second.shot.heading:
        _clash_shots(match, rules)
    # Both outcomes are found before either is applied, so that blows trade and no seat is first.
    first_blow, second_blow = _find_blow(match, rules, 0), _find_blow(match, rules, 1)
    if first_blow[0] or second_blow[0]:
        _land_blow(match, rules, 0, first_blow)
        _land_blow(match, rules, 1, second_blow)
        _recoil(match, rules, 0, first_blow)
        _recoil(match, rules, 1, second_blow)
        return
    first_grabs = throws.grab_connects(match, rules, 0)
    second_grabs = throws.grab_connects(match, rules, 1)
    if first_grabs and second_grabs:
        throws.break_free(match, 0)
        throws.break_free(match, 1)
    elif first_grabs or second_grabs:
        throws.seize(match, 0 if first_grabs else 1)


@compiled
def _shot_area(owner: Fighter, rules: FrameTables) -> Area:
    shot = owner.shot
    box = box_of(rules.kits[owner.character].attacks[shot.move].shot_box)
    return placed(box, shot.x, shot.y, shot.heading)


@compiled
def _clash_shots(match: Match, rules: FrameTables) -> None:
    first, second = match.fighters[0], match.fighters[1]
    if not overlap(_shot_area(first, rules), _shot_area(second, rules)):
        return
    for owner in (first, second):
        shot = owner.shot
        damage.spark(owner, Spark.CLASH, shot.x, shot.y, match.clock)
        shot.hits_done += 1
        if shot.hits_done >= rules.kits[owner.character].attacks[shot.move].hits:
            shot.heading = 0


# How the victim takes it (a `Struck`), the move, which of its hits, and where.
Blow = tuple[int, int, int, int, int]


@compiled
def _find_blow(match: Match, rules: FrameTables, seat: int) -> Blow:
    """The blow that `seat` lands in this frame. A limb goes before a projectile."""
    attacker, victim = match.fighters[seat], match.fighters[1 - seat]
    kit, victim_kit = rules.kits[attacker.character], rules.kits[victim.character]
    attack = kit.attacks[attacker.move]
    if is_active(attacker, attack) and not attack.shoots and attack.guard != Guard.GRAB:
        hit = (attacker.frame - attack.startup - 1) * attack.hits // attack.active + 1
        evaded = attacker.in_flight and is_immune(victim, victim_kit, Immunity.AIR)
        if hit > attacker.hits_done and not evaded:
            area = on_fighter(box_of(attack.box), attacker)
            blow = _test_blow(victim, victim_kit, attack, area, attacker.move, hit)
            if blow[0]:
                return blow
    shot = attacker.shot
    if shot.heading and not shot.hit_stop and not is_immune(victim, victim_kit, Immunity.SHOTS):
        area = _shot_area(attacker, rules)
        attack = kit.attacks[shot.move]
        return _test_blow(victim, victim_kit, attack, area, shot.move, shot.hits_done + 1)
    return 0, 0, 0, 0, 0


@compiled
def _test_blow(victim: Fighter, kit: Kit, attack: Attack, area: Area, move: int, hit: int) -> Blow:
    # Only the later hits of the attack that launched a fighter can reach them as they fall.
    if victim.move == Move.FALLING and not (hit > 1 and victim.struck_by == move):
        return 0, 0, 0, 0, 0
    target = on_fighter(body_box(victim, kit), victim)
    if not overlap(area, target):
        target = on_fighter(limb_box(victim, kit), victim)
        if not overlap(area, target):
            return 0, 0, 0, 0, 0
    x = toward_zero(max(area[0], target[0]) + min(area[1], target[1]), 2)
    y = (max(area[2], target[2]) + min(area[3], target[3])) // 2
    return _reception(victim, kit, attack), move, hit, x, y


@compiled
def _reception(victim: Fighter, kit: Kit, attack: Attack) -> int:
    if (is_free(victim.move) or is_blocking(victim.move)) and sideways(victim) < 0:
        wrong_guard = Guard.HIGH if holds(victim, DOWN) else Guard.LOW
        if attack.guard != wrong_guard and not damage.crushes_guard(victim, attack):
            return Struck.BLOCKED.value
    armoured = is_attack(victim.move) and within(kit.attacks[victim.move].armour, victim.frame)
    if armoured and not victim.armour_spent and attack.role != Role.SUPER:
        return Struck.ABSORBED.value
    if damage.is_open_to_counter(victim, kit):
        return Struck.COUNTER_HIT.value
    return Struck.HIT.value


@compiled
def _pushback(attack: Attack, struck: int) -> int:
    """A blow that would have knocked down stays near when it is blocked, to be punished."""
    stays_near = struck == Struck.BLOCKED and attack.knockdown and not attack.shoots
    return attack.pushback * PIXEL // (4 if stays_near else 1)


@compiled
def _land_blow(match: Match, rules: FrameTables, seat: int, blow: Blow) -> None:
    """Changes the victim alone, but for sums that do not depend on order."""
    struck, move, hit, x, y = blow
    if not struck:
        return
    attacker, victim = match.fighters[seat], match.fighters[1 - seat]
    attack = rules.kits[attacker.character].attacks[move]
    strength = attacker.shot.strength if attack.shoots else attacker.strength
    way = attacker.shot.heading if attack.shoots else attacker.toward
    victim.struck, victim.struck_by = struck, move
    victim.hit_stop = attack.hit_stop
    amount = damage.scaled_damage(victim, attack, strength)
    meter = 4 + 3 * attack.weight
    if struck == Struck.BLOCKED:
        amount = 0 if attack.role == Role.NORMAL else max(amount // _CHIP_DIVISOR, 1)
        meter //= 2
        amount = amount * rules.chip_percent // 100
        victim.stun += damage.guard_wear(attack)
        guard = Move.BLOCK_LOW if holds(victim, DOWN) else Move.BLOCK_HIGH
        damage.stagger(victim, guard, attack.block_stun)
        victim.facing = victim.toward
        kind = Spark.BLOCK.value
    elif struck == Struck.ABSORBED:
        victim.armour_spent = True
        kind = Spark.CLASH.value
    else:
        countered = struck == Struck.COUNTER_HIT
        amount += amount // 4 if countered else 0
        damage.count_hit(victim, attack)
        damage.flinch(victim, rules.kits[victim.character], attack, way, hit == attack.hits)
        kind = Spark.COUNTER.value if countered else Spark.LIGHT + attack.weight
    if struck != Struck.ABSORBED and not victim.in_flight:
        victim.slide = way * _pushback(attack, struck)
    damage.spark(victim, kind, x, y, match.clock)
    damage.share_meter(attacker, victim, attack, meter)
    damage.hurt(match, 1 - seat, amount)
    damage.knock_out_if_beaten(victim, way)


@compiled
def _recoil(match: Match, rules: FrameTables, seat: int, blow: Blow) -> None:
    """What landing a blow does to the attacker or their projectile."""
    struck, move, hit, _, _ = blow
    if not struck:
        return
    attacker, victim = match.fighters[seat], match.fighters[1 - seat]
    attack = rules.kits[attacker.character].attacks[move]
    if attack.shoots:
        shot = attacker.shot
        shot.hits_done = hit
        shot.hit_stop = attack.hit_stop + 2
        if hit >= attack.hits:
            shot.heading = 0
    elif attacker.move == move:  # unless it was a trade
        attacker.hits_done = hit
        attacker.hit_stop = max(attacker.hit_stop, attack.hit_stop)
        if struck != Struck.ABSORBED and not attacker.in_flight:
            # A cornered victim cannot give way, so the attacker does.
            room = WALL - attacker.toward * victim.x
            attacker.slide = -attacker.toward * max(_pushback(attack, struck) - room, 0)
