"""Asks what to train: an agent of the user's choices, a preset or a config file."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from kumite.engine.registry import GameEntry
from kumite.errors import KumiteError, UsageError
from kumite.gui import theme
from kumite.gui.context import Context, first_games
from kumite.gui.icons import paint_icon
from kumite.gui.train.choices import AgentChoices
from kumite.gui.train.minutes_box import MinutesBox
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import button, label, line_edit, select, tooltip
from kumite.gui.widgets.game_chooser import GameChooser
from kumite.gui.widgets.layouts import Grow, Stack, column
from kumite.gui.widgets.painting import fill_rounded
from kumite.gui.widgets.tabs import TabBar
from kumite.gui.widgets.task import LatestTask, Task
from kumite.training.config import TrainingConfig
from kumite.training.learners import learner_description, missing_for
from kumite.training.presets import config_for, presets
from kumite.training.runs import free_name

_ICONS = {
    "ppo": ("punch", theme.GOOD),
    "league": ("trophy", theme.STAR),
    "clone": ("gamepad", theme.BEHIND),
    "rllib": ("layers", theme.SEATS[0]),
}
_TILE_PIXELS = 68
_OWN, _PRESETS = "New agent", "Presets and files"
_OWN_MINUTES = 1


class PresetChoice(NamedTuple):
    title: str
    config: TrainingConfig
    file: Path | None = None

    @property
    def about(self) -> str:
        return self.config.description or str(self.file or "")

    @property
    def icon(self) -> tuple[str, str]:
        if self.file:
            return "folder", theme.TEXT
        if self.config.view_settings.frame_shape:
            return "eye", theme.SEATS[1]
        return _ICONS.get(self.config.method, _ICONS["ppo"])

    @property
    def missing(self) -> str:
        try:
            return missing_for(self.config)
        except UsageError as error:  # its learner is not installed
            return str(error)


class _PresetDelegate(QStyledItemDelegate):
    def __init__(self, form: "TrainingForm") -> None:
        super().__init__(form)
        self._form = form

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(200, _TILE_PIXELS)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        choice, flag = self._form.choices[index.row()], QStyle.StateFlag
        icon_name, ink = choice.icon
        area = QRectF(option.rect).adjusted(1, 1, -3, -1)
        chosen = option.state & flag.State_Selected
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if chosen or option.state & flag.State_MouseOver:
            edge = (1 if option.state & flag.State_HasFocus else 0.45) if chosen else 0
            painter.setPen(theme.colour(ink, edge))
            painter.setBrush(theme.colour(theme.RAISED))
            painter.drawRoundedRect(area, 10, 10)
        badge = QRectF(area.left() + 12, area.center().y() - 20, 40, 40)
        fill_rounded(painter, badge, theme.colour(ink, 0.14), 10)
        paint_icon(painter, icon_name, ink, badge.adjusted(9, 9, -9, -9))
        self._write(painter, area.adjusted(64, 0, -12, 0), choice)
        painter.restore()

    def _write(self, painter: QPainter, area: QRectF, choice: PresetChoice) -> None:
        small, bold, cut = theme.font(12), theme.font(14, True), Qt.TextElideMode.ElideRight
        metrics, width = QFontMetrics(small), int(area.width())
        about = metrics.elidedText(" ".join(choice.about.split()), cut, 2 * width - 70)
        lines = 1 + (metrics.horizontalAdvance(about) > width)
        top = area.center().y() - (20 + lines * metrics.lineSpacing()) / 2
        head = QRectF(area.left(), top, width, 20)
        painter.setFont(small)
        painter.setPen(theme.colour(theme.MUTED))
        below = QRectF(area.left(), top + 20, width, lines * metrics.lineSpacing())
        painter.drawText(below, Qt.TextFlag.TextWordWrap, about)
        if minutes := choice.config.minutes:
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(head, right, f"{minutes:g} min")
        painter.setFont(bold)
        painter.setPen(theme.colour(theme.TEXT))
        title = QFontMetrics(bold).elidedText(choice.title, cut, width - 64)
        painter.drawText(head, Qt.AlignmentFlag.AlignVCenter, title)


class TrainingForm(QFrame):
    wanted = Signal(object)  # a `TrainingConfig`

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._games = context, first_games()
        self.setProperty("role", "card")
        self.choices: list[PresetChoice] = []
        self._naming = LatestTask()
        self.banner, self.missing = Banner(), label(wrap=True, colour=theme.STAR)
        self.missing.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.learner = label(role="muted", wrap=True)
        self.own, self.tabs = AgentChoices(), TabBar((_OWN, _PRESETS))
        self.list = QListWidget()
        self.list.setAccessibleName("Presets")
        self.list.setStyleSheet("QListWidget { background: transparent; border: none; }")
        self.list.setItemDelegate(_PresetDelegate(self))
        self.list.setMouseTracking(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.name, self.game = line_edit("Name"), GameChooser(width=160)
        self.minutes = MinutesBox("Minutes")
        self.minutes.setMinimum(0)
        self.minutes.setSpecialValueText("No limit")
        self.minutes.setFixedWidth(96)
        fields = QGridLayout()
        fields.setSpacing(6)
        titled = {"Name": self.name, "Game": self.game, "Time": self.minutes}
        for place, (title, field) in enumerate(titled.items()):
            fields.addWidget(label(title, "muted"), 0, place)
            fields.addWidget(field, 1, place)
        self.start_button = button("Start training", self._start, "primary", keys="Ctrl+Return")
        self.start_button.setMinimumHeight(40)
        self.name.returnPressed.connect(self.start_button.click)
        self._views = Stack(self.own, self.list)
        foot = (self.banner, fields, self.learner, self.missing, self.start_button)
        self.setLayout(column(self.tabs, Grow(self._views), *foot, margin=16))
        self.setFocusProxy(self.own)
        context.games_listed.connect(self._offer_games)
        self.tabs.opened.connect(self._open_tab)
        self.game.currentIndexChanged.connect(self._offer_own)
        self.own.changed.connect(self._suggest_name)
        self.own.failed.connect(self.banner.report)
        self.list.currentRowChanged.connect(self._show_choice)
        named = {name: each.changed(name=each.name or name) for name, each in presets().items()}
        self._offer([PresetChoice(_title_of(name), config) for name, config in named.items()])

    @property
    def choice(self) -> PresetChoice:
        if self.tabs.current == _OWN:
            return PresetChoice(_OWN, self.own.config())
        return self.choices[max(self.list.currentRow(), 0)]

    def take_file(self, path: Path) -> None:
        """Shows the config without starting it, since a config can name code to run."""
        file = path.absolute()

        def show(config: TrainingConfig) -> None:
            others = [choice for choice in self.choices if choice.file != file]
            self._offer([PresetChoice(path.name, config, file), *others])
            self.tabs.open(_PRESETS)

        Task(lambda _: config_for(str(file))).start(show, self.banner.report)

    def showEvent(self, event: QShowEvent) -> None:
        self._context.list_games()
        self._offer_own()
        self._suggest_name()

    def _open_tab(self, place: int) -> None:
        self._views.switch_to((self.own, self.list)[place])
        self._show_choice()

    def _offer_own(self) -> None:
        for entry in self._games:
            if entry.spec.id == self.game.currentData():
                self.own.offer_for(entry.spec)

    def _offer_games(self, entries: list[GameEntry]) -> None:
        """An unknown game is offered too: starting it then says which games there are."""
        self._games, game = entries, self.choice.config.game
        self.game.offer((e for e in entries if not e.problem or e.spec.id == game), game)

    def _offer(self, choices: list[PresetChoice]) -> None:
        self.list.clear()
        self.choices = choices
        for choice in choices:
            item = QListWidgetItem(choice.title, self.list)
            item.setToolTip(tooltip(choice.about))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, choice.about)
        self.list.setCurrentRow(0)

    def _show_choice(self) -> None:
        config, missing = self.choice.config, self.choice.missing
        self.banner.clear()
        self._offer_games(self._games)
        select(self.game, config.game)
        self.minutes.setValue(config.minutes or 0)
        self._given_minutes = self.minutes.value()
        if self.tabs.current == _OWN:
            self.minutes.setValue(_OWN_MINUTES)
        self.learner.setText(f"It trains with {learner_description(config)}.")
        self.missing.setText(missing)
        self.missing.setVisible(bool(missing))
        self.start_button.setEnabled(not missing)
        self._suggest_name()

    def _suggest_name(self) -> None:
        name = self.choice.config.name
        self._naming.run(
            lambda _: free_name(name), self.name.setPlaceholderText, self.banner.report
        )

    def _start(self) -> None:
        self.banner.clear()
        config, minutes = self.choice.config, self.minutes.value()
        changes: dict[str, object] = {"name": self.name.text().strip() or config.name}
        if (game := self.game.currentData()) != config.game or not config.start_from:
            changes["game"] = game  # or else it is that of the agent that it starts from
        if minutes != self._given_minutes:  # the box rounds what it is given
            changes["minutes"] = minutes or None
        try:
            self.wanted.emit(config.changed(**changes))
        except KumiteError as error:
            self.banner.report(str(error))


def _title_of(preset: str) -> str:
    return preset.replace("-", " ").capitalize().replace("Rllib", "RLlib")
