"""Looks for a way into a two-player fight: the game file's, and then the usual ones."""

from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum

from kumite.engine.setup import Setup
from kumite.errors import EngineError
from kumite.games.emulated.mapping.players import STEP, walks
from kumite.games.emulated.mapping.positions import find_positions
from kumite.games.emulated.mapping.recording import record
from kumite.games.emulated.mapping.session import MappingSession, SavePoint, Step
from kumite.system.progress import UNKNOWN

_STAGE = "Looking for a two-player fight"
_MOST_GAME_SECONDS = 1000
_HOLDS, _TRIAL_FRAMES = (18, 12, 6), 24
_BLIND_PRESSES = 6  # a second apart, so that they outlast an opening tune
_MOST_PRESSES = 20
_GAME_VARIANTS = 8

Way = tuple[Step, ...]


class Control(IntEnum):
    NONE = 0
    SOME = 1  # as over a menu's cursor, which moves once for each press
    WALKING = 2  # the longer the stick is held, the further something goes


def fights(session: MappingSession) -> Iterator[SavePoint]:
    """Yields moments at which both pads have an effect, those where both walk first."""
    doubtful: list[SavePoint] = []
    until = session.frames_run + _MOST_GAME_SECONDS * session.file.screen.frame_rate
    for _ in _arrivals(session):
        for control, moment in _pressing_on(session):
            if control is Control.WALKING:
                before = session.frames_run
                yield moment
                until += session.frames_run - before
            elif not doubtful:
                doubtful.append(moment)
        if session.frames_run > until:
            break
    yield from doubtful


def way_against_cpu(session: MappingSession, versus: SavePoint) -> dict[str, SavePoint]:
    """Where Select led to the two-player game, the first game is often one against the CPU."""
    if not (session.has_snapshots and any(step.press == "select" for step in versus.steps)):
        return {}
    session.go_to(SavePoint(steps=tuple(step for step in versus.steps if step.press != "select")))
    here = session.now()
    still = _pictures_after(session, here, "", 0)
    seats = [seat for seat in (0, 1) if _control(session, here, still, seat)]
    return {f"p{seats[0] + 1}": here} if len(seats) == 1 else {}


def both_pads_work(session: MappingSession) -> bool:
    return _control_of_both(session, session.now()) > Control.NONE


def _arrivals(session: MappingSession) -> Iterator[None]:
    """Takes the session to the end of one way after another."""
    start = session.file.start
    # Steps are better to share than a state of stable-retro's, and Reset is soon tried.
    has_own = start.versus is not None or "versus" in start.states
    is_file_first = has_own or "reset" not in session.switches
    if is_file_first:
        yield from _arrival_by_file(session)
    yield from _usual_arrivals(session)
    if not is_file_first:
        yield from _arrival_by_file(session)


def _arrival_by_file(session: MappingSession) -> Iterator[None]:
    if session.file.has_start("versus"):
        with suppress(EngineError):  # its steps or its state may be what needs mending
            session.go_to(SavePoint(Setup()))
            yield


def _usual_arrivals(session: MappingSession) -> Iterator[None]:
    reached = [session.power_on]
    for way in _usual_ways(session):
        known = [each for each in reached if each.steps == way[: len(each.steps)]]
        nearest = max(known, key=lambda each: len(each.steps))
        session.go_to(nearest)
        session.follow(way[len(nearest.steps) :], _STAGE)
        reached = [session.power_on, *reached[1:][-7:], session.now()]
        yield


def _usual_ways(session: MappingSession) -> Iterator[Way]:
    switches = session.switches

    def having(names: str) -> str:
        return " ".join(name for name in names.split() if name in switches)

    if "coin1" in switches:
        # A board may test itself for a minute, and takes no coin until then.
        paying = Step(30, having("coin1 coin1 coin2 coin2 start2 start1 start2"))
        for times in range(1, 25) if session.has_snapshots else (1, 6, 24):
            yield (paying,) * times
    elif "reset" in switches:
        for variant in range(_GAME_VARIANTS if "select" in switches else 1):
            selects = (Step(8, "select", times=variant),) if variant else ()
            yield (Step(60), *selects, Step(8, "reset"))
    elif "start1" in switches:
        start = Step(120, "start1")
        for times in range(1, 9):
            yield (start,) * times
            if "start2" in switches:
                yield (*(start,) * times, Step(60, "start2"))
            # On a title's menu, the two-player game is most often the second entry.
            for move in ("p1.down", *having("select").split(), "p1.right"):
                yield (*(start,) * (times - 1), Step(120, move), Step(20, "start1"))


def _pressing_on(session: MappingSession) -> Iterator[tuple[Control, SavePoint]]:
    """Both press their first button, which picks a character, until both can walk."""
    first = session.file.pad_inputs[4:5]
    press = "+".join(f"p{seat}.{name}" for name in first for seat in (1, 2))
    most, presses = _BLIND_PRESSES, 0
    while presses <= most:
        here = session.now()
        control = _control_of_both(session, here)
        if control:
            most = _MOST_PRESSES
            yield control, here
        if control is Control.WALKING:
            return
        if here.snapshot:
            session.go_to(here)
        session.follow([Step(20, press), Step(40)], _STAGE)
        presses += 1


def _control_of_both(session: MappingSession, here: SavePoint) -> Control:
    if not here.snapshot:
        trace = record(session, walks("x"), 4, _STAGE, STEP)
        return Control.WALKING if find_positions(trace, "x") else Control.NONE
    still = _pictures_after(session, here, "", 0)
    second = _control(session, here, still, 1)
    return second and min(second, _control(session, here, still, 0))


def _control(session: MappingSession, here: SavePoint, still: bytes, seat: int) -> Control:
    """Goes by the picture, since RAM holds a copy of the pads whether or not they do anything."""
    control = Control.NONE
    for way in ("left", "right", "up", "down") if seat else ("right", "left", "down", "up"):
        seen = {still}
        for frames in _HOLDS:
            pictures = _pictures_after(session, here, f"p{seat + 1}.{way}", frames)
            if pictures in seen:
                break
            seen.add(pictures)
            control = Control.SOME
        else:
            return Control.WALKING
    return control


def _pictures_after(session: MappingSession, here: SavePoint, held: str, frames: int) -> bytes:
    """Returns two frames, since some games draw each player on every other one."""
    session.go_to(here)
    if held:
        session.run([held], frames)
    session.run([], _TRIAL_FRAMES - frames)
    first = session.picture().tobytes()
    session.run([], 1)
    session.progress(_STAGE, UNKNOWN)
    return first + session.picture().tobytes()
