"""The experiments that the mapper makes by itself, each from the same moment in a fight."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice, repeat, tee

import numpy as np

from kumite.engine.game import Picture
from kumite.engine.pad import NEUTRAL, Pads
from kumite.games.emulated.mapping.candidates import FieldCandidate
from kumite.games.emulated.mapping.costs import find_costs
from kumite.games.emulated.mapping.numbers import is_decimal
from kumite.games.emulated.mapping.players import STEP, Positions, one_sided_fight, walks
from kumite.games.emulated.mapping.positions import AXES
from kumite.games.emulated.mapping.recording import record
from kumite.games.emulated.mapping.scores import SIGNS
from kumite.games.emulated.mapping.session import MappingSession, SavePoint
from kumite.games.emulated.mapping.trace import Trace
from kumite.system.progress import UNKNOWN

_WALK_SECONDS = 7
_STEPS_IN_A_TURN = 60
_SETTLING_FRAMES = 30
_NEARLY_A_HUNDRED = 90
_LONGEST_COST_TRIAL_SECONDS = 90


class Experiments:
    def __init__(self, session: MappingSession, start: SavePoint) -> None:
        self._session, self._start = session, start
        self.positions: list[FieldCandidate] = []  # by which the attacker finds the other
        self.is_for_points = False
        self.points: FieldCandidate | None = None  # by which it learns what scores
        self._attacks: dict[int, tuple[list[Pads], Trace]] = {}  # each seat's last

    def walk(self) -> Trace:
        self._session.go_to(self._start)
        return record(self._session, walks(AXES), _WALK_SECONDS, "Both players walk", STEP)

    def stand(self, seconds: float) -> Trace:
        self._session.go_to(self._start)
        return record(self._session, repeat(NEUTRAL), seconds, "Both players stand still")

    def attack(self, seat: int, seconds: float) -> Trace:
        self._session.go_to(self._start)
        stage = f"P{seat + 1} attacks while P{2 - seat} stands"
        script, copy = tee(self._fight(seat))
        trace = record(self._session, script, seconds, stage)
        self._attacks[seat] = list(islice(copy, trace.frames[-1] // STEP)), trace
        return trace

    def tested_by_writing(self, candidates: Sequence[FieldCandidate]) -> list[FieldCandidate]:
        """The real number keeps a value that is written to it, and the picture shows that.

        A copy of it is overwritten, and a number that only goes along with it shows nowhere.
        """
        if not self._start.snapshot or len(candidates) < 2:
            return list(candidates)
        self._go_to_settled_start()
        self._session.run([], _SETTLING_FRAMES)
        untouched = self._session.picture().copy()
        tested = [
            replace(each, merit=each.merit * self._response(each, untouched)) for each in candidates
        ]
        return sorted(tested, key=lambda each: -each.merit)

    def without_costs(self, scores: Sequence[FieldCandidate]) -> list[FieldCandidate]:
        """Leaves out each health that is really ammunition, fuel or stamina in the last attacks."""
        session, healths = self._session, [each for each in scores if each.field == "health"]
        if not (self._start.snapshot and healths):
            return list(scores)

        def trial(script: list[Pads]) -> Iterator[list[int]]:
            session.go_to(self._start)
            for step, pads in enumerate(script):
                session.run(session.inputs_of(pads), STEP)
                session.progress("Telling health from ammunition", step / len(script))
                yield [value for both in values_now(session, healths) for value in both]

        costs = []
        for seat, (script, trace) in self._attacks.items():
            steps = _frames_until_all_fell(healths, trace) // STEP
            spent = find_costs(seat, script, trial(script[:steps]), trial)
            costs += [healths[index // 2] for index in spent]
        return [each for each in scores if each not in costs]

    def counts_in_decimal(self, points: FieldCandidate, seconds: float) -> bool:
        """Tells what comes after 9, for a score that never got so far by itself."""
        if not self._start.snapshot:
            return False
        for seat in (0, 1):
            for values in self._points_from(points, 9, seat, seconds):
                if max(values) > 9:
                    return max(values) >= 0x10 and is_decimal(max(values))
        return False

    def scores_past(self, points: FieldCandidate, limit: int, seconds: float) -> bool:
        """Tells whether a game goes on beyond the points at which it seemed to be won."""
        if not self._start.snapshot:
            return False
        return any(max(now) > limit for now in self._points_from(points, limit - 1, 0, seconds))

    def highest_points(self, points: FieldCandidate, seconds: float) -> int:
        """Returns where two decimal digits stop, which is 99 or 100, or 0 if they start over."""
        if not self._start.snapshot or points.type != "bcd8":
            return 0
        highest = _NEARLY_A_HUNDRED
        for values in self._points_from(points, _NEARLY_A_HUNDRED, 0, seconds):
            if max(values) < highest:
                break
            highest = max(values)
        else:
            return min(highest, 100) if highest >= 99 else 0
        return 0

    def _points_from(
        self, points: FieldCandidate, first: int, seat: int, seconds: float
    ) -> Iterator[list[int]]:
        """Gives this seat some points, and yields both seats' as it attacks."""
        session = self._session
        self._go_to_settled_start()
        session.write(points.offsets[seat], points.type, first)
        steps = round(seconds * session.file.screen.frame_rate / STEP)
        for step, pads in enumerate(islice(self._fight(seat), steps)):
            session.run(session.inputs_of(pads), STEP)
            session.progress("Trying higher scores", step / steps)
            if step % 4 == 0:
                yield values_now(session, [points])[0]

    def _response(self, candidate: FieldCandidate, untouched: Picture) -> float:
        session, response = self._session, 1.0
        shown_at: list[float] = []  # how far across the screen each seat's change appears
        for offset in candidate.offsets:
            self._go_to_settled_start()
            place = [(session.address(offset), candidate.type)]
            [before] = session.watch(place)
            written = _another_value(candidate, before)
            session.write(offset, candidate.type, written)
            session.run([], _SETTLING_FRAMES)
            session.progress("Testing the likeliest numbers", UNKNOWN)
            [after] = session.watch(place)
            response *= 1 if abs(after - written) < abs(after - before) else 0.75
            columns = np.flatnonzero((session.picture() != untouched).any(axis=(0, 2)))
            if len(columns):
                shown_at.append(columns.mean() / untouched.shape[1])
            else:
                response *= 0.75
        # Nearly every game shows P1's health or points on the left, and P2's on the right.
        if candidate.field in SIGNS and len(shown_at) == 2:
            response *= 1 if shown_at[1] - shown_at[0] > 0.15 else 0.65
        return response

    def _go_to_settled_start(self) -> None:
        """A game may still be clearing its RAM at the very start."""
        self._session.go_to(self._start)
        self._session.run([], STEP)

    def _fight(self, seat: int) -> Iterator[Pads]:
        def points() -> int:
            return values_now(self._session, [self.points])[0][seat] if self.points else 0

        buttons = len(self._session.file.buttons)
        return one_sided_fight(seat, buttons, self._places, points if self.is_for_points else None)

    def _places(self) -> Positions:
        return _positions_now(self._session, self.positions)


