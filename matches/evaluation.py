"""Plays many matches between two agents, and sums them up. None is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from kumite.engine.batch import EpisodeSetup
from kumite.engine.rows import Row
from kumite.engine.spec import GameSpec
from kumite.errors import EngineError
from kumite.matches.batched import BatchedPairing
from kumite.matches.resolve import ResolvedRequest
from kumite.matches.runner import Runner
from kumite.replays.record import Ending, Outcome, verdict_of
from kumite.replays.statistics.results import wilson_interval
from kumite.replays.tables import Table, table_of
from kumite.system.progress import Progress

_Pairing = tuple[tuple[str, ...], tuple[str, ...]]  # each agent's characters
_End = tuple[Row, Ending, int | None]  # the last row, and the winner's seat


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """The results of the first agent. A forfeit counts as a loss.

    Attributes:
        wins: The matches that it won.
        losses: The matches that it lost.
        draws: The matches that nobody won.
        win_rate: Its wins over all matches.
        interval: Wilson's 95% interval, widened if the two matches of a seed tend to go alike.
        batched: Whether all matches were played at once.
        forfeits: The cause of each forfeit, of either agent.
    """

    wins: int
    losses: int
    draws: int
    win_rate: float
    interval: tuple[float, float]
    batched: bool
    forfeits: tuple[str, ...]
    _table: Table

    def table(self) -> Table:
        """Returns a line for each match. Its columns are the first agent's, but for `opp_*`."""
        return {name: column.copy() for name, column in self._table.items()}

    def __repr__(self) -> str:
        low, high = self.interval
        counts = f"{self.wins} won, {self.losses} lost, {self.draws} drawn"
        if self.forfeits:
            counts += f"; {len(self.forfeits)} by forfeit, the first as {self.forfeits[0]}"
        return f"<Evaluation: {self.win_rate:.1%} ({low:.1%} to {high:.1%}); {counts}>"


def schedule_of(
    request: ResolvedRequest, matches: int, pairings: Sequence[_Pairing] = ()
) -> list[tuple[ResolvedRequest, int]]:
    """Gives each match with the first agent's seat. Each seed is played from both seats.

    The seeds take the `pairings` of characters in turn.
    """
    requests = [replace(request, characters=pairing) for pairing in pairings] or [request]
    legs = cycle([leg for each in requests for leg in _legs(each)])
    return [
        (replace(leg, seed=request.seed + number // 2), seat)
        for number, (leg, seat) in zip(range(matches), legs, strict=False)
    ]


def evaluate_pair(
    request: ResolvedRequest, matches: int, progress: Progress, pairings: Sequence[_Pairing] = ()
) -> Evaluation:
    spec, schedule = request.entry.spec, schedule_of(request, matches, pairings)
    forfeits: list[str] = []
    if pairing := BatchedPairing.of(request, request.delays):
        distinct = schedule[: 2 * max(len(pairings), 1)]
        setups = cycle([leg.setup(spec, leg.controllers(spec)) for leg, _ in distinct])
        episodes = [
            EpisodeSetup(replace(setup, seed=each.seed), seat)
            for setup, (each, seat) in zip(setups, schedule, strict=False)
        ]
        ends = [(row, *verdict_of(row)) for row in pairing.play(episodes, progress)]
    else:
        ends, forfeits = _play_in_turn([each for each, _ in schedule], progress)
    table = _table(spec, [(each.seed, seat) for each, seat in schedule], ends)
    won, drawn = table["score"] == 1, table["score"] == 0.5
    wins, draws = int(won.sum()), int(drawn.sum())
    return Evaluation(
        wins=wins,
        losses=matches - wins - draws,
        draws=draws,
        win_rate=wins / matches,
        interval=win_interval(won),
        batched=pairing is not None,
        forfeits=tuple(forfeits),
        _table=table,
    )


def _legs(request: ResolvedRequest) -> list[tuple[ResolvedRequest, int]]:
    """Gives both matches of a pair, each with the first agent's seat.

    As in a tournament, the seed draws for seats, so each agent gets both characters. A CPU that
    has only one seat keeps it, and the draws are swapped instead.
    """
    legs = [(request, 0), (request.reversed(), 1)]
    spec = request.entry.spec
    cpus = [place for place, agent in enumerate(request.agents) if agent.spec.is_cpu]
    legs = [leg for leg in legs if all(cpu ^ leg[1] in spec.cpu_seats for cpu in cpus)] or legs
    legs[0][0].check()
    return legs if len(legs) == 2 else [legs[0], (replace(legs[0][0], swapped=True), legs[0][1])]


def _play_in_turn(
    requests: Sequence[ResolvedRequest], progress: Progress
) -> tuple[list[_End], list[str]]:
    """Also gives the cause of each forfeit."""
    ends: list[_End] = []
    forfeits = []
    with requests[0].open_game(lambda stage: None) as game:
        for request in requests:
            progress("Playing", len(ends) / len(requests))
            result = Runner(request, game=game).run().result
            assert result is not None
            if not result.ending.counts:
                raise EngineError(f"The match with the seed {request.seed} failed: {result.detail}")
            ends.append((game.state().copy(), result.ending, result.winner))
            if not result.ending.fought:
                forfeits.append(result.detail)
    return ends, forfeits


def _table(spec: GameSpec, seeds_and_seats: list[tuple[int, int]], ends: list[_End]) -> Table:
    lines = (
        (seed, seat, Outcome.of(ending, winner, seat).points, str(ending))
        for (seed, seat), (_, ending, winner) in zip(seeds_and_seats, ends, strict=True)
    )
    table = table_of(("seed", "seat", "score", "ending"), lines)
    rows = np.array([row for row, _, _ in ends], spec.row_type)
    for name in filter(spec.has, ("character", "wins", "health", "points")):
        for prefix, seats in (("", table["seat"]), ("opp_", 1 - table["seat"])):
            values, labels = rows[name][np.arange(len(rows)), seats], spec.field(name).labels
            table[prefix + name] = np.array(labels).take(values, mode="clip") if labels else values
    return table


def win_interval(won: NDArray[np.bool_]) -> tuple[float, float]:
    """`won` has the two matches of each seed side by side."""
    evidence = _independent_matches(won)
    return wilson_interval(float(won.mean()) * evidence, evidence)


def _independent_matches(won: NDArray[np.bool_]) -> int:
    """The two matches of a seed may go alike. Then they are worth less than two as evidence."""
    pairs = won[: len(won) // 2 * 2].reshape(-1, 2)
    if not len(pairs) or not (variance := pairs.var()):
        return len(won)
    design_effect = pairs.mean(axis=1).var() / (variance / 2)
    return round(len(won) / max(float(design_effect), 1))
