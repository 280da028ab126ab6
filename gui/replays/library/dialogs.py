"""The library's two dialogs: tags, and the clean-up."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from PySide6.QtWidgets import QCheckBox, QWidget

from kumite.gui.context import Context
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import button, drop_down, label, line_edit, select
from kumite.gui.widgets.dialog import Dialog, Fields
from kumite.gui.widgets.layouts import STRETCH, column, row
from kumite.gui.widgets.task import LatestTask
from kumite.replays.library import Amount, CleanUp, ReplayLibrary, clean_tags, size_text
from kumite.replays.record import MatchRecord
from kumite.system.words import counted, matches_text

_AGES = {1: "A day", 7: "A week", 30: "A month", 91: "Three months", 365: "A year", 0: "Any age"}
_TAGS_HINTED = 12


class TagDialog(Dialog):
    """It edits the tags that all of the matches have, and leaves their others alone."""

    def __init__(self, records: Sequence[MatchRecord], known: list[str], parent: QWidget) -> None:
        super().__init__(parent, "Tags", min_width=440)
        self._shared = [tag for tag in records[0].tags if all(tag in r.tags for r in records)]
        self.text = line_edit("Tags", "comeback, for the paper")
        self.text.setText("".join(f"{tag}, " for tag in self._shared))
        in_use = f" In use: {', '.join(known[:_TAGS_HINTED])}." if known else ""
        save = button("Save", self.accept, "primary", default=True)
        heading = label(f"Tags of {matches_text([record.id for record in records])}", "heading")
        note = label(f"Put commas between them.{in_use}", "muted", wrap=True)
        buttons = row(STRETCH, button("Cancel", self.reject), save)
        self.setLayout(column(heading, self.text, note, buttons, margin=24))

    def changes(self) -> tuple[list[str], list[str]]:
        """Returns the tags to add, and those to remove."""
        wanted = clean_tags([self.text.text()])
        return wanted, [tag for tag in self._shared if tag not in wanted]


class CleanUpDialog(Dialog):
    """Shows what a clean-up would remove, and can be accepted only once that is known."""

    def __init__(self, context: Context, games: dict[str, str], parent: QWidget) -> None:
        super().__init__(parent, "Clean up", min_width=520)
        self._context = context
        self._loading = LatestTask()
        self.age = drop_down("Older than", _AGES)
        select(self.age, 30)
        self.game = drop_down("Game", {"": "All games"} | games)
        self.keep_results = QCheckBox(
            "Keep their results for the statistics; remove only the frames"
        )
        self.keep_marked = QCheckBox("Spare matches that have a tag or a bookmark")
        for box in (self.keep_results, self.keep_marked):
            box.setChecked(True)
            box.toggled.connect(self._load_preview)
        form = Fields()
        for title, choices in (("Older than", self.age), ("Game", self.game)):
            form.add(title, choices)
            choices.currentIndexChanged.connect(self._load_preview)
        self.preview, self._banner = label(wrap=True), Banner()
        self.preview.setMinimumHeight(56)
        self.go = button("Clean up", self.accept, "primary")
        cancel = button("Cancel", self.reject, default=True)
        heading = label("Clean up", "title"), label("Starred matches are always spared.", "muted")
        parts = (form, self.keep_results, self.keep_marked, self.preview, self._banner)
        buttons = row(STRETCH, cancel, self.go)
        self.setLayout(column(column(*heading, gap=2), *parts, buttons, gap=14, margin=24))
        self._load_preview()

    def _load_preview(self) -> None:
        days, context = self.age.currentData(), self._context
        self.plan = plan = CleanUp(
            datetime.now(UTC) - timedelta(days),
            self.game.currentData() or None,
            self.keep_results.isChecked(),
            self.keep_marked.isChecked(),
        )
        self.go.setEnabled(False)
        self._loading.run(
            lambda _: ReplayLibrary(context.store()).preview(plan),
            self._show_preview,
            self._banner.report,
        )

    def _show_preview(self, amounts: tuple[Amount, Amount]) -> None:
        old, deleted = amounts
        frames = "the frames of " if self.plan.keep_results else ""
        taken = [f"{counted(deleted.matches, 'match')} that you deleted"] if deleted.matches else []
        taken += [frames + counted(old.matches, "match")] if old.matches else []
        size = size_text(old.size + deleted.size)
        self.preview.setText(
            f"This removes {' and '.join(taken)}, and frees about {size}. It cannot be undone."
            if taken
            else "No match fits, so there is nothing to remove."
        )
        self.go.setEnabled(bool(taken))
