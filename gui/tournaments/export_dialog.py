"""Exports one tournament, or all results, as a web site, CSV or JSON."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from kumite.engine.registry import games
from kumite.gui.context import Context
from kumite.gui.viewer.offscreen import overlays_for_export
from kumite.gui.viewer.scene import DEFAULT_OVERLAYS
from kumite.gui.warm_up import warm_up
from kumite.gui.widgets.basics import STRETCH, button, drop_down, form_label, label, row
from kumite.gui.widgets.files import ask_for_folder, ask_where_to_save, open_on_desktop
from kumite.gui.widgets.task import Task
from kumite.gui.widgets.task_dialog import TaskDialog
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


class PublishDialog(TaskDialog):
    def __init__(
        self, context: Context, tournament: Tournament | None, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent, "Export results")
        self._context, self._tournament = context, tournament.id if tournament else None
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
        self.fields.addRow(form_label("Format"), self.format)
        self.fields.addRow("", self._about)
        self.fields.addRow(form_label("Title"), self.title)
        self.fields.addRow(form_label("Videos"), self._videos_row)
        self.export_button = button("Export…", self._ask_where, "primary")
        self.export_button.setDefault(True)
        scope = tournament.name if tournament else "Every leaderboard and tournament"
        buttons = row(STRETCH, button("Close", self.reject), self.export_button)
        self.arrange("Export results", scope, buttons)
        self.setMinimumSize(600, 420)
        self.format.currentIndexChanged.connect(self._show_format)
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
            return publish(context.store(), wanted, task.report)

        def done(left_out: list[str]) -> None:
            target = path / "index.html" if wanted.is_site else path.parent
            step = "Open the site" if wanted.is_site else "Open the folder"
            self.notice.tell(f"Saved {path.name}", (step, lambda: open_on_desktop(target)))
            self.banner.report("\n".join(left_out))

        self.begin(work, "Reading the results", done)

    def show_buttons(self) -> None:
        self.export_button.setEnabled(not self.writing)

    def _file_name(self) -> str:
        return _FORMATS[self.format.currentIndex()][1]

    def _show_format(self) -> None:
        self._about.setText(_FORMATS[self.format.currentIndex()][2])
        self.fields.setRowVisible(self.title, not self._file_name().endswith(".csv"))
        self.fields.setRowVisible(self._videos_row, not self._file_name())

    def _ask_where(self) -> None:
        if name := self._file_name():
            ask_where_to_save(self, "Export results", f"kumite-{name}", self.write)
        else:
            ask_for_folder(self, "Choose an empty folder, or that of an earlier export", self.write)
