"""The list of events and the match report, which stand beside the replay."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.studio.marks import BOOKMARK, MINOR, ROUNDS, TimelineMark, mark_icon
from kumite.gui.studio.review import Review
from kumite.gui.widgets.basics import drop_down, offer
from kumite.gui.widgets.layouts import column
from kumite.gui.widgets.value_list import ValueLine, ValueList, heading, note
from kumite.replays.analysis.events import EventKind
from kumite.replays.analysis.report import move_title, side_by_side, winning_habits

_MAIN, _BOOKMARKS = "Main events", "Bookmarks"
_FILTERS: dict[str, frozenset[str]] = {
    _MAIN: frozenset({*EventKind, BOOKMARK} - MINOR),
    "With blocks and whiffs": frozenset({*EventKind, BOOKMARK}),
    "Combos": frozenset({EventKind.COMBO}),
    "Punishes": frozenset({EventKind.PUNISH}),
    "Counter hits": frozenset({EventKind.COUNTER_HIT}),
    "Throws": frozenset({EventKind.THROW, EventKind.THROW_BREAK}),
    "Knockdowns": frozenset({EventKind.KNOCKDOWN}),
    "Blocks": frozenset({EventKind.BLOCK}),
    "Whiffs": frozenset({EventKind.WHIFF}),
    "Rounds": ROUNDS,
    "Takeovers": frozenset({EventKind.TAKEOVER}),
    _BOOKMARKS: frozenset({BOOKMARK}),
}


class FrameLink(NamedTuple):
    """The frame that a click on a line opens."""

    frame: int
    match: int | None = None  # another one


class EventsPanel(QWidget):
    """Lists the events. `shown` has those that pass the filter, which next and previous use."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: list[TimelineMark] = []
        self._marks: Sequence[TimelineMark] = ()
        self._branch_links: list[ValueLine] = []
        self._frame = 0
        self.filter = drop_down("Events to show")
        self.filter.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.filter.activated.connect(self._list)
        self.values = ValueList("Events", cell_width=48)
        self.setLayout(column(self.filter, self.values, gap=6))

    def show_marks(self, review: Review | None, marks: Sequence[TimelineMark]) -> None:
        self._marks, self._branch_links = marks, list(_branch_links(review)) if review else []
        kinds = {mark.kind for mark in marks}
        titles = {}
        for title, wanted in _FILTERS.items():
            offered = kinds & (MINOR if wanted > MINOR else wanted)
            if offered or title in (_MAIN, _BOOKMARKS):
                titles[title] = title
        offer(self.filter, titles)
        self._list()

    def show_frame(self, frame: int) -> None:
        self._frame = frame
        passed = bisect_right(self.shown, frame, key=lambda mark: mark.frame)
        self.values.set_current(len(self._branch_links) + passed - 1 if passed else None)

    def _list(self) -> None:
        wanted, scale = _FILTERS[self.filter.currentData()], self.devicePixelRatioF()
        self.shown = [mark for mark in self._marks if mark.kind in wanted]
        lines = [_event_line(mark, scale) for mark in self.shown]
        self.values.show_lines(
            [*self._branch_links, *(lines or [note("Press B to bookmark a frame.")])]
        )
        self.show_frame(self._frame)


def _event_line(mark: TimelineMark, scale: float) -> ValueLine:
    cells, link = (str(mark.frame),), FrameLink(mark.frame)
    if mark.kind == EventKind.ROUND_START:
        return ValueLine(mark.text, cells, colour=theme.TEXT, heading=True, target=link)
    icon = mark_icon(mark.kind, mark.colour, scale)
    return ValueLine(mark.text, cells, colour=mark.colour, icon=icon, target=link)


def _branch_links(review: Review) -> Iterator[ValueLine]:
    branch = review.replay.header.branch
    if branch and review.original is not None:
        place = FrameLink(max(branch.frame - 1, 0), review.original)
        yield note(f"A branch of match {review.original}. Open it.", theme.GOOD, place)
    for record in review.branches:
        if record.branch:
            frame = max(record.branch.frame - 1, 0)
            text = f"Branch {record.id}, from frame {frame}: {record.summary}"
            yield note(text, theme.GOOD, FrameLink(frame, record.id))


class ReportPanel(ValueList):
    def __init__(self) -> None:
        super().__init__("Match report", cell_width=66)

    def show_review(self, review: Review | None) -> None:
        self.show_lines(list(_report_lines(review)) if review else [])


def _report_lines(review: Review) -> Iterator[ValueLine]:
    record = review.replay.record
    yield note(record.summary, theme.TEXT)
    for seat, flag in winning_habits(review.replay, review.reports):
        text = f"P{seat + 1} {flag.text[0].lower()}{flag.text[1:]}"
        yield note(text, theme.DANGER, FrameLink(flag.frame))
    yield heading("", "P1", "P2")
    for name, *figures in side_by_side(review.reports):
        yield ValueLine(name, tuple(figures))
    for seat, report in enumerate(review.reports):
        if not report.moves:
            continue
        colour, most = theme.SEATS[seat], max(report.moves[0].damage, 1)
        yield heading(f"P{seat + 1} {record.names[seat]}", "Hit", "Damage", colour=colour)
        first_uses = {a.move: a.frame for a in reversed(review.fight.attacks) if a.seat == seat}
        for move, uses, hits, damage in report.moves:
            cells, place = (f"{hits} of {uses}", str(damage)), FrameLink(first_uses[move])
            yield ValueLine(move_title(move), cells, colour=colour, bar=damage / most, target=place)
