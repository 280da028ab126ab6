"""The list of matches, with all that can be done to them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QShowEvent
from PySide6.QtWidgets import QFileDialog, QMenu, QPushButton, QWidget

from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.replays.library.dialogs import CleanUpDialog, TagDialog
from kumite.gui.replays.library.importer import Importer
from kumite.gui.replays.library.listing import MatchList, Totals
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import action, button, label, rename
from kumite.gui.widgets.layouts import STRETCH, column, row
from kumite.gui.widgets.notice import Notice
from kumite.gui.widgets.table import EmptyState
from kumite.gui.widgets.task import Slot, Task, TaskProgress, TaskQueue
from kumite.replays.library import KEPT_DELETED, CleanUp, ReplayLibrary, size_text
from kumite.replays.replay import Replay
from kumite.replays.store import Query
from kumite.system.words import counted, matches_text


def _button_for(command: QAction, role: str = "") -> QPushButton:
    result = button(command.text(), command.trigger, role)

    def follow() -> None:
        result.setText(command.text())
        result.setToolTip(command.toolTip())
        result.setEnabled(command.isEnabled())

    command.changed.connect(follow)
    follow()
    return result


class LibraryView(QWidget):
    watch_wanted = Signal(int)  # a match's id

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._undoable: list[list[int]] = []
        self._changes = TaskQueue()
        nothing = EmptyState(
            "replays",
            "No replays yet",
            "Every match is recorded. You can also drop a .kumite or .diambra file here.",
            ("Play a match", lambda: context.page_wanted.emit("Play")),
        )
        self.table = MatchList(context, nothing)
        self.banner, self.progress = Banner(), TaskProgress()
        self.notice, self.narrowing = Notice(), Notice()
        self.importer = Importer(context, self.banner)
        self.importer.finished.connect(self._show_imported)
        self._totals, self._chosen = label(role="muted"), label(role="muted")
        self.watch = action(self, "Watch", "", self._watch)
        self.star = action(self, "Star", "S", self._toggle_stars)
        self.tag = action(self, "Tags…", "T", self._edit_tags)
        self.export = action(self, "Export…", "Ctrl+E", self._export)
        self.learn = action(self, "Learn…", "Ctrl+L", self._learn)
        self.delete = action(self, "Delete", "Del", self._delete_or_restore)
        self.delete.setShortcuts([QKeySequence("Del"), QKeySequence("Ctrl+Backspace")])
        self.undo = action(self, "Undo", "Ctrl+Z", self._undo)
        self.clean_up = action(self, "Clean up…", "Ctrl+Shift+Del", self._plan_clean_up)
        opening = action(self, "Import…", "Ctrl+O", self._choose_files)
        self._for_chosen = (self.star, self.tag, self.export, self.learn, self.delete)
        heading = row(label("Replays", "title"), STRETCH, self._totals)
        for command in (self.clean_up, opening):
            heading.addWidget(_button_for(command))
        buttons = (*map(_button_for, self._for_chosen), _button_for(self.watch, "primary"))
        news = (self.banner, self.progress, self.importer, self.narrowing)
        foot = row(self._chosen, STRETCH, *buttons)
        margin = theme.MARGIN, theme.MARGIN, theme.MARGIN, 16
        self.setLayout(column(heading, *news, self.table, self.notice, foot, margin=margin))
        self.setFocusProxy(self.table.view)
        self._connect_table()
        context.matches_changed.connect(self._refresh)
        self._show_choice()

    def show_matches(self, query: Query, caption: str = "") -> None:
        self.notice.clear()
        self.narrowing.tell(caption, ("Show all matches", lambda: self.show_matches(Query())))
        self.table.show_only(query)

    def showEvent(self, event: QShowEvent) -> None:
        self.table.refresh()

    def _connect_table(self) -> None:
        view = self.table.view
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._show_menu)
        view.clicked.connect(self._star_if_hit)
        view.selectionModel().selectionChanged.connect(self._show_choice)
        self.table.opened.connect(lambda record: self.watch_wanted.emit(record.id))
        self.table.loaded.connect(self._show_choice)
        self.table.counted.connect(self._show_totals)

    def _refresh(self) -> None:
        if self.isVisible():
            self.table.refresh()

    def _show_totals(self, totals: Totals) -> None:
        self._totals.setText(
            f"{counted(totals.stored, 'match')} · {size_text(totals.disk_use)} on disk"
        )
        self._show_choice()

    def _show_choice(self) -> None:
        chosen, deleted = self.table.selected(), self.table.query.deleted
        for command in (self.star, self.tag, self.learn, self.delete):
            command.setEnabled(bool(chosen))
        for command in (self.watch, self.export):
            command.setEnabled(len(chosen) == 1)
        rename(self.star, "Unstar" if chosen and all(each.starred for each in chosen) else "Star")
        rename(self.delete, "Restore" if deleted else "Delete")
        facts = [
            f"{self.table.totals.shown:,} found" if self.table.narrowed else "",
            f"{len(chosen):,} selected" if len(chosen) > 1 else "",
            f"kept for {KEPT_DELETED.days} days, or until a clean-up" if deleted else "",
        ]
        self._chosen.setText(" · ".join(filter(None, facts)))

    def _show_menu(self, place: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([self.watch, *self._for_chosen])
        menu.popup(self.table.view.viewport().mapToGlobal(place))

    def _change(self, change: Callable[[ReplayLibrary], object], then: Slot = None) -> None:
        def work(_: Task) -> object:
            return change(ReplayLibrary(self._context.store()))

        self.banner.clear()
        self._changes.run(work, then, self.banner.report, self._context.matches_changed)

    def _chosen_ids(self) -> list[int]:
        return [record.id for record in self.table.selected()]

    def _watch(self) -> None:
        self.watch_wanted.emit(self._chosen_ids()[0])

    def _star_if_hit(self, index: QModelIndex) -> None:
        if index.column() == 0:
            record = self.table.items[index.row()]
            self._change(lambda library: library.star([record.id], not record.starred))

    def _toggle_stars(self) -> None:
        ids, starred = self._chosen_ids(), all(each.starred for each in self.table.selected())
        self._change(lambda library: library.star(ids, not starred))

    def _edit_tags(self) -> None:
        ids = self._chosen_ids()
        dialog = TagDialog(self.table.selected(), self.table.totals.tags, self)

        def save() -> None:
            changes = dialog.changes()
            self._change(lambda library: library.tag(ids, *changes))

        dialog.accepted.connect(save)
        dialog.open()

    def _delete_or_restore(self) -> None:
        ids = self._chosen_ids()
        if self.table.query.deleted:
            self._restore(ids)
            return

        def offer_undo(deleted: list[int]) -> None:
            if len(deleted) < len(ids):
                self.banner.report("A match that is being played can be deleted once it has ended.")
            if deleted:
                self._undoable.append(deleted)
                self.notice.tell(f"Deleted {matches_text(deleted)}.", ("Undo", self._undo))

        self._change(lambda library: library.delete(ids), offer_undo)

    def _undo(self) -> None:
        if self._undoable:
            self._restore(self._undoable.pop())

    def _restore(self, ids: list[int]) -> None:
        self._change(
            lambda library: library.restore(ids),
            lambda _: self.notice.tell(f"Restored {matches_text(ids)}."),
        )

    def _export(self) -> None:
        from kumite.gui.replays.export_dialog import ExportDialog

        context, (match_id,) = self._context, self._chosen_ids()

        def show(replay: Replay) -> None:
            ExportDialog(context, replay, None, len(replay) - 1, self).open()

        Task(lambda _: context.store().replay(match_id)).start(show, self.banner.report)

    def _learn(self) -> None:
        from kumite.gui.replays.learn_dialog import LearnDialog

        LearnDialog(self._context, self.table.selected(), self).open()

    def _choose_files(self) -> None:
        dialog = QFileDialog(self, "Import replays", "", "Replays (*.kumite *.diambra)")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(lambda names: self.importer.add(*map(Path, names)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _show_imported(self, news: str, match_id: int) -> None:
        self.show_matches(Query())
        self.notice.tell(news)
        if match_id:
            self.watch_wanted.emit(match_id)

    def _plan_clean_up(self) -> None:
        dialog = CleanUpDialog(self._context, self.table.totals.games, self)
        dialog.accepted.connect(lambda: self._clean_up(dialog.plan))
        dialog.open()

    def _clean_up(self, plan: CleanUp) -> None:
        context, stage = self._context, "Cleaning up"
        self._undoable.clear()
        self.notice.clear()

        def clean_up(task: Task) -> int:
            from kumite.matches.achievements.awards import check_matches

            if plan.keep_results:  # achievements can be found only while the frames are there
                check_matches(context.store(), task.report)
            return ReplayLibrary(context.store()).clean_up(plan, task.report)

        def done(freed: int) -> None:
            self.notice.tell(f"Freed {size_text(freed)}.")

        task = Task(clean_up).start(done, self.banner.report, context.matches_changed)
        self.progress.follow(task, stage)
