"""A person's drill in the window: the match that repeats, and the panel with its tally."""

import time
from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QWidget

from kumite.engine.rows import Row
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.play.figures import FigureTile
from kumite.gui.play.lineup import with_profile
from kumite.gui.play.live_match import LiveMatch
from kumite.gui.viewer.scene import Scene
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.layouts import STRETCH, column, row
from kumite.matches.drill import Attempt, Drill
from kumite.matches.request import MatchRequest
from kumite.matches.resolve import ResolvedRequest, resolve
from kumite.replays.frames import Frame
from kumite.replays.record import Ending, MatchRecord

_MOST_TRIES = 8  # at one moment, since some cannot be passed
_BREAK_SECONDS = 0.7  # on the last frame of an attempt, and again on the first of the next


class DrillMatch(LiveMatch):
    """Repeats a moment until it is passed, and then goes on to the next, round and round."""

    is_stored = False

    def __init__(self, drill: Drill, context: Context, show: Callable[[Scene], None]) -> None:
        self.drill, self._context = drill, context
        super().__init__(self._request(0), context, show)
        self.attempts: list[Attempt] = []
        self.moment = self._tries = 0
        self._skipping = False

    def skip(self) -> None:
        """Goes on to the next moment. The attempt under way does not count."""
        self._skipping = True

    def can_change_hands(self, seat: int) -> bool:
        return False

    def on_frame(self, frame: Frame) -> None:
        super().on_frame(frame)
        self._rows.append(frame.row)
        if len(self._rows) == 1:
            self._rest()
        if self._skipping:
            self.transport.abort()

    def on_finish(self, record: MatchRecord) -> None:
        """An attempt has no result of its own."""

    def _play(self, request: ResolvedRequest) -> MatchRecord:
        while True:
            self._rows: list[Row] = []
            record = super()._play(request)
            self._task.check()
            if record.result is None or record.result.ending is Ending.ENGINE_ERROR:
                self.record = record
                return record
            if not self._skipping:
                self.attempts.append(self.drill.judge(self.moment, np.array(self._rows)))
                self._rest()
            self._tries += 1
            if self._skipping or self.attempts[-1].passed or self._tries == _MOST_TRIES:
                self.moment, self._tries = (self.moment + 1) % len(self.drill.frames), 0
                self._skipping = False
            request = resolve(self.as_played(self._request(self.moment)))

    def _request(self, moment: int) -> MatchRequest:
        spec = self.drill.replay.header.spec
        return with_profile(self.drill.request(moment), self._context.settings, spec)

    def _rest(self) -> None:
        until = time.monotonic() + _BREAK_SECONDS / self.transport.speed
        while time.monotonic() < until and not self.transport.aborted:
            time.sleep(0.01)


class DrillPanel(QWidget):
    def __init__(self, skip: Callable[[], None], leave: Callable[[], None]) -> None:
        super().__init__()
        self._moment = label(role="muted")
        self._text, self._remedy = label(wrap=True), label(wrap=True, colour=theme.GOOD)
        self.passed, self.streak = FigureTile("Tries passed"), FigureTile("In a row")
        self.verdict = label(role="heading", wrap=True)
        self.skip_button = button("Next moment", skip)
        self.end_button = button("End the drill", leave)
        how = (
            "Your opponent does just what they did in the match. Come out of it better than "
            "you did then, and the next moment follows."
        )
        parts = (
            row(label("Drill", "title"), STRETCH, self._moment),
            self._text,
            self._remedy,
            row(self.passed, self.streak),
            self.verdict,
            STRETCH,
            label(how, "muted", wrap=True),
            self.skip_button,
            self.end_button,
        )
        self.setLayout(column(*parts))

    def show_match(self, match: DrillMatch) -> None:
        drill, passes = match.drill, [attempt.passed for attempt in match.attempts[:]]
        self._moment.setText(f"Moment {match.moment + 1} of {len(drill.frames)}")
        self.skip_button.setVisible(len(drill.frames) > 1)
        for line, text in ((self._text, drill.text), (self._remedy, drill.remedy)):
            line.setText(text)
            line.setVisible(bool(text))
        self.passed.show_value(f"{sum(passes)} of {len(passes)}")
        self.streak.show_value(str([*reversed(passes), False].index(False)))
        verdict = _verdict(match.attempts[len(passes) - 1]) if passes else ""
        if verdict != self.verdict.text():
            self.verdict.setText(verdict)
            self.verdict.setStyleSheet(f"color: {theme.GOOD if any(passes[-1:]) else theme.DANGER}")


def _verdict(attempt: Attempt) -> str:
    word = "passed" if attempt.passed else "failed"
    return f"Last try {word}: you dealt {attempt.dealt} and took {attempt.taken}."
