"""Exports one tournament, or all results, as a web site, CSV or JSON."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from kumite.engine.registry import games
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.viewer.offscreen import overlays_for_export
from kumite.gui.viewer.scene import DEFAULT_OVERLAYS
from kumite.gui.warm_up import warm_up
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import STRETCH, button, column, drop_down, form_label, label, row
from kumite.gui.widgets.files import ask_where_to_save
from kumite.gui.widgets.notice import Notice
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.matches.site.publishing import USUAL_VIDEOS, Publication, publish
from kumite.matches.tournaments.state import Tournament

# Each one's title, its file's name (none for a folder), and what it is.
_FORMATS = (
    ("Web site", "", "Standings, agent pages, achievements and videos, for any web host."),
    ("Standings (CSV)", "standings.csv", "One line for each agent in each table."),
    ("Matches (CSV)", "matches.csv", "One line for each match."),
    ("Achievements (CSV)", "achievements.csv", "Each with its match and frame."),
    ("Everything (JSON)", "results.json", "Standings, matches and achievements in one file."),
)


class PublishDialog(QDialog):
    def __init__(
        self, context: Context, tournament: Tournament | None, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self._context, self._tournament = context, tournament.id if tournament else None
        self.setWindowTitle("Export results")
        self.format = drop_down("Format")
        self.format.addItems([title for title, _, _ in _FORMATS])
        self._about = label(role="muted", wrap=True)
        self.title = QLineEdit(placeholderText=tournament.name if tournament else "Kumite results")
        self.title.setAccessibleName("Title")
        self.videos = QSpinBox(maximum=1000, value=USUAL_VIDEOS)
        self.videos.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.videos.setAccessibleName("Videos")
        self.videos.setFixedWidth(80)
        hint = label("of the matches that earned the most achievements", "muted")
        self._videos_row = row(self.videos, hint, STRETCH)
        self._form = QFormLayout(horizontalSpacing=20, verticalSpacing=theme.GAP)
        self._form.addRow(form_label("Format"), self.format)
        self._form.addRow("", self._about)
        self._form.addRow(form_label("Title"), self.title)
        self._form.addRow(form_label("Videos"), self._videos_row)
        self.banner, self.notice, self._progress = Banner(), Notice(), TaskProgress()
        self.export_button = button("Export…", self._ask_where, "primary")
        self.export_button.setDefault(True)
        scope = tournament.name if tournament else "Every leaderboard and tournament"
        heading = column(label("Export results", "title"), label(scope, "muted", True), gap=2)
        buttons = row(STRETCH, button("Close", self.reject), self.export_button)
        parts = (heading, self._form, STRETCH, self.banner, self.notice, self._progress, buttons)
        self.setLayout(column(*parts, gap=16, margin=24))
        self.setMinimumSize(600, 420)
        self.format.currentIndexChanged.connect(self._show_format)
        self.finished.connect(lambda _: self._progress.cancel())
        self._show_format()

    def write(self, path: Path) -> None:
        context, table = self._context, Path(self._file_name()).stem
        wanted = Publication(
            *(path, self._tournament, self.title.text().strip()),
            table if self._file_name().endswith(".csv") else "standings",
            self.videos.value(),
            overlays_for_export(DEFAULT_OVERLAYS),
        )

        def work(task: Task) -> list[str]:
            for game in games() if wanted.is_site else ():
                warm_up(game.spec, task)
            return publish(context.store(), wanted, task.stage)

        def done(left_out: list[str]) -> None:
            target = QUrl.fromLocalFile(path / "index.html" if wanted.is_site else path.parent)
            step = "Open the site" if wanted.is_site else "Open the folder"
            self.notice.tell(f"Saved {path.name}", (step, lambda: QDesktopServices.openUrl(target)))
            self.banner.report("\n".join(left_out))

        self.banner.clear()
        self.notice.clear()
        self.export_button.setEnabled(False)
        task = Task(work)
        task.succeeded.connect(done)
        task.failed.connect(self.banner.report)
        task.ended.connect(self._allow_another)
        self._progress.follow(task.start(), "Reading the results")

    def _allow_another(self) -> None:
        self.export_button.setEnabled(True)

    def _file_name(self) -> str:
        return _FORMATS[self.format.currentIndex()][1]

    def _show_format(self) -> None:
        self._about.setText(_FORMATS[self.format.currentIndex()][2])
        self._form.setRowVisible(self.title, not self._file_name().endswith(".csv"))
        self._form.setRowVisible(self._videos_row, not self._file_name())

    def _ask_where(self) -> None:
        if name := self._file_name():
            ask_where_to_save(self, "Export results", f"kumite-{name}", self.write)
            return
        dialog = QFileDialog(self, "Choose an empty folder, or that of an earlier export")
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(lambda chosen: self.write(Path(chosen)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
