"""The live view of a match."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QPushButton, QWidget

from kumite.engine.pad import SWITCHES
from kumite.engine.spec import Mode
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.devices.controls import GamepadEvent
from kumite.gui.devices.keyboard import key_name, physical_key
from kumite.gui.devices.navigation import navigate
from kumite.gui.play.drill import DrillMatch, DrillPanel
from kumite.gui.play.live_match import LiveMatch
from kumite.gui.play.loading_card import LoadingCard
from kumite.gui.play.menu import Choice, MatchMenu, Offer, centre_over
from kumite.gui.play.menu_offers import MenuOffers, seat_command
from kumite.gui.play.practice import PracticeMatch, PracticePanel
from kumite.gui.play.profile import special_button_help
from kumite.gui.play.results import ResultPanel
from kumite.gui.play.side_panel import SidePanel
from kumite.gui.play.switch_bar import SwitchBar
from kumite.gui.studio.match_view import MatchView
from kumite.gui.studio.takeover import Countdown
from kumite.gui.viewer.scene import Overlay, Scene, SeatLabel
from kumite.gui.widgets.basics import ShortLabel, action, rename, tool_button
from kumite.gui.widgets.layouts import row
from kumite.gui.widgets.task import LatestTask, Task
from kumite.matches.controls import SPEEDS
from kumite.matches.drill import Drill
from kumite.matches.request import MatchRequest, fresh_seed

_REPORT_MS = 100  # between updates of the console and the status line
_START_SAVED = "Saved. The next match starts here."


class FightView(MatchView):
    left = Signal(object)  # the `LiveMatch` that was on screen, or None
    ended = Signal(object)  # a `LiveMatch` that is over or never began, whatever the reason

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Change fighters")
        self.match: LiveMatch | None = None
        self.task: Task | None = None
        self._unfinished: set[LiveMatch] = set()  # one that was left may still have to be saved
        self._shown_unsaved: LiveMatch | None = None
        self._keeps_seed = False
        self._saving_start = LatestTask()
        self._console_offered = False
        self.menu = MatchMenu()
        self._offers = MenuOffers(context, self.resume, self.rematch, self.leave, self.change_hands)
        self.loading = LoadingCard()
        self.progress = self.loading.progress
        self.progress.cancelled.connect(self.leave)
        self.countdown = Countdown(self.viewer)
        self.countdown.finished.connect(self.resume)
        self._counts_in = False
        self.is_for_the_ladder = False  # of rivals
        self._over_the_fight = row(self.menu)
        centre_over(self.viewer, self._over_the_fight, self.loading)
        self.result_panel = ResultPanel(context)
        self.drill_panel = DrillPanel(self._skip_moment, self._end_drill)
        self.practice_panel = PracticePanel(context)
        self.practice_panel.used.connect(self._return_to_practice)
        self._side = SidePanel(self.result_panel, self.drill_panel, self.practice_panel)
        self.stage.addWidget(self._side)
        self.panel_changed.connect(self.eye.show_live)
        self.viewer.installEventFilter(self)
        action(self, "Menu", "Esc", self.toggle_menu)
        self._menu_action = action(self, "Menu", "", self.toggle_menu, "more")
        self._menu_action.setToolTip("Menu   Esc")  # which also works when this is greyed out
        self.transport.addWidget(tool_button(self._menu_action))
        practice = self.practice_panel
        action(self, "Record the dummy", "F7", partial(self._practise, practice.record_button))
        action(self, "Reset the position", "F8", partial(self._practise, practice.reset_button))
        self.panel_changed.connect(self._update_side)
        action(self, "Rematch", "Ctrl+R", self.rematch)
        self._seat_actions = [
            action(self, "", str(seat + 1), partial(self.change_hands, seat)) for seat in (0, 1)
        ]
        self.status = ShortLabel()
        self.middle.addWidget(self.status, 1)
        self.switches = SwitchBar(context)
        self.switches.pressed.connect(self._press_switch)
        self.switches.released.connect(self._release_switch)
        self.middle.addWidget(self.switches)
        self._seat_buttons = [tool_button(command) for command in self._seat_actions]
        for seat_button, colour in zip(self._seat_buttons, theme.SEATS, strict=True):
            seat_button.setStyleSheet(f"QToolButton {{ color: {colour}; }}")
            self.middle.addWidget(seat_button)
        self._status_timer = QTimer(self, interval=_REPORT_MS)
        self._status_timer.timeout.connect(self._update_status)

    @property
    def playing(self) -> LiveMatch | None:
        """The match while it is between its first frame and its last, and otherwise None."""
        match = self.match
        return match if match and match.header and self.task and not match.unsaved else None

    @property
    def unsaved(self) -> list[LiveMatch]:
        """The matches that are over, and are held until the disk can take them."""
        return [match for match in self._unfinished if match.unsaved]

    def shut_down(self) -> None:
        self.stop()
        for match in self._unfinished:
            match.give_up_saving()

    def start(self, wanted: MatchRequest | Drill, keeps_seed: bool = True) -> None:
        """Ends any match in progress. A rematch draws a new seed unless it `keeps_seed`."""
        self.stop()
        self._keeps_seed = keeps_seed

        def show(scene: Scene) -> None:
            if match is self.match:  # a match that was stopped may still send a last frame
                self.feed.put(scene)

        match: LiveMatch
        if isinstance(wanted, Drill):
            match = DrillMatch(wanted, self.context, show)
            self.show_panel(None)
        elif wanted.mode == Mode.PRACTICE and wanted.branch is None:
            match = PracticeMatch(wanted, self.context, show)
        else:
            match = LiveMatch(wanted, self.context, show)
        self.match, request = match, match.request
        if match.people:
            self.speed.setCurrentIndex(SPEEDS.index(1))
        match.transport.set_speed(self.speed.currentData())
        self.pin_overlays(
            {Overlay.BOXES, Overlay.METER} if request.mode == Mode.PRACTICE else set()
        )
        self._counts_in = request.branch is not None and bool(match.people)
        if self._counts_in:
            match.transport.pause()
        self._unfinished.add(match)
        self.task = Task(match.run).start(
            failed=self.banner.report, ended=partial(self._finish, match)
        )
        self.loading.follow(self.task)
        self._status_timer.start()
        self._update_status()

    def stop(self) -> None:
        if self.match and self.task:
            self.task.cancel()
            self.match.transport.abort()
        self.match = self.task = None
        self._saving_start.cancel()
        self._status_timer.stop()
        self.progress.stop_following()
        self.viewer.show_scene(None)
        self.console.clear()
        self.result_panel.clear()
        self.banner.clear()
        self._close_menu()

    def rematch(self) -> None:
        if isinstance(self.match, DrillMatch):
            self.start(self.match.drill)
        elif self.match:
            request = self.match.request
            if not self._keeps_seed:
                request = replace(request, seed=fresh_seed())
            self.start(request, self._keeps_seed)

    def leave(self) -> None:
        match = self.match
        self.stop()
        self.left.emit(match)

    def overlay_switches(self) -> dict[str, bool]:
        return self.context.settings.overlays

    def pause(self) -> None:
        if self.match and self.task:
            self.match.pause()
            self._update_status()

    def resume(self) -> None:
        if match := self.playing:
            match.go_on()
            self._close_menu()
            self._update_status()

    def toggle_pause(self) -> None:
        match = self.playing
        if match and match.transport.paused:
            self.resume()
        elif match:
            self.pause()

    def step(self) -> None:
        if (match := self.playing) and not match.awaits_continue:
            self._close_menu()
            match.transport.step()

    def set_speed(self, speed: float) -> None:
        if self.match:
            self.match.transport.set_speed(speed)

    def change_hands(self, seat: int) -> None:
        if (match := self.playing) and not match.awaits_continue:
            match.change_hands(seat)
            if seat in match.people and self.speed.currentData() > 1:
                self.speed.setCurrentIndex(SPEEDS.index(1))
            if self.menu.isVisible():
                self.resume()
            self.viewer.setFocus()
            self._update_status()
            if self.viewer.scene:
                self.show_scene(self.viewer.scene)

    def toggle_menu(self) -> None:
        if not (match := self.playing):
            self.leave()
        elif match.awaits_continue:
            match.give_up()
        elif self.menu.isVisible():
            self.resume()
        else:
            self._show_pause_menu()

    def take_gamepad(self, event: GamepadEvent) -> None:
        source, match = (event.gamepad, event.name), self.match
        if match is None or event.kind == "plugged":
            return
        if event.kind == "released":
            match.controls.release(source)
        elif event.kind == "unplugged":
            if self.playing and not self.menu.isVisible():
                self._show_pause_menu(f"{event.name} was unplugged.")
        elif event.name == "start" and self.playing and not match.awaits_continue:
            self.toggle_menu()
        elif self.menu.isVisible():
            if event.name == "b":
                self.toggle_menu()
            else:
                navigate(self.window(), "a" if event.name == "start" else event.name, self)
        elif event.name == "back" and match.request.mode == Mode.PRACTICE and match.people:
            self._practise(self.practice_panel.reset_button)
        elif event.name == "back":
            alone = len(match.people) == 1 and len(self.context.gamepads.plugged_in()) == 1
            held = min(match.people) if alone else event.seat
            self.change_hands(held if match.can_change_hands(held) else event.seat)
        elif event.name == "b" and not self.playing:
            self.leave()
        else:
            match.controls.press_gamepad(source, event.seat, event.name)

    def show_scene(self, scene: Scene) -> None:
        if (match := self.match) is None or match.header is None:
            return
        if self.loading.isVisibleTo(self):
            self.loading.hide()
            self.progress.stop_following()
            self.banner.report(match.not_recorded)
            aided = match.request.one_button_specials
            settings, seat = self.context.settings, min(match.people, default=0)
            self.move_list.set_note(
                special_button_help(settings, scene.spec, seat) if aided else ""
            )
            self.offer_panel(self.eye, self.eye.begin(match.header))
            if self._counts_in and self.isVisible() and not self.menu.isVisible():
                self.countdown.start()
            self._update_status()
        self.eye.add_live([match.decisions.popleft() for _ in range(len(match.decisions))])
        first, second = (self._with_keys(match, seat, scene.seats[seat]) for seat in (0, 1))
        super().show_scene(replace(scene, seats=(first, second)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if self.match is None:
            return False
        if kind in (QEvent.Type.FocusOut, QEvent.Type.WindowDeactivate):
            self.match.controls.release_keys()
        elif isinstance(event, QKeyEvent) and not event.isAutoRepeat():
            if kind == QEvent.Type.KeyPress:
                return self.match.controls.press_key(physical_key(event), key_name(event))
            if kind == QEvent.Type.KeyRelease:
                self.match.controls.release(physical_key(event))
        return False

    def hideEvent(self, event: QHideEvent) -> None:
        if not self.isVisible() and not self.menu.isVisibleTo(self) and self.task:
            self.pause()
            self._show_pause_menu()

    def _skip_moment(self) -> None:
        if isinstance(self.match, DrillMatch):
            self.match.skip()
            self.resume()

    def _end_drill(self) -> None:
        if self.match:
            self._offers.exit(self.match)[1]()

    def _with_keys(self, match: LiveMatch, seat: int, label: SeatLabel) -> SeatLabel:
        held = seat in match.people
        by_gamepad = any(seat == its for its, _ in self.context.gamepads.plugged_in())
        keys = f"{seat + 1} or Back" if by_gamepad else seat + 1
        hint = f"Press {keys} to {'give back' if held else 'take this seat'}"
        is_dummy = isinstance(match, PracticeMatch) and match.works(seat)
        return replace(
            SeatLabel("Dummy") if is_dummy else label,
            # A person needs no timings of their opponent, unless it falls behind.
            decision_seconds=None if match.people and not label.misses else label.decision_seconds,
            keys=tuple(self.context.settings.keys[seat]) if held else (),
            hint=hint if match.can_change_hands(seat) else "",
        )

    def _press_switch(self, name: str) -> None:
        if (match := self.playing) and match.people:
            match.controls.press(("switch", name), min(match.people), SWITCHES[name])

    def _release_switch(self, name: str) -> None:
        if self.match:
            self.match.controls.release(("switch", name))

    def _update_status(self) -> None:
        if (match := self.match) is None:
            return
        if lines := [match.lines.popleft() for _ in range(len(match.lines))]:
            self.console.add(lines)
            if not self._console_offered or any(line.kind == "error" for line in lines):
                self._console_offered = True
                self.show_panel(self.console)
        if match.unsaved and match is not self._shown_unsaved:
            self._shown_unsaved = match
            self.feed.deliver()
            self.banner.report(match.unsaved)
            self._open_menu(self._offers.unsaved(match, self.viewer.scene))
        if match.awaits_continue and not self.result_panel.isVisibleTo(self):
            self.feed.deliver()
            self._open_menu(self._offers.to_continue(match, self.viewer.scene))
        self._update_side()
        paused, scene = match.transport.paused, self.viewer.scene
        self.show_paused(paused)
        for command in (self.pause_action, self.step_action):
            command.setEnabled(self.task is not None)
        for seat, command in enumerate(self._seat_actions):
            rename(command, seat_command(match, seat))
            command.setEnabled(match.can_change_hands(seat))
            self._seat_buttons[seat].setVisible(command.isEnabled())
        self.switches.offer(match.header.spec.switches if match.header else (), match.people)
        self.switches.setEnabled(self.playing is not None)
        where = f"Paused at frame {scene.frame}" if paused and scene else ""
        self.status.setText(where or ("" if match.people else f"Seed {match.request.seed}"))

    def _update_side(self) -> None:
        match = self.match
        has_result = self.menu.parentWidget() is self.result_panel and not self.menu.isHidden()
        self._menu_action.setEnabled(self.playing is not None and not has_result)
        if has_result:
            self._side.show_only(self.result_panel)
        elif isinstance(match, DrillMatch):
            self.drill_panel.show_match(match)
            self._side.show_only(self.drill_panel)
        elif isinstance(match, PracticeMatch) and match.session and self.viewer.scene:
            self.practice_panel.show_match(match, self.viewer.scene)
            # Beside both, the fight would be too small to play.
            self._side.show_only(None if self.panel is self.move_list else self.practice_panel)
        else:
            self._side.show_only(None)

    def _practise(self, command: QPushButton) -> None:
        if isinstance(match := self.playing, PracticeMatch) and match.session and self.viewer.scene:
            self._update_side()
            command.click()

    def _return_to_practice(self) -> None:
        """Shows a change at once, and gives the keys back to the fight."""
        if (match := self.playing) and match.transport.paused:
            match.transport.step()
        if not self.menu.isVisible():
            self.viewer.setFocus()
        self._update_side()

    def _finish(self, match: LiveMatch) -> None:
        self._unfinished.discard(match)
        if match is self.match:
            if match is self._shown_unsaved and not match.is_lost:
                self.banner.clear()
            self.task = None
            self.feed.deliver()
            self._status_timer.stop()
            self._update_status()
            self.loading.hide()
            self._show_result(match)
        if match.record:
            self.context.matches_changed.emit()
        self.ended.emit(match)

    def _show_result(self, match: LiveMatch) -> None:
        if (record := match.record) and record.result:
            if record.result.detail and not self.banner.text():
                self.banner.report(record.result.detail)
            if match.has_replay and (record.result.ending.fought or match.gave_up):
                self.result_panel.advise_on(record)
        self._open_menu(self._offers.result(match, self.viewer.scene, self.is_for_the_ladder))

    def _show_pause_menu(self, note: str = "") -> None:
        if (match := self.playing) is None:
            return
        self.pause()
        more: list[Choice] = []
        if self.has_moves:
            more.append(("Move list", partial(self.toggle_panel, self.move_list)))
        if match.can_save_start:
            save = partial(self._save_start, match)
            question = self._offers.to_save_start(match, save, self._show_pause_menu)
            more.append(("Start matches from here", partial(self._open_menu, question)))
        self._open_menu(self._offers.paused(match, note, more))

    def _save_start(self, match: LiveMatch) -> None:
        def show(note: str) -> None:
            if match is self.match and self.menu.isVisibleTo(self):
                self._show_pause_menu(note)
            elif match is self.match and note != _START_SAVED:
                self.banner.report(note)

        self._show_pause_menu("Saving the start…")
        self._saving_start.run(match.save_start, lambda _: show(_START_SAVED), show)

    def _open_menu(self, offer: Offer) -> None:
        beside = offer.beside
        self.countdown.stop()
        self.menu.move_to(self.result_panel.menu_place if beside else self._over_the_fight, beside)
        self.menu.offer(offer)
        if beside and self.panel is self.move_list:  # beside both, the fight would be tiny
            self.show_panel(None)
        if beside and self.viewer.scene:  # without the hints about taking a seat
            self.show_scene(self.viewer.scene)
        self._update_side()
        self._focus(self.menu)

    def _close_menu(self) -> None:
        self.countdown.stop()
        self._focus(self.viewer)
        self.menu.hide()
        self._update_side()

    def _focus(self, widget: QWidget) -> None:
        self.setFocusProxy(widget)
        if self.isVisible():
            widget.setFocus()
