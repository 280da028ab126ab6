"""The Export and Broadcast buttons of a tournament, and the dialogs that they open."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from kumite.gui.context import Context
from kumite.gui.tournaments.detail import TournamentDetail
from kumite.gui.widgets.basics import button
from kumite.matches.tournaments.state import Tournament

if TYPE_CHECKING:
    from kumite.gui.broadcast.dialog import BroadcastDialog
    from kumite.gui.tournaments.export_dialog import PublishDialog


class ResultSharing:
    """The dialogs are loaded when they are first wanted."""

    def __init__(self, context: Context, page: QWidget) -> None:
        self._context, self._page = context, page
        self.broadcast: BroadcastDialog | None = None

    def add_buttons(self, detail: TournamentDetail) -> None:
        self._detail = detail
        self.broadcast_button = button("Broadcast…", self._offer_broadcast, keys="Ctrl+B")
        detail.buttons.insertWidget(0, self.broadcast_button)
        detail.buttons.insertWidget(0, button("Export…", self.export_open, keys="Ctrl+E"))

    def export(self, tournament: Tournament | None = None) -> "PublishDialog":
        from kumite.gui.tournaments.export_dialog import PublishDialog

        dialog = PublishDialog(self._context, tournament, self._page)
        dialog.open()
        return dialog

    def export_open(self) -> "PublishDialog | None":
        standings = self._detail.standings
        return self.export(standings.tournament) if standings else None

    def work_in_progress(self) -> str:
        return "A broadcast is on air." if self.broadcast and self.broadcast.on_air else ""

    def shut_down(self) -> None:
        if self.broadcast is not None:
            self.broadcast.stop()
            self.broadcast.hide()

    def _offer_broadcast(self) -> None:
        if self.broadcast is None:
            from kumite.gui.broadcast.dialog import BroadcastDialog

            self.broadcast = BroadcastDialog(self._context, self._page)
            self.broadcast.on_air_changed.connect(self._show_on_air)
        if self._detail.standings:
            self.broadcast.offer(self._detail.standings.tournament)

    def _show_on_air(self, on_air: bool) -> None:
        self.broadcast_button.setText("● On air" if on_air else "Broadcast…")
