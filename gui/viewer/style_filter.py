"""Shows a viewer's fight through a style model, which paints on another thread."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from kumite.gui.context import Context
from kumite.gui.viewer.scene import Scene
from kumite.gui.viewer.widget import Viewer
from kumite.gui.widgets.basics import action
from kumite.gui.widgets.files import ask_for_file
from kumite.gui.widgets.task import Task
from kumite.system.processes import usable_cores

if TYPE_CHECKING:
    from kumite.engine.style import Style

_THREADS = min(max(usable_cores() - 2, 1), 4)  # the window and the match keep a core each


class StyleFilter(QObject):
    """One picture is painted at a time, always the newest. So a slow model shows fewer pictures,
    and slows neither the fight nor the overlays.
    """

    failed = Signal(str)

    def __init__(self, owner: QWidget, viewer: Viewer, context: Context) -> None:
        super().__init__(owner)
        self._owner, self._viewer, self._context = owner, viewer, context
        self.switch = action(owner, "Style", "F9", self._toggle)
        self.switch.setCheckable(True)
        self.chooser = action(owner, "Choose a style…", "Shift+F9", self._ask)
        self._model = ""  # in use, or none
        self._style: Style | None = None
        self._task: Task | None = None
        self._painted: Scene | None = None
        self._source: Scene | None = None  # of the last painting that was begun
        viewer.filter = self._filtered
        viewer.emptied.connect(self._forget)
        context.settings_changed.connect(self._apply_settings)
        self._apply_settings()

    def choose(self, model: str) -> None:
        self._model = ""  # the same file may have been made anew
        self._context.settings.style_model, self._context.settings.styled = model, True
        self.failed.emit("")
        self._context.save_settings()

    def _toggle(self) -> None:
        settings = self._context.settings
        if settings.styled or settings.style_model:
            settings.styled = not settings.styled
            self._context.save_settings()
        else:
            self.switch.setChecked(False)
            self._ask()

    def _ask(self) -> None:
        title = "Choose a style model"
        start = self._context.settings.style_model or str(Path.home())
        kinds = "ONNX models (*.onnx *.ONNX)"
        ask_for_file(self._owner, title, kinds, lambda path: self.choose(str(path)), start)

    def _apply_settings(self) -> None:
        settings = self._context.settings
        model = settings.style_model if settings.styled else ""
        self.switch.setChecked(bool(model))
        name = Path(settings.style_model).stem.replace("&", "&&")
        self.switch.setText(f"Style: {name}" if name else "Style")
        if model != self._model:
            self._model, self._style = model, None
            self._forget()

    def _forget(self) -> None:
        if self._task is not None:
            self._task.cancel()
        self._painted = self._source = None
        self._viewer.update()

    def _filtered(self, scene: Scene) -> Scene:
        """Hit boxes go with the picture that they were made for."""
        if self._model and self._task is None and scene is not self._source:
            self._paint(scene)
        if (painted := self._painted) is None:
            return scene
        return replace(scene, picture=painted.picture, boxes=painted.boxes)

    def _paint(self, scene: Scene) -> None:
        model, loaded = self._model, self._style

        def work(_: Task) -> tuple["Style", Scene]:
            from kumite.engine.style import Style

            style = loaded or Style(model, threads=_THREADS)
            return style, replace(scene, picture=style(scene.picture))

        self._source = scene
        self._task = Task(work).start(self._take, self._give_up, self._go_on)

    def _take(self, result: tuple["Style", Scene]) -> None:
        self._style, self._painted = result

    def _give_up(self, problem: str) -> None:
        self._context.settings.style_model, self._context.settings.styled = "", False
        self._context.save_settings()
        self.failed.emit(problem)

    def _go_on(self) -> None:
        self._task = None
        self._viewer.update()
