"""The Engines panel: what runs, with its state and log, and the engine's image."""

from collections import deque
from contextlib import closing

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from kumite.engine.remote.launchers import instances
from kumite.engine.remote.launchers.choices import DIAMBRA
from kumite.engine.remote.transport.addresses import is_address
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.engines.spectator import SpectatorWindow
from kumite.gui.engines.status import EngineMonitor, EngineStatus
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import action, button, label, line_edit, log_view
from kumite.gui.widgets.layouts import Grow, column, frame, row
from kumite.gui.widgets.table import Column, EmptyState, SearchTable, from_list
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.system.containers import images
from kumite.system.containers.daemon import docker_client
from kumite.system.containers.state import image_state

_REFRESH_MS = 1000
_BUILD_LINES = 500
_MOST_ATTACHED = 8
_COLUMNS = (
    Column("Address", lambda status: status.engine.address, 170),
    Column("Runs in", lambda status: status.place, 140, theme.MUTED),
    Column("Started by", lambda status: status.engine.purpose, colour=theme.MUTED),
    Column("State", lambda status: status.state),
)


def _words(status: EngineStatus) -> str:
    return f"{status.engine.address} {status.place} {status.engine.purpose} {status.state}"


class EnginesPanel(QWidget):
    """It polls only while it is on screen. The page that holds it calls `shut_down`."""

    _logged = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._monitor = EngineMonitor()
        self._monitor.attached = [*map(_remote, filter(is_address, context.settings.engines))]
        self._build_log: deque[str] = deque(maxlen=_BUILD_LINES)
        self._shows_build = False
        self._logged.connect(self._show_choice)
        self.banner = Banner()
        advice = "Engines show here while a match or “kumite run” uses them. Attach adds any other."
        nothing = EmptyState("layers", "No engine is running", advice)
        self.table = SearchTable(
            _COLUMNS, from_list(self._monitor.statuses, _words), nothing, "Search engines"
        )
        self.table.opened.connect(self.watch)
        self.table.loaded.connect(self._show_choice)
        self.table.view.clicked.connect(self._leave_build_log)
        self.table.view.selectionModel().currentChanged.connect(self._show_choice)
        self.address = line_edit("Address of an engine", "HOST:PORT", width=180)
        self.address.returnPressed.connect(self.attach)
        self.watch_button = button("Watch", self.watch)
        self.stop_button = button("Stop", self.stop, keys="Ctrl+.")
        self.forget_button = button("Forget", self.forget)
        attach_button = button("Attach", self.attach)
        buttons = (self.watch_button, self.stop_button, self.forget_button)
        self.table.bar.addLayout(row(*buttons, self.address, attach_button, gap=8))
        self.log = log_view("Log")
        self.log.setPlaceholderText("The chosen engine's log")
        self.log.setFixedHeight(120)
        self.log.setStyleSheet("background: transparent")
        self.image_note = label("Looking for Docker…", "muted", wrap=True)
        self.build_button = button("Build image", self.build, keys="Ctrl+Shift+B")
        self.progress = TaskProgress()
        action(self, "Attach to an engine", "Ctrl+L", self.address.setFocus)
        image = row(label("Docker"), Grow(self.image_note), self.build_button)
        docker = frame(column(image, self.progress, margin=12))
        log = frame(column(self.log, margin=8))
        self.setLayout(column(self.banner, Grow(self.table), log, docker))
        self._timer = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._timer.timeout.connect(self.table.reload)
        self.table.loaded.connect(lambda: self._timer.start() if self.isVisible() else None)
        self._show_choice()

    def showEvent(self, event: QShowEvent) -> None:
        self.table.reload()
        self._check_image()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def shut_down(self) -> None:
        self._timer.stop()
        for spectator in self.findChildren(SpectatorWindow):
            spectator.close()

    def work_in_progress(self) -> str:
        return "" if self.build_button.isEnabled() else "The engine's image is being built."

    def watch(self, *_: object) -> None:
        if self.watch_button.isEnabled():
            SpectatorWindow(self.table.current().engine.address, self).show()

    def attach(self) -> None:
        """Watches an engine that is not this machine's, and offers it on the Play page."""
        address = self.address.text().strip().casefold()
        if not is_address(address):
            self.banner.report("Type the engine's address as HOST:PORT, such as 127.0.0.1:50051.")
            return
        self.banner.clear()
        self.address.clear()
        self._remember([*dict.fromkeys([address, *self._context.settings.engines])])
        SpectatorWindow(address, self).show()

    def forget(self) -> None:
        if status := self.table.current():
            known = self._context.settings.engines
            self._remember([address for address in known if address != status.engine.address])

    def stop(self) -> None:
        if status := self.table.current():
            self.banner.clear()
            task = Task(lambda _: instances.stop(status.engine))
            task.start(failed=self.banner.report, ended=self.table.reload)

    def build(self) -> None:
        self.banner.clear()
        self._build_log.clear()
        self._shows_build = True
        self.build_button.setEnabled(False)
        task = Task(self._build).start(failed=self.banner.report, ended=self._end_build)
        self.progress.follow(task, "Sending Kumite to Docker")

    def _build(self, task: Task) -> None:
        def report(line: str, done: float) -> None:
            self._build_log.append(line)
            task.report("Building the image", done)
            self._logged.emit()

        with closing(docker_client()) as client:
            images.build_engine_image(client, report)

    def _end_build(self) -> None:
        self.build_button.setEnabled(True)
        self._check_image()

    def _check_image(self) -> None:
        show = self.image_note.setText
        Task(lambda _: image_state()).start(lambda state: show(" ".join(state[:2])), show)

    def _remember(self, addresses: list[str]) -> None:
        self._context.settings.engines = addresses[:_MOST_ATTACHED]
        self._context.save_settings()
        self._monitor.attached = [_remote(address) for address in addresses[:_MOST_ATTACHED]]
        self.table.reload()

    def _leave_build_log(self) -> None:
        self._shows_build = False
        self._show_choice()

    def _show_choice(self, *_: object) -> None:
        status: EngineStatus | None = self.table.current()
        self.watch_button.setEnabled(status is not None and status.engine.kind != DIAMBRA)
        self.stop_button.setEnabled(status is not None)
        self.forget_button.setVisible(status is not None and not status.engine.kind)
        engine_log = status.log if status else ()
        lines = self._build_log.copy() if self._shows_build else engine_log
        if (text := "\n".join(lines)) != self.log.toPlainText():
            self.log.setPlainText(text)
            self.log.verticalScrollBar().setValue(self.log.verticalScrollBar().maximum())


def _remote(address: str) -> instances.RunningEngine:
    return instances.RunningEngine(address, "", "", started=0)
