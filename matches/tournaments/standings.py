"""How a tournament stands, for the command line, the window and exports alike."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kumite.matches.ratings.arcade import Run, Summary, summary_of
from kumite.matches.ratings.fit import Rating, Scores, fit
from kumite.matches.ratings.scale import anchor
from kumite.matches.ratings.sequential import Verdict
from kumite.matches.ratings.tally import Tally, total
from kumite.matches.tournaments import ledger
from kumite.matches.tournaments.rules import Format
from kumite.matches.tournaments.schedule import plan_for
from kumite.matches.tournaments.state import (
    LADDER,
    Entrant,
    Fixture,
    Result,
    Results,
    Tournament,
    distinct,
)
from kumite.replays.store import Store
from kumite.words import counted


@dataclass(frozen=True)
class Standing:
    number: int
    name: str
    entrant: Entrant
    tally: Tally
    rating: Rating | None  # from this tournament alone; None before its first match
    arcade: Summary | None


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
        noun = "run" if self.tournament.rules.format is Format.ARCADE else "match"
        played = counted(len(self.results), noun)
        if not self.finished:
            most = "at most " * bool(self.plan.test)
            played = f"{len(self.results):,} of {most}{counted(self.plan.total, noun)}"
        repeats = f", of which {self.repeats:,} repeat another and do not count"
        return played + repeats * bool(self.repeats)

    @cached_property
    def cross_table(self) -> dict[tuple[int, int], Tally]:
        """By an entrant and its opponent."""
        counts: dict[tuple[int, int], list[int]] = defaultdict(lambda: list(Tally()))
        for (first, second, *_), result in self.counted.items():
            for own, other in ((first, second), (second, first)):
                points = result.points(own)
                counts[own, other][int(2 - 2 * points if result.ending.fought else 4 - points)] += 1
        return {meeting: Tally(*count) for meeting, count in counts.items()}

    @cached_property
    def rows(self) -> list[Standing]:
        """Best first: by arcade score or how far they got in a bracket, then by rating."""
        entrants, ratings = self.tournament.entrants, self._ratings()
        tallies, runs = defaultdict(list), defaultdict(list)
        for (own, _), tally in self.cross_table.items():
            tallies[own].append(tally)
        for fixture, (ending, _, _, _, score, stages, match_id) in self.counted.items():
            if score is not None:
                runs[fixture.first].append(Run(score, stages or 0, not ending.fought, match_id))
        rows = (
            Standing(
                *(number, self.tournament.names[number], entrant, total(tallies[number])),
                ratings.get(number),
                summary_of(runs[number]) if runs[number] else None,
            )
            for number, entrant in enumerate(entrants)
        )
        return sorted(rows, key=self._merit, reverse=True)

    @property
    def conclusion(self) -> str:
        """One sentence, once it has finished."""
        if not self.finished:
            return ""
        if (test := self.plan.test) is None:
            best, *others = self.rows
            level = [row.name for row in others if self._merit(row) == self._merit(best)]
            if level:
                return f"{', '.join(level)} and {best.name} share first place."
            return f"{best.name} wins." if others else f"{best.name} has played every run."
        new, old = self.tournament.names
        pairs = counted(sum(test.counts), "distinct pair")
        return {
            Verdict.STRONGER: f"{new} is stronger than {old}, after {pairs}.",
            Verdict.NOT_STRONGER: f"{new} is not stronger than {old} by {test.margin:g} Elo or "
            f"more, after {pairs}.",
            Verdict.CANNOT_TELL: f"Cannot tell whether {new} is stronger than {old}: the limit "
            f"came after {pairs}.",
        }[test.verdict]

    def title(self, fixture: Fixture) -> str:
        names = self.tournament.names
        other = "the ladder" if fixture.second == LADDER else names[fixture.second]
        return f"{names[fixture.first]} vs {other}"

    def forfeiter(self, fixture: Fixture, result: Result) -> str:
        losers = (number for number in fixture[:2] if number not in (result.winner, LADDER))
        return " and ".join(self.tournament.names[number] for number in losers)

    def summary(self, fixture: Fixture, result: Result) -> str:
        """The result in a few words."""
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

    def _merit(self, row: Standing) -> tuple[float, ...]:
        ties = [tie for ties in self.plan.bracket for tie in ties]
        return (
            row.arcade.score if row.arcade else -math.inf,
            sum(tie.winner == row.number for tie in ties),
            round(row.rating.elo, 2) if row.rating else -math.inf,
        )

    def _ratings(self) -> dict[int, Rating]:
        decided = [
            (first, second, 2 * result.points(first), pair)
            for (first, second, pair, _), result in self.counted.items()
            if second != LADDER and (result.winner is not None or result.ending.fought)
        ]
        firsts, seconds, halves, pairs = np.array(decided, np.intp).reshape(-1, 4).T
        anchors = {
            number: rating
            for number, each in enumerate(self.tournament.entrants)
            if (rating := anchor(self.tournament.rules.game, each.kind, each.source)) is not None
        }
        return fit(Scores(firsts, seconds, halves / 2, pairs.astype(np.int64)), anchors)


def standings_of(store: Store, tournament_id: int) -> Standings:
    results = ledger.results(store, tournament_id)
    return Standings(ledger.tournament(store, tournament_id), results)
