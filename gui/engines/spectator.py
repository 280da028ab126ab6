"""A window that shows what is played on a running engine, without disturbing it."""

import signal
import sys
from contextlib import suppress

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from kumite.engine.cpu import cpu_name
from kumite.engine.remote.launchers.connecting import REACH_SECONDS
from kumite.engine.remote.serving import codec
from kumite.engine.remote.serving.client import watch
from kumite.engine.remote.transport.link import Link
from kumite.gui.looks import agent_title
from kumite.gui.viewer.scene import DEFAULT_OVERLAYS, Overlay, RecentRows, Scene, SeatLabel
from kumite.gui.viewer.widget import SceneFeed, Viewer
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import action
from kumite.gui.widgets.layouts import Stack, column
from kumite.gui.widgets.table import EmptyState
from kumite.gui.widgets.task import Task, end_tasks


class SpectatorWindow(QWidget):
    def __init__(self, address: str, parent: QWidget | None = None) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._link = Link(address)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"Engine at {address} · Kumite")
        self.resize(1060, 620)
        self.banner = Banner(edge_to_edge=True)
        self.viewer = Viewer()
        self.viewer.set_overlays(DEFAULT_OVERLAYS - {Overlay.KEYS, Overlay.DECISION_TIME})
        advice = f"The fight shows here as soon as a program plays on {address}."
        self._stack = Stack(EmptyState("gamepad", "Nothing is being played", advice), self.viewer)
        self.setLayout(column(self.banner, self._stack, gap=0))
        action(self, "Close", "Esc", self.close)
        self._feed = SceneFeed(self)
        self._feed.arrived.connect(self._show)
        self._task = Task(self._follow).start(failed=self.banner.report)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._task.cancel()
        self._link.close()

    def _show(self, scene: Scene) -> None:
        self._stack.setCurrentWidget(self.viewer)
        self.viewer.show_scene(scene)

    def _follow(self, task: Task) -> None:
        # The link or the window may close at any moment.
        with suppress(ValueError, RuntimeError):
            self._link.reach(REACH_SECONDS, task.check)
            frame = 0
            for update in watch(self._link):
                task.check()
                if update.spec:
                    spec = codec.spec_from_json(update.spec)
                if update.spec or update.frame < frame:
                    recent = RecentRows(spec)
                frame, rows = update.frame, recent.add(codec.rows_from_bytes(spec, update.rows))
                pixels = np.frombuffer(update.picture, np.uint8)
                picture = pixels.reshape(spec.height, spec.width, 3)
                names = (agent_title(cpu_name(level)) if level else "Agent" for level in update.cpu)
                first, second = map(SeatLabel, names)
                self._feed.put(Scene(spec, frame, rows, picture, (first, second)))


def main(address: str) -> int:
    """Runs this window alone, for `kumite run -g`."""
    from kumite.gui.app import application

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    app = application()
    spectator = SpectatorWindow(address)
    spectator.show()
    code = app.exec()
    end_tasks(2)
    return code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
