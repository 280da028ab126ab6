"""Picks the character's own tool for a job, from its frame data."""

from kumite.games.dojo.cpu.inputs import input_frames, perform
from kumite.games.dojo.cpu.perception import confidence, has_faith, will_risk
from kumite.games.dojo.names import SUPER_BAR, Move
from kumite.games.dojo.sim.fighter import busy_frames
from kumite.games.dojo.sim.numbers import chance, roll
from kumite.games.dojo.sim.state import Brain, Fighter
from kumite.games.dojo.sim.tables import PIXEL, Attack, Guard, Immunity, Kit, Role
from kumite.system.compiled import compiled

_GROUND_NORMALS = 12
_SHOT_REACH = 400
_CLIMBING_FRAMES = 14  # until a rising projectile is over everyone's head


@compiled
def is_usable(me: Fighter, attack: Attack) -> bool:
    if attack.shoots and me.shot.heading:
        return False
    return attack.role != Role.SUPER or me.meter >= SUPER_BAR


@compiled
def special_for(brain: Brain, me: Fighter, kit: Kit, role: int) -> int:
    """One of the usable specials with this role, or 0."""
    chosen = found = 0
    for slot in range(kit.special_count):
        move = kit.specials[slot]
        if kit.attacks[move].role == role and is_usable(me, kit.attacks[move]):
            found += 1
            if found == 1 or roll(brain.dice, found) == 0:
                chosen = move
    return chosen


@compiled
def way_through_shots(kit: Kit) -> int:
    for slot in range(kit.special_count):
        attack = kit.attacks[kit.specials[slot]]
        if attack.immune.last and Immunity.SHOTS <= attack.immune_to < Immunity.ALL:
            return kit.specials[slot]
    return 0


@compiled
def way_to_stop_shot(me: Fighter, kit: Kit, theirs: Attack) -> int:
    """A projectile of its own that flies at the same height, or 0."""
    for slot in range(kit.special_count):
        attack = kit.attacks[kit.specials[slot]]
        level = abs(attack.shot_y - theirs.shot_y) < 12
        if attack.role == Role.SHOT and level and is_usable(me, attack):
            return kit.specials[slot]
    return 0


@compiled
def reach_of(attack: Attack) -> int:
    if attack.shoots:
        frames = _CLIMBING_FRAMES if attack.shot_rise else attack.shot_life
        flight = frames * attack.shot_speed[2] // PIXEL
        return min(attack.shot_x + attack.shot_box.far + flight, _SHOT_REACH)
    return attack.reach


@compiled
def air_reach(kit: Kit) -> int:
    return max(kit.attacks[Move.JUMP_HP.value].reach, kit.attacks[Move.JUMP_HK.value].reach)


@compiled
def frames_to_hit(attack: Attack, move: int, gap: int) -> int:
    """From deciding on an attack until it meets a body that begins `gap` pixels away."""
    frames = attack.startup + 1
    if attack.shoots:
        frames += max(gap - attack.shot_x - attack.shot_box.far, 0) * PIXEL // attack.shot_speed[2]
    elif attack.speed[2] > 0:
        travel = max(gap - attack.box.far, 0) * PIXEL // attack.speed[2]
        frames = max(frames, attack.travel.first + travel)
    return frames + input_frames(attack, move)


@compiled
def _meets(attack: Attack, gap: int, height: int) -> bool:
    bottom = attack.shot_y + attack.shot_box.bottom if attack.shoots else attack.box.bottom
    return gap < reach_of(attack) and bottom < height


@compiled
def strike_hardest(brain: Brain, me: Fighter, kit: Kit, gap: int, height: int, time: int) -> bool:
    """Attacks an open opponent with the best that arrives within `time` frames, if any does."""
    combos = chance(brain.dice, brain.skill.combo)
    time -= busy_frames(me)
    best_move = best_worth = 0
    for index in range(_GROUND_NORMALS + (kit.special_count if combos else 0)):
        normal = index < _GROUND_NORMALS
        move = Move.STAND_LP + index if normal else kit.specials[index - _GROUND_NORMALS]
        attack = kit.attacks[move]
        if not (is_usable(me, attack) and _meets(attack, gap, height)):
            continue
        worth = attack.damage * attack.hits
        if combos and attack.cancel and _ender(me, kit, attack, gap, height):
            worth += 12
        worth *= confidence(brain, move)
        if worth > best_worth and frames_to_hit(attack, move, gap) <= time:
            best_move, best_worth = move, worth
    if not best_move or not has_faith(brain, best_move):
        return False
    perform(brain, kit, best_move, 2)
    if combos and kit.attacks[best_move].cancel:
        ender = _ender(me, kit, kit.attacks[best_move], gap, height)
        brain.follow_up = ender if will_risk(brain, ender, 100) else 0
    return True


@compiled
def _ender(me: Fighter, kit: Kit, opener: Attack, gap: int, height: int) -> int:
    """The most damaging special that combos from `opener`, or 0."""
    gap += opener.pushback * 3 // 4
    best_move = best_worth = 0
    for slot in range(kit.special_count):
        move = kit.specials[slot]
        attack = kit.attacks[move]
        if attack.guard == Guard.GRAB or not (is_usable(me, attack) and _meets(attack, 0, height)):
            continue
        reach = attack.box.far + 4 if attack.role == Role.ANTI_AIR else reach_of(attack)
        in_time = frames_to_hit(attack, move, gap) - input_frames(attack, move) < opener.hit_stun
        if gap < reach and in_time and attack.damage * attack.hits > best_worth:
            best_move, best_worth = move, attack.damage * attack.hits
    return best_move


@compiled
def poke(brain: Brain, me: Fighter, kit: Kit, gap: int, height: int) -> bool:
    """Throws out a normal that reaches. Quick ones are likelier, the more so at high levels."""
    chosen, total = 0, 0
    for move in range(Move.STAND_LP.value, Move.CROUCH_HK + 1):
        attack = kit.attacks[move]
        if _meets(attack, gap, height):
            slowness = attack.startup + attack.recovery // 4
            weight = attack.damage * max(120 - slowness * brain.level, 4)
            weight *= confidence(brain, move) * (2 if attack.guard == Guard.LOW else 1)
            total += weight
            if roll(brain.dice, total) < weight:
                chosen = move
    if not (chosen and will_risk(brain, chosen, 100)):
        return False
    perform(brain, kit, chosen, 0)
    if kit.attacks[chosen].cancel and chance(brain.dice, brain.skill.combo):
        ender = _ender(me, kit, kit.attacks[chosen], gap, height)
        # It cannot know in time whether the poke was blocked, and a blocked reversal is ruin.
        if kit.attacks[ender].role != Role.ANTI_AIR and will_risk(brain, ender, 100):
            brain.follow_up = ender
    return True
