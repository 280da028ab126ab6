"""The one loop that plays a match, for the window, the command line and all else."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress

from kumite.agents.catalog import controller_for
from kumite.agents.controller import Controller, Forfeit, seat_seed
from kumite.engine.game import Game
from kumite.engine.registry import find_game, open_game, reopen_game
from kumite.engine.remote.launchers.choices import IN_PROCESS
from kumite.engine.rows import Phase, Rows
from kumite.engine.spec import Capability
from kumite.errors import AgentError, EngineError, KumiteError, StoreError, UsageError
from kumite.matches.controls import MatchControls, Pacer
from kumite.matches.launch import check_files, header_for, open_for, setup_for
from kumite.matches.listener import Listener
from kumite.matches.request import MatchRequest
from kumite.matches.seat import PadSource, Seat
from kumite.replays.frames import ConsoleLine, Frame, Stretch
from kumite.replays.record import Ending, MatchRecord, verdict_of
from kumite.replays.recorder import Recorder
from kumite.replays.store import Store
from kumite.system.stopwatch import Stopwatch

_POLL_SECONDS = 0.01  # how long a waiting runner may take to notice its controls
_OVER = int(Phase.OVER)

_Verdict = tuple[Ending, int | None, str]


class MatchCancelled(KumiteError):
    """The match was aborted before its first frame, and nothing was stored."""


class Runner(MatchControls):
    """Plays one match. `run` blocks, on any thread; every other method is for any thread too.

    With no store, nothing is saved. A game that is passed in stays the caller's to close.
    """

    def __init__(
        self,
        request: MatchRequest,
        listeners: Iterable[Listener] = (),
        store: Store | None = None,
        game: Game | None = None,
    ) -> None:
        super().__init__()
        self.request = request
        self.load_failure: tuple[int, Ending] | None = None  # which agent made `run` raise, and how
        self._listeners = list(listeners)
        self._watchers = [listener for listener in self._listeners if listener.wants_frames]
        self._store = store
        self._given_game = game
        self._people: list[PadSource | None] = [None, None]
        self._human_seats: list[int] = []
        self._recorder: Recorder | None = None
        self._early_lines: list[ConsoleLine] = []
        self._store_trouble = ""
        self._pacer = Pacer()
        self._watch = Stopwatch()

    def take_seat(self, seat: int, pad: PadSource) -> None:
        """A person plays the seat from the next frame. A `human` seat needs this before `run`."""
        self._people[seat] = pad

    def give_back(self, seat: int) -> None:
        """The seat's agent goes on from the next frame. A `human` seat has none, and stays."""
        if seat not in self._human_seats:
            self._people[seat] = None

    def run(self) -> MatchRecord:
        """Whatever keeps the match from starting is raised as a `KumiteError`; after that, a
        failure is an ending. A match that cannot be saved, an interrupt and an unforeseen error
        raise, after `on_finish`.
        """
        with ExitStack() as cleanup:
            recorder = self._start(cleanup)
            try:
                verdict = self._play(recorder)
            except EngineError as error:
                verdict = (Ending.ENGINE_ERROR, None, str(error))
                self._say(ConsoleLine(self._frame, None, "error", str(error)))
            except BaseException as error:
                cause = f"Stopped by an unexpected {type(error).__name__}: {error}"
                detail = cause if isinstance(error, Exception) else ""
                with suppress(Exception):  # the first error is the one to tell
                    self._finish(recorder, (Ending.ABORTED, None, detail))
                raise
            return self._finish(recorder, verdict)

    def _start(self, cleanup: ExitStack) -> Recorder:
        request, game = self.request, self._given_game
        if game is None and request.engine != IN_PROCESS:  # only that engine knows its game
            game = cleanup.enter_context(
                open_for(request, self._begin_stage, self._stop_if_aborted)
            )
        spec = game.spec if game else find_game(request.game).spec
        if point := request.branch:
            controllers, setup = point.controllers(request.players), point.replay.header.setup
        else:
            controllers = [controller_for(agent, spec) for agent in request.players]
            setup = setup_for(request, spec, controllers)
        self._human_seats = [seat for seat, agent in enumerate(controllers) if agent.is_person]
        if not all(self._people[seat] for seat in self._human_seats):
            raise UsageError("A human needs the window to play in. Choose another agent.")
        for seat, controller in enumerate(controllers):
            notice = check_files(request, controller, self._begin_stage, self._stop_if_aborted)
            self._say_all(0, seat, notice)
        for seat, controller in enumerate(controllers):  # they load while the game does
            cleanup.callback(controller.close)
            controller.timeout = request.timeout
            controller.launch(spec, seat, seat_seed(setup.seed, seat, setup.swapped))
        self._begin_stage(f"Starting {spec.title}")
        self._game = game = game or cleanup.enter_context(
            reopen_game(point.replay.header.spec) if point else open_game(request.game)
        )
        game.reset(setup)
        unloaded = self._wait_for(controllers)
        if not point and (wished := setup_for(request, spec, controllers)) != setup:
            game.reset(setup := wished)  # agents chose characters
        self._header = header_for(game, setup, controllers)
        if point:
            self._begin_stage(f"Going to frame {point.frame}")
            self._header = point.header(self._header)
            point.wind(game, self._header)
        seated = point.seat if point else Seat
        self._seats = [seated(i, agent, game, setup.seed) for i, agent in enumerate(controllers)]
        for seat, failure in unloaded.items():
            self._seats[seat].failure = failure
        self._stop_if_aborted()
        self._recorder = Recorder(self._store, self._header, request.rated, request.limits)
        return self._recorder

    def _wait_for(self, controllers: Sequence[Controller]) -> dict[int, Forfeit]:
        """Returns the seats that forfeit because their agents did not load."""
        unloaded = {}
        self._watch.skip()
        deadline = self._watch.read() + self.request.start_timeout
        for seat, controller in enumerate(controllers):
            failure = Ending.FORFEIT_CRASH
            try:
                if not controller.wait_ready(0):
                    self._begin_stage(f"Loading {controller.name}")
                while not controller.wait_ready(_POLL_SECONDS):
                    self._relay(seat, controller, 0)
                    self._stop_if_aborted()
                    if self._watch.read() > deadline:
                        failure = Ending.FORFEIT_TIMEOUT
                        controller.stop_waiting(self.request.start_timeout)
            except AgentError as error:
                self.load_failure = seat, failure
                self._relay(seat, controller, 0)
                if isinstance(error.__cause__, Forfeit):
                    self._say_all(0, seat, error.__cause__.report)
                # An image that fails forfeits within the match. Before that, the fault is Docker's.
                if self.request.must_load or controller.kind == "image":
                    raise
                late = failure is Ending.FORFEIT_TIMEOUT
                unloaded[seat] = Forfeit("timeout" if late else "crash", str(error))
            self._relay(seat, controller, 0)
            if controller.settings and controller.settings.delay < self.request.delay:
                controller.settings = controller.settings.changed({"delay": self.request.delay})
        return unloaded

    def _begin_stage(self, text: str) -> None:
        self._stop_if_aborted()
        for listener in self._listeners:
            listener.on_stage(text)

    def _stop_if_aborted(self) -> None:
        if self.aborted:
            raise MatchCancelled("The match was stopped before it began.")

    def _play(self, recorder: Recorder) -> _Verdict:
        if point := self.request.branch:
            point.hand_down(recorder, self._header)
        for line in self._early_lines:
            recorder.add_line(line)
        for listener in self._listeners:
            listener.on_start(self._header)
        game, seats, limit = self._game, self._seats, self.request.max_frames
        row = game.state() if recorder.frames else self._header.first_row
        if verdict := self._forfeit():
            return verdict
        while row["phase"] != _OVER:
            if limit is not None and recorder.frames >= limit:
                return Ending.ABORTED, None, f"Stopped at its limit of {limit} frames."
            now = self._watch.read()
            for seat in seats:
                seat.ask_if_due(self._frame, now)
            paced = self._wait_for_the_frame(recorder)
            people = self._collect_answers()
            if verdict := self._forfeit():
                return verdict
            if self.aborted:
                return Ending.ABORTED, None, ""
            for seat, person in zip(seats, people, strict=True):
                seat.hand_to(person)

            frames = recorder.frames_ahead
            if paced or any(people) or self._watchers:
                frames = 1
            elif limit is not None:
                frames = min(frames, limit - recorder.frames)
            frames = seats[0].frames_ahead(seats[1].frames_ahead(frames))
            rows = game.advance((seats[0].pad(), seats[1].pad()), frames)
            if not len(rows):
                raise EngineError(f"{game.spec.title} stopped before the match was over.")
            self._hand_out(recorder, rows)
            row = rows[-1]
        return *verdict_of(row), ""

    def _wait_for_the_frame(self, recorder: Recorder) -> bool:
        """Returns whether frames are to go one at a time."""
        paced = self.request.watched or any(self._people)
        if paced and not self.paused:
            for seat in self._seats:  # those in this process think while the frame is not yet due
                if seat.thinking and not self._people[seat.index]:
                    self._collect(seat, 0, self._watch.read())
            self._pacer.wait(self._period)
        if self.paused:
            recorder.save_soon()
            self._watch.read()
            self._wait_while_paused()
            self._watch.skip()
            self._pacer.restart()
            return True
        return paced

    @property
    def _period(self) -> float:
        return 1 / (self._game.spec.frame_rate * self.speed)

    def _collect_answers(self) -> list[PadSource | None]:
        """Lockstep waits for every agent, and real time for none. Returns who holds each seat."""
        while True:
            people = [self._person_in(seat) for seat in self._seats]
            real_time = any(people)
            thinking = [seat for seat in self._seats if seat.thinking and not people[seat.index]]
            for seat in thinking:
                if self.paused:
                    self._watch.skip()
                now = self._watch.read()
                self._collect(seat, 0 if real_time else _POLL_SECONDS, now)
                if real_time:  # a frame that was itself late leaves an agent no fair time
                    seat.note_if_late(now, allowed=self._period / 2)
            if real_time or self.aborted or not any(seat.thinking for seat in thinking):
                return people

    def _collect(self, seat: Seat, wait: float, now: float) -> None:
        known_fault = seat.report_fault
        decision = seat.collect(wait, now, self.request)
        self._relay(seat.index, seat.controller, seat.asked_frame)
        if seat.report_fault != known_fault:
            self._say_all(seat.asked_frame, seat.index, seat.report_fault)
        if decision is None:
            return
        if decision.report is not None and self._recorder is not None:
            self._recorder.add_report(decision.report)
        for listener in self._watchers:
            listener.on_decision(decision)

    def _person_in(self, seat: Seat) -> PadSource | None:
        person = self._people[seat.index]
        if person is None or seat.can_change_hands:
            return person
        self._people[seat.index] = None
        text = f"{self._game.spec.title}'s CPU cannot hand over its seat in mid-match."
        self._say(ConsoleLine(self._frame, None, "error", text))
        return None

    def _forfeit(self) -> _Verdict | None:
        failed = [(seat, seat.failure) for seat in self._seats if seat.failure]
        if not failed:
            return None
        for seat, failure in failed:
            seat.controller.close()
            self._relay(seat.index, seat.controller, seat.asked_frame)
            self._say_all(seat.asked_frame, seat.index, f"{failure.report}\n{failure}".strip())
        seat, failure = failed[0]
        winner = 1 - seat.index if len(failed) == 1 else None
        detail = "\n".join(f"P{seat.index + 1} {failure}" for seat, failure in failed)
        return Ending(f"forfeit_{failure.reason}"), winner, detail

    def _hand_out(self, recorder: Recorder, rows: Rows) -> None:
        game, start = self._game, recorder.frames
        statuses = self._seats[0].status, self._seats[1].status
        recorder.add(Stretch(start, rows, statuses), game)
        if watchers := self._watchers:
            picture = game.picture() if any(each.wants_picture for each in watchers) else None
            audible = game.spec.can(Capability.SOUND) and any(each.wants_sound for each in watchers)
            frame = Frame(start, rows[0], statuses, picture, game.sound() if audible else None)
            for listener in watchers:
                listener.on_frame(frame)
        for seat in self._seats:
            seat.take(rows)
        if (trouble := recorder.trouble) and trouble != self._store_trouble:
            self._store_trouble = trouble
            self._say(ConsoleLine(self._frame, None, "error", trouble))

    def _finish(self, recorder: Recorder, verdict: _Verdict) -> MatchRecord:
        """Each step is taken even if one before it fails. The stack takes the last one first."""

        def tell(listener: Listener) -> None:
            listener.on_finish(recorder.record)

        def try_again(error: StoreError) -> bool:
            wishes = [listener.on_unsaved(recorder.record, error) for listener in self._listeners]
            return any(wishes)

        with ExitStack() as steps:
            for listener in reversed(self._listeners):
                steps.callback(tell, listener)
            steps.callback(recorder.finish, *verdict, try_again)
            for seat in self._seats:
                seat.controller.close()
                self._relay(seat.index, seat.controller, seat.asked_frame)
            recorder.set_versions([seat.controller.version for seat in self._seats])
        return recorder.record

    @property
    def frames_played(self) -> int:
        return self._recorder.frames if self._recorder else 0

    @property
    def _frame(self) -> int:
        """The newest frame that was played."""
        return max(self.frames_played - 1, 0)

    def _relay(self, seat: int, controller: Controller, frame: int) -> None:
        for stream, text in controller.printed():
            self._say(ConsoleLine(frame, seat, stream, text))

    def _say_all(self, frame: int, seat: int, error: str) -> None:
        for text in error.splitlines():
            self._say(ConsoleLine(frame, seat, "error", text))

    def _say(self, line: ConsoleLine) -> None:
        if self._recorder is None:
            self._early_lines.append(line)
        else:
            self._recorder.add_line(line)
        for listener in self._listeners:
            listener.on_line(line)
