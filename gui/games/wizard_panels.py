"""The side of the mapping wizard: one panel for each of its steps."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QProgressBar, QVBoxLayout, QWidget

from kumite.games.emulated.mapping.marks import HITS, MarkKind
from kumite.games.emulated.mapping.proposal import ROLES, Proposal, confidence, title_of
from kumite.games.emulated.mapping.verify import MapCheck
from kumite.gui import theme
from kumite.gui.games.cards import check_row
from kumite.gui.widgets.basics import button, drop_down, label, offer, select, spin_box
from kumite.gui.widgets.layouts import STRETCH, Grow, Part, column, empty, row, scroll_area
from kumite.system.words import counted

Click = Callable[[], object]

_MARK_KEYS = {
    MarkKind.P1_HIT: "F5",
    MarkKind.P2_HIT: "F6",
    MarkKind.ENDED: "F7",
    MarkKind.BEGAN: "F8",
}
_HITS_WANTED = 3
_BAR_STEPS = 200


class Panel(QFrame):
    """Says what to do above, and has its buttons below, the usual next one last."""

    def __init__(self, step: int, heading: str, text: str) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.step = step
        self.heading, self.text = label(heading, "heading", wrap=True), label(text, wrap=True)

    def arrange(self, body: Sequence[Part], buttons: Sequence[Part]) -> None:
        texts = scroll_area(column(self.heading, self.text, *body, STRETCH, gap=10))
        texts.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(Grow(texts), *buttons, gap=8, margin=16))


class IntroPanel(Panel):
    def __init__(self, has_snapshots: bool, automatic: Click, marked: Click, cheats: Click) -> None:
        super().__init__(
            0,
            "Teach Kumite who is winning",
            "Kumite finds where the game keeps each player's health or points, and its clock. "
            "Then matches have a winner, and agents can learn to win them.",
        )
        by_itself = "Kumite plays the game by itself, in a few minutes, while you watch."
        by_marks = "You play one round, and press a key whenever a player is hit."
        roles = ("primary", "") if has_snapshots else ("", "primary")
        self.automatic = button("Let Kumite play", automatic, roles[0])
        self.marked = button("Play a round myself", marked, roles[1])
        self.cheats = button("Use a MAME cheat file…", cheats)
        self.hints = label(
            "A cheat file is optional. It helps with large arcade games.", "muted", True
        )
        ways = (self.marked, self.automatic) if has_snapshots else (self.automatic, self.marked)
        self.arrange(
            [label(by_itself if has_snapshots else by_marks, wrap=True)],
            [self.hints, self.cheats, *ways],
        )


class WorkPanel(Panel):
    def __init__(self, cancel: Click) -> None:
        super().__init__(0, "", "")
        self.stage = label(role="muted", wrap=True)
        self._bar = QProgressBar(textVisible=False)
        self.cancel = button("Cancel", cancel)
        self.arrange([self._bar, self.stage], [self.cancel])

    def begin(self, step: int, heading: str, text: str) -> None:
        self.step = step
        self.heading.setText(heading)
        self.text.setText(text)
        self.show_progress("", -1)

    def show_progress(self, stage: str, done: float) -> None:
        self.stage.setText(stage)
        self._bar.setRange(0, _BAR_STEPS if done >= 0 else 0)
        self._bar.setValue(int(done * _BAR_STEPS))


class PlayPanel(Panel):
    def __init__(self, keys: Sequence[str], begun: Click, back: Click) -> None:
        super().__init__(
            0,
            "Start a two-player fight",
            "Work the game as you would at the machine, with the buttons under the picture and "
            "both players' keys. As soon as both can move, press the button below, or F8. Every "
            "match will begin there.",
        )
        self.reason = label(wrap=True, colour=theme.STAR)
        self.begun = button("The fight has begun", begun, "primary", keys="F8")
        self.arrange([self.reason, _keys(keys)], [button("Start over", back), self.begun])


class MarkPanel(Panel):
    marked = Signal(object)

    def __init__(self, keys: Sequence[str], finished: Click, back: Click) -> None:
        super().__init__(
            0,
            "Mark what happens",
            "Let each player hit the other three times or more, some seconds apart, and mark each "
            "hit at once. If the game has points, mark the player who was scored against. For the "
            "best map, play on until each has won a round.",
        )
        self.buttons = {
            event: button(f"{event}  ({key})", partial(self.marked.emit, event), keys=key)
            for event, key in _MARK_KEYS.items()
        }
        self.tally = label(role="muted", wrap=True)
        self.finished = button("Find the numbers", finished, "primary")
        first, second, ended, began = self.buttons.values()
        marks = column(row(first, second, gap=8), row(ended, began, gap=8), gap=8)
        self.arrange([marks, self.tally, _keys(keys)], [button("Start over", back), self.finished])

    def show_events(self, events: list[MarkKind]) -> None:
        hits = [events.count(event) for event in HITS]
        is_in_round = [event for event in events if event not in HITS][-1] is MarkKind.BEGAN
        for event, each in self.buttons.items():
            each.setEnabled(is_in_round != (event is MarkKind.BEGAN))
        advice = "" if min(hits) >= _HITS_WANTED else " More would help."
        self.tally.setText(f"Marked: {counted(hits[0], 'hit')} on P1, {hits[1]} on P2.{advice}")
        self.finished.setEnabled(all(hits))


class ReviewPanel(Panel):
    chosen = Signal(str, int)

    def __init__(self, swap: Click, save: Click, back: Click) -> None:
        super().__init__(
            1,
            "Do the bars follow the game?",
            "Watch, or take over with your keys. If a number is wrong, try another guess.",
        )
        self._grid = QGridLayout()
        self._grid.setSpacing(8)
        self._grid.setColumnStretch(1, 1)
        self.guesses = {role: drop_down(title_of(role), shrinks=True) for role in ROLES}
        self.rounds = spin_box("Rounds to win", minimum=1, maximum=9)
        self.points = spin_box("Points to win", maximum=10**9, specialValueText="No limit")
        self._titles = {}
        lines: dict[str, QWidget] = {**self.guesses, "rounds": self.rounds, "points": self.points}
        for line, (name, widget) in enumerate(lines.items()):
            self._titles[name] = label(widget.accessibleName(), "muted")
            self._grid.addWidget(self._titles[name], line, 0)
            self._grid.addWidget(widget, line, 1)
        for role, guesses in self.guesses.items():
            guesses.activated.connect(partial(self._choose, role))
        self.notes = label(role="muted", wrap=True)
        self.swap = button("Swap P1 and P2", swap)
        self.save = button("Check and save", save, "primary")
        others = row(button("Start over", back), self.swap, gap=8)
        self.arrange([self._grid, self.notes], [others, self.save])

    def show_proposal(self, proposal: Proposal) -> None:
        for role, guesses in self.guesses.items():
            listed, chosen = proposal.candidates.get(role, []), proposal.chosen.get(role)
            titles = {
                number: f"Guess {number}: {each.field}, {confidence(each)}"
                if role == "score"
                else f"Guess {number}: {confidence(each)}"
                for number, each in enumerate(listed, 1)
            }
            if role != "score":
                titles[0] = "Leave it out" if listed else "Not found"
            offer(guesses, titles)
            for index, each in enumerate(listed):
                guesses.setItemData(index, each.where(proposal.ram), Qt.ItemDataRole.ToolTipRole)
            select(guesses, listed.index(chosen) + 1 if chosen else 0)
            guesses.setEnabled(bool(listed))
            self._show_line(role, guesses, bool(listed) or role == "timer")
        field = proposal.chosen["score"].field
        self._show_line("points", self.points, field == "points")
        self.rounds.setValue(proposal.rounds_to_win)
        self.points.setValue(proposal.points_to_win)
        self.notes.setText(" ".join([*proposal.notes, *_missing_kinds(proposal)]))

    def _show_line(self, name: str, widget: QWidget, is_shown: bool) -> None:
        widget.setVisible(is_shown)
        self._titles[name].setVisible(is_shown)

    def _choose(self, role: str, _index: int) -> None:
        self.chosen.emit(role, self.guesses[role].currentData())


class MapResultPanel(Panel):
    def __init__(self, back: Click, force: Click, reveal: Click, done: Click) -> None:
        super().__init__(2, "", "")
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._checks = column(gap=6)
        self.force = button("Save it anyway", force)
        self.back = button("Try other guesses", back, "primary")
        self.reveal, self.done = button("Show the file", reveal), button("Done", done, "primary")
        self.arrange([self._checks], [self.force, self.back, self.reveal, self.done])

    def show_result(
        self, heading: str, text: str, checks: Sequence[MapCheck], is_saved: bool
    ) -> None:
        self.heading.setText(heading)
        self.text.setText(text)
        empty(self._checks)
        for check in checks:
            self._checks.addLayout(check_row(check))
        for each in (self.force, self.back, self.reveal, self.done):
            each.setVisible(is_saved == (each in (self.reveal, self.done)))


def _missing_kinds(proposal: Proposal) -> list[str]:
    offered = {each.field for each in proposal.candidates["score"]}
    return [
        f"Nothing behaved like {kind}. If the game is won by {kind}, start over and play a round "
        "yourself, or search RAM by hand."
        for kind in ("health", "points")
        if kind not in offered
    ]


def _keys(keys: Sequence[str]) -> QVBoxLayout:
    lines = (label(text, wrap=True, colour=theme.SEATS[seat]) for seat, text in enumerate(keys))
    return column(*lines, gap=4)
