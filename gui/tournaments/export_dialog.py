"""Exports one tournament, or all results, as a web site, CSV or JSON."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from kumite.engine.registry import games
from kumite.gui.context import Context
from kumite.gui.viewer.offscreen import overlays_for_export
from kumite.gui.viewer.scene import DEFAULT_OVERLAYS
from kumite.gui.warm_up import warm_up
from kumite.gui.widgets.basics import label, line_edit, spin_box
from kumite.gui.widgets.files import ask_for_folder, ask_where_to_save, open_on_desktop
from kumite.gui.widgets.format_dialog import FormatDialog
from kumite.gui.widgets.layouts import STRETCH, row
from kumite.gui.widgets.task import Task
from kumite.matches.site.publishing import USUAL_VIDEOS, Publication, publish
from kumite.matches.tournaments.state import Tournament

# The title and description of each format, by its file's name. A site is a folder, and has none.
_FORMATS = {
    "": ("Web site", "Standings, agent pages, achievements and videos, for any web host."),
    "standings.csv": ("Standings (CSV)", "One line for each agent in each table."),
    "matches.csv": ("Matches (CSV)", "One line for each match."),
    "achievements.csv": ("Achievements (CSV)", "Each with its match and frame."),
    "results.json": ("Everything (JSON)", "Standings, matches and achievements in one file."),
}


class PublishDialog(FormatDialog):
    def __init__(
        self, context: Context, tournament: Tournament | None, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent, "Export results", _FORMATS)
        self._context, self._tournament = context, tournament.id if tournament else None
        self.title = line_edit("Title", tournament.name if tournament else "Kumite results")
        self.videos = spin_box("Videos", maximum=1000, value=USUAL_VIDEOS)
        self.videos.setFixedWidth(80)
        hint = label("of the matches that earned the most achievements", "muted")
        self._videos_row = row(self.videos, hint, STRETCH)
        self.fields.add("Title", self.title)
        self.fields.add("Videos", self._videos_row)
        scope = tournament.name if tournament else "Every leaderboard and tournament"
        self.arrange("Export results", scope, self.buttons)
        self.setMinimumSize(600, 420)
        self.show_format()

    def write(self, path: Path) -> None:
        context, file = self._context, Path(self.format.currentData())
        wanted = Publication(
            path,
            self._tournament,
            title=self.title.text().strip(),
            table=file.stem if file.suffix == ".csv" else "standings",
            videos=self.videos.value(),
            overlays=overlays_for_export(DEFAULT_OVERLAYS),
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

    def show_format(self) -> None:
        super().show_format()
        name = self.format.currentData()
        self.fields.setRowVisible(self.title, not name.endswith(".csv"))
        self.fields.setRowVisible(self._videos_row, not name)

    def ask_where(self) -> None:
        if name := self.format.currentData():
            ask_where_to_save(self, "Export results", f"kumite-{name}", self.write)
        else:
            ask_for_folder(self, "Choose an empty folder, or that of an earlier export", self.write)
