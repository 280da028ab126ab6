"""Exports a match, a range of it or a frame."""

import re
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from kumite.gui.context import Context
from kumite.gui.viewer.scene import chosen_overlays
from kumite.gui.warm_up import warm_up
from kumite.gui.widgets.basics import drop_down, label, select, spin_box
from kumite.gui.widgets.files import ask_where_to_save, open_on_desktop
from kumite.gui.widgets.format_dialog import FormatDialog
from kumite.gui.widgets.layouts import STRETCH, row
from kumite.gui.widgets.task import Task
from kumite.replays.library import size_text
from kumite.replays.replay import Replay
from kumite.replays.sharing.exporting import Export, ExportFormat, export, picture_size, usual_scale

_FORMATS = {
    ExportFormat.MP4: ("Video (MP4)", "With sound, where the game has it. Plays anywhere."),
    ExportFormat.GIF: ("Animation (GIF)", "Silent, and loops. Best for a few seconds."),
    ExportFormat.PNG: ("Picture (PNG)", "One frame."),
    ExportFormat.KUMITE: (
        "Replay file (.kumite)",
        "The whole match with its console, bookmarks and tags, for another Kumite to import.",
    ),
}
_SCALES = range(1, 5)


class ExportDialog(FormatDialog):
    """`frames` is the range that is chosen at first, and `frame` the frame for a picture."""

    def __init__(
        self,
        context: Context,
        replay: Replay,
        frames: range | None = None,
        frame: int = 0,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent, "Export", {form.value: texts for form, texts in _FORMATS.items()})
        self._context, self._replay = context, replay
        frames = frames or range(len(replay))
        self.first = self._frame_box("First frame", frames.start)
        self.last = self._frame_box("Last frame", frames.stop - 1)
        self.frame = self._frame_box("Frame", frame)
        self._length = label(role="muted")
        self._range = row(self.first, label("to"), self.last, self._length, STRETCH)
        self._single = row(self.frame, STRETCH)
        self.scale = drop_down("Size")
        for scale in _SCALES:
            width, height = picture_size(replay.header.spec, scale)
            self.scale.addItem(f"{width} \N{MULTIPLICATION SIGN} {height}", scale)
        self.overlays = QCheckBox("With the overlays that are switched on in the player")
        self.overlays.setChecked(True)
        self.fields.add("Frames", self._range)
        self.fields.add("Frame", self._single)
        self.fields.add("Picture", self.scale)
        self.fields.addRow("", self.overlays)
        names = " vs ".join(name[:60] for name in replay.record.names)
        self.arrange(f"Export match {replay.record.id}", names, self.buttons)
        self.setMinimumSize(540, 430)
        self.first.valueChanged.connect(self._show_length)
        self.last.valueChanged.connect(self._show_length)
        self.show_format()
        self._show_length()

    def write(self, path: Path) -> None:
        from kumite.gui.viewer.offscreen import overlays_for_export

        context, replay, form = self._context, self._replay, self._chosen_format()
        frames = {
            ExportFormat.PNG: range(self.frame.value(), self.frame.value() + 1),
            ExportFormat.KUMITE: None,
        }.get(form, self._chosen_range())
        overlays = overlays_for_export(chosen_overlays(context.settings.review_overlays))
        wanted = Export(
            path, frames, overlays if self.overlays.isChecked() else None, self.scale.currentData()
        )
        stage = f"Writing {path.name}"

        def work(task: Task) -> int:
            if form is not ExportFormat.KUMITE:
                warm_up(replay.header.spec, task)
            export(context.store(), replay, wanted, task.report)
            return path.stat().st_size

        def done(size: int) -> None:
            show = ("Open the folder", partial(open_on_desktop, path.parent))
            self.notice.tell(f"Saved {path.name} ({size_text(size)})", show)

        self.begin(work, stage, done)

    def _frame_box(self, name: str, value: int) -> QSpinBox:
        box = spin_box(name, maximum=max(len(self._replay) - 1, 0), value=value)
        box.setFixedWidth(90)
        return box

    def _chosen_format(self) -> ExportFormat:
        return ExportFormat(self.format.currentData())

    def _chosen_range(self) -> range:
        first, last = sorted((self.first.value(), self.last.value()))
        return range(first, last + 1)

    def show_format(self) -> None:
        super().show_format()
        form = self._chosen_format()
        self.fields.setRowVisible(self._range, form in (ExportFormat.MP4, ExportFormat.GIF))
        self.fields.setRowVisible(self._single, form is ExportFormat.PNG)
        for widget in (self.scale, self.overlays):
            self.fields.setRowVisible(widget, form is not ExportFormat.KUMITE)
        select(self.scale, min(usual_scale(self._replay.header.spec, form, True), _SCALES[-1]))

    def _show_length(self) -> None:
        frames = self._chosen_range()
        whole = ", the whole match" if len(frames) == len(self._replay) else ""
        self._length.setText(f"{len(frames) / self._replay.header.spec.frame_rate:.1f} s{whole}")

    def ask_where(self) -> None:
        record = self._replay.record
        names = "-vs-".join(re.sub(r"\W+", "-", name)[:30] for name in record.names)
        name = f"match-{record.id}-{names}{self._chosen_format()}"
        ask_where_to_save(self, "Export", name, self.write)
