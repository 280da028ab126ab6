"""Keeps the fighters apart, on the stage and on the screen."""

from kumite.games.dojo.names import CAMERA_REACH, SCREEN_WIDTH, STAGE_HALF_WIDTH, Move
from kumite.games.dojo.sim.numbers import clamp, toward_zero
from kumite.games.dojo.sim.state import Fighter, Match
from kumite.games.dojo.sim.tables import PIXEL, FrameTables
from kumite.system.compiled import compiled, inlined

# Both keep a fighter's feet far enough from the picture's edge for the whole figure to show.
WALL = (STAGE_HALF_WIDTH - 48) * PIXEL
_SCREEN_EDGE = (SCREEN_WIDTH // 2 - 36) * PIXEL
_CLEARANCE = 52 * PIXEL  # a fighter this much higher passes over the other
_NUDGE = 4 * PIXEL  # the most that a jumper is pushed in a frame, so that landings look smooth


@inlined
def settle(match: Match, rules: FrameTables) -> None:
    first, second = match.fighters[0], match.fighters[1]
    _confine(first, match.camera)
    _confine(second, match.camera)
    if first.x != second.x:
        first.toward = 1 if first.x < second.x else -1
        second.toward = -first.toward
    width = rules.kits[first.character].half_width + rules.kits[second.character].half_width
    overlap = width * PIXEL - abs(first.x - second.x)
    held = first.move == Move.THROWN or second.move == Move.THROWN
    if overlap > 0 and abs(first.y - second.y) < _CLEARANCE and not held:
        push = (overlap + 1) // 2
        if first.in_flight or second.in_flight:
            push = min(push, _NUDGE)
        first.x -= first.toward * push
        second.x -= second.toward * push
        # What a wall keeps one from giving way, the other must.
        first_stopped = _confine(first, match.camera)
        second_stopped = _confine(second, match.camera)
        first.x += second_stopped
        second.x += first_stopped
    match.camera = clamp(toward_zero(first.x + second.x, 2), CAMERA_REACH * PIXEL)


@compiled
def _confine(fighter: Fighter, camera: int) -> int:
    """Moves the fighter back onto the screen, and returns by how much."""
    correction = clamp(camera + clamp(fighter.x - camera, _SCREEN_EDGE), WALL) - fighter.x
    fighter.x += correction
    return correction
