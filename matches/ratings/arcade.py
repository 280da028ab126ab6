"""The score of a run up the arcade ladder, by DIAMBRA's formula, and its leaderboard."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import NamedTuple

from kumite.engine.spec import GameSpec
from kumite.matches.ratings.agents import RatedAgent, agents_by_player
from kumite.matches.ratings.pool import Board
from kumite.matches.ratings.ranking import Rank, RankingEvidence
from kumite.matches.ratings.repository import RatingRepository
from kumite.replays.names import distinct_names
from kumite.replays.statistics.results import Z_95
from kumite.replays.store import Store

# Student's t for a 95% interval, from 1 degree of freedom up.
_T_95 = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447)
LEAST_RUNS = 3  # for a rank


class ArcadeRun(NamedTuple):
    score: float
    stages: int  # cleared
    forfeit: bool
    match_id: int | None


class ArcadeSummary(NamedTuple):
    score: float  # the mean, which more runs cannot push up as they would the best
    margin: float | None  # half of its 95% interval; None after one run
    runs: int
    forfeits: int
    best: ArcadeRun

    @property
    def margin_text(self) -> str:
        return "" if self.margin is None else f"\u00b1{self.margin:.0f}"

    @property
    def interval(self) -> tuple[float, float]:
        margin = math.inf if self.margin is None else self.margin
        return self.score - margin, self.score + margin


@dataclass(frozen=True)
class ArcadeRow:
    name: str
    agent: RatedAgent
    version: str
    difficulty: str
    arcade: ArcadeSummary
    parts: tuple["ArcadeRow", ...] = ()  # one per version and difficulty, the newest first
    rank: Rank | None = None  # None if it is provisional, and for a part


def reward_bounds(spec: GameSpec) -> tuple[int, int]:
    """Returns the least and the most that a run without continues can bring."""
    gauge = spec.field("health" if spec.has("health") else "points")
    per_round = gauge.width * (gauge.high - gauge.low)
    stages, rounds = spec.stages, spec.rounds_to_win
    return -per_round * ((stages - 1) * (rounds - 1) + rounds), per_round * stages * rounds


def arcade_score(reward: float, bounds: tuple[int, int], level: int, easy_level: int) -> float:
    least, most = bounds
    return reward * (1 + (level / easy_level - 1) * (reward - least) / (most - least))


def summary_of(runs: Sequence[ArcadeRun]) -> ArcadeSummary:
    scores, margin = [run.score for run in runs], None
    if freedom := len(runs) - 1:
        approximation = Z_95 + 2.37 / freedom + 3.2 / freedom**2
        t = _T_95[freedom - 1] if freedom <= len(_T_95) else approximation
        margin = t * stdev(scores) / math.sqrt(len(runs))
    best = max(runs, key=lambda run: run.score)
    return ArcadeSummary(fmean(scores), margin, len(runs), sum(run.forfeit for run in runs), best)


def arcade_leaderboard(store: Store, board: Board) -> list[ArcadeRow]:
    """Ranks each agent by its newest version, at the difficulty where it scores best."""
    runs: dict[RatedAgent, dict[tuple[str, str], dict[str, ArcadeRun]]] = defaultdict(dict)
    found, agents = RatingRepository(store).arcade_runs(board), agents_by_player(store)
    for player, version, difficulty, checksum, *fields in found:
        run = ArcadeRun._make(fields)
        key = str(run.match_id) if run.forfeit else checksum  # a forfeit is never a repeat
        runs[agents[player]].setdefault((version, difficulty), {})[key] = run
    names = distinct_names(list(runs))
    rows = []
    for name, (agent, groups) in zip(names, runs.items(), strict=True):
        parts = tuple(
            ArcadeRow(version, agent, version, difficulty, summary_of(list(distinct.values())))
            for (version, difficulty), distinct in groups.items()
        )
        newest = (part for part in parts if part.version == parts[0].version)
        rows.append(replace(max(newest, key=_merit), name=name, parts=parts))
    rows.sort(key=_merit, reverse=True)
    ready = [row.arcade.runs >= LEAST_RUNS for row in rows]
    evidence = RankingEvidence.of_intervals([row.arcade.interval for row in rows], ready)
    return [replace(row, rank=rank) for row, rank in zip(rows, evidence.ranks(), strict=True)]


def _merit(row: ArcadeRow) -> tuple[bool, float]:
    return row.arcade.runs >= LEAST_RUNS, row.arcade.score
