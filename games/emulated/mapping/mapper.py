"""Turns a ROM into an environment: gathers evidence, proposes a map, verifies it and writes it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from kumite.engine.pad import Pads
from kumite.engine.setup import Setup
from kumite.errors import KumiteError, UsageError
from kumite.games.emulated.gamefiles.editing import change_game, changed_game
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.mapping import endings
from kumite.games.emulated.mapping.candidates import MOST_CANDIDATES, FieldCandidate, shortlist
from kumite.games.emulated.mapping.cheats import Hint, favour_hinted, hinted_bytes, read_hints
from kumite.games.emulated.mapping.clocks import find_clocks
from kumite.games.emulated.mapping.experiments import Experiments
from kumite.games.emulated.mapping.marks import Mark, MarkKind, check_marks, steps_in_rounds
from kumite.games.emulated.mapping.positions import AXES, find_positions, near, with_room
from kumite.games.emulated.mapping.proposal import Proposal, title_of
from kumite.games.emulated.mapping.recording import SMALL_RAM, RamRecorder
from kumite.games.emulated.mapping.scores import (
    SIGNS,
    as_damage,
    best_of_both_kinds,
    doubting_restarts,
    first_runs,
    highest_of,
    scores_from_attacks,
    scores_from_marks,
    with_type_and_range,
)
from kumite.games.emulated.mapping.session import MappingSession, SavePoint
from kumite.games.emulated.mapping.starts import both_pads_work, fights, way_against_cpu
from kumite.games.emulated.mapping.trace import Trace
from kumite.games.emulated.mapping.verify import Fixes, MapVerdict, verify_map
from kumite.system.progress import UNKNOWN

_MOST_FIGHTS_TRIED = 2
_FIRST_LOOK_SECONDS = 30
_LONG_LOOK_SECONDS, _LONG_LOOK_SECONDS_IN_LARGE_RAM = 300, 120
_STANDING_SECONDS = 70  # long enough for a clock's minutes to change
_ROUND_SECONDS_IF_ENDLESS = 180
_LEAST_SCORE_MERIT, _CLEAR_MERIT = 0.08, 0.3
_SCORES_TESTED = 20
_STUDYING = "Comparing what changed"
_FIXES = Fixes(
    no_fight=(
        "By these numbers no fight begins. Try another guess for the health, the points or the "
        "clock. Or start over, and show Kumite the moment at which both players can move."
    ),
    no_next_round=(
        "If a match of this game is a single round, set the rounds to win to 1. If not, try "
        "another guess for the health or points."
    ),
    no_winner="Try another guess for the health, the points or the clock.",
)


class NoFightFound(KumiteError):
    """A person has to play to the fight."""


class NoScoreFound(KumiteError):
    """A person has to play a round, and mark its hits."""


class Mapper:
    """Call `experiment` or `correlate`, then `choose` at will, then `verify` and `write`."""

    def __init__(self, session: MappingSession) -> None:
        self.session = session
        self.hints: list[Hint] = []
        self.start: SavePoint | None = None
        self.proposal = Proposal(session.ram)
        self.recorder: RamRecorder | None = None  # while a round is being marked
        self.marks: list[Mark] = []
        self._fights: list[Trace] = []
        self._experiments: Experiments | None = None
        self._start_keys: dict[str, Any] | None = None
        self._is_own_way = False  # whether the mapper, and no person, found the way to the fight

    def use_cheats(self, path: Path) -> None:
        file = self.session.file
        names = [self.session.listing.rom.revision, file.rom.name, file.id]
        self.hints = read_hints(path, [name for name in names if name], self.session.ram)

    def start_here(self) -> None:
        """Makes this moment the one at which matches and experiments begin."""
        self.start, self._start_keys, self._is_own_way = self.session.now(), None, False

    def experiment(self) -> Proposal:
        """Experiments from `start`, or without one from a fight that it finds by itself."""
        title = self.session.file.title
        if not self.session.has_two_pads:
            raise UsageError(f"{title} has one pad, so there is no two-player fight to map.")
        given = self.start
        starts = [given] if given else islice(fights(self.session), _MOST_FIGHTS_TRIED)
        tried = False
        for start in starts:
            tried = True
            if self._experiment_from(start):
                self.start, self._start_keys = start, None
                self._is_own_way = self._is_own_way or not given
                return self.proposal
        if not tried:
            raise NoFightFound(f"Kumite found no way into a two-player fight in {title}.")
        raise NoScoreFound(f"Nothing in {title} behaved like health or points as Kumite played.")

    def mark(self, event: MarkKind) -> None:
        """The first round's beginning starts the recording, and is where matches will begin."""
        if self.recorder is None:
            if event is not MarkKind.BEGAN:
                raise UsageError(f'Mark "{MarkKind.BEGAN}" first.')
            self.start_here()
            self.recorder, self.marks = RamRecorder(self.session), []
        self.marks.append(Mark(self.recorder.seconds, event))

    def play(self, pads: Pads, frames: int, switches: Iterable[str] = ()) -> None:
        if self.recorder:
            self.recorder.play(pads, frames, switches)
        else:
            self.session.run([*self.session.inputs_of(pads), *switches], frames)

    def start_over(self) -> None:
        self.start, self.recorder, self.marks = None, None, []
        self.session.go_to(self.session.power_on)

    def repeat_match(self, setup: Setup, pads: Sequence[Pads], marks: Sequence[Mark]) -> None:
        """Plays a stored match again, with marks that count seconds from its first frame."""
        check_marks(marks)
        rate, marks = self.session.file.screen.frame_rate, sorted(marks)
        if marks[-1].seconds > len(pads) / rate + 1:
            raise UsageError(
                f"A mark is at {marks[-1].seconds:g} s, but the replay ends at "
                f"{len(pads) / rate:.1f} s. Correct the mark."
            )
        if not any(mark.event is MarkKind.BEGAN for mark in marks):
            marks.insert(0, Mark(0, MarkKind.BEGAN))
        if marks[0].event is not MarkKind.BEGAN:
            raise UsageError(f"The hit at {marks[0].seconds:g} s is before the first round.")
        self.session.go_to(SavePoint(setup))
        # What follows the marks still shows the clock's minutes, and who is given the round.
        played, until = 0, min(len(pads) / rate, marks[-1].seconds + _STANDING_SECONDS)
        for seconds, event in [*marks, (until, None)]:
            for held, run in groupby(pads[played : round(seconds * rate)]):
                frames = len(list(run))
                for done in range(0, frames, 6):
                    self.play(held, min(6, frames - done))
                    self.session.progress("Playing the replay", (played + done) / len(pads))
                played += frames
            if event:
                self.mark(event)

    def correlate(self) -> Proposal:
        """Finds the numbers that changed where the marks say that something happened."""
        check_marks(self.marks)
        assert self.recorder
        trace = self.recorder.trace
        marks = [mark for mark in self.marks if mark.seconds <= trace.seconds[-1] + 1]
        check_marks(marks)
        self.session.progress(_STUDYING, UNKNOWN)
        found = scores_from_marks(trace, marks, hinted_bytes(self.hints, "health", "points"))
        scores = self._shortlist(found, [trace], MOST_CANDIDATES)
        if not scores:
            raise NoScoreFound(
                "Nothing changed like health or points where the hits are marked. Mark each hit "
                "within two seconds, and let the hits come some seconds apart."
            )
        self.proposal, self._fights, self._experiments = Proposal(trace.ram), [trace], None
        self.proposal.offer("score", scores)
        self.proposal.offer("timer", self._clocks(trace, marks))
        self.session.progress(_STUDYING, UNKNOWN)
        across, heights = (find_positions(trace, axis) for axis in AXES)
        self._offer_positions(across, near(heights, across), trace)
        self._find_endings()
        self.recorder = None
        return self.proposal

    def choose(self, role: str, number: int) -> None:
        before = self.proposal.chosen.get(role)
        self.proposal.choose(role, number)
        if role == "score" and self.proposal.chosen[role] is not before:
            self._find_endings()

    def swap_seats(self) -> None:
        """Says that what was taken for P1's health or points is P2's."""
        listed, score = self.proposal.candidates["score"], self.proposal.chosen["score"]
        number = listed.index(score) + 1
        listed[number - 1] = replace(score, offsets=score.offsets[::-1])
        self.choose("score", number)

    def set_points_to_win(self, points: int) -> None:
        score = self.proposal.chosen["score"]
        if score.field != "points":
            raise UsageError("This map has health, so no number of points wins. Leave that unset.")
        # A game may store 100 in two decimal digits, as a value that is no number.
        if points > score.high + (score.type == "bcd8"):
            raise UsageError(f"These points count only to {score.high}. Give a lower number.")
        self.proposal.points_to_win = points

    def verify(self) -> MapVerdict:
        """Plays scripted fights by the proposal. A field that fails is left out if it can be."""
        proposal = self.proposal
        while True:
            draft = changed_game(self.session.file, self._changes())
            listing = replace(self.session.listing, file=draft)
            verdict = verify_map(listing, self.session.progress, _FIXES)
            failed = {check.name: check for check in verdict.checks if check.verdict == "fail"}
            if "start" in failed and "in_fight" in proposal.chosen:
                failed["in_fight"] = failed["start"]
            dropped = [role for role in proposal.chosen if role in failed]
            if not dropped or proposal.chosen["score"].field in failed:
                return verdict
            for role in dropped:
                proposal.choose(role, 0)
                proposal.notes.append(f"{title_of(role)} is left out. {failed[role].detail}")

    def write(self, is_verified: bool) -> GameFile:
        changes = self._changes()
        if is_verified:
            changes["verified"] = changed_game(self.session.file, changes).version
        return change_game(self.session.file, changes)

    def _experiment_from(self, start: SavePoint) -> bool:
        experiments = self._experiments = Experiments(self.session, start)
        walk = experiments.walk()
        across, heights = (experiments.tested_by_writing(find_positions(walk, a)) for a in AXES)
        heights = near(heights, across)
        experiments.positions = across[:1] + heights[:1]
        idle = experiments.stand(_FIRST_LOOK_SECONDS)
        attacks, scores = self._attacks(experiments, walk, idle, _FIRST_LOOK_SECONDS)
        is_duel = bool(scores) and scores[0].field == "health" and scores[0].merit > _CLEAR_MERIT
        is_enough = is_duel and all(_shows_a_match(trace, scores[0]) for trace in attacks)
        if not is_enough:
            idle = experiments.stand(_STANDING_SECONDS)
        # Some clocks wait for the first move.
        clocks = experiments.tested_by_writing(self._clocks(idle) or self._clocks(attacks[0]))
        if not is_enough:
            experiments.is_for_points = not is_duel
            experiments.points = next((each for each in scores if each.field == "points"), None)
            is_small = self.session.ram.size <= SMALL_RAM
            seconds = _LONG_LOOK_SECONDS if is_small else _LONG_LOOK_SECONDS_IN_LARGE_RAM
            if clocks and clocks[0].merit > _CLEAR_MERIT and not is_duel:
                seconds = min(seconds, max(clocks[0].high + 10, _LONG_LOOK_SECONDS_IN_LARGE_RAM))
            attacks, scores = self._attacks(experiments, walk, idle, seconds)
        if not scores:
            return False
        self.proposal, self._fights = Proposal(self.session.ram), attacks
        self.proposal.offer("score", scores)
        self.proposal.offer("timer", clocks)
        self._offer_positions(across, heights, walk)
        self._find_endings()
        return True

    def _attacks(
        self, experiments: Experiments, walk: Trace, idle: Trace, seconds: float
    ) -> tuple[list[Trace], list[FieldCandidate]]:
        attacks = [experiments.attack(seat, seconds) for seat in (0, 1)]
        self.session.progress(_STUDYING, UNKNOWN)
        found = scores_from_attacks(attacks, idle, hinted_bytes(self.hints, "health", "points"))
        # Nobody is hurt by walking, so what changed then is a position.
        moved = walk.changes()
        found = [
            each for each in found if each.field != "health" or not moved[list(each.offsets)].any()
        ]
        likeliest = experiments.without_costs(self._shortlist(found, attacks, _SCORES_TESTED))
        return attacks, best_of_both_kinds(
            experiments.tested_by_writing(likeliest), MOST_CANDIDATES
        )

    def _offer_positions(
        self, across: list[FieldCandidate], heights: list[FieldCandidate], seen: Trace
    ) -> None:
        for axis, found in zip(AXES, (across, heights), strict=True):
            self.proposal.offer(axis, [with_room(each, [seen]) for each in found])

    def _shortlist(
        self, scores: list[FieldCandidate], fights: Sequence[Trace], most: int
    ) -> list[FieldCandidate]:
        scores, best = favour_hinted(scores, self.hints), []
        for field in SIGNS:
            best += shortlist((s for s in scores if s.field == field), _LEAST_SCORE_MERIT, most)
        best = [with_type_and_range(each, fights) for each in best]
        damages = [damage for each in best for damage in as_damage(each, fights)]
        best = [doubting_restarts(each, fights) for each in best] + damages
        return best_of_both_kinds(best, most)

    def _clocks(self, trace: Trace, marks: Sequence[Mark] = ()) -> list[FieldCandidate]:
        inside = steps_in_rounds(trace, marks)
        clocks = find_clocks(trace, inside, hinted_bytes(self.hints, "timer"))
        return shortlist(favour_hinted(clocks, self.hints), 0)

    def _find_endings(self) -> None:
        proposal, score = self.proposal, self.proposal.chosen["score"]
        self.session.progress("Finding how rounds end", UNKNOWN)
        proposal.notes.clear()
        proposal.rounds_to_win, proposal.points_to_win, proposal.longest_round = 1, 0, 0
        for role in ("win_counter", "in_fight"):
            proposal.offer(role, [])
        if score.field == "health":
            self._find_rounds(score)
        else:
            self._find_winning_points(score)
        if any(trace.is_full for trace in self._fights):
            proposal.notes.append("So much RAM changed that only the fight's start was studied.")

    def _find_rounds(self, health: FieldCandidate) -> None:
        proposal = self.proposal
        rounds = [each for trace in self._fights for each in endings.rounds_in(trace, health)]
        if not rounds:
            return
        counters = favour_hinted(endings.find_win_counters(rounds, health), self.hints)
        proposal.offer("win_counter", shortlist(counters, 0))
        proposal.offer("in_fight", endings.find_fight_flags(rounds, health))
        proposal.rounds_to_win = endings.rounds_to_win(rounds, proposal.chosen.get("win_counter"))
        if not any(each.refill for each in rounds):
            proposal.rounds_to_win = max(self.session.file.rules.rounds_to_win, 2)
            proposal.notes.append("No second round was seen. Check how many rounds win a match.")
        # In some games a fighter with no health left fights on, until a hit takes it to -1.
        ends = {min(first_runs(health, [trace])) for trace in self._fights}
        if {end for end in ends if end <= 0} == {-1} and not health.counts_up:
            self._amend_score(low=-1)

    def _find_winning_points(self, points: FieldCandidate) -> None:
        proposal, experiments = self.proposal, self._experiments
        seconds = float(self._fights[0].seconds[-1])
        is_short = points.type == "u8" and max(first_runs(points, self._fights)) <= 9
        if experiments:
            experiments.points = points
        if experiments and is_short and experiments.counts_in_decimal(points, seconds):
            points = self._amend_score(type="bcd8", high=highest_of("bcd8"))
        finals = [endings.final_score(trace, points) for trace in self._fights]
        ended = [final for final in finals if final]
        tops = [top for top, _ in ended]
        if points.type == "bcd8" and max(tops, default=0) > 99:
            proposal.points_to_win = 100
        elif experiments:
            is_repeated = len(tops) == 2 and tops[0] == tops[1]
            if is_repeated and not experiments.scores_past(points, tops[0], ended[0][1]):
                proposal.points_to_win = tops[0]
            else:
                proposal.points_to_win = experiments.highest_points(points, seconds)
        if proposal.points_to_win or "timer" in proposal.chosen:
            return
        if not experiments and (last := self._points_at_marked_end(points)):
            proposal.points_to_win = last
            return
        last_scores = [when for _, when in ended]
        is_timed = len(ended) == 2 and min(last_scores) > 0.75 * max(last_scores)
        proposal.longest_round = (
            math.ceil(max(last_scores) * 1.2) if is_timed else _ROUND_SECONDS_IF_ENDLESS
        )
        proposal.notes.append(
            "No clock and no winning score was found, so Kumite ends the round itself. If some "
            "number of points wins, set that."
        )

    def _points_at_marked_end(self, points: FieldCandidate) -> int:
        trace = self._fights[0]
        ends = [mark.seconds for mark in self.marks if mark.event is MarkKind.ENDED]
        return int(points.series(trace)[:, trace.seconds <= ends[0]].max()) if ends else 0

    def _amend_score(self, **changes: Any) -> FieldCandidate:
        listed, score = self.proposal.candidates["score"], self.proposal.chosen["score"]
        amended = self.proposal.chosen["score"] = replace(score, **changes)
        listed[listed.index(score)] = amended
        return amended

    def _changes(self) -> dict[str, Any]:
        if self._start_keys is None:
            self._start_keys = self._ways_in()
        tables = self.session.new_tables | self.proposal.tables(self.session.file)
        return tables | ({"start": self._start_keys} if self._start_keys else {})

    def _ways_in(self) -> dict[str, Any]:
        """Prefers steps, which anyone with the ROM can use, to a start state, which few can."""
        session, start = self.session, self.start
        assert start
        seats = start.setup.seats if start.setup else ()
        path = next((f"p{2 - index}" for index, seat in enumerate(seats) if seat.cpu), "versus")
        if start.snapshot and start.steps and not self._is_own_way:
            session.go_to(start._replace(snapshot=b""))
            if not both_pads_work(session):
                session.go_to(start)
                if both_pads_work(session):
                    return session.start_table(path, start, as_state=True)
        keys = session.start_table(path, start)
        if self._is_own_way:
            for other, moment in way_against_cpu(session, start).items():
                keys.setdefault(other, [step.table() for step in moment.steps])
        return keys


def _shows_a_match(trace: Trace, health: FieldCandidate) -> bool:
    """Tells whether so many rounds were fought that a longer look would show no more."""
    rounds = endings.rounds_in(trace, health)
    return len(rounds) >= 2 and trace.seconds[rounds[1].last_hit] < trace.seconds[-1] / 2
