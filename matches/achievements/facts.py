"""The events that achievements are made of, and what can be asked about each."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.engine.rows import Flag, Rows
from kumite.engine.spec import Mode
from kumite.replays.analysis.events import EventKind, fight_events
from kumite.replays.analysis.fight import FIELDS as FIGHT_FIELDS
from kumite.replays.analysis.fight import FightAnalysis, Round
from kumite.replays.record import MatchHeader

ROUND_WIN, MATCH_WIN, LADDER_CLEAR = "round_win", "match_win", "ladder_clear"
_NOT_BY_A_SEAT = (EventKind.ROUND_START, EventKind.TAKEOVER)
_FIGHT_EVENTS = [kind.value for kind in EventKind if kind not in _NOT_BY_A_SEAT]
EVENTS = (*_FIGHT_EVENTS, ROUND_WIN, MATCH_WIN, LADDER_CLEAR)
FIELDS = FIGHT_FIELDS | {"flags", "winner"}

_MATCH_OVER = Flag.STAGE_DONE | Flag.GAME_DONE


class SeatEvent(NamedTuple):
    """Something that one seat did."""

    frame: int  # the one that completed it
    seat: int
    round: int  # an index into the replay's rounds, which on the ladder span many matches
    hits: int = 0
    damage: int = 0


class MatchFacts:
    """One replay's events by kind, in order. A fact is None where the game cannot tell it."""

    def __init__(self, header: MatchHeader, rows: Rows, wanted: Collection[str] = EVENTS) -> None:
        """The rows need only the `FIELDS`. Events that are not wanted may be left out."""
        self._header, self._rows = header, rows
        self._fight = fight = FightAnalysis(header.spec, header.first_row, rows)
        self.events: dict[str, list[SeatEvent]] = defaultdict(list)
        starts = [each.frames.start for each in fight.rounds]
        for event in fight_events(fight, with_whiffs=EventKind.WHIFF in wanted):
            if event.seat is not None and event.kind in wanted:
                lasts = event.kind in (EventKind.COMBO, EventKind.PUNISH)
                frame = event.frame + (event.length - 1 if lasts else 0)
                hits, index = event.number if lasts else 0, bisect_right(starts, frame) - 1
                self.events[event.kind].append(
                    SeatEvent(frame, event.seat, index, hits, event.damage)
                )
        for index, each in enumerate(fight.rounds):
            self._add_wins(index, each)

    def _add_wins(self, index: int, played: Round) -> None:
        frame, spec, setup = played.frames[-1], self._header.spec, self._header.setup
        row = self._rows[frame]
        if played.winner is not None:
            self.events[ROUND_WIN].append(SeatEvent(frame, played.winner, index))
        if not row["flags"] & _MATCH_OVER:
            return
        if row["flags"] & Flag.EPISODE_DONE:
            winner = int(row["winner"])
        else:  # a match on the ladder
            first, second = row["wins"] if spec.has("wins") else (0, 0)
            winner = -1 if first == second else int(second > first)
        if winner >= 0:
            self.events[MATCH_WIN].append(SeatEvent(frame, winner, index))
            climbed = setup.mode is Mode.ARCADE and not setup.seats[winner].cpu
            if climbed and row["flags"] & Flag.EPISODE_DONE:
                self.events[LADDER_CLEAR].append(SeatEvent(frame, winner, index))

    def hits(self, event: SeatEvent) -> float | None:
        return event.hits

    def damage_percent(self, event: SeatEvent) -> float | None:
        return self._percent(event.damage)

    def damage_taken(self, event: SeatEvent) -> float | None:
        if self._fight.score is None:
            return None
        return int(self._fight.dealt[self._so_far(event), 1 - event.seat].sum())

    def health_percent(self, event: SeatEvent) -> float | None:
        return self._percent(self._fight.scores[event.frame, event.seat], level=True)

    def worst_deficit_percent(self, event: SeatEvent) -> float | None:
        scores = self._fight.scores[self._so_far(event)]
        return self._percent((scores[:, 1 - event.seat] - scores[:, event.seat]).max())

    def round_seconds(self, event: SeatEvent) -> float | None:
        frames = event.frame + 1 - self._fight.rounds[event.round].frames.start
        return frames / self._header.spec.frame_rate

    def timer(self, event: SeatEvent) -> float | None:
        return int(self._rows["timer"][event.frame]) if self._header.spec.has("timer") else None

    def lost_first_round(self, event: SeatEvent) -> float | None:
        rounds, first = self._fight.rounds, event.round
        while first > 0 and not self._rows["flags"][rounds[first - 1].frames[-1]] & _MATCH_OVER:
            first -= 1
        return rounds[first].winner == 1 - event.seat

    def against_top_cpu(self, event: SeatEvent) -> float | None:
        levels = self._header.spec.cpu_levels
        if len(levels) < 2:
            return None
        return self._header.setup.seats[1 - event.seat].cpu == max(levels)

    def continues(self, event: SeatEvent) -> float | None:
        flags: NDArray[np.int32] = self._rows["flags"][: event.frame]
        return int(np.count_nonzero(flags & Flag.GAME_DONE))

    def _so_far(self, event: SeatEvent) -> slice:
        return slice(self._fight.rounds[event.round].frames.start, event.frame + 1)

    def _percent(self, amount: float, level: bool = False) -> float | None:
        """Converts to a percentage of full health, whose bar need not start at 0."""
        if not self._header.spec.has("health"):
            return None
        bar = self._header.spec.field("health")
        above_empty = amount - (bar.low * bar.width if level else 0)
        return 100 * float(above_empty) / max((bar.high - bar.low) * bar.width, 1)


FACTS: dict[str, Callable[[MatchFacts, SeatEvent], float | None]] = {
    fact.__name__: fact
    for fact in (
        MatchFacts.hits,
        MatchFacts.damage_percent,
        MatchFacts.damage_taken,
        MatchFacts.health_percent,
        MatchFacts.worst_deficit_percent,
        MatchFacts.round_seconds,
        MatchFacts.timer,
        MatchFacts.lost_first_round,
        MatchFacts.against_top_cpu,
        MatchFacts.continues,
    )
}
