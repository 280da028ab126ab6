"""The parts of a run's view: its figures, its fight, and the tabs beside that."""

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QComboBox, QFrame, QSizePolicy

from kumite.gui import theme
from kumite.gui.train.charts import LearningCurve, PayoffMap
from kumite.gui.train.preview import Preview, PreviewMatch, framed
from kumite.gui.train.snapshot import NOTHING, RunSnapshot, count_text, measure_title
from kumite.gui.widgets.basics import ShortLabel, drop_down, label, log_view, offer, select
from kumite.gui.widgets.layouts import STRETCH, Grow, Stack, column, container, row
from kumite.gui.widgets.tabs import TabBar
from kumite.training.config import SELF
from kumite.training.runs import RunState

_FIRST_MEASURES = ("win_rate", "accuracy", "level", "reward", "loss")


def _renew(choices: QComboBox, titles: Mapping[str, str]) -> None:
    if not choices.view().isVisible():  # the user is choosing
        offer(choices, titles)


def _roomy_drop_down(name: str, letters: int) -> QComboBox:
    choices = drop_down(name, shrinks=True)
    choices.setMinimumContentsLength(letters)
    return choices


class FigureCard(QFrame):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setAccessibleName(title)
        self.value, self.title, self.note = label(NOTHING), label(title), ShortLabel()
        self.value.setProperty("role", "figure")
        words = column(STRETCH, self.title, self.note, STRETCH, gap=0)
        self.setLayout(row(self.value, Grow(words), gap=14, margin=(16, 10, 10, 10)))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_value(self, value: str, note: str, ink: str = theme.TEXT) -> None:
        if self.value.styleSheet() != (style := f"color: {ink}"):
            self.value.setStyleSheet(style)
        self.value.setText(value)
        self.note.setText(note)


class PreviewCard(QFrame):
    """A checkpoint of the run against an opponent of the user's choice."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._snapshot: RunSnapshot | None = None
        self.preview = Preview()
        self.checkpoint = _roomy_drop_down("Checkpoint to watch", 15)
        self.opponent = _roomy_drop_down("Its opponent", 8)
        for choices in (self.checkpoint, self.opponent):
            choices.activated.connect(lambda: self._play(at_once=True))
        against = label("against", "muted")
        head = row(label("Watch", "heading"), STRETCH, self.checkpoint, against, self.opponent)
        self.setLayout(column(head, Grow(framed(self.preview)), margin=14))

    def clear(self) -> None:
        self._snapshot = None
        self.preview.say("")
        self.checkpoint.clear()
        self.opponent.clear()

    def draw(self, snapshot: RunSnapshot, opponents: Sequence[str]) -> None:
        """Offers the run's checkpoints and these opponents, of which the first is the default."""
        self._snapshot = snapshot
        older = {str(n): f"After {count_text(n)} steps" for n in reversed(snapshot.policies)}
        _renew(self.checkpoint, {"": "Newest checkpoint"} | older)
        _renew(self.opponent, {opponent: opponent for opponent in opponents})
        self._play(at_once=False)

    def _play(self, at_once: bool) -> None:
        snapshot, opponent = self._snapshot, self.opponent.currentData()
        if snapshot is None:
            return
        if snapshot.policies and snapshot.config and opponent:
            chosen = int(self.checkpoint.currentData() or -1)
            steps = chosen if chosen in snapshot.policies else max(snapshot.policies)
            title = f"After {count_text(steps)} steps"
            agent, config = str(snapshot.policies[steps]), snapshot.config
            match = PreviewMatch(config.game, agent, opponent, title, tuple(config.characters))
            self.preview.play(match, at_once)
        elif snapshot.state is RunState.RUNNING:
            self.preview.say("Its first checkpoint will fight here in a moment.")
        else:
            self.preview.say("" if snapshot.policies else "It ended before its first checkpoint.")


class ChartsCard(QFrame):
    """The curves, a league's pay-off table and the log."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._snapshot: RunSnapshot | None = None
        self.curves = (
            LearningCurve("Learning curve", theme.GOOD),
            LearningCurve("Second curve", theme.SEATS[0]),
        )
        self.measure = _roomy_drop_down("Measure of the second curve", 14)
        self.measure.activated.connect(self._choose_measure)
        self._chosen_measure = ""
        self.payoff, self.log = PayoffMap(), log_view("Log")
        self.log.setPlaceholderText("Nothing has been logged yet.")
        self._logged = ""
        self._headline = label(role="muted")
        first, second = self.curves
        curves = column(Grow(first, 3), row(self.measure, STRETCH), Grow(second, 2), gap=6)
        key = label("How often each row beats each column, in percent.", "muted", wrap=True)
        views = Stack(container(curves), container(column(Grow(self.payoff), key)), self.log)
        self.bar = TabBar(("Curves", "Pay-off", "Log"))
        self.bar.opened.connect(views.setCurrentIndex)
        self.bar.opened.connect(lambda place: self._headline.setVisible(place == 0))
        self.setLayout(column(row(self.bar, STRETCH, self._headline), views, margin=14))

    def clear(self) -> None:
        self._snapshot = None
        self.measure.clear()
        self.bar.buttons["Pay-off"].hide()
        self.bar.open("Curves")
        self._draw_curves()
        self._write_log("")

    def draw(self, snapshot: RunSnapshot, log: str) -> None:
        earlier, self._snapshot = self._snapshot, snapshot
        if earlier is None or (earlier.points, earlier.config) != (
            snapshot.points,
            snapshot.config,
        ):
            self._draw_curves()
        if snapshot.payoff:
            self.payoff.draw(snapshot.payoff)
            self.bar.buttons["Pay-off"].show()
        self._write_log(log)

    def _choose_measure(self) -> None:
        self._chosen_measure = self.measure.currentData()
        self._draw_curves()

    def _draw_curves(self) -> None:
        points = self._snapshot.points if self._snapshot else []
        config = self._snapshot.config if self._snapshot else None
        found = dict.fromkeys(name for point in points for name in point)
        measures = [name for name in _FIRST_MEASURES if name in found]
        measures += [name for name in found if name not in (*measures, "steps", "seconds")]
        has_no_rate = config and (config.method == "clone" or config.opponents == [SELF])
        if points and "win_rate" not in found and not has_no_rate:
            measures.insert(0, "win_rate")  # no match has ended yet
        first, *others = measures or ["win_rate", "reward"]
        _renew(self.measure, {name: measure_title(name) for name in others})
        select(self.measure, self._chosen_measure)
        self._headline.setText(measure_title(first))
        span = 60 * (config.minutes or 0) if config and not config.steps else 0
        for curve, name in zip(self.curves, (first, self.measure.currentData()), strict=True):
            curve.draw(points, name or "", span)

    def _write_log(self, text: str) -> None:
        if text == self._logged or (text and self.log.textCursor().hasSelection()):
            return
        bar = self.log.verticalScrollBar()
        place = None if bar.value() == bar.maximum() else bar.value()
        self._logged = text
        self.log.setPlainText(text)
        bar.setValue(bar.maximum() if place is None else place)
