"""The widget that shows scenes, wherever they come from."""

from collections import deque
from collections.abc import Callable, Set

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.viewer.overlays import paint_scene
from kumite.gui.viewer.scene import DEFAULT_OVERLAYS, Overlay, Scene


class Viewer(QWidget):
    painted = Signal(object)  # the `Scene` that has just been drawn
    emptied = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.overlays: Set[Overlay] = DEFAULT_OVERLAYS
        self.filter: Callable[[Scene], Scene] = lambda scene: scene  # of what is drawn
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("The fight")
        self.setMinimumSize(480, 300)

    def show_scene(self, scene: Scene | None) -> None:
        self.scene = scene
        if scene is None:
            self.emptied.emit()
        self.update()

    def set_overlays(self, overlays: Set[Overlay]) -> None:
        self.overlays = overlays
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.scene is None:
                painter.fillRect(self.rect(), theme.colour(theme.STAGE))
                return
            paint_scene(painter, self.size(), self.filter(self.scene), self.overlays)
        self.painted.emit(self.scene)


class SceneFeed(QObject):
    """Carries scenes from any thread to the window's. A busy window gets only the newest."""

    arrived = Signal(object)
    _posted = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._newest: deque[Scene] = deque(maxlen=1)
        self._posted.connect(self.deliver, Qt.ConnectionType.QueuedConnection)

    def put(self, scene: Scene) -> None:
        self._newest.append(scene)
        self._posted.emit()

    def deliver(self) -> None:
        if self._newest:
            self.arrived.emit(self._newest.pop())