def demonstration(session: MappingSession, chosen: Mapping[str, FieldCandidate]) -> Iterator[Pads]:
    """Yields a frame's pads for ever, as the seats take turns to attack."""

    def places() -> Positions:
        return _positions_now(session, [chosen[axis] for axis in AXES if axis in chosen])

    turns = [one_sided_fight(seat, len(session.file.buttons), places) for seat in (0, 1)]
    for turn in cycle(turns):
        for pads in islice(turn, _STEPS_IN_A_TURN):
            yield from repeat(pads, STEP)


def _frames_until_all_fell(healths: Sequence[FieldCandidate], trace: Trace) -> int:
    """Leaves out those that fall late, since the check of the map will try the chosen one."""
    is_early = trace.seconds[1:] <= _LONGEST_COST_TRIAL_SECONDS
    falls = np.concatenate([np.diff(each.series(trace)) < 0 for each in healths]) & is_early
    return trace.frames[int(falls.argmax(axis=1).max()) + 1]


def _positions_now(session: MappingSession, positions: Sequence[FieldCandidate]) -> Positions:
    values = values_now(session, positions)
    return {each.field: now for each, now in zip(positions, values, strict=True)}


def _another_value(candidate: FieldCandidate, value: int) -> int:
    if candidate.field in AXES:
        return value + 6 if value < 128 else value - 6
    return value // 2 or max(candidate.high // 2 if candidate.counts_up else 2, 2)


def values_now(session: MappingSession, candidates: Sequence[FieldCandidate]) -> list[list[int]]:
    """Returns each candidate's value for each seat."""
    places = [(session.address(at), kind) for each in candidates for at, kind in each.places]
    numbers = iter(session.watch(places))
    return [each.combine(list(islice(numbers, len(each.places)))) for each in candidates]
