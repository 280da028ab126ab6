"""A drill: the moments of a replay that went wrong, as short branches to play again and again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kumite.agents.spec import HUMAN
from kumite.engine.rows import Phase, Rows, Struck
from kumite.errors import UsageError
from kumite.matches.branch import RECORDED, BranchPoint
from kumite.matches.request import MatchRequest
from kumite.replays.replay import Replay

_SECONDS_BEFORE, _SECONDS_AFTER = 1.0, 1.5
_HITS = (Struck.HIT, Struck.COUNTER_HIT, Struck.THROWN)


class Attempt(NamedTuple):
    dealt: int
    taken: int
    passed: bool


@dataclass(frozen=True)
class Drill:
    """The other seat repeats what it pressed in the replay."""

    replay: Replay
    seat: int
    frames: Sequence[int]  # one for each moment
    text: str = ""  # what went wrong
    remedy: str = ""
    starts: Sequence[int] = ()  # of each moment's attempt; by default a second before its frame

    def __post_init__(self) -> None:
        if not self.frames or not all(0 <= frame < len(self.replay) for frame in self.frames):
            raise UsageError(f"A drill needs frames from 0 to {len(self.replay) - 1}.")

    @property
    def script(self) -> str:
        """The spec of the user's own script that played the seat, if it is still there."""
        player = self.replay.header.players[self.seat]
        is_own = player.kind == "script" and not self.replay.record.imported
        played_alone = not self.replay.held_by_person[:, self.seat].any()
        return player.source if is_own and played_alone and Path(player.source).exists() else ""

    def span(self, moment: int) -> range:
        """Returns the frames that are played anew. They never reach back into an earlier round."""
        frame, rate = self.frames[moment], self.replay.header.spec.frame_rate
        stop = frame + round(_SECONDS_AFTER * rate)
        if self.starts:
            return range(self.starts[moment], stop)
        fighting = self.replay.rows["phase"][:frame] == Phase.FIGHT
        start = int(np.flatnonzero(fighting)[-1]) + 1 if fighting.any() else 0
        earliest = max(frame - round(_SECONDS_BEFORE * rate), 1)
        while start > earliest and fighting[start - 2]:
            start -= 1
        return range(start, stop)

    def request(self, moment: int, player: str = HUMAN) -> MatchRequest:
        span = self.span(moment)
        players = (RECORDED, player) if self.seat else (player, RECORDED)
        request = MatchRequest.branching(BranchPoint(self.replay, span.start), players)
        return replace(request, max_frames=span.stop)

    def judge(self, moment: int, rows: Rows) -> Attempt:
        """An attempt passes if it does better than the replay did, and is not behind for a hit."""
        span = self.span(moment)
        dealt, taken = self._exchanged(rows)
        dealt_then, taken_then = self._exchanged(self.replay.rows[span.start : span.stop])
        knows_hits = self.replay.header.spec.has("struck")
        was_hit = not knows_hits or np.isin(rows["struck"][:, self.seat], _HITS).any()
        is_better = dealt - taken > dealt_then - taken_then
        return Attempt(dealt, taken, bool(is_better and (dealt >= taken or not was_hit)))

    def _exchanged(self, rows: Rows) -> tuple[int, int]:
        gains = rows["reward"] * (-1 if self.seat else 1)
        return int(gains[gains > 0].sum()), int(-gains[gains < 0].sum())
