"""The agent's eye: what a seat was given at its newest decision, and what it said of it."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QImage, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from kumite.engine.pad import MOVE_NAMES
from kumite.engine.view import Actions, Observation, ViewSettings
from kumite.errors import KumiteError
from kumite.gui import theme
from kumite.gui.studio.review import normalised
from kumite.gui.widgets.basics import button
from kumite.gui.widgets.layouts import column, row
from kumite.gui.widgets.painting import antialiased
from kumite.gui.widgets.value_list import ValueLine, ValueList, heading, note
from kumite.replays.analysis.eye import Decision, settings_of
from kumite.replays.record import MatchHeader

_LIKELIEST = 3  # choices shown for each part of the action
_TREND = 150  # decisions in a live match's plot of the value
_PLOT_WIDTH, _PLOT_HEIGHT = 540, 90
_NO_REPORT = "It reports nothing. A script can, with kumite.report()."


def choice_names(actions: Actions) -> list[tuple[str, ...]]:
    """Returns the names of the choices for each part of the action."""
    if actions.discrete:
        return [(*MOVE_NAMES, *actions.attack_names[1:])]
    return [MOVE_NAMES, actions.attack_names]


class EyePanel(QWidget):
    seat_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.seat = 0
        self.values = ValueList("Agent's eye", cell_width=84)
        self.seat_buttons = [button("", partial(self.choose_seat, seat)) for seat in (0, 1)]
        for each, colour in zip(self.seat_buttons, theme.SEATS, strict=True):
            each.setCheckable(True)
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            each.setStyleSheet(f"QPushButton {{ color: {colour}; padding: 5px; }}")
        self.setLayout(column(row(*self.seat_buttons, gap=6), self.values, gap=4))
        self.views: dict[int, tuple[ViewSettings, Actions]] = {}
        self._live: dict[int, deque[Decision]] = {}
        self._values: dict[int, deque[float]] = {}

    def begin(self, header: MatchHeader) -> bool:
        """Returns whether either seat is an agent that is shown anything."""
        self.views = {}
        for seat, each in enumerate(self.seat_buttons):
            try:
                if settings := settings_of(header, seat):
                    self.views[seat] = settings, Actions(header.spec, settings)
            except KumiteError:  # of a newer Kumite
                pass
            name = f"P{seat + 1} {header.players[seat].name}"
            shown = each.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 110)
            each.setText(shown.replace("&", "&&"))
            each.setVisible(seat in self.views)
        self._live = {seat: deque(maxlen=2) for seat in self.views}
        self._values = {seat: deque(maxlen=_TREND) for seat in self.views}
        self.choose_seat(self.seat if self.seat in self.views else min(self.views, default=0))
        return bool(self.views)

    def choose_seat(self, seat: int) -> None:
        self.seat = seat
        for index, each in enumerate(self.seat_buttons):
            each.setChecked(index == seat)
        self.show_decision(None)
        self.show_live()
        self.seat_changed.emit()

    def add_live(self, decisions: Sequence[Decision]) -> None:
        for decision in decisions:
            self._live[decision.seat].append(decision)
            if decision.report and decision.report.value is not None:
                self._values[decision.seat].append(decision.report.value)
        if decisions and self.isVisible():
            self.show_live()

    def show_live(self) -> None:
        if recent := self._live.get(self.seat):
            self.show_decision(recent[-1], recent[0])

    def show_decision(
        self, decision: Decision | None, earlier: Decision | None = None, remark: str = ""
    ) -> None:
        if decision is None:
            self.values.show_lines([note(remark or "It has not been asked for an action yet.")])
            return
        settings, actions = self.views[decision.seat]
        before = (earlier or decision).observation
        lines = [heading(f"Decision at frame {decision.frame}")]
        lines += self._answer_lines(decision, choice_names(actions))
        age = [f"{settings.delay} frames old"] if settings.delay else []
        lines.append(heading("Observation", *age))
        if remark:
            lines.append(note(remark, theme.MARKED))
        lines += observation_lines(decision.observation, before, settings)
        self.values.show_lines(lines)

    def _answer_lines(
        self, decision: Decision, names: list[tuple[str, ...]]
    ) -> Iterator[ValueLine]:
        action, report, colour = decision.action, decision.report, theme.SEATS[decision.seat]
        chosen = ", ".join(part[index] for part, index in zip(names, action or (), strict=False))
        yield ValueLine("Action", (chosen or "not played",))
        if report is None:
            yield note(_NO_REPORT, theme.FAINT)
            return
        if report.text:
            yield note(report.text, colour)
        if report.value is not None:
            yield ValueLine("Value", (f"{report.value:g}",))
            if len(values := self._values[decision.seat]) > 1:
                yield ValueLine(picture=_plot(np.array(values), colour, _TREND))
        for part, (choices, chances) in enumerate(zip(names, report.probabilities, strict=False)):
            taken = action[part] if action else None
            count = min(len(choices), len(chances))
            ranked = sorted(range(count), key=lambda i: (i != taken, -chances[i]))[:_LIKELIEST]
            yield heading(("Move", "Attack")[part] if len(names) > 1 else "Choices")
            for index in sorted(ranked, key=lambda i: -chances[i]):
                ink = colour if index == taken else theme.MUTED
                yield ValueLine(
                    choices[index], (f"{chances[index]:.1%}",), (), ink, bar=chances[index]
                )


def observation_lines(
    now: Observation, before: Observation, view: ViewSettings
) -> Iterator[ValueLine]:
    if "frame" in now:
        yield ValueLine(picture=_contact_sheet(now["frame"], view.stack_frames))
        yield ValueLine("frame", (_shape(now["frame"]),))
    if "sound" in now:
        yield ValueLine(picture=_plot(now["sound"].mean(axis=1)[::8], theme.MUTED))
        yield ValueLine("sound", (_shape(now["sound"]),))
    groups = [key for key in ("own", "opp", "P1", "P2") if key in now]
    for key in now:
        if key not in ("frame", "sound", *groups):
            text = _text(now[key])
            yield ValueLine(key, (text,), (text != _text(before[key]),))
    if groups:
        yield heading("", *groups)
        for key in now[groups[0]]:
            cells, old = (tuple(_text(o[group][key]) for group in groups) for o in (now, before))
            yield ValueLine(key, cells, tuple(a != b for a, b in zip(cells, old, strict=True)))


def _shape(array: NDArray[Any]) -> str:
    return " \N{MULTIPLICATION SIGN} ".join(map(str, array.shape)) + f", {array.dtype}"


def _text(value: Any) -> str:
    if not isinstance(value, np.ndarray | list):
        return str(value)
    numbers = np.ravel(value)
    if numbers.dtype == np.int8:  # one-hot
        return f"1 at {' '.join(map(str, np.flatnonzero(numbers)))} of {len(numbers)}"
    return " ".join(
        f"{each:.4g}" if isinstance(each, float) else str(each) for each in numbers.tolist()
    )


def _contact_sheet(stack: NDArray[Any], count: int) -> QImage:
    """Lays the stacked pictures out in rows, the oldest first."""
    pixels = stack if stack.dtype == np.uint8 else np.rint(stack * 255).astype(np.uint8)
    height, width, _ = pixels.shape
    columns = max(math.ceil(math.sqrt(count)), 2 if height >= width * 0.9 else 1)
    sheet = np.empty(
        (math.ceil(count / columns) * (height + 1), columns * (width + 1), 3), np.uint8
    )
    sheet[:] = tuple(bytes.fromhex(theme.SURFACE[1:]))
    for place, picture in enumerate(np.split(pixels, count, axis=2)):
        top, left = place // columns * (height + 1), place % columns * (width + 1)
        sheet[top : top + height, left : left + width] = picture
    height, width, _ = sheet.shape
    return QImage(sheet.data, width, height, width * 3, QImage.Format.Format_RGB888).copy()


def _plot(values: NDArray[Any], colour: str, slots: int = 0) -> QImage:
    image = QImage(_PLOT_WIDTH, _PLOT_HEIGHT, QImage.Format.Format_RGB32)
    image.fill(theme.colour(theme.BACKGROUND))
    across = _PLOT_WIDTH / max((slots or len(values)) - 1, 1)
    heights = (4 + (1 - normalised(values)) * (_PLOT_HEIGHT - 8)).tolist()
    with antialiased(image) as painter:
        painter.setPen(QPen(theme.colour(colour), 2))
        painter.drawPolyline([QPointF(place * across, y) for place, y in enumerate(heights)])
    return image
