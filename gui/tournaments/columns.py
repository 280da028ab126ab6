"""The columns that standings and leaderboards share."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from kumite.gui import theme
from kumite.gui.widgets.table import Column, SearchTable
from kumite.matches.ratings.arcade import ArcadeSummary
from kumite.matches.ratings.rating import Rating


class RankedRow(NamedTuple):
    name: str
    row: Any  # has `rank`, and `rating` and `tally` or else `arcade`
    is_part: bool = False  # of the row above

    @property
    def rank_text(self) -> str:
        return "" if self.is_part else str(self.row.rank or "Prov.")

    @property
    def title(self) -> str:
        return f"     {self.row.name}" if self.is_part else self.name


def _of_rating(text: Callable[[Rating], object]) -> Callable[[RankedRow], object]:
    return lambda line: text(line.row.rating) if line.row.rating else ""


def _of_runs(text: Callable[[ArcadeSummary], object]) -> Callable[[RankedRow], object]:
    return lambda line: text(line.row.arcade) if line.row.arcade else ""


def _forfeits_colour(line: RankedRow) -> str:
    return theme.DANGER if line.row.tally.forfeit_losses else theme.MUTED


def fit_figures(table: SearchTable, columns: Sequence[Column]) -> None:
    """Keeps each column of figures as wide as its text, so that none is ever cut off."""

    def fit() -> None:
        for place, shown in enumerate(columns):
            if shown.numeric:
                table.view.resizeColumnToContents(place)

    table.loaded.connect(fit)


RANK = Column("#", lambda line: line.rank_text, 54, theme.MUTED, numeric=True)
POINTS = Column("Points", lambda line: line.row.points_text, 64, numeric=True)
RATING_COLUMNS = (
    Column("Rating", _of_rating(lambda rating: rating.text), 70, theme.TEXT, True),
    Column("Likely range", _of_rating(lambda rating: rating.interval_text), 116, theme.MUTED, True),
    Column("W-D-L", lambda line: line.row.tally.fought_text, 100, numeric=True),
    Column("Forfeits", lambda line: line.row.tally.forfeits_text, 100, _forfeits_colour, True),
)
ARCADE_COLUMNS = (
    Column("Score", _of_runs(lambda runs: f"{runs.score:.0f}"), 70, theme.TEXT, True),
    Column("95%", _of_runs(lambda runs: runs.margin_text), 76, theme.MUTED, True),
    Column("Runs", _of_runs(lambda runs: runs.runs), 64, numeric=True),
    Column("Best", _of_runs(lambda runs: f"{runs.best.score:.0f}"), 70, numeric=True),
    Column("Its stages", _of_runs(lambda runs: runs.best.stages), 92, numeric=True),
    Column("Forfeits", _of_runs(lambda runs: runs.forfeits or ""), 80, theme.DANGER, True),
)
