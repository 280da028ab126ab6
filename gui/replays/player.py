"""The replay player, with the studio's tools around it."""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction, QHideEvent, QKeySequence
from PySide6.QtWidgets import QInputDialog, QMenu

from kumite.agents.catalog import usable_library
from kumite.engine.rows import Phase
from kumite.gui.context import Context
from kumite.gui.replays.export_dialog import ExportDialog
from kumite.gui.replays.playback_controller import PlaybackController
from kumite.gui.studio.bookmarks import Bookmarks
from kumite.gui.studio.coach_panel import ReplayCoachPanel
from kumite.gui.studio.decision_loader import DecisionLoader, LoadedDecision
from kumite.gui.studio.marks import mark_of_bookmark
from kumite.gui.studio.match_view import MatchView
from kumite.gui.studio.panels import EventsPanel, FrameLink, ReportPanel
from kumite.gui.studio.review import Review, clock_time, review_of
from kumite.gui.studio.takeover import TakeoverDialog
from kumite.gui.studio.timeline import ZOOM_STEP, Timeline
from kumite.gui.viewer.scene import Overlay, Scene, offered_overlays
from kumite.gui.widgets.basics import ShortLabel, action, tool_button
from kumite.gui.widgets.task import LatestTask, Task
from kumite.matches.branch import BranchPoint
from kumite.matches.controls import SPEEDS
from kumite.replays.analysis.advice import Moment
from kumite.replays.playback import Playback

_LOOP_REACH = 60  # frames each way, of a loop that was given no ends


