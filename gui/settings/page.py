"""Keys, gamepad buttons, volumes, backups, and where Kumite keeps its files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QPushButton, QSlider

from kumite.engine import pad
from kumite.engine.registry import GameEntry
from kumite.gui import theme
from kumite.gui.context import Context, Page, first_games
from kumite.gui.devices.controls import GamepadEvent, gamepad_title
from kumite.gui.devices.keyboard import RESERVED_KEYS, key_name
from kumite.gui.settings.backups import BackupCard
from kumite.gui.settings_file import BINDABLE, CONTROLS, DIRECTIONS, Device
from kumite.gui.viewer import glyphs
from kumite.gui.viewer.move_list import glyph_label
from kumite.gui.widgets.basics import button, drop_down, label
from kumite.gui.widgets.layouts import STRETCH, Grow, column, frame, row, scroll_area

_ADVICE = (
    "Choose a binding, then press its new key or button. Playing alone, you can use both sets."
)
_UNBINDABLE = ("start", "back", "guide", "stickup", "stickdown", "stickleft", "stickright")
_USUAL_BUTTONS = ("LP", "MP", "HP", "LK", "MK", "HK")
_USUAL_TITLES = [f"{s} {limb}" for limb in ("punch", "kick") for s in ("Light", "Medium", "Heavy")]


class Slot(NamedTuple):
    device: Device
    seat: int
    control: int


class SettingsPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.slots: dict[Slot, QPushButton] = {}
        self.sliders: dict[str, QSlider] = {}
        self.advice = label(_ADVICE, "muted", wrap=True)
        self._waiting: Slot | None = None
        self._plugged = label(role="muted", wrap=True)
        self._no_sound = label(role="muted", wrap=True)
        settings = context.settings
        self._volumes = column(label("Sound", "heading"), self._no_sound, margin=18, gap=8)
        self._volumes.addLayout(
            self._slider("Master", settings.volume, partial(setattr, settings, "volume"))
        )
        others = column(frame(self._volumes), self._gamepad_card(), STRETCH)
        self.backups = BackupCard(context)
        body = row(Grow(column(self.backups, self._bindings_card(), STRETCH), 7), Grow(others, 3))
        content = column(label("Settings", "title"), body, margin=theme.MARGIN)
        self.setLayout(column(scroll_area(content)))
        self._show_bindings()
        self._add_tracks(first_games())
        context.games_listed.connect(self._add_tracks)

    def take_gamepad(self, event: GamepadEvent) -> bool:
        if event.kind in ("plugged", "unplugged"):
            self._show_devices()
        if event.kind != "pressed" or self._waiting is None:
            return False
        if self._waiting.device == "gamepad" and event.name not in _UNBINDABLE:
            self._bind(self._waiting, event.name)
        else:
            self._wait_for(None)
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        slot = self._waiting
        if slot is None or watched is not self.slots[slot]:
            return False
        if event.type() == QEvent.Type.FocusOut:
            self._wait_for(None)
        if not isinstance(event, QKeyEvent):
            return False
        event.accept()  # which keeps it from being a shortcut
        if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            name = key_name(event)
            if name == "Esc":
                self._wait_for(None)
            elif name in RESERVED_KEYS:
                self.advice.setText(f"{name} is one of the window's shortcuts. Press another key.")
            elif slot.device == "keys" and name:
                self._bind(slot, name)
        return True

    def take_file(self, path: Path) -> None:
        self.context.restore_wanted.emit(path)

    def showEvent(self, event: QShowEvent) -> None:
        self.context.list_games()
        self._show_devices()

    def _bindings_card(self) -> QFrame:
        grid = QGridLayout()
        grid.setVerticalSpacing(4)
        devices: tuple[Device, ...] = ("keys", "gamepad")
        for control in range(len(BINDABLE)):
            grid.addLayout(row(*self._control_title(control), STRETCH, gap=8), control + 1, 0)
            slots = [Slot(d, seat, control) for seat in (0, 1) for d in devices]
            for place, slot in enumerate(slots, 1):
                self.slots[slot] = button("", partial(self._wait_for, slot))
                self.slots[slot].installEventFilter(self)
                grid.addWidget(self.slots[slot], control + 1, place)
                if control == 0:
                    heading = label(f"P{slot.seat + 1} {slot.device}")
                    heading.setStyleSheet(f"color: {theme.SEATS[slot.seat]}; font-weight: 600")
                    grid.addWidget(heading, 0, place, Qt.AlignmentFlag.AlignCenter)
                    grid.setColumnStretch(place, 1)
        top = row(label("Controls", "heading"), STRETCH, button("Reset", self._reset_bindings))
        return frame(column(top, self.advice, grid, gap=8, margin=18))

    def _control_title(self, control: int) -> tuple[QLabel, ...]:
        if control >= len(CONTROLS):
            switch = BINDABLE[control]
            return glyph_label(partial(glyphs.switch, switch, 22), switch), label(
                switch.capitalize()
            )
        index = control - len(DIRECTIONS)
        if index < 0:
            title = DIRECTIONS[control].capitalize()
            draw = partial(glyphs.direction, pad.move_of(1 << control), 22, theme.TEXT)
        elif index < len(_USUAL_BUTTONS):
            title = f"{index + 1}  {_USUAL_TITLES[index]}"
            draw = partial(glyphs.button, _USUAL_BUTTONS[index], index, 22, True)
        else:
            title = f"{index + 1}  Extra"
            draw = partial(glyphs.button, "Extra", index, 22, False)
        return glyph_label(draw, title), label(title)

    def _gamepad_card(self) -> QFrame:
        settings = self.context.settings
        first = drop_down("The first gamepad's seat")
        first.addItems(["The first gamepad plays P1", "The first gamepad plays P2"])
        first.setCurrentIndex(settings.first_gamepad_seat)
        first.activated.connect(self._seat_first_gamepad)
        change = partial(setattr, settings, "dead_zone")
        dead_zone = self._slider("Dead zone", settings.dead_zone, change, 5, 90)
        return frame(
            column(label("Gamepads", "heading"), self._plugged, first, dead_zone, margin=18)
        )

    def _slider(
        self, title: str, value: int, change: Callable[[int], None], low: int = 0, high: int = 100
    ) -> QGridLayout:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(low, high)
        slider.setSingleStep(5)
        slider.setValue(value)
        slider.setAccessibleName(title)
        self.sliders[title] = slider
        reading = label(f"{value}%", "muted")

        def apply(percent: int) -> None:
            reading.setText(f"{percent}%")
            change(percent)
            if not slider.isSliderDown():
                self.context.save_settings()

        slider.valueChanged.connect(apply)
        slider.sliderReleased.connect(self.context.save_settings)
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        grid.addWidget(label(title), 0, 0)
        grid.addWidget(reading, 0, 1, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(slider, 1, 0, 1, 2)
        return grid

    def _add_tracks(self, entries: list[GameEntry]) -> None:
        volumes = self.context.settings.track_volumes
        tracks = (track for e in entries if not e.problem for track in e.spec.sound_tracks)
        for track in dict.fromkeys(tracks):
            if (title := track.capitalize()) not in self.sliders:
                change = partial(volumes.__setitem__, track)
                self._volumes.addLayout(self._slider(title, volumes.get(track, 100), change))

    def _seat_first_gamepad(self, seat: int) -> None:
        self.context.settings.first_gamepad_seat = seat
        self.context.save_settings()
        self._show_devices()

    def _show_devices(self) -> None:
        lines = [f"P{seat + 1}: {name}" for seat, name in self.context.gamepads.plugged_in()]
        self._plugged.setText("\n".join(lines) or "None found. You can plug one in at any time.")
        self._no_sound.setText(self.context.speaker.problem)
        self._no_sound.setVisible(bool(self.context.speaker.problem))

    def _wait_for(self, slot: Slot | None) -> None:
        if slot is not None:
            self.slots[slot].setFocus()
        self._waiting = slot
        self.advice.setText(_ADVICE if slot is None else "Esc or the gamepad's Start cancels.")
        self._show_bindings()

    def _bind(self, slot: Slot, name: str) -> None:
        self.context.settings.rebind(slot.device, slot.seat, slot.control, name)
        self.context.save_settings()
        self._wait_for(None)

    def _reset_bindings(self) -> None:
        self.context.settings.reset_bindings()
        self.context.save_settings()
        self._wait_for(None)

    def _show_bindings(self) -> None:
        for slot, shown in self.slots.items():
            name = self.context.settings.bindings(slot.device, slot.seat)[slot.control]
            if slot == self._waiting:
                name = "Press a key…" if slot.device == "keys" else "Press a button…"
            elif slot.device == "gamepad":
                name = gamepad_title(name)
            shown.setText(name.replace("&", "&&"))
            control = BINDABLE[slot.control].replace("_", " ")
            shown.setAccessibleName(f"P{slot.seat + 1} {slot.device}, {control}: {name}")
