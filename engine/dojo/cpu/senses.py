"""All that the CPU knows of its opponent: the screen as it was, and the habits seen on it."""

from kumite.engine.compiled import compiled
from kumite.engine.dojo.cpu import skill
from kumite.engine.dojo.names import FIRST_ATTACK, Move
from kumite.engine.dojo.sim.fighter import busy_frames, is_attack, is_jump, is_jump_attack
from kumite.engine.dojo.sim.numbers import chance, pixels
from kumite.engine.dojo.sim.state import MEMORY_FRAMES, Brain, Fighter, Sighting
from kumite.engine.dojo.sim.tables import MAX_MOVES, Kit

_FAMILIAR = 30  # below this, a move is no habit
_WELL_KNOWN = 70
_LESSON = 25


@compiled
def look(brain: Brain, opponent: Fighter, kit: Kit) -> Sighting:
    """Notes the opponent as they are, and returns them as they were a reaction ago."""
    now = brain.sightings[brain.sightings_taken % MEMORY_FRAMES]
    now.x, now.y = pixels(opponent.x), pixels(opponent.y)
    now.vx = opponent.vx if opponent.in_flight else opponent.x - opponent.previous_x
    now.vy = opponent.vy
    now.move = opponent.move
    now.frame = min(opponent.frame, 999)
    now.busy = 0 if opponent.in_flight and opponent.move != Move.FALLING else busy_frames(opponent)
    now.busy += opponent.flash
    now.moves_begun = opponent.moves_begun & 0x7FFF
    shot = opponent.shot
    now.shot_heading = shot.heading
    if shot.heading:
        now.shot_move = shot.move
        now.shot_x = pixels(shot.x)
        now.shot_speed = kit.attacks[shot.move].shot_speed[shot.strength]
    brain.sightings_taken += 1
    then = max(brain.sightings_taken - skill.REACTION_FRAMES[brain.level], 0)
    return brain.sightings[then % MEMORY_FRAMES]


@compiled
def is_aloft(seen: Sighting) -> bool:
    return is_jump(seen.move) or is_jump_attack(seen.move)


@compiled
def expected_x(brain: Brain, seen: Sighting) -> int:
    """Where the opponent should be by now. A jump is certain; a walk may have stopped."""
    frames = skill.REACTION_FRAMES[brain.level]
    if not is_aloft(seen):
        frames = frames // 2 if seen.move <= Move.WALK_BACK else 2
    return seen.x + pixels(seen.vx * frames)


@compiled
def busy_for(brain: Brain, seen: Sighting) -> int:
    """For how many more frames the opponent should be unable to act."""
    return seen.busy - skill.REACTION_FRAMES[brain.level] + 1


@compiled
def learn(brain: Brain, move: int) -> None:
    """Each sight of a move makes it more familiar, and every other one less."""
    if not (is_attack(move) or move == Move.JUMP_FORWARD) or is_jump_attack(move):
        return
    for other in range(MAX_MOVES):
        brain.familiarity[other] = brain.familiarity[other] * 3 >> 2
    brain.familiarity[move] += _LESSON
    if brain.familiarity[move] >= brain.familiarity[brain.habit]:
        brain.habit = move


@compiled
def with_habit(brain: Brain, percent: int, move: int) -> int:
    """A chance, raised toward certainty by how well the CPU has come to know `move`."""
    known = min(max(brain.familiarity[move] - _FAMILIAR, 0), _WELL_KNOWN - _FAMILIAR)
    gain = (100 - percent) * known * skill.ADAPTATION[brain.level]
    return percent + gain // (100 * (_WELL_KNOWN - _FAMILIAR))


@compiled
def expects_habit(brain: Brain) -> bool:
    """Whether the CPU bets that the opponent's next attack is their favourite one."""
    return brain.habit >= FIRST_ATTACK and chance(brain.dice, with_habit(brain, 0, brain.habit))