class ReplayPlayer(MatchView):
    left = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context, "All replays")
        self.controller: PlaybackController | None = None
        self.review: Review | None = None
        self._loader: DecisionLoader | None = None
        self._lines_shown = 0
        self._can_rerun = False
        self._reading = LatestTask()
        self.timeline = Timeline()
        self.timeline.sought.connect(self.seek)
        self.timeline.loop_chosen.connect(self.set_loop)
        self.add_strip(self.timeline)
        self.bookmarks = Bookmarks(context, self)
        self.bookmarks.changed.connect(self._show_review)
        self.bookmarks.failed.connect(self.banner.report)
        self.events, self.report = EventsPanel(), ReportPanel()
        self.coach = ReplayCoachPanel()
        self.coach.cards.moment_wanted.connect(self.show_moment)
        self.coach.drill_wanted.connect(context.drill_wanted)
        self.add_panel(self.coach, "Coach", "C", "coach")
        self.add_panel(self.events, "Events", "F7", "events")
        self.add_panel(self.report, "Match report", "F8", "report", "Report")
        for sheet in (self.events.values, self.report):
            sheet.chosen.connect(self._go_to)
        self.eye.seat_changed.connect(self._follow_panel)
        self.panel_changed.connect(self._follow_panel)
        self._time = ShortLabel()
        self._time.setMinimumWidth(80)
        self.middle.addWidget(self._time, 1)
        self._add_transport()
        self._add_tools()

    def _add_transport(self) -> None:
        back = action(self, "Previous frame", ",", partial(self.step_by, -1), "step-back")
        self.transport.insertWidget(1, tool_button(back, "Step back"))
        action(self, "All replays", "Esc", self.leave)
        for text, keys, frames in (("Back 60 frames", "Left", -60), ("On 60 frames", "Right", 60)):
            action(self, text, keys, partial(self.skip, frames))
        action(self, "First frame", "Home", partial(self.seek, 0))
        action(
            self,
            "Last frame",
            "End",
            lambda: self.seek(self.controller.last if self.controller else 0),
        )

    def _add_tools(self) -> None:
        self.takeover_action = action(self, "Take over", "T", self.take_over, "branch")
        self._takeover = tool_button(self.takeover_action)
        self.menu = QMenu(self)
        self._commands: dict[str, QAction] = {}
        groups: tuple[tuple[tuple[str, str, Callable[[], object]], ...], ...] = (
            (
                ("Play backwards", "J", partial(self.shuttle, -1)),
                ("Pause", "K", self.pause),
                ("Play forwards", "L", partial(self.shuttle, 1)),
                ("Previous event", "Up", partial(self.jump, -1)),
                ("Next event", "Down", partial(self.jump, 1)),
                ("Go to frame…", "G", self.ask_for_frame),
            ),
            (
                ("Loop", "X", self.toggle_loop),
                ("Loop from here", "I", partial(self._move_loop_end, True)),
                ("Loop to here", "O", partial(self._move_loop_end, False)),
                ("Bookmark…", "B", self.ask_for_note),
                ("Remove bookmark", "Shift+B", lambda: self.bookmarks.remove(self.position)),
            ),
            (
                ("Zoom in", "+", partial(self.timeline.zoom, ZOOM_STEP)),
                ("Zoom out", "-", partial(self.timeline.zoom, 1 / ZOOM_STEP)),
                ("Show the whole match", "0", self.timeline.fit),
            ),
            (
                ("Hit boxes", "H", partial(self.switch_overlay, Overlay.BOXES)),
                ("Frame meter", "F", partial(self.switch_overlay, Overlay.METER)),
            ),
            (("Export…", "Ctrl+E", self.export),),
        )
        for group in groups:
            self.menu.addSeparator()
            for text, keys, use in group:
                self._commands[text] = command = action(self, text, keys, use)
                command.setShortcutVisibleInContextMenu(True)
                self.menu.addAction(command)
        self.loop_action = self._commands["Loop"]
        self.loop_action.setCheckable(True)
        self._commands["Zoom in"].setShortcuts([QKeySequence("+"), QKeySequence("=")])
        self._more = tool_button(action(self, "More", "", self._open_menu, "more"))
        for each in (self._takeover, self._more):
            self.middle.addWidget(each)
        self.middle.setSpacing(2)
        self.middle.addSpacing(12)

    @property
    def position(self) -> int:
        return self.controller.position if self.controller else 0

    def load(self, playback: Playback, frame: int) -> None:
        """Takes the playback over, and plays it if `frame` is its start."""
        self.unload()
        replay, context = playback.replay, self.context
        self.timeline.begin(len(replay))
        detail = replay.record.result.detail if replay.record.result else ""
        self.banner.report(playback.problem or detail)
        game, spec = playback.game, replay.header.spec
        self._can_rerun = game is not None and game.spec.has_rules(spec.version)
        self._takeover.setVisible(self._can_rerun)
        self.coach.begin(replay, self._can_rerun)
        for text, overlay in (("Hit boxes", Overlay.BOXES), ("Frame meter", Overlay.METER)):
            self._commands[text].setVisible(overlay in offered_overlays(spec))
        self.controller = controller = PlaybackController(
            playback, context.speaker, self.feed.put, frame
        )
        controller.speed = self.speed.currentData()
        if frame == 0:
            controller.play()
        self._loader = loader = DecisionLoader(replay, has_game=game is not None)
        loader.loaded.connect(self._show_decision, Qt.ConnectionType.QueuedConnection)
        self.offer_panel(self.eye, self.eye.begin(replay.header))
        report = self.banner.report
        Task(lambda _: controller.run()).start(failed=report)
        Task(loader.run).start(failed=report)
        Task(lambda _: review_of(replay, context.store())).start(self._take_review, report)

    def unload(self) -> None:
        for worker in (self.controller, self._loader):
            if worker is not None:
                worker.stop()
        self.controller = self._loader = self.review = None
        self.set_loop(None)
        self.events.show_marks(None, ())
        self.report.show_review(None)
        self.coach.begin(None)
        self.viewer.show_scene(None)
        self.console.clear()
        self._lines_shown = 0

    def leave(self) -> None:
        self.unload()
        self.left.emit()

    def toggle_pause(self) -> None:
        if controller := self.controller:
            if controller.playing:
                controller.pause()
            else:
                controller.play()
            self.show_paused(not controller.playing)

    def pause(self) -> None:
        if self.controller and self.controller.playing:
            self.toggle_pause()

    def shuttle(self, direction: int) -> None:
        """Plays that way at normal speed, and twice as fast with each further press."""
        if controller := self.controller:
            again = controller.playing and controller.direction == direction
            faster = min(self.speed.currentIndex() + 1, len(SPEEDS) - 1)
            self.speed.setCurrentIndex(faster if again else SPEEDS.index(1))
            controller.play(direction)

    def step(self) -> None:
        self.step_by(1)

    def step_by(self, frames: int) -> None:
        self.pause()
        self.skip(frames)

    def skip(self, frames: int) -> None:
        self.seek(self.position + frames)

    def seek(self, frame: int) -> None:
        if self.controller:
            self.controller.seek(frame)

    def jump(self, direction: int) -> None:
        """Goes to the next or previous of the events that the list shows."""
        self.pause()
        here, frames = self.position, [mark.frame for mark in self.events.shown][::direction]
        self.seek(next((frame for frame in frames if (frame - here) * direction > 0), here))

    def set_speed(self, speed: float) -> None:
        if self.controller:
            self.controller.speed = speed

    def set_loop(self, loop: range | None) -> None:
        if self.controller:
            self.controller.loop = loop
        self.timeline.show_loop(loop)
        self.loop_action.setChecked(loop is not None)

    def toggle_loop(self) -> None:
        here, stop = self.position, self.controller.last + 1 if self.controller else 1
        around = range(max(here - _LOOP_REACH, 0), min(here + _LOOP_REACH + 1, stop))
        self.set_loop(None if self.timeline.loop else around)

    def ask_for_frame(self) -> None:
        if self.controller:
            dialog = self._input_dialog("Go to frame", f"Frame, from 0 to {self.controller.last}")
            dialog.setIntRange(0, self.controller.last)
            dialog.setIntValue(self.position)
            dialog.intValueSelected.connect(self.seek)
            dialog.open()

    def ask_for_note(self) -> None:
        if self.review:
            self.pause()
            frame = self.position
            dialog = self._input_dialog("Bookmark", f"A note for frame {frame}, if you like")
            dialog.setTextValue(self.bookmarks.notes.get(frame, ""))
            dialog.textValueSelected.connect(partial(self.bookmarks.put, frame))
            dialog.open()

    def take_over(self) -> None:
        if self.controller and self._can_rerun:
            self.pause()
            replay = self.controller.replay
            if replay.rows["phase"][self.position] != Phase.OVER:
                point = BranchPoint(replay, self.position + 1)
                self._reading.run(
                    lambda _: usable_library(),
                    lambda library: TakeoverDialog(self.context, point, library, self).open(),
                    self.banner.report,
                )

    def export(self) -> None:
        """The dialog starts with the loop, and with this frame for a picture."""
        if self.controller:
            self.pause()
            replay, loop = self.controller.replay, self.timeline.loop
            ExportDialog(self.context, replay, loop, self.position, self).open()

    def show_scene(self, scene: Scene) -> None:
        if self.controller is None or scene.spec is not self.controller.replay.header.spec:
            return
        super().show_scene(scene)
        self.show_paused(not self.controller.playing)
        self.timeline.show_frame(scene.frame)
        self.events.show_frame(scene.frame)
        self.takeover_action.setEnabled(bool(scene.row["phase"] != Phase.OVER))
        self._request_decision()
        now = clock_time(scene.frame / scene.spec.frame_rate)
        end = clock_time(self.controller.last / scene.spec.frame_rate)
        noted = " ".join(self.bookmarks.notes.get(scene.frame, "").split()) if self.review else ""
        self._time.setText(f"{now} / {end}   frame {scene.frame}   {noted}".strip())
        self._show_console(self.controller, scene.frame)

    def hideEvent(self, event: QHideEvent) -> None:
        self._reading.cancel()
        self.pause()

    def _show_console(self, controller: PlaybackController, frame: int) -> None:
        lines = controller.replay.lines
        due = bisect_right(lines, frame, key=lambda line: line.frame)
        if frame == controller.last:
            due = len(lines)  # a script's last words come after the last frame
        if due < self._lines_shown:
            self.console.clear()
            self._lines_shown = 0
        if due > self._lines_shown:
            self.console.add(lines[self._lines_shown : due])
            self._lines_shown = due

    def _take_review(self, review: Review) -> None:
        if self.controller and review.replay is self.controller.replay:
            self.review = review
            self.report.show_review(review)
            self.bookmarks.begin(review.replay.record.id or 0, review.bookmarks)

    def _show_review(self) -> None:
        if review := self.review:
            marks = [*review.marks, *map(mark_of_bookmark, self.bookmarks)]
            marks.sort(key=lambda mark: mark.frame)
            self.events.show_marks(review, marks)
            self.timeline.show_review(
                review, marks, self.eye.seat if self.panel is self.eye else None
            )
            if self.viewer.scene:
                self.show_scene(self.viewer.scene)

    def _follow_panel(self) -> None:
        self._show_review()
        self._request_decision()

    def _request_decision(self) -> None:
        if self._loader and self.viewer.scene and self.panel is self.eye:
            self._loader.request(self.eye.seat, self.viewer.scene.frame)

    def _show_decision(self, loaded: LoadedDecision) -> None:
        if (
            self.controller
            and loaded.replay is self.controller.replay
            and loaded.seat == self.eye.seat
        ):
            self.eye.show_decision(loaded.decision, loaded.earlier, loaded.remark)

    def _go_to(self, place: FrameLink) -> None:
        if place.match is not None:
            self.context.replay_wanted.emit(place.match, place.frame)
        else:
            self.pause()
            self.seek(place.frame)

    def show_moment(self, moment: Moment) -> None:
        """Plays the moment in a loop, beside the advice for its seat."""
        if self.controller:
            self.coach.choose_seat(moment.seat)
            self.show_panel(self.coach)
            stop = min(moment.frame + _LOOP_REACH, self.controller.last + 1)
            self.set_loop(range(moment.drill_frame, stop))
            self.seek(moment.drill_frame)
            self.controller.play()

    def _move_loop_end(self, start: bool) -> None:
        if self.controller:
            here, whole = self.position, range(self.controller.last + 1)
            loop = self.timeline.loop or whole
            if start:
                self.set_loop(range(here, loop.stop if here < loop.stop else whole.stop))
            else:
                self.set_loop(range(loop.start if here >= loop.start else 0, here + 1))

    def _input_dialog(self, title: str, text: str) -> QInputDialog:
        self.pause()
        dialog = QInputDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(title)
        dialog.setLabelText(text)
        dialog.resize(380, 0)
        return dialog

    def _open_menu(self) -> None:
        self.menu.popup(self._more.mapToGlobal(QPoint(0, -self.menu.sizeHint().height() - 8)))
