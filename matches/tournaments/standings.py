"""A tournament's standings, for the command line, the window and exports alike."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kumite.matches.ratings.arcade import ArcadeRun, ArcadeSummary, summary_of
from kumite.matches.ratings.fit import Fit
from kumite.matches.ratings.pairings import Scores
from kumite.matches.ratings.ranking import Rank, listing_order, notes
from kumite.matches.ratings.rating import UNKNOWN, Rating
from kumite.matches.ratings.scale import cpu_anchors
from kumite.matches.ratings.sequential import SequentialTest, Verdict
from kumite.matches.ratings.tally import Tally, total
from kumite.matches.tournaments.repository import TournamentRepository
from kumite.matches.tournaments.rules import TournamentFormat
from kumite.matches.tournaments.schedule import plan_for
from kumite.matches.tournaments.state import (
    LADDER,
    Entrant,
    Fixture,
    FixtureResult,
    Results,
    Tournament,
    distinct,
)
from kumite.replays.record import Outcome
from kumite.replays.store import Store
from kumite.system.words import counted

_SCALED_NOTE = "Points are scaled for repeats, so that each opponent is worth the same."


@dataclass(frozen=True)
class Standing:
    number: int
    name: str
    entrant: Entrant
    tally: Tally
    points: float
    rating: Rating | None  # from this tournament alone; None before its first match
    arcade: ArcadeSummary | None
    rank: Rank | None = None  # level entrants share one; None if it cannot be placed yet

    @property
    def points_text(self) -> str:
        return f"{round(self.points, 2):g}"


class Standings:
    def __init__(self, tournament: Tournament, results: Results) -> None:
        self.tournament = tournament
        self.plan = plan = plan_for(tournament, results)
        self.results = {each: results[each] for each in plan.fixtures if each in results}
        self.counted = dict(distinct(plan.fixtures, results))  # without repeats

    @property
    def finished(self) -> bool:
        return len(self.results) == self.plan.total

    @property
    def repeats(self) -> int:
        return len(self.results) - len(self.counted)

    @property
    def count_text(self) -> str:
        noun = "run" if self.tournament.rules.format is TournamentFormat.ARCADE else "match"
        played = counted(len(self.results), noun)
        if not self.finished:
            most = "at most " if self.plan.test else ""
            played = f"{len(self.results):,} of {most}{counted(self.plan.total, noun)}"
        repeats = f", of which {self.repeats:,} repeat another and do not count"
        return played + repeats if self.repeats else played

    @cached_property
    def cross_table(self) -> dict[tuple[int, int], Tally]:
        """The tallies, keyed by an entrant and its opponent."""
        counts: dict[tuple[int, int], Counter[Outcome]] = defaultdict(Counter)
        for (first, second, *_), result in self.counted.items():
            for own, other in ((first, second), (second, first)):
                counts[own, other][result.outcome(own)] += 1
        return {meeting: Tally.of(count) for meeting, count in counts.items()}

    @cached_property
    def rows(self) -> list[Standing]:
        """The rows, best first. Results set the order, and ratings do so only in a gauntlet."""
        tournament, fit, points = self.tournament, self._fit(), self._points()
        tallies, runs = defaultdict(list), defaultdict(list)
        for (own, _), tally in self.cross_table.items():
            tallies[own].append(tally)
        for fixture, result in self.counted.items():
            if result.score is not None:
                run = ArcadeRun(
                    result.score, result.stages or 0, not result.ending.fought, result.match_id
                )
                runs[fixture.first].append(run)
        rows = [
            Standing(
                number=number,
                name=tournament.names[number],
                entrant=entrant,
                tally=total(tallies[number]),
                points=round(points[number], 9),
                rating=fit.ratings.get(number),
                arcade=summary_of(runs[number]) if runs[number] else None,
            )
            for number, entrant in enumerate(tournament.entrants)
        ]
        if tournament.rules.format is TournamentFormat.GAUNTLET:
            return _by_rating(rows, fit)
        return self._by_results(rows)

    @property
    def notes(self) -> list[str]:
        """The sentences that explain the rows."""
        ranks = [row.rank for row in self.rows if row.tally.matches]
        found = notes(ranks, [row.rating for row in self.rows if row.rating])
        scaled = any(row.points != row.tally.points for row in self.rows if not row.arcade)
        return [*found, _SCALED_NOTE] if scaled else found

    @property
    def conclusion(self) -> str:
        """A sentence on the outcome, or an empty string until it has finished."""
        if not self.finished:
            return ""
        return self._verdict(self.plan.test) if self.plan.test else self._winners()

    def title(self, fixture: Fixture) -> str:
        """Names the two entrants, P1 first. Until the seats are stored, the leg gives them."""
        names, result = self._names(), self.results.get(fixture)
        by_leg = (fixture.second, fixture.first) if fixture.leg else fixture[:2]
        return " vs ".join(names[number] for number in (result and result.seats(fixture)) or by_leg)

    def seated(self, fixture: Fixture, result: FixtureResult) -> list[str] | None:
        """Returns the names of P1 and P2, if they are known."""
        names = self._names()
        return [names[number] for number in result.seats(fixture)] or None

    def forfeiter(self, fixture: Fixture, result: FixtureResult) -> str:
        losers = (number for number in fixture[:2] if number not in (result.winner, LADDER))
        return " and ".join(self.tournament.names[number] for number in losers)

    def summary(self, fixture: Fixture, result: FixtureResult) -> str:
        """Returns the result in a few words."""
        names, failure = self.tournament.names, "" if result.ending.fought else result.ending.phrase
        if result.score is not None:
            ending = f"forfeit: it {failure}" if failure else f"{result.stages} stages cleared"
            return f"Score {result.score:.0f}, {ending}"
        if result.winner is None:
            return "Both forfeit" if failure else "Draw"
        winner = names[result.winner]
        if failure:
            return f"{winner} wins by forfeit: {self.forfeiter(fixture, result)} {failure}"
        return f"{winner} wins {result.ending.phrase}"

    def _names(self) -> dict[int, str]:
        return dict(enumerate(self.tournament.names)) | {LADDER: "the ladder"}

    def _verdict(self, test: SequentialTest) -> str:
        """It names the leader wherever the two intervals in the standings do not meet."""
        new, old = self.tournament.names
        pairs = counted(sum(test.counts), "distinct pair")
        ahead, behind = self.rows
        apart = ahead.rating and behind.rating and ahead.rating.low > behind.rating.high
        if test.verdict is Verdict.STRONGER:
            return f"{new} is stronger than {old}, after {pairs}."
        if test.verdict is Verdict.NOT_STRONGER:
            if apart and ahead.name == old:
                return f"{new} is weaker than {old}, after {pairs}."
            return (
                f"{new} is not stronger than {old} by {test.margin:g} Elo or more, after {pairs}."
            )
        if apart:
            lead = f"{ahead.name} looks stronger than {behind.name}"
            return f"{lead}, but a verdict needs more than {pairs}."
        return f"Cannot tell whether {new} is stronger than {old}: the limit came after {pairs}."

    def _winners(self) -> str:
        """In a gauntlet, only the challengers have met the same opponents."""
        rows = self.rows
        if self.tournament.rules.format is TournamentFormat.GAUNTLET:
            rows = self._by_results([row for row in rows if row.entrant.challenger])
            if len(rows) == 1:
                most = counted(len(self.results), "point")
                return f"{rows[0].name} takes {rows[0].points_text} of {most}."
        best, *level = (row.name for row in rows if row.rank == Rank.exactly(1))
        if level:
            return f"{', '.join(level)} and {best} share first place."
        return f"{best} wins." if len(rows) > 1 else f"{best} has played every run."

    def _points(self) -> dict[int, float]:
        """With a fixed schedule, each opponent is worth the same, however many matches repeat."""
        played = Counter(frozenset(fixture[:2]) for fixture in self.results)
        points: dict[int, float] = defaultdict(float)
        for meeting, tally in self.cross_table.items():
            worth = tally.matches if self.plan.adaptive else played[frozenset(meeting)]
            points[meeting[0]] += tally.points * worth / tally.matches
        return points

    def _by_results(self, rows: list[Standing]) -> list[Standing]:
        """Ranks by arcade score, by the round reached in a bracket, or else by points."""
        rounds = Counter(tie.winner for ties in self.plan.bracket for tie in ties)

        def merit(row: Standing) -> float:
            if self.tournament.rules.format is TournamentFormat.ARCADE:
                return row.arcade.score if row.arcade else -math.inf
            return rounds[row.number] if self.plan.bracket else row.points

        merits = sorted(map(merit, rows), reverse=True)
        return [
            replace(row, rank=Rank.exactly(1 + merits.index(merit(row))))
            if row.tally.matches
            else row
            for row in sorted(rows, key=lambda row: (-merit(row), not row.tally.matches))
        ]

    def _fit(self) -> Fit:
        played = [
            (first, second, pair, result.points(first), result.points(second))
            for (first, second, pair, _), result in self.counted.items()
            if second != LADDER
        ]
        table = np.array(played, float).reshape(-1, 5)
        scores = Scores.of(table[:, :2].astype(np.intp), table[:, 3:], table[:, 2].astype(np.int64))
        game, version = self.tournament.rules.game, self.tournament.rules_version
        return Fit(scores, cpu_anchors(game, version, self.tournament.entrants))


def _by_rating(rows: list[Standing], fit: Fit) -> list[Standing]:
    ranks = fit.evidence([row.number for row in rows]).ranks()
    ranked = (replace(row, rank=rank) for row, rank in zip(rows, ranks, strict=True))
    return sorted(ranked, key=lambda row: listing_order(row.rank, row.rating or UNKNOWN))


def standings_of(store: Store, tournament_id: int) -> Standings:
    results = TournamentRepository(store).results(tournament_id)
    return Standings(TournamentRepository(store).tournament(tournament_id), results)
