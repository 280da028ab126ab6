"""The library's two dialogs: tags, and the clean-up."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QWidget

from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import (
    STRETCH,
    button,
    column,
    drop_down,
    form_label,
    label,
    row,
    select,
)
from kumite.gui.widgets.task import LatestTask
from kumite.replays.library import Amount, CleanUp, ReplayLibrary, clean_tags, size_text
from kumite.replays.record import MatchRecord
from kumite.system.words import counted

_AGES = {"A day": 1, "A week": 7, "A month": 30, "Three months": 91, "A year": 365, "Any age": 0}
_TAGS_HINTED = 12


class TagDialog(QDialog):
    """It edits the tags that all of the matches have, and leaves their others alone."""

    def __init__(self, records: Sequence[MatchRecord], known: list[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Tags")
        self._shared = [tag for tag in records[0].tags if all(tag in r.tags for r in records)]
        self.text = QLineEdit("".join(f"{tag}, " for tag in self._shared))
        self.text.setAccessibleName("Tags")
        self.text.setPlaceholderText("comeback, for the paper")
        which = f"match {records[0].id}" if len(records) == 1 else counted(len(records), "match")
        in_use = f" In use: {', '.join(known[:_TAGS_HINTED])}." if known else ""
        save = button("Save", self.accept, "primary")
        save.setDefault(True)
        self.setLayout(
            column(
                label(f"Tags of {which}", "heading"),
                self.text,
                label(f"Put commas between them.{in_use}", "muted", wrap=True),
                row(STRETCH, button("Cancel", self.reject), save),
                margin=24,
            )
        )
        self.setMinimumWidth(440)

    def changes(self) -> tuple[list[str], list[str]]:
        """The tags to add, and those to take away."""
        wanted = clean_tags([self.text.text()])
        return wanted, [tag for tag in self._shared if tag not in wanted]


class CleanUpDialog(QDialog):
    """Says what a plan would take, and can be accepted only once it has."""

    def __init__(self, context: Context, games: dict[str, str], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Clean up")
        self._context = context
        self._loading = LatestTask()
        self.age, self.game = drop_down("Older than"), drop_down("Game")
        for title, days in _AGES.items():
            self.age.addItem(title, days)
        select(self.age, 30)
        for game, title in ({"": "All games"} | games).items():
            self.game.addItem(title, game)
        self.keep_results = QCheckBox(
            "Keep their results for the statistics; remove only the frames"
        )
        self.keep_marked = QCheckBox("Spare matches that have a tag or a bookmark")
        for box in (self.keep_results, self.keep_marked):
            box.setChecked(True)
            box.toggled.connect(self._load_preview)
        form = QFormLayout(horizontalSpacing=20, verticalSpacing=theme.GAP)
        for title, choices in (("Older than", self.age), ("Game", self.game)):
            form.addRow(form_label(title), choices)
            choices.currentIndexChanged.connect(self._load_preview)
        self.preview, self._banner = label(wrap=True), Banner()
        self.preview.setMinimumHeight(56)
        self.go = button("Clean up", self.accept, "primary")
        cancel = button("Cancel", self.reject)
        cancel.setDefault(True)
        heading = label("Clean up", "title"), label("Starred matches are always spared.", "muted")
        parts = (form, self.keep_results, self.keep_marked, self.preview, self._banner)
        buttons = row(STRETCH, cancel, self.go)
        self.setLayout(column(column(*heading, gap=2), *parts, buttons, gap=14, margin=24))
        self.setMinimumWidth(520)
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
