"""The RAM finder: play a game by hand, narrow its addresses, and write its game file."""

from functools import partial

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QHideEvent, QImage, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from kumite.engine.game import Picture
from kumite.games.emulated.listing import GameListing
from kumite.games.emulated.mapping.finder import Finder
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.devices.controls import Controls, GamepadEvent
from kumite.gui.devices.keyboard import key_name, physical_key
from kumite.gui.games.search_panel import SearchPanel
from kumite.gui.games.session import FinderSession, Glance
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import (
    ShortLabel,
    action,
    button,
    drop_down,
    label,
    rename,
    tool_button,
)
from kumite.gui.widgets.layouts import STRETCH, column, frame, row
from kumite.gui.widgets.task import TaskProgress

_STARTS = {"versus": "Two players", "p1": "P1 against the CPU", "p2": "P2 against the CPU"}
_ADVICE = "Play both seats with your keys from Settings. Space pauses."
_UNWRITTEN = "What you found is not written yet. Write the game file, or go back again to drop it."


class FinderScreen(QWidget):
    """The picture. While it has the focus, keys are the two pads."""

    def __init__(self, aspect: float, controls: Controls) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self._aspect, self._controls = aspect, controls
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("The game")
        self.setMinimumSize(320, 240)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour(theme.STAGE))
            if self.picture is not None:
                height, width, _ = self.picture.shape
                data = self.picture.tobytes()
                image = QImage(data, width, height, width * 3, QImage.Format.Format_RGB888)
                size = QSize(round(1000 * self._aspect), 1000)
                place = QRect()
                place.setSize(size.scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
                place.moveCenter(self.rect().center())
                painter.drawImage(place, image)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            event.setAccepted(self._controls.press_key(physical_key(event), key_name(event)))

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._controls.release(physical_key(event))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._controls.release_keys()


class FinderView(QWidget):
    closed = Signal()

    def __init__(self, context: Context, listing: GameListing) -> None:
        super().__init__()
        self._controls = Controls(context.settings)
        self._controls.seat_people((0, 1))
        self.unwritten = False
        self.session = FinderSession(listing, self._controls)
        self.view = FinderScreen(listing.file.screen.aspect, self._controls)
        self.panel = SearchPanel(self.session)
        self.banner, self.note, self._progress = Banner(), ShortLabel(), TaskProgress()
        self.note.setText(_ADVICE)
        self._switches = row(gap=6)
        self.starts = drop_down("The kind of match that starts here")
        for path, title in _STARTS.items():
            self.starts.addItem(title, path)
        self._pause = action(self, "Pause", "Space", self.toggle_pause, "pause")
        self.setLayout(self._arrange(listing.file.title))
        self.setFocusProxy(self.view)
        self.panel.used.connect(self.view.setFocus)
        self.panel.assigned.connect(partial(setattr, self, "unwritten", True))
        self.session.glanced.connect(self._show)
        self.session.done.connect(self._show_done)
        self.session.refused.connect(self._show_refusal)
        self.session.task.failed.connect(self.banner.report)
        self._progress.cancelled.connect(self.closed)
        self._progress.follow(self.session.task, f"Starting {listing.file.title}")
        self.session.task.start()

    def _arrange(self, title: str) -> QVBoxLayout:
        back = action(self, "Back to the games", "Esc", self.leave, "back")
        again = action(self, "Go to the saved start", "F4", self._back_to_start, "again")
        write = button("Write game file", self.write, "primary")
        write.setToolTip(action(self, "Write game file", "Ctrl+S", self.write).toolTip())
        save = button("Save start state", self.save_start)
        save.setToolTip(action(self, "Save start state", "F2", self.save_start).toolTip())
        name = ShortLabel()
        name.setText(title)
        heading = row(tool_button(back), label("RAM finder", "title"), name, write)
        heading.setStretch(2, 1)
        transport = row(
            tool_button(self._pause), tool_button(again), self._switches, STRETCH, gap=6
        )
        start = row(label("As a fight begins:", "muted"), self.starts, save, STRETCH, gap=8)
        left = column(self.view, frame(column(transport, start, gap=8, margin=12)), self.note)
        left.setStretch(0, 1)
        body = row(left, self.panel)
        body.setStretch(0, 1)
        layout = column(heading, self.banner, self._progress, body, margin=theme.MARGIN)
        layout.setStretch(3, 1)
        return layout

    def toggle_pause(self) -> None:
        self.session.paused = paused = not self.session.paused
        rename(self._pause, "Resume" if paused else "Pause", "play" if paused else "pause")

    def save_start(self) -> None:
        path = self.starts.currentData()

        def save(finder: Finder) -> str:
            finder.save_start(path)
            return f"{_STARTS[path]} will start here, once the game file is written."

        self.unwritten = True
        self.session.order(save)
        self.view.setFocus()

    def write(self) -> None:
        self.unwritten = False
        self.session.order(lambda finder: f"Wrote {finder.write().path}. Next, verify its map.")

    def leave(self) -> None:
        if self.unwritten and self.session.task.running and self.banner.text() != _UNWRITTEN:
            self.banner.report(_UNWRITTEN)
            return
        self.session.task.cancel()
        self.closed.emit()

    def take_gamepad(self, event: GamepadEvent) -> bool:
        if event.kind == "pressed":
            self._controls.press_gamepad((event.gamepad, event.name), event.seat, event.name)
        elif event.kind == "released":
            self._controls.release((event.gamepad, event.name))
        return True

    def hideEvent(self, event: QHideEvent) -> None:
        if not self.session.paused:
            self.toggle_pause()

    def _back_to_start(self) -> None:
        self.session.order(Finder.back_to_start)

    def _show_done(self, text: str) -> None:
        if not (self.unwritten and self.banner.text() == _UNWRITTEN):
            self.banner.clear()
        if text:
            self.note.setText(text)

    def _show_refusal(self, problem: str) -> None:
        self.unwritten = bool(self.panel.found.text())
        self.banner.report(problem)

    def _show(self, glance: Glance) -> None:
        if self.view.picture is None:
            self._progress.stop_following()
            for name in glance.switches:
                title = name.capitalize().replace("1", " 1").replace("2", " 2")
                self._switches.addWidget(button(title, partial(self.session.tap, name)))
        self.view.picture = glance.picture
        self.view.update()
        self.panel.show_glance(glance)
