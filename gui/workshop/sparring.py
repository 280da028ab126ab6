"""One fight of a bot in the workshop. It skips the waits between rounds, and knows no widget."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from kumite.agents.controller import Controller
from kumite.agents.controllers.script import ScriptAgent
from kumite.engine.rows import Phase
from kumite.gui.viewer.console import MOST_LINES
from kumite.gui.viewer.scene import RecentRows, Scene
from kumite.gui.viewer.scene_builder import SceneBuilder
from kumite.gui.warm_up import warm_up
from kumite.gui.widgets.task import Task
from kumite.matches.controls import Pacer
from kumite.matches.listener import Listener
from kumite.matches.request import MatchRequest
from kumite.matches.resolve import resolve
from kumite.matches.runner import Runner
from kumite.replays.analysis.eye import Decision
from kumite.replays.frames import ConsoleLine, Frame
from kumite.replays.record import MatchHeader
from kumite.replays.replay import Replay
from kumite.replays.store import Store
from kumite.system.scratch import scratch_folder

_HURRIED_PICTURE_SECONDS = 1 / 30


def line_in(script: Path, messages: Iterable[str]) -> int:
    """Returns the last line of the script that these errors or tracebacks name, or 0."""
    name, whole = re.escape(script.name), re.escape(str(script))
    found = re.findall(rf'(?:(?<!\S){name}|"{whole}"), line (\d+)', "\n".join(messages))
    return int(found[-1]) if found else 0


class Sparring(Listener):
    """`run` is a task's work, and calls the `on_` methods. The rest is for the window's thread."""

    wants_frames = True

    def __init__(self, request: MatchRequest, seat: int, show: Callable[[Scene], None]) -> None:
        self.request, self.seat = request, seat
        self.header: MatchHeader | None = None
        self.lines: deque[ConsoleLine] = deque(maxlen=MOST_LINES)  # not yet shown
        self.errors: deque[str] = deque(maxlen=MOST_LINES)  # the bot's
        # The bot's newest two decisions, each with the file and line that gave it.
        self.decisions: deque[tuple[Decision, str]] = deque(maxlen=2)
        self.paused = self.hurried = False
        self._show = show
        self._runner: Runner | None = None
        self._bot: Controller | None = None
        self._pacer = Pacer()
        self._pictured_at = 0.0

    def pause(self) -> None:
        """Stops at the bot's next decision, so that the picture is what the bot was asked about."""
        self.paused, self.hurried = True, False

    def step(self) -> None:
        self.pause()
        self._go_on()

    def resume(self) -> None:
        self.paused = False
        self._go_on()

    def hurry(self) -> None:
        self.hurried = True
        self.resume()

    def hold(self) -> None:
        """Stops at once, even where no decision is coming."""
        self.pause()
        if self._runner is not None:
            self._runner.pause()

    def abort(self) -> None:
        """Cancel the task first."""
        if self._runner is not None:
            self._runner.abort()

    def run(self, task: Task) -> Replay:
        """It records into a store of its own, since most fights are cut short by the next save."""
        self._task = task
        request = resolve(self.request)
        warm_up(request.entry.spec, task)
        agents = list(request.agents)
        bot = agents[self.seat]

        def note_controller() -> Controller:
            self._bot = bot.factory()
            return self._bot

        agents[self.seat] = bot._replace(factory=note_controller)
        with ExitStack() as cleanup:
            folder = cleanup.enter_context(scratch_folder())
            store = cleanup.enter_context(Store(folder / "fight.db", durable=False))
            self._game = cleanup.enter_context(request.open_game(task.report, task.check))
            self._runner = Runner(replace(request, agents=agents), [self], store, self._game)
            task.check()
            match_id = self._runner.run().id
            task.check()
            assert match_id is not None
            return store.replay(match_id).detached()

    def on_stage(self, text: str) -> None:
        self._task.report(text)

    def on_start(self, header: MatchHeader) -> None:
        self._scenes, self._recent = SceneBuilder(header, None), RecentRows(header.spec)
        if point := self.request.branch:
            self._recent.add(point.replay.rows[: point.frame])
        self.header = header

    def on_frame(self, frame: Frame) -> None:
        rows, phase = self._recent.add(np.array([frame.row])), frame.row["phase"]
        if phase == Phase.INTRO:
            return
        if not self.hurried and not (self.paused and phase != Phase.FIGHT):
            self._pacer.wait(1 / self._game.spec.frame_rate)
        elif (
            phase != Phase.OVER and time.monotonic() < self._pictured_at + _HURRIED_PICTURE_SECONDS
        ):
            return
        self._pictured_at = time.monotonic()
        self._show(self._scenes.scene(replace(frame, picture=self._game.picture()), rows))

    def on_decision(self, decision: Decision) -> None:
        if decision.seat == self.seat:
            origin = self._bot.last_origin if isinstance(self._bot, ScriptAgent) else ""
            self.decisions.append((decision, origin))
            if self.paused and self._runner is not None:
                self._runner.pause()
                if not self.paused:  # it was resumed just now
                    self._runner.resume()

    def on_line(self, line: ConsoleLine) -> None:
        self.lines.append(line)
        if line.kind == "error" and line.seat == self.seat:
            self.errors.append(line.text)

    def _go_on(self) -> None:
        if self._runner is not None:
            self._runner.resume()
