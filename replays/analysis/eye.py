"""What a seat saw at each decision, rebuilt by the same `View` that showed it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kumite.engine.game import NATIVE, FrameShape, Game, Picture, Sound
from kumite.engine.rows import Row, Rows
from kumite.engine.spec import Capability
from kumite.engine.view import Action, Observation, View, ViewSettings
from kumite.engine.view.macros import MACRO, macro_pads
from kumite.errors import UsageError
from kumite.replays.frames import Report
from kumite.replays.playback import in_form_of
from kumite.replays.record import MatchHeader
from kumite.replays.replay import Replay
from kumite.replays.simulation import Simulation


class Decision(NamedTuple):
    frame: int  # the newest that had been played when the seat was asked, or 0
    seat: int
    observation: Observation
    action: Action | None  # None if it came too late to be played, or never
    report: Report | None = None


def settings_of(header: MatchHeader, seat: int) -> ViewSettings | None:
    """Returns None for a seat that is shown nothing: a person, or the game's own CPU."""
    stored = header.players[seat].view
    return ViewSettings.from_json(stored) if stored else None


def needs_game(settings: ViewSettings) -> bool:
    return settings.frame_shape is not None or settings.sound


class Eye:
    """One seat's decisions in a replay, in any order; going forwards is quickest.

    Pictures and sound need `game`, which it may run; with none, they are left out.
    """

    def __init__(self, replay: Replay, seat: int, game: Game | None = None) -> None:
        header = replay.header
        settings = settings_of(header, seat)
        if settings is None:
            raise UsageError(f"{header.players[seat].name} is given no observations.")
        self.is_exact = game is not None or not needs_game(settings)
        self._seat, self._replay = seat, replay
        self._feeder = ViewFeeder(replay, game if needs_game(settings) else None)
        self._view = View(header.spec, settings if self.is_exact else _state_only(settings), seat)
        self.actions = self._view.actions
        self._asked: list[int] = []  # frames played before each decision
        self._answers: dict[int, Action] = {}  # by decision
        self._acts: dict[int, list[Action]] = {}  # by the frame that first held them
        self._find_decisions()
        self._act_frames = [*self._acts, len(replay)]
        self.frames = [max(played - 1, 0) for played in self._asked]
        self._reports = {report.frame: report for report in replay.reports if report.seat == seat}
        self._at: int | None = None  # the decision at which the view stands
        # After this many decisions, nothing is left of how a view began.
        history = (settings.stack_frames - 1) * settings.dilation + settings.stack_actions
        lag = settings.delay + (round(header.spec.frame_rate) if settings.sound else 0)
        self._memory = history + lag // settings.period + 1

    def __len__(self) -> int:
        return len(self._asked)

    def __iter__(self) -> Iterator[Decision]:
        return map(self.decision, range(len(self)))

    def number_at(self, frame: int) -> int | None:
        """Returns the number of the newest decision that was asked for by `frame`."""
        count = bisect_right(self.frames, frame)
        return count - 1 if count else None

    def decision(self, number: int) -> Decision:
        earliest = max(number - self._memory, 0)
        at, self._at = self._at, None
        if at is None or not earliest <= at <= number:
            self._feeder.begin(self._view, self._asked[earliest])
        while (played := self._feeder.played) < self._asked[number]:
            for action in self._acts.get(played, ()):
                self._view.act(action)
            next_act = self._act_frames[bisect_right(self._act_frames, played)]
            self._feeder.feed(self._view, min(next_act, self._asked[number]))
        self._at, frame = number, self.frames[number]
        chosen, report = self._answers.get(number), self._reports.get(frame)
        return Decision(frame, self._seat, self._view.observe(), chosen, report)

    def _find_decisions(self) -> None:
        """Goes through the match as its seat did, with late answers and takeovers."""
        replay, header = self._replay, self._replay.header
        view = View(header.spec, _state_only(self._view.settings), self._seat)
        feeder = ViewFeeder(replay, None)
        begins = header.branch.frame if header.branch else 0
        feeder.begin(view, min(begins, len(replay)), header.setup.seed)
        changes = np.diff(replay.seat_track[:, self._seat, :2], axis=0, prepend=0) != 0
        # An environment's recording counts no answers: each came at once.
        at_once = not changes.any()
        handed, answered = (set(np.flatnonzero(column).tolist()) for column in changes.T)
        stops = sorted({*handed, *answered, len(replay)})
        waiting = stale = held = False
        while not view.done:
            played = feeder.played
            if view.due and not (waiting or held):
                self._asked.append(played)
                waiting, stale = True, False
            if played == len(replay):
                return
            acts = []
            if waiting and (at_once or played in answered):
                waiting = False
                if view.fighting and not stale:
                    acts.append(self._action_at(view, played))
                    self._answers[len(self._asked) - 1] = acts[0]
            if played in handed:
                held, stale = not held, True
                acts.append(view.actions.no_op)
            if acts:
                self._acts[played] = acts
            feeder.feed(view, stops[bisect_right(stops, played)])

    def _action_at(self, view: View, played: int) -> Action:
        """A macro shows as its own run of pads, and any other action as one that is held."""
        replay, seat = self._replay, self._seat
        pads = replay.rows["pad"][played : played + view.settings.period, seat].tolist()
        if view.settings.macro_actions:
            before = replay.rows[played - 1] if played else replay.header.first_row
            macros = macro_pads(replay.header.spec)[before["character"][seat]]
            for slot, run in enumerate(macros[:, before["side"][seat]].tolist(), start=1):
                if any(run) and run[: len(pads)] == pads[: len(run)]:
                    return next(
                        key for key, pad in view.actions.pads.items() if pad == MACRO * slot
                    )
        return view.action_of(pads[0])


