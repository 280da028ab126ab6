"""The Containers panel: the engines and agents that run, and the engine's image."""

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
from kumite.gui.engines.status import Monitor, Status
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import action, button, label, line_edit, log_view
from kumite.gui.widgets.confirm_dialog import ConfirmDialog
from kumite.gui.widgets.layouts import Grow, column, frame, row
from kumite.gui.widgets.table import Column, EmptyState, SearchTable, from_list, row_text
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.system.containers import images
from kumite.system.containers.daemon import docker_client
from kumite.system.containers.state import ImageState, image_state

_REFRESH_MS = 1000
_BUILD_LINES = 500
_MOST_ATTACHED = 8
_COLUMNS = (
    Column("Name", lambda status: status.title),
    Column("Runs in", lambda status: status.place, 170, theme.MUTED),
    Column("Started by", lambda status: status.purpose, colour=theme.MUTED),
    Column("State", lambda status: status.state, 210),
    Column("Memory", lambda status: _megabytes(status.memory), 100, numeric=True),
)


def _megabytes(memory: int | None) -> str:
    return "" if memory is None else f"{memory / 2**20:,.0f} MB"


class EnginesPanel(QWidget):
    """It polls only while it is on screen. The page that holds it calls `shut_down`."""

    _logged = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._monitor = Monitor()
        self._monitor.attached = [*map(_remote, filter(is_address, context.settings.engines))]
        self._build_log: deque[str] = deque(maxlen=_BUILD_LINES)
        self._shows_build = False
        self._logged.connect(self._show_choice)
        self.banner = Banner()
        advice = "Engines and agents show here while they run in a container or a process."
        nothing = EmptyState("layers", "Nothing is running", advice)
        fetch = from_list(self._monitor.statuses, row_text(_COLUMNS))
        self.table = SearchTable(_COLUMNS, fetch, nothing, "Search", lambda status: status.key)
        self.table.opened.connect(self.watch)
        self.table.loaded.connect(self._show_choice)
        self.table.view.clicked.connect(self._leave_build_log)
        self.table.view.selectionModel().currentChanged.connect(self._show_choice)
        self.address = line_edit("Address of an engine", "Another engine's HOST:PORT", width=220)
        self.address.returnPressed.connect(self.attach)
        self.watch_button = button("Watch", self.watch)
        self.stop_button = button("Stop", self.stop, keys="Ctrl+.")
        self.forget_button = button("Forget", self.forget)
        attach_button = button("Attach", self.attach)
        buttons = (self.watch_button, self.stop_button, self.forget_button)
        self.table.bar.addLayout(row(*buttons, self.address, attach_button, gap=8))
        self.log = log_view("Log")
        self.log.setPlaceholderText("The log of the chosen one")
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
        self._timer.timeout.connect(self.table.refresh)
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
        if (status := self.table.current()) and status.engine:
            known = self._context.settings.engines
            self._remember([address for address in known if address != status.engine.address])

    def stop(self) -> None:
        status: Status | None = self.table.current()
        if status is not None and status.warning:
            question = ConfirmDialog(self, f"Stop {status.title}?", status.warning, "Stop")
            question.accepted.connect(lambda: self._stop(status))
            question.open()
        elif status is not None:
            self._stop(status)

    def _stop(self, status: Status) -> None:
        self.banner.clear()
        Task(lambda _: status.stop()).start(failed=self.banner.report, ended=self.table.reload)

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
        Task(lambda _: image_state()).start(self._show_image, self.image_note.setText)

    def _show_image(self, state: ImageState) -> None:
        self.image_note.setText(f"{state.docker} {state.image}")
        self.image_note.setStyleSheet(f"color: {theme.STAR}" if state.is_outdated else "")
        rebuilds = state.built or state.is_outdated
        self.build_button.setText("Rebuild image" if rebuilds else "Build image")

    def _remember(self, addresses: list[str]) -> None:
        self._context.settings.engines = addresses[:_MOST_ATTACHED]
        self._context.save_settings()
        self._monitor.attached = [_remote(address) for address in addresses[:_MOST_ATTACHED]]
        self.table.reload()

    def _leave_build_log(self) -> None:
        self._shows_build = False
        self._show_choice()

    def _show_choice(self, *_: object) -> None:
        status: Status | None = self.table.current()
        engine = status.engine if status else None
        self.watch_button.setEnabled(engine is not None and engine.kind != DIAMBRA)
        self.stop_button.setEnabled(status is not None)
        self.forget_button.setVisible(engine is not None and not engine.kind)
        engine_log = status.log if status else ()
        lines = self._build_log.copy() if self._shows_build else engine_log
        if (text := "\n".join(lines)) != self.log.toPlainText():
            self.log.setPlainText(text)
            self.log.verticalScrollBar().setValue(self.log.verticalScrollBar().maximum())


def _remote(address: str) -> instances.RunningEngine:
    return instances.RunningEngine(address, "", "", started=0)
