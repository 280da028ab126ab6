"""Starts, watches and stops a broadcast. Closing the dialog leaves it on air."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cv2
from PySide6.QtCore import QSize, QStandardPaths, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QPlainTextEdit, QWidget

from kumite.engine.game import Picture
from kumite.engine.registry import games
from kumite.errors import KumiteError
from kumite.gui.broadcast.renderer import QtRenderer
from kumite.gui.context import Context
from kumite.gui.warm_up import warm_up
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import button, drop_down, label, line_edit, select
from kumite.gui.widgets.dialog import Fields
from kumite.gui.widgets.files import ask_where_to_save
from kumite.gui.widgets.layouts import STRETCH, column, container, row
from kumite.gui.widgets.task import Cancelled, Task
from kumite.matches.broadcast import destination
from kumite.matches.broadcast.director import Broadcast
from kumite.matches.broadcast.tournament_playlist import TournamentPlaylist
from kumite.matches.tournaments.state import Tournament
from kumite.system.files import expanded

FILE, SERVER = "A file", "Another RTMP server"

_PREVIEW = QSize(448, 252)
_PREVIEW_MS = 100


class BroadcastDialog(QDialog):
    on_air_changed = Signal(bool)

    def __init__(self, context: Context, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._context = context
        self._tournament_id = 0
        self._task: Task | None = None
        self._broadcast: Broadcast | None = None
        self._newest: Picture | None = None
        self.setWindowTitle("Broadcast")
        self._scope = label(role="muted", wrap=True)
        self.banner = Banner()
        self._settings = self._make_settings()
        self.preview = label("Off air", "rung")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setFixedSize(_PREVIEW + QSize(10, 10))  # with its padding
        self.log = QPlainTextEdit(readOnly=True, maximumBlockCount=500, tabChangesFocus=True)
        self.log.setAccessibleName("What has happened")
        self.log.setFixedWidth(_PREVIEW.width())
        self.start_button = button("Start", self._toggle, "primary", default=True)
        self._clock = QTimer(self, interval=_PREVIEW_MS)
        self._clock.timeout.connect(self._show_picture)
        heading = column(label("Broadcast", "title"), self._scope, gap=2)
        body = row(column(self._settings, STRETCH), column(self.preview, self.log), gap=24)
        note = label("A broadcast goes on when you close this.", "muted")
        buttons = row(note, STRETCH, button("Close", self.reject), self.start_button)
        self.setLayout(column(heading, body, self.banner, buttons, gap=16, margin=24))
        self.resize(960, 560)
        self._show_kind()

    @property
    def on_air(self) -> bool:
        return self._task is not None

    def offer(self, tournament: Tournament) -> None:
        """Opens the dialog for this tournament, or for the one that is on air."""
        if not self.on_air:
            self._tournament_id = tournament.id
            self._scope.setText(f"{tournament.name}: its matches in order, at real speed.")
            self.title.setPlaceholderText(tournament.name)
            self._suggest_file()
        self.show()
        self.raise_()

    def stop(self) -> None:
        if self._task is not None:
            self.start_button.setEnabled(False)
            self._task.cancel()
            if self._broadcast is not None:
                self._broadcast.stop()

    def _make_settings(self) -> QWidget:
        self.kind = drop_down("Send to")
        self.kind.addItems([FILE, *destination.PRESETS, SERVER])
        self.kind.currentIndexChanged.connect(self._show_kind)
        self.file, self.title = line_edit("File"), line_edit("Title")
        self.address = line_edit("Address", "rtmp://host/live")
        self.key = line_edit("Stream key", "Leave empty to use the stored key")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.remember = QCheckBox("Keep the key in the system's keyring")
        self.remember.setChecked(True)
        self.quality = drop_down("Quality")
        for name, quality in destination.QUALITIES.items():
            self.quality.addItem(f"{name}, up to {quality.kilobits / 1000:g} Mbit/s", name)
        select(self.quality, destination.USUAL_QUALITY)
        self._file_row = row(self.file, button("Choose…", self._ask_where))
        self._form = Fields()
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.add("Send to", self.kind)
        self._form.add("File", self._file_row)
        for field in (self.address, self.key, self.remember, self.quality, self.title):
            self._form.add(field.accessibleName(), field)
        return container(self._form)

    def _show_kind(self) -> None:
        kind = self.kind.currentText()
        self.key.clear()  # one server's key is not for another
        self._form.setRowVisible(self._file_row, kind == FILE)
        self._form.setRowVisible(self.address, kind == SERVER)
        for field in (self.key, self.remember):
            self._form.setRowVisible(field, kind != FILE)
        self._name_the_button()

    def _name_the_button(self) -> None:
        start = "Record" if self.kind.currentText() == FILE else "Go live"
        self.start_button.setText("Stop" if self.on_air else start)

    def _suggest_file(self) -> None:
        videos = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.MoviesLocation)
        folder = Path(videos) if Path(videos).is_dir() else Path.home()
        self.file.setText(str(folder / time.strftime("kumite-%Y%m%d-%H%M%S.mp4")))

    def _ask_where(self) -> None:
        name = Path(self.file.text()).name or "kumite.mp4"
        ask_where_to_save(self, "Record to", name, lambda path: self.file.setText(str(path)))

    def _toggle(self) -> None:
        if self.on_air:
            self.stop()
            return
        self.banner.clear()
        try:
            work = self._work()
        except KumiteError as error:
            self.banner.report(str(error))
            return
        self._task = Task(work)
        self._task.progressed.connect(self._note)
        self._task.start(failed=self.banner.report, ended=self._end)
        self._show_state()

    def _work(self) -> Callable[[Task], None]:
        kind, key = self.kind.currentText(), self.key.text()
        file = str(expanded(self.file.text().strip()).absolute())  # never taken for a server
        where = {FILE: file, SERVER: self.address.text()}.get(kind, kind)
        if kind != FILE:
            destination.required_server(where)
        remember, title = key and self.remember.isChecked(), self.title.text().strip()
        quality = destination.QUALITIES[self.quality.currentData()]
        tournament_id = self._tournament_id

        def work(task: Task) -> None:
            def tell(news: str) -> None:
                with suppress(Cancelled):  # `stop` ends the broadcast in good order
                    task.report(news)

            target, store = destination.destination_of(where, key), self._context.store()
            if remember:
                try:
                    destination.keep_key(where, key)
                except KumiteError as error:
                    tell(f"The key was not kept. {error}")
            for game in games():
                warm_up(game.spec, task)
            playlist = TournamentPlaylist(store, tournament_id)
            playlist.title = title or playlist.title
            broadcast = Broadcast(store, playlist, target, quality, QtRenderer(), tell, self._see)
            self._broadcast = broadcast
            task.check()
            broadcast.run()

        return work

    def _see(self, picture: Picture) -> None:
        self._newest = picture

    def _note(self, news: str) -> None:
        self.log.appendPlainText(f"{time.strftime('%H:%M:%S')}  {news}")

    def _end(self) -> None:
        if self._broadcast is not None:
            self._note(f"Ended. Matches shown: {len(self._broadcast.shown)}")
        self._task = self._broadcast = self._newest = None
        self.preview.setText("Off air")
        if self.banner.text():
            self.show()
        else:
            self._suggest_file()
        self._show_state()

    def _show_state(self) -> None:
        self._settings.setEnabled(not self.on_air)
        self.start_button.setEnabled(True)
        self._name_the_button()
        if self.on_air:
            self.preview.setText("Starting…")
            self._clock.start()
        else:
            self._clock.stop()
        self.on_air_changed.emit(self.on_air)

    def _show_picture(self) -> None:
        picture, self._newest = self._newest, None
        if picture is not None and self.isVisible():
            size = _PREVIEW * self.devicePixelRatioF()
            width, height = size.width(), size.height()
            small = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
            image = QImage(small.data, width, height, 3 * width, QImage.Format.Format_RGB888)
            image.setDevicePixelRatio(self.devicePixelRatioF())
            self.preview.setPixmap(QPixmap.fromImage(image))