def _state_only(settings: ViewSettings) -> ViewSettings:
    """Keeps the timing and state, and drops picture and sound. A view must show something."""
    kept = tuple(key for key in settings.filter_keys if key not in ("frame", "sound"))
    return replace(settings, frame_shape=None, sound=False, add_last_action=True, filter_keys=kept)


class ViewFeeder:
    """Feeds a view a replay's rows as its game gave them, and runs the game where that is how
    pictures are made."""

    def __init__(self, replay: Replay, game: Game | None) -> None:
        self.played = 0
        self._replay, self._game = replay, game
        self._simulation = None
        if game is not None and not game.spec.can(Capability.DRAWS_ROWS):
            self._simulation = Simulation(replay, game)
        phases = np.diff(replay.rows["phase"], prepend=replay.header.first_row["phase"])
        self._cuts = [*(np.flatnonzero(phases) + 1).tolist(), len(replay)]

    def begin(self, view: View, played: int, seed: int = 0) -> None:
        self.played = played
        if self._simulation is not None:
            self._simulation.seek_and_show(played)
        row = self._replay.rows[played - 1] if played else self._replay.header.first_row
        view.start(row, self, seed)

    def feed(self, view: View, stop: int) -> None:
        start = self.played
        stop = min(stop, start + view.frames_ahead, self._cuts[bisect_right(self._cuts, start)])
        if self._simulation is not None:
            stop = start + len(next(self._simulation.play_to(stop), ()))
            if stop == start:
                raise UsageError("Played again, this match ends early. Verify the replay.")
        view.take(self._replay.rows[start:stop], self)
        self.played = stop

    @property
    def _screen(self) -> Game:
        assert self._game is not None
        return self._game

    def picture(self, shape: FrameShape = NATIVE) -> Picture:
        return self._screen.picture(shape)

    def sound(self) -> Sound:
        return self._screen.sound()

    def draw(self, row: Row, shape: FrameShape = NATIVE) -> Picture:
        return self._screen.draw(in_form_of(self._screen.spec, np.array([row]))[0], shape)

    def sound_of(self, rows: Rows) -> Sound:
        return self._screen.sound_of(in_form_of(self._screen.spec, rows))
