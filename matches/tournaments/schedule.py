"""Who plays whom. A plan follows from the results alone, never from the order of their arrival."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from kumite.matches.ratings.sequential import SequentialTest, Verdict
from kumite.matches.tournaments.rules import TournamentFormat
from kumite.matches.tournaments.state import LADDER, Fixture, Results, Tournament, distinct

TIE_BREAK_PAIRS = 10
_PAIRS_AHEAD = 64  # of a comparison, so that many cores have work


class Tie(NamedTuple):
    """One box of a bracket."""

    entrants: tuple[int | None, int | None]  # None for a bye, or for one not yet known
    points: tuple[float, float] = (0, 0)
    winner: int | None = None


@dataclass(frozen=True)
class Schedule:
    fixtures: list[Fixture]  # all that are known to belong, played or not, in their order
    total: int  # with those not yet known; of a comparison, the most
    adaptive: bool = False  # whether a result can change it
    bracket: list[list[Tie]] = field(default_factory=list)  # by rounds
    test: SequentialTest | None = None


def round_name(number: int, rounds: int) -> str:
    last = ("Final", "Semi-final", "Quarter-final")
    return last[rounds - number - 1] if rounds - number <= len(last) else f"Round {number + 1}"


def plan_for(tournament: Tournament, results: Results) -> Schedule:
    return _PLANNERS[tournament.rules.format](tournament, results)


def _pairs(meetings: Iterable[tuple[int, int]], pairs: Iterable[int]) -> list[Fixture]:
    """Everyone plays a first pair before anyone plays a second, so early standings are fair."""
    meetings = list(meetings)
    return [Fixture(*each, pair, leg) for pair in pairs for each in meetings for leg in (0, 1)]


def _round_robin(tournament: Tournament, results: Results) -> Schedule:
    meetings = combinations(range(len(tournament.entrants)), 2)
    fixtures = _pairs(meetings, range(tournament.rules.pairs))
    return Schedule(fixtures, len(fixtures))


def _gauntlet(tournament: Tournament, results: Results) -> Schedule:
    side = [entrant.challenger for entrant in tournament.entrants]
    meetings = ((a, b) for a, b in combinations(range(len(side)), 2) if side[a] != side[b])
    fixtures = _pairs(meetings, range(tournament.rules.pairs))
    return Schedule(fixtures, len(fixtures))


def _arcade(tournament: Tournament, results: Results) -> Schedule:
    runs, entrants = range(tournament.rules.pairs), range(len(tournament.entrants))
    fixtures = [Fixture(entrant, LADDER, run, 0) for run in runs for entrant in entrants]
    return Schedule(fixtures, len(fixtures))


def _comparison(tournament: Tournament, results: Results) -> Schedule:
    """Pairs enter the test in their own order: by arrival, quick wins would come first."""
    rules = tournament.rules
    test = SequentialTest(rules.margin, rules.error, early_stop=rules.early_stop)
    seen: set[tuple[int | None, str]] = set()
    for pair in range(rules.pairs):
        legs = [result for leg in (0, 1) if (result := results.get(Fixture(0, 1, pair, leg)))]
        if len(legs) < 2:
            known = _pairs([(0, 1)], range(min(pair + _PAIRS_AHEAD, rules.pairs)))
            return Schedule(known, 2 * rules.pairs, adaptive=True, test=test)
        fights = {(leg.winner, leg.checksum) for leg in legs if leg.ending.fought}
        told = all(leg.checksum and leg.points(0) + leg.points(1) for leg in legs)
        if told and not fights & seen:
            test = test.after(sum(leg.points(0) for leg in legs))
        seen |= fights
        if test.verdict is not Verdict.CANNOT_TELL:
            break
    return Schedule(_pairs([(0, 1)], range(pair + 1)), 2 * (pair + 1), adaptive=True, test=test)


def _knockout(tournament: Tournament, results: Results) -> Schedule:
    count, pairs = len(tournament.entrants), tournament.rules.pairs
    seeds = [0]
    while len(seeds) < count:  # the best two can meet only in the final
        seeds = [each for seed in seeds for each in (seed, 2 * len(seeds) - 1 - seed)]
    places = [seed if seed < count else None for seed in seeds]
    fixtures: list[Fixture] = []
    bracket: list[list[Tie]] = []
    unknown = count - 1
    while len(places) > 1:
        ties = []
        for a, b in zip(places[::2], places[1::2], strict=True):
            if a is None or b is None:
                ties.append(Tie((a, b), winner=None if bracket else a))  # byes come in round one
                continue
            tie, its_fixtures = _tie(a, b, pairs, results)
            ties.append(tie)
            fixtures += its_fixtures
            unknown -= 1
        bracket.append(ties)
        places = [tie.winner for tie in ties]
    return Schedule(fixtures, len(fixtures) + 2 * pairs * unknown, adaptive=True, bracket=bracket)


def _tie(a: int, b: int, pairs: int, results: Results) -> tuple[Tie, list[Fixture]]:
    """While it is level, one more pair is played. In the end the better seed goes through."""
    for count in range(pairs, pairs + TIE_BREAK_PAIRS + 1):
        fixtures = _pairs([(min(a, b), max(a, b))], range(count))
        counted = [result for _, result in distinct(fixtures, results)]
        points = sum(each.points(a) for each in counted), sum(each.points(b) for each in counted)
        if not all(fixture in results for fixture in fixtures):
            return Tie((a, b), points), fixtures
        if points[0] != points[1]:
            return Tie((a, b), points, a if points[0] > points[1] else b), fixtures
    return Tie((a, b), points, min(a, b)), fixtures


_PLANNERS: dict[TournamentFormat, Callable[[Tournament, Results], Schedule]] = {
    TournamentFormat.ROUND_ROBIN: _round_robin,
    TournamentFormat.GAUNTLET: _gauntlet,
    TournamentFormat.KNOCKOUT: _knockout,
    TournamentFormat.COMPARISON: _comparison,
    TournamentFormat.ARCADE: _arcade,
}
