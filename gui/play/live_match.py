"""One match in the window: the runner on a thread of its own, and what it tells the window."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import replace
from functools import partial

import numpy as np

from kumite.agents.spec import AgentSpec
from kumite.engine.game import Game
from kumite.engine.remote.launchers.choices import IN_PROCESS
from kumite.engine.rows import Flag, Phase
from kumite.engine.spec import Capability, Mode
from kumite.errors import StoreError, UsageError
from kumite.gui.context import Context
from kumite.gui.devices.controls import Controls
from kumite.gui.viewer.console import MOST_LINES
from kumite.gui.viewer.scene import RecentRows, Scene
from kumite.gui.viewer.scene_builder import SceneBuilder
from kumite.gui.warm_up import warm_up
from kumite.gui.widgets.task import Task
from kumite.matches.controls import MatchControls
from kumite.matches.listener import Listener
from kumite.matches.request import MatchRequest
from kumite.matches.resolve import ResolvedRequest, resolve
from kumite.matches.runner import Runner
from kumite.replays.analysis.eye import Decision
from kumite.replays.frames import ConsoleLine, Frame
from kumite.replays.record import MatchHeader, MatchRecord
from kumite.replays.store import Store

_FAST_PICTURE_SECONDS = 1 / 64  # between pictures, when frames come faster than a screen shows
_MOST_DECISIONS = 64
_SAVE_AGAIN_SECONDS = 1
_POLL_SECONDS = 0.1


class LiveMatch(Listener):
    """`run` is a task's work, and calls the `on_` methods. The rest is for the window's thread."""

    wants_frames = True
    is_stored = True

    def __init__(
        self, request: MatchRequest, context: Context, show: Callable[[Scene], None]
    ) -> None:
        self.request = request
        self.controls = Controls(context.settings)
        self.lines: deque[ConsoleLine] = deque(maxlen=MOST_LINES)  # not yet shown
        self.decisions: deque[Decision] = deque(maxlen=_MOST_DECISIONS)  # likewise
        self.header: MatchHeader | None = None
        self.record: MatchRecord | None = None
        self.not_recorded = ""
        self.unsaved = ""  # why the finished match is not in the store yet
        self.is_lost = False  # saving it was given up
        self._given_up = threading.Event()
        self.awaits_continue = False  # until `go_on` or `give_up`
        self.gave_up = False
        self.continues_used = 0
        self.people = {seat for seat in (0, 1) if self._is_human(seat)}
        self.transport = MatchControls()  # holds speed and pause until the runner takes over
        self._context, self._speaker, self._show = context, context.speaker, show
        self._pictured_at = 0.0
        self._lost_stage = False
        self._save_start: Callable[[Game], object] | None = None
        self._store: Store | None = None

    def can_change_hands(self, seat: int) -> bool:
        if self.header is None or self.record or self.awaits_continue or self._is_human(seat):
            return False
        spec, setup = self.header.spec, self.header.setup
        return not setup.seats[seat].cpu or spec.can(Capability.CPU_HANDOVER)

    def change_hands(self, seat: int) -> None:
        if not self.can_change_hands(seat):
            return
        if seat in self.people:
            self._runner.give_back(seat)
            self.people.discard(seat)
            self.controls.seat_people(self.people)
        else:
            self._seat_person(seat)

    def go_on(self) -> None:
        self.continues_used += self.awaits_continue
        self.awaits_continue = False
        self.transport.resume()

    def give_up(self) -> None:
        self.awaits_continue, self.gave_up = False, True
        self.transport.abort()

    def pause(self) -> None:
        if (self.transport.speed > 1 or not self._pictured_at) and not self.transport.paused:
            self.transport.step()  # so that the frame it rests on has a picture
        else:
            self.transport.pause()

    @property
    def can_save_start(self) -> bool:
        return self._save_start is not None

    @property
    def has_replay(self) -> bool:
        record = self.record
        is_stored = record is not None and record.id is not None and not self.is_lost
        return bool(is_stored and record and record.result and record.result.frames)

    def save_start(self, task: Task) -> None:
        """Is a task's work, while the match is paused."""
        assert self._save_start is not None
        saving = self.transport.call_in_pause(partial(self._save_start, self._game))
        while not wait([saving], _POLL_SECONDS).done:
            task.check()
            if self.record is not None:
                raise UsageError("The match ended before its start could be saved.")
        saving.result()

    def give_up_saving(self) -> None:
        """Lets a match that could not be saved try once more, and then drops it."""
        self._given_up.set()

    def run(self, task: Task) -> MatchRecord:
        self._task = task
        request = resolve(self.as_played(self.request))
        spec = request.entry.spec
        if self.request.engine == IN_PROCESS:
            self._save_start = request.entry.save_start
            warm_up(spec, task)
        task.report(f"Starting {spec.title}")
        try:
            self._store = self._context.store() if self.is_stored else None
        except StoreError as error:
            self.not_recorded = f"This match is not being recorded. {error}"
        self._speaker.prepare(spec)
        with request.open_game(task.report, task.check) as game:
            self._game = game
            return self._play(request)

    def as_played(self, request: MatchRequest) -> MatchRequest:
        return replace(request, watched=True)

    def _new_runner(self, request: ResolvedRequest) -> Runner:
        return Runner(request, [self], self._store, self._game)

    def _play(self, request: ResolvedRequest) -> MatchRecord:
        self._runner = self._new_runner(request)
        early, self.transport = self.transport, self._runner
        self.transport.speed = early.speed
        if early.paused:
            self.transport.step()
        for seat in tuple(self.people):
            self._seat_person(seat)
        self._task.check()
        return self._runner.run()

    @property
    def wants_picture(self) -> bool:  # type: ignore[override]
        due = time.perf_counter() - self._pictured_at >= _FAST_PICTURE_SECONDS
        return due or self.transport.speed <= 1 or self.transport.paused

    @property
    def wants_sound(self) -> bool:  # type: ignore[override]
        return self.transport.speed == 1 and not self.transport.paused

    def on_stage(self, text: str) -> None:
        self._task.report(text)

    def on_start(self, header: MatchHeader) -> None:
        self._scenes = SceneBuilder(header, self._game)
        self._scenes.one_button_specials = self.request.one_button_specials
        self._recent = RecentRows(header.spec)
        if point := self.request.branch:
            self._recent.add(point.replay.rows[: point.frame])
        self.header = header

    def on_frame(self, frame: Frame) -> None:
        rows = self._recent.add(np.array([frame.row]))
        if self.request.mode == Mode.ARCADE and self._continues_at(frame):
            if self.people:  # they are asked first, while the lost stage is still on screen
                self.transport.pause()
                self.awaits_continue = True
                return
            self.continues_used += 1
        if frame.sound is not None:
            self._speaker.play(self._game.spec, frame.sound)
        if frame.picture is None and (self.transport.paused or frame.row["phase"] == Phase.OVER):
            frame = replace(frame, picture=self._game.picture())
        if frame.picture is not None:
            self._pictured_at = time.perf_counter()
            self._show(self._scenes.scene(frame, rows))

    def on_decision(self, decision: Decision) -> None:
        self.decisions.append(decision)

    def on_line(self, line: ConsoleLine) -> None:
        self.lines.append(line)

    def on_unsaved(self, record: MatchRecord, error: StoreError) -> bool:
        """Keeps trying to save the match, even after the user has left it."""
        self.record, self.unsaved = record, str(error)
        self.is_lost = self._given_up.is_set()
        self._given_up.wait(_SAVE_AGAIN_SECONDS)
        return not self.is_lost

    def on_finish(self, record: MatchRecord) -> None:
        self.record, self.unsaved = record, ""

    def _is_human(self, seat: int) -> bool:
        return AgentSpec.parse(self.request.players[seat]).is_person

    def _seat_person(self, seat: int) -> None:
        self.people.add(seat)
        self.controls.seat_people(self.people)
        self._runner.take_seat(seat, lambda: self.controls.read(seat))

    def _continues_at(self, frame: Frame) -> bool:
        """Returns whether this is the first frame of another try at a lost stage."""
        if frame.row["flags"] & (Flag.GAME_DONE | Flag.EPISODE_DONE) == Flag.GAME_DONE:
            self._lost_stage = True
        elif self._lost_stage and frame.row["phase"] != Phase.ROUND_END:
            self._lost_stage = False
            return True
        return False
