"""All that the studio shows of a replay as a whole. It is worked out off the window's thread."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.gui.studio.marks import TimelineMark, mark_of
from kumite.replays.analysis.events import analyse_fight, events_of
from kumite.replays.analysis.fight import FightAnalysis
from kumite.replays.analysis.report import SeatReport, report_of
from kumite.replays.record import Bookmark, MatchRecord
from kumite.replays.replay import Replay
from kumite.replays.store import Store


@dataclass(frozen=True)
class Review:
    replay: Replay
    fight: FightAnalysis
    marks: list[TimelineMark]
    reports: tuple[SeatReport, SeatReport]
    bookmarks: list[Bookmark]
    branches: list[MatchRecord]
    original: int | None  # of a branch, while it is in the store


def review_of(replay: Replay, store: Store) -> Review:
    fight, match_id, branch = analyse_fight(replay), replay.record.id, replay.header.branch
    assert match_id is not None
    return Review(
        replay,
        fight,
        [mark_of(event, fight.score == "points") for event in events_of(replay)],
        report_of(replay),
        store.bookmarks(match_id),
        store.branches(match_id),
        store.id_of(branch.parent) if branch else None,
    )


def clock_time(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def normalised(values: NDArray[Any]) -> NDArray[Any]:
    """Scales the values to run from 0 to 1. If they are all equal, they stand in the middle."""
    spread = np.ptp(values)
    return (values - values.min()) / spread if spread else np.full(len(values), 0.5)
