"""The columns that standings and leaderboards share."""

from collections.abc import Callable
from typing import Any, NamedTuple

from kumite.gui import theme
from kumite.gui.widgets.table import Column
from kumite.matches.ratings.arcade import Summary
from kumite.matches.ratings.fit import Rating


class Ranked(NamedTuple):
    rank: int  # 0 for a part of the row above
    name: str
    row: Any  # has `rating` and `tally`, or `arcade`


def _of_rating(text: Callable[[Rating], object]) -> Callable[[Ranked], object]:
    return lambda line: text(line.row.rating) if line.row.rating else ""


def _of_runs(text: Callable[[Summary], object]) -> Callable[[Ranked], object]:
    return lambda line: text(line.row.arcade) if line.row.arcade else ""


RANK = Column("#", lambda line: line.rank or "", 44, theme.MUTED, numeric=True)
RATING_COLUMNS = (
    Column("Rating", _of_rating(lambda rating: f"{rating.elo:.0f}"), 70, theme.GOOD, True),
    Column("95%", _of_rating(lambda rating: rating.margin_text), 70, theme.MUTED, True),
    Column("W-D-L", lambda line: line.row.tally.fought_text, 112, numeric=True),
    Column("Forfeits", lambda line: line.row.tally.forfeits_text, 100, theme.DANGER),
)
ARCADE_COLUMNS = (
    Column("Score", _of_runs(lambda runs: f"{runs.score:.0f}"), 70, theme.GOOD, True),
    Column("95%", _of_runs(lambda runs: runs.margin_text), 76, theme.MUTED, True),
    Column("Runs", _of_runs(lambda runs: runs.runs), 64, numeric=True),
    Column("Best", _of_runs(lambda runs: f"{runs.best.score:.0f}"), 70, numeric=True),
    Column("Its stages", _of_runs(lambda runs: runs.best.stages), 92, numeric=True),
    Column("Forfeits", _of_runs(lambda runs: runs.forfeits or ""), 80, theme.DANGER, True),
)
