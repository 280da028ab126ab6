"""The viewer with its controls and side panels: the base of the live view and the player."""

from collections.abc import Set
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QStackedWidget, QToolButton, QWidget

from kumite.gui.context import Context
from kumite.gui.studio.eye_panel import EyePanel
from kumite.gui.studio.inspector import Inspector
from kumite.gui.viewer.console import OutputConsole
from kumite.gui.viewer.move_list import MoveList
from kumite.gui.viewer.scene import (
    OVERLAY_TITLES,
    Overlay,
    Scene,
    chosen_overlays,
    offered_overlays,
)
from kumite.gui.viewer.style_filter import StyleFilter
from kumite.gui.viewer.widget import SceneFeed, Viewer
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import action, drop_down, label, rename, tool_button
from kumite.gui.widgets.layouts import Grow, column, frame, row
from kumite.matches.controls import SPEEDS

_PANEL_WIDTH = 310


class MatchView(QWidget):
    """A subclass puts scenes in `feed`, fills `middle`, and implements the commands."""

    panel_changed = Signal()

    def __init__(self, context: Context, leave_text: str) -> None:
        super().__init__()
        self.context = context
        self.viewer = Viewer()
        self.banner = Banner(edge_to_edge=True)
        self.style_filter = StyleFilter(self, self.viewer, context)
        self.style_filter.failed.connect(self.banner.report)
        self.console = OutputConsole()
        self.move_list = MoveList()
        self.eye = EyePanel()
        self.inspector = Inspector()
        self.panel: QWidget | None = None  # the one that is open
        self.feed = SceneFeed(self)
        self.feed.arrived.connect(self.show_scene)
        self.setFocusProxy(self.viewer)
        self._pinned: dict[str, bool] = {}

        self.leave_action = action(self, leave_text, "Ctrl+W", self.leave, "back")
        self.pause_action = action(self, "Pause", "Space", self.toggle_pause, "pause")
        self.step_action = action(self, "Next frame", ".", self.step, "step")
        action(self, "Slower", "[", partial(self._change_speed, -1))
        action(self, "Faster", "]", partial(self._change_speed, 1))
        speeds = {speed: f"{speed:g}\N{MULTIPLICATION SIGN}" for speed in SPEEDS}
        self.speed = drop_down("Speed", speeds, width=84)
        self.speed.setToolTip("Speed   [ and ]")
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed.setCurrentIndex(SPEEDS.index(1))
        self.speed.currentIndexChanged.connect(lambda place: self.set_speed(SPEEDS[place]))
        self._mute = action(self, "Mute", "M", self._toggle_mute, "sound")
        full_screen = action(
            self, "Full screen", "", context.full_screen_wanted.emit, "full-screen"
        )
        full_screen.setToolTip("Full screen   F11")

        self._panels = QStackedWidget()
        self._panel_title = label(role="heading")
        self._panel = frame(column(self._panel_title, self._panels, gap=6, margin=12), "bar")
        self._panel.setFixedWidth(_PANEL_WIDTH)
        self._panel.hide()
        self._panel_actions: dict[QWidget, QAction] = {}
        self._panel_openers: dict[QWidget, QToolButton] = {}
        self._panel_buttons = row(gap=2)
        self.add_panel(self.move_list, "Moves", "F2", "moves")
        self.add_panel(self.console, "Console", "F3", "console")
        self.add_panel(self.eye, "Agent's eye", "F5", "eye", "Eye")
        self.add_panel(self.inspector, "State", "F6", "state")

        leave, step = tool_button(self.leave_action, "Back"), tool_button(self.step_action, "Step")
        self.transport = row(leave, tool_button(self.pause_action), step, gap=2)
        self.middle = row(gap=8)
        ends = row(self._overlay_button(), tool_button(self._mute), tool_button(full_screen), gap=2)
        parts = self.transport, self.speed, Grow(self.middle), self._panel_buttons, ends
        bar = frame(row(*parts, gap=8, margin=4), "bar")
        self.stage = row(self.viewer, self._panel, gap=0)
        self._layout = column(self.banner, Grow(self.stage), bar, gap=0)
        self.setLayout(self._layout)
        context.settings_changed.connect(self._apply_settings)
        self._apply_settings()

    def leave(self) -> None:
        raise NotImplementedError

    def toggle_pause(self) -> None:
        raise NotImplementedError

    def step(self) -> None:
        raise NotImplementedError

    def set_speed(self, speed: float) -> None:
        raise NotImplementedError

    def show_scene(self, scene: Scene) -> None:
        if self.viewer.scene is None:
            self.offer_panel(self.move_list, any(each.moves for each in scene.spec.characters))
        self.viewer.show_scene(scene)
        self._fill_panel()

    def show_paused(self, paused: bool) -> None:
        text, icon_name = ("Play", "play") if paused else ("Pause", "pause")
        rename(self.pause_action, text, icon_name)

    def overlay_switches(self) -> dict[str, bool]:
        """Returns the setting that holds this view's overlays. Live play has one of its own."""
        return self.context.settings.review_overlays

    def pin_overlays(self, overlays: Set[Overlay]) -> None:
        """Switches these on for now, without changing the settings."""
        self._pinned = dict.fromkeys(overlays, True)
        self._apply_settings()

    def switch_overlay(self, overlay: Overlay) -> None:
        switches = self._pinned if overlay in self._pinned else self.overlay_switches()
        switches[overlay] = overlay not in self.viewer.overlays
        self.context.save_settings()

    def add_panel(
        self, panel: QWidget, title: str, keys: str, icon_name: str, short: str = ""
    ) -> None:
        """Adds a panel that can open beside the fight, and its button."""
        opener = action(self, title, keys, partial(self.toggle_panel, panel), icon_name)
        opener.setCheckable(True)
        self._panels.addWidget(panel)
        self._panel_actions[panel] = opener
        self._panel_openers[panel] = tool_button(opener, short)
        self._panel_buttons.addWidget(self._panel_openers[panel])

    def add_strip(self, strip: QWidget) -> None:
        """Adds a widget as wide as the window, between the fight and the controls."""
        self._layout.insertWidget(self._layout.count() - 1, strip)

    def show_panel(self, panel: QWidget | None) -> None:
        for each, opener in self._panel_actions.items():
            opener.setChecked(each is panel)
        self._panel.setVisible(panel is not None)
        if panel is not None:
            self._panel_title.setText(self._panel_actions[panel].text())
            self._panels.setCurrentWidget(panel)
        self.panel = panel
        self._fill_panel()
        self.panel_changed.emit()

    def toggle_panel(self, panel: QWidget) -> None:
        self.show_panel(None if panel.isVisible() else panel)

    def offer_panel(self, panel: QWidget, offered: bool) -> None:
        self._panel_actions[panel].setEnabled(offered)
        self._panel_openers[panel].setVisible(offered)
        if not offered and self.panel is panel:
            self.show_panel(None)

    def _fill_panel(self) -> None:
        if self.panel is self.move_list:
            self._list_moves()
        elif self.panel is self.inspector and self.viewer.scene is not None:
            self.inspector.show_scene(self.viewer.scene)

    @property
    def has_moves(self) -> bool:
        return self._panel_actions[self.move_list].isEnabled()

    def _list_moves(self) -> None:
        scene = self.viewer.scene
        if scene is None or not scene.spec.has("character"):
            self.move_list.show_fighters([])
            return
        seats = (1, 0) if scene.seats[1].keys and not scene.seats[0].keys else (0, 1)
        indices = [(seat, int(scene.row["character"][seat])) for seat in seats]
        roster = scene.spec.characters
        self.move_list.show_fighters([(s, roster[i]) for s, i in indices if 0 <= i < len(roster)])

    def _overlay_button(self) -> QToolButton:
        menu = QMenu(self)
        self.overlay_actions: dict[Overlay, QAction] = {}
        for overlay, title in OVERLAY_TITLES.items():
            switch = action(menu, title, "", partial(self.switch_overlay, overlay))
            switch.setCheckable(True)
            self.overlay_actions[overlay] = switch
        menu.addSeparator()
        menu.addActions([self.style_filter.switch, self.style_filter.chooser])

        def open_menu() -> None:
            self._offer_overlays()
            corner = QPoint(menu.sizeHint().width() - result.width(), menu.sizeHint().height() + 8)
            menu.popup(result.mapToGlobal(-corner))

        result = tool_button(action(self, "Overlays", "F4", open_menu, "layers"))
        return result

    def _offer_overlays(self) -> None:
        scene = self.viewer.scene
        offered = offered_overlays(scene.spec) if scene else frozenset(Overlay)
        for overlay, switch in self.overlay_actions.items():
            switch.setVisible(overlay in offered)

    def _change_speed(self, by: int) -> None:
        self.speed.setCurrentIndex(min(max(self.speed.currentIndex() + by, 0), len(SPEEDS) - 1))

    def _toggle_mute(self) -> None:
        self.context.settings.muted = not self.context.settings.muted
        self.context.save_settings()

    def _apply_settings(self) -> None:
        settings = self.context.settings
        text, icon_name = ("Unmute", "muted") if settings.muted else ("Mute", "sound")
        rename(self._mute, text, icon_name)
        self.viewer.set_overlays(chosen_overlays(self.overlay_switches() | self._pinned))
        for overlay, switch in self.overlay_actions.items():
            switch.setChecked(overlay in self.viewer.overlays)
