"""All that the CPU knows of its opponent: the screen as it was, and the habits seen on it."""

from kumite.engine.rows import Struck
from kumite.games.dojo.names import FIRST_SPECIAL, Move
from kumite.games.dojo.sim.fighter import (
    CANCEL_FRAMES,
    busy_frames,
    is_attack,
    is_free,
    is_jump,
    is_jump_attack,
)
from kumite.games.dojo.sim.numbers import chance, pixels
from kumite.games.dojo.sim.state import MEMORY_FRAMES, REPERTOIRE, Brain, Fighter, Sighting
from kumite.games.dojo.sim.tables import MAX_MOVES, Kit
from kumite.system.compiled import compiled, inlined

_FAMILIAR = 34  # below this, a move is no habit
_WELL_KNOWN = 70
_LESSON = 19
_RECENT = 9  # what is left of a lesson five moves later
_MASHING = 3  # frames between two moves
_SURE, _MOST_REPEATS = 8, 24
_MOST_PRESSURE, _WARY_PRESSURE = 260, 110  # each frame that the opponent stays free takes off 1
_LOST_FAITH = 30  # after two failures in a row
_REST_LESSON, _LONGEST_REST = 12, 48
_MOST_MARGIN = 10
_VENTURE_FRAMES = 8  # after its own move, a hit is still that move's fault


@inlined
def look(brain: Brain, opponent: Fighter, kit: Kit) -> Sighting:
    """Notes the opponent as they are, and returns them as they were a reaction ago."""
    now = brain.sightings[brain.sightings_taken % MEMORY_FRAMES]
    now.x, now.y = pixels(opponent.x), pixels(opponent.y)
    now.vx = opponent.x - opponent.previous_x
    now.vy = opponent.vy
    now.move = opponent.move
    now.frame = min(opponent.frame, 999)
    now.busy = busy_frames(opponent) + opponent.flash
    now.until_cancel = _frames_to_cancel(opponent, kit, now.busy)
    now.moves_begun = opponent.moves_begun & 0x7FFF
    shot = opponent.shot
    now.shot_heading = shot.heading
    if shot.heading:
        now.shot_move = shot.move
        now.shot_x = pixels(shot.x)
        now.shot_speed = kit.attacks[shot.move].shot_speed[shot.strength]
    brain.sightings_taken += 1
    then = max(brain.sightings_taken - brain.skill.reaction_frames, 0)
    seen = brain.sightings[then % MEMORY_FRAMES]
    if is_free(seen.move):
        brain.pressure = max(brain.pressure - 1, 0)
        brain.rest += 1
    before = brain.sightings[(then - 1) % MEMORY_FRAMES]
    if then and seen.moves_begun != before.moves_begun and before.busy > 1:
        brain.fears_cancel |= is_attack(before.move) and seen.move >= FIRST_SPECIAL
    return seen


@compiled
def _frames_to_cancel(opponent: Fighter, kit: Kit, busy: int) -> int:
    """Until the opponent could cut their attack short, or `busy` if they cannot."""
    attack = kit.attacks[opponent.move]
    last = attack.startup + attack.active + (CANCEL_FRAMES if opponent.hits_done else 0)
    if not (is_attack(opponent.move) and attack.cancel and opponent.frame <= last):
        return busy
    return (
        opponent.hit_stop
        if opponent.hits_done
        else attack.startup - opponent.frame + attack.hit_stop
    )


@compiled
def is_airborne(seen: Sighting) -> bool:
    return is_jump(seen.move) or is_jump_attack(seen.move)


@compiled
def expected_x(brain: Brain, seen: Sighting) -> int:
    """Where the opponent should be by now. A jump is certain; a walk may have stopped."""
    frames = brain.skill.reaction_frames
    if not is_airborne(seen):
        frames = frames // 2 if seen.move <= Move.WALK_BACK else 2
    return seen.x + pixels(seen.vx * frames)


