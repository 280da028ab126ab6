"""One frame of the CPU: look, answer or plan, and move the hands."""

from kumite.engine.pad import DOWN, LEFT, RIGHT, UP
from kumite.games.dojo.cpu import inputs, perception, reflexes, tactics
from kumite.games.dojo.names import Dummy, Move
from kumite.games.dojo.sim import fighter
from kumite.games.dojo.sim.controls import completes_dash
from kumite.games.dojo.sim.numbers import chance, pixels
from kumite.games.dojo.sim.state import Brain, Fighter, Match, Sighting
from kumite.games.dojo.sim.tables import PIXEL, FrameTables, Kit
from kumite.system.compiled import compiled, inlined

_READY_FRAMES = 3  # it may start its next move this long before it is free


@inlined
def cpu_pad(match: Match, rules: FrameTables, seat: int) -> int:
    brain, me, opponent = match.brains[seat], match.fighters[seat], match.fighters[1 - seat]
    kit, their_kit = rules.kits[me.character], rules.kits[opponent.character]
    if match.practice and match.dummy != Dummy.FIGHT:
        return _facing(_dummy_pad(match.dummy, opponent, their_kit), me.toward)
    if match.clock == match.phase_at + 1:
        brain.sightings_taken = 0
        inputs.drop_plan(brain)
    # Below this line, the opponent is known only as `seen`.
    seen = perception.look(brain, opponent, their_kit)
    if seen.moves_begun != brain.noticed:
        reflexes.notice(brain, me, kit, seen, their_kit)
    perception.review(brain, me)
    offset = perception.expected_x(brain, seen) - pixels(me.x)
    if not (brain.committed and inputs.has_plan(brain)):
        _think(brain, me, kit, seen, their_kit, abs(offset))
    # Its own body turns at once when jumped over, but its guard follows only what it has seen.
    way = me.facing if brain.committed or offset == 0 else offset
    pad = _facing(inputs.next_pad(brain), way)
    if not brain.dashing and completes_dash(me.controls, pad):
        pad |= DOWN  # a dip of the stick keeps two steps from being read as a dash
    return pad


@compiled
def _facing(pad: int, way: int) -> int:
    sideways = pad & (LEFT | RIGHT)
    return pad ^ (LEFT | RIGHT) if way < 0 and sideways else pad


@compiled
def _dummy_pad(dummy: int, opponent: Fighter, their_kit: Kit) -> int:
    """The practice dummy is no opponent, and alone reacts at once."""
    if dummy == Dummy.BLOCK and (fighter.is_attack(opponent.move) or opponent.shot.heading):
        move = opponent.shot.move if opponent.shot.heading else opponent.move
        return inputs.guard_against(their_kit.attacks[move])
    return DOWN if dummy == Dummy.CROUCH else UP if dummy == Dummy.JUMP else 0


@inlined
def _think(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> None:
    if fighter.is_jump(me.move):
        _think_in_air(brain, me, kit, distance - their_kit.half_width)
    elif me.move == Move.THROWN:
        guess = perception.with_habit(brain, brain.skill.throw_break, Move.THROW)
        if me.frame == 6 and chance(brain.dice, guess):
            inputs.perform(brain, kit, Move.THROW, 0)
    elif fighter.is_attack(me.move) and brain.follow_up and me.hits_done:
        inputs.perform(brain, kit, brain.follow_up, 2)
    elif me.in_flight or fighter.busy_frames(me) > _READY_FRAMES:
        if me.frame <= 1 and me.hit_stop <= 1:
            _decide_to_block(brain, me, their_kit)
    elif not _answer(brain, me, kit, seen, their_kit, distance) and not inputs.has_plan(brain):
        tactics.make_plan(brain, me, kit, seen, their_kit, distance)


@compiled
def _answer(
    brain: Brain, me: Fighter, kit: Kit, seen: Sighting, their_kit: Kit, distance: int
) -> bool:
    if seen.move == Move.DIZZY:
        return reflexes.punish(brain, me, kit, seen, their_kit, distance)
    return (
        reflexes.answer_shot(brain, me, kit, seen, their_kit)
        or reflexes.answer_jump(brain, me, kit, seen, their_kit)
        or reflexes.answer_attack(brain, me, kit, seen, their_kit, distance)
    )


@compiled
def _decide_to_block(brain: Brain, me: Fighter, their_kit: Kit) -> None:
    """Decides, as a stun begins, whether to come out of it blocking."""
    if not Move.BLOCK_HIGH <= me.move <= Move.WAKE_UP:
        return
    inputs.drop_plan(brain)
    frames = fighter.busy_frames(me)
    if fighter.is_blocking(me.move):
        inputs.hold(brain, inputs.CROUCH_GUARD, frames)
    elif chance(brain.dice, brain.skill.guard):
        inputs.hold(brain, inputs.CROUCH_GUARD, frames + 4)


@compiled
def _think_in_air(brain: Brain, me: Fighter, kit: Kit, gap: int) -> None:
    attack = kit.attacks[Move.JUMP_HK.value]
    descending = me.vy < -2 * PIXEL and me.y < 76 * PIXEL
    gap -= abs(me.vx) * attack.startup // PIXEL
    if descending and gap < attack.box.far and not me.attacked_in_flight:
        inputs.perform(brain, kit, Move.JUMP_HK, 0)
    else:
        inputs.drop_plan(brain)
