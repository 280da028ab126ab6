"""The one loop that plays a match. A request is resolved, launched, run and stored, in turn."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress

from kumite.agents.seat.driver import POLL_SECONDS
from kumite.engine.game import Game
from kumite.engine.rows import Phase, Rows
from kumite.engine.spec import Capability
from kumite.errors import EngineError, KumiteError, StoreError, UsageError
from kumite.matches.controls import MatchControls, Pacer
from kumite.matches.launch import MatchLauncher
from kumite.matches.listener import Listener
from kumite.matches.request import MatchRequest
from kumite.matches.resolve import resolve
from kumite.matches.seat import PadSource, Seat
from kumite.replays.frames import ConsoleLine, Frame, Stretch
from kumite.replays.record import Ending, MatchRecord, verdict_of
from kumite.replays.recorder import Recorder
from kumite.replays.store import Store
from kumite.system.stopwatch import Stopwatch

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
        self.failed_seat: int | None = None  # whose agent made `run` raise, by failing to load
        self._listeners = list(listeners)
        self._watchers = [listener for listener in self._listeners if listener.wants_frames]
        self._store = store
        self._given_game = game
        self._people: list[PadSource | None] = [None, None]
        self._human_seats: list[int] = []
        self._moves: deque[Callable[[Game], None]] = deque()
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

    def move_game(self, move: Callable[[Game], None]) -> None:
        """Has `move` called before the next frame. It may take the game to any other moment."""
        if self._store is not None:
            raise UsageError("A stored match cannot be moved, since it could not be played again.")
        self._moves.append(move)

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
                self._log(ConsoleLine(self._frame, None, "error", str(error)))
            except BaseException as error:
                cause = f"Stopped by an unexpected {type(error).__name__}: {error}"
                detail = cause if isinstance(error, Exception) else ""
                with suppress(Exception):  # the first error is the one to tell
                    self._finish(recorder, (Ending.ABORTED, None, detail))
                raise
            return self._finish(recorder, verdict)

    def _start(self, cleanup: ExitStack) -> Recorder:
        request = resolve(self.request, self._given_game)
        self._human_seats = [n for n, agent in enumerate(request.agents) if agent.spec.is_person]
        if not all(self._people[seat] for seat in self._human_seats):
            raise UsageError("A human needs the window to play in. Choose another agent.")
        launcher = MatchLauncher(
            request, cleanup, self._watch, self._begin_stage, self._log, self._stop_if_aborted
        )
        try:
            self._game, self.header, self._seats = launcher.launch(self._given_game)
        finally:
            self.failed_seat = launcher.failed_seat
        self._recorder = Recorder(self._store, self.header, request.is_rated, request.limits)
        return self._recorder

    def _begin_stage(self, text: str) -> None:
        self._stop_if_aborted()
        for listener in self._listeners:
            listener.on_stage(text)

    def _stop_if_aborted(self) -> None:
        if self.aborted:
            raise MatchCancelled("The match was stopped before it began.")

    def _play(self, recorder: Recorder) -> _Verdict:
        if point := self.request.branch:
            point.record_earlier_frames(recorder, self.header)
        for line in self._early_lines:
            recorder.add_line(line)
        for listener in self._listeners:
            listener.on_start(self.header)
        game, seats, limit = self._game, self._seats, self.request.max_frames
        row = game.state() if recorder.frames else self.header.first_row
        if verdict := self._forfeit():
            return verdict
        while row["phase"] != _OVER:
            if limit is not None and recorder.frames >= limit:
                return Ending.ABORTED, None, f"Stopped at its limit of {limit} frames."
            for seat in seats:
                seat.ask_if_due(self._frame)
            paced = self._wait_for_the_frame(recorder)
            people = self._collect_answers()
            if verdict := self._forfeit():
                return verdict
            if self.aborted:
                return Ending.ABORTED, None, ""
            while self._moves:
                self._moves.popleft()(game)
                for seat in seats:
                    seat.rejoin()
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
            self._deliver(recorder, rows)
            row = rows[-1]
        return *verdict_of(row), ""

    def _wait_for_the_frame(self, recorder: Recorder) -> bool:
        """Returns whether frames are to go one at a time."""
        paced = self.request.watched or any(self._people)
        if paced and not self.paused:
            for seat in self._seats:  # those in this process think while the frame is not yet due
                if seat.thinking and not self._people[seat.index]:
                    self._collect(seat, 0)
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
                self._collect(seat, 0 if real_time else POLL_SECONDS)
                if real_time:  # a frame that was itself late leaves an agent no fair time
                    seat.note_if_late(allowed=self._period / 2)
            if real_time or self.aborted or not any(seat.thinking for seat in thinking):
                return people

    def _collect(self, seat: Seat, seconds: float) -> None:
        if (decision := seat.collect(seconds)) is None:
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
        self._log(ConsoleLine(self._frame, None, "error", text))
        return None

    def _forfeit(self) -> _Verdict | None:
        failed = [(seat, seat.failure) for seat in self._seats if seat.failure]
        if not failed:
            return None
        for seat, failure in failed:
            seat.close()
            seat.log_error(f"{failure.report}\n{failure}".strip())
        seat, failure = failed[0]
        winner = 1 - seat.index if len(failed) == 1 else None
        detail = "\n".join(f"P{seat.index + 1} {failure}" for seat, failure in failed)
        return Ending(f"forfeit_{failure.reason}"), winner, detail

    def _deliver(self, recorder: Recorder, rows: Rows) -> None:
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
            self._log(ConsoleLine(self._frame, None, "error", trouble))

    def _finish(self, recorder: Recorder, verdict: _Verdict) -> MatchRecord:
        """Each step is taken even if one before it fails. The stack takes the last one first."""

        def tell(listener: Listener) -> None:
            listener.on_finish(recorder.record)

        def try_again(error: StoreError) -> bool:
            retries = [listener.on_unsaved(recorder.record, error) for listener in self._listeners]
            return any(retries)

        with ExitStack() as steps:
            for listener in reversed(self._listeners):
                steps.callback(tell, listener)
            steps.callback(recorder.finish, *verdict, try_again)
            for seat in self._seats:
                seat.close()
            recorder.set_versions([seat.controller.version for seat in self._seats])
        return recorder.record

    @property
    def frames_played(self) -> int:
        return self._recorder.frames if self._recorder else 0

    @property
    def _frame(self) -> int:
        """The newest frame that was played."""
        return max(self.frames_played - 1, 0)

    def _log(self, line: ConsoleLine) -> None:
        if self._recorder is None:
            self._early_lines.append(line)
        else:
            self._recorder.add_line(line)
        for listener in self._listeners:
            listener.on_line(line)