@compiled
def busy_for(brain: Brain, seen: Sighting) -> int:
    """For how many more frames the opponent should be unable to act."""
    busy = seen.until_cancel if brain.fears_cancel else seen.busy
    return busy - brain.skill.reaction_frames + 1


@compiled
def learn(brain: Brain, move: int, is_wild: bool) -> None:
    """Each sight of a move makes it more familiar, and every other one less.

    A wild attack, begun far out of reach, shows an opponent who is not looking.
    """
    if not (is_attack(move) or move == Move.JUMP_FORWARD):
        return
    if is_wild or brain.familiarity[move] >= _RECENT or brain.rest < _MASHING:
        brain.repeats = min(brain.repeats + (2 if is_wild else 1), _MOST_REPEATS)
    else:
        brain.repeats = brain.repeats * 2 // 3 if brain.repeats < _SURE else brain.repeats - 2
    for other in range(MAX_MOVES):
        brain.familiarity[other] = brain.familiarity[other] * 7 >> 3
    brain.familiarity[move] += _LESSON
    brain.pressure = min(brain.pressure + 2 * brain.familiarity[move], _MOST_PRESSURE)
    usual = min(brain.rest, brain.usual_rest[brain.last_seen] + _REST_LESSON, _LONGEST_REST)
    brain.usual_rest[brain.last_seen] = usual
    brain.last_seen, brain.rest = move, 0
    if is_attack(move):
        displaced = move
        for place in range(REPERTOIRE):
            displaced, brain.repertoire[place] = brain.repertoire[place] + 0, displaced
            if displaced == move:
                break


@compiled
def with_habit(brain: Brain, percent: int, move: int) -> int:
    """A chance, raised toward certainty by how well the CPU has come to know `move`."""
    known = min(max(brain.familiarity[move] - _FAMILIAR, 0), _WELL_KNOWN - _FAMILIAR)
    known = _WELL_KNOWN - _FAMILIAR if is_wary(brain) and brain.familiarity[move] else known
    gain = (100 - percent) * known * brain.skill.adaptation
    return percent + gain // (100 * (_WELL_KNOWN - _FAMILIAR))


@compiled
def quiet_for(brain: Brain, seen: Sighting) -> int:
    """For how many more frames the opponent should start nothing. Below 0, they may have."""
    rest = max(brain.usual_rest[brain.last_seen] - brain.rest, 0)
    return busy_for(brain, seen) + rest


@compiled
def is_wary(brain: Brain) -> bool:
    """Whether the opponent keeps coming with the same few moves."""
    return brain.pressure > _WARY_PRESSURE and brain.repeats >= brain.skill.repeats_to_notice


@compiled
def review(brain: Brain, me: Fighter) -> None:
    """Loses faith in a move that got it hit, and regains some when one goes unpunished."""
    if me.move == Move.JUMP_FORWARD or (is_attack(me.move) and not is_jump_attack(me.move)):
        brain.venture = me.move
    if not brain.venture:
        return
    doubt = brain.doubt[brain.venture]
    if me.move == Move.THROWN or Struck.HIT <= me.struck <= Struck.COUNTER_HIT:
        brain.doubt[brain.venture] = doubt + (96 - doubt) // 2
        brain.margin = min(brain.margin + 4, _MOST_MARGIN)
        brain.venture = 0
    elif me.in_flight or is_attack(me.move):
        brain.venture_frames = _VENTURE_FRAMES
    else:
        brain.venture_frames -= 1
        if brain.venture_frames <= 0:
            brain.doubt[brain.venture] = doubt * 2 // 3
            brain.margin = max(brain.margin - 1, 0)
            brain.venture = 0


@compiled
def confidence(brain: Brain, move: int) -> int:
    """From 100 for a move that has served it well, down to a few percent."""
    return 100 - brain.doubt[move] * brain.skill.adaptation // 100


@compiled
def has_faith(brain: Brain, move: int) -> bool:
    return confidence(brain, move) >= _LOST_FAITH


@compiled
def will_risk(brain: Brain, move: int, percent: int) -> bool:
    return chance(brain.dice, percent * confidence(brain, move) // 100)
