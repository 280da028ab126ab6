"""All that the CPU knows of its opponent: the screen as it was, and the habits seen on it."""

from kumite.engine.rows import Struck
from kumite.games.dojo.names import Move
from kumite.games.dojo.sim.fighter import busy_frames, is_attack, is_jump, is_jump_attack
from kumite.games.dojo.sim.numbers import chance, pixels
from kumite.games.dojo.sim.state import MEMORY_FRAMES, Brain, Fighter, Sighting
from kumite.games.dojo.sim.tables import MAX_MOVES, Kit
from kumite.system.compiled import compiled, inlined

_FAMILIAR = 34  # below this, a move is no habit
_WELL_KNOWN = 70
_LESSON = 19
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
    now.moves_begun = opponent.moves_begun & 0x7FFF
    shot = opponent.shot
    now.shot_heading = shot.heading
    if shot.heading:
        now.shot_move = shot.move
        now.shot_x = pixels(shot.x)
        now.shot_speed = kit.attacks[shot.move].shot_speed[shot.strength]
    brain.sightings_taken += 1
    then = max(brain.sightings_taken - brain.skill.reaction_frames, 0)
    return brain.sightings[then % MEMORY_FRAMES]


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
    return seen.busy - brain.skill.reaction_frames + 1


@compiled
def learn(brain: Brain, move: int) -> None:
    """Each sight of a move makes it more familiar, and every other one less."""
    if not (is_attack(move) or move == Move.JUMP_FORWARD):
        return
    for other in range(MAX_MOVES):
        brain.familiarity[other] = brain.familiarity[other] * 7 >> 3
    brain.familiarity[move] += _LESSON
    brain.sequel[brain.last_seen] = move
    brain.last_seen = move
    if brain.familiarity[brain.sequel[move]] > _FAMILIAR:
        brain.habit = brain.sequel[move]
    elif brain.familiarity[move] >= brain.familiarity[brain.habit]:
        brain.habit = move


@compiled
def with_habit(brain: Brain, percent: int, move: int) -> int:
    """A chance, raised toward certainty by how well the CPU has come to know `move`."""
    known = min(max(brain.familiarity[move] - _FAMILIAR, 0), _WELL_KNOWN - _FAMILIAR)
    gain = (100 - percent) * known * brain.skill.adaptation
    return percent + gain // (100 * (_WELL_KNOWN - _FAMILIAR))


@compiled
def expects_habit(brain: Brain) -> bool:
    """Whether the CPU bets that the opponent's next move is the one it has come to expect."""
    return chance(brain.dice, with_habit(brain, 0, brain.habit))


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
        brain.venture = 0
    elif me.in_flight or is_attack(me.move):
        brain.venture_frames = _VENTURE_FRAMES
    else:
        brain.venture_frames -= 1
        if brain.venture_frames <= 0:
            brain.doubt[brain.venture] = doubt * 2 // 3
            brain.venture = 0


@compiled
def confidence(brain: Brain, move: int) -> int:
    """From 100 for a move that has served it well, down to a few percent."""
    return 100 - brain.doubt[move] * brain.skill.adaptation // 100


@compiled
def will_risk(brain: Brain, move: int, percent: int) -> bool:
    return chance(brain.dice, percent * confidence(brain, move) // 100)
