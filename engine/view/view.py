"""One seat's timing, observation, reward and pad."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kumite.engine import pictures
from kumite.engine.game import FrameShape, Picture, Sound
from kumite.engine.pad import mirrored
from kumite.engine.rows import Flag, Phase, Row, Rows, as_table
from kumite.engine.spec import Capability, GameSpec
from kumite.engine.view.actions import Action
from kumite.engine.view.encoder import ObservationEncoder
from kumite.engine.view.layout import Layout, Observation, Source, column_of, drawn_shape
from kumite.engine.view.macros import MACRO, macro_pads
from kumite.engine.view.masks import ActionMasks
from kumite.engine.view.settings import ViewSettings

# Outside a fight nothing is decided, and `advance` stops by itself when the phase changes.
UNTIL_THE_PHASE_CHANGES = 600
_FIGHT, _OVER, _EPISODE_DONE = int(Phase.FIGHT), int(Phase.OVER), int(Flag.EPISODE_DONE)
_REMEMBERED = (
    *("due", "done", "fighting", "flags", "pad", "_points", "_idle"),
    *("_frame", "_waiting", "_shown", "_pictures", "_heard", "_acted", "_macro", "_present"),
)


class Screen(Protocol):
    """Where pictures and sound come from: a `Game`, or anything that plays stored ones.

    A game that draws rows is asked only through `draw` and `sound_of`, any other only through
    `picture` and `sound`, and a view of the state alone asks nothing.
    """

    def picture(self, shape: FrameShape = ...) -> Picture: ...
    def sound(self) -> Sound: ...
    def draw(self, row: Row, shape: FrameShape = ...) -> Picture: ...
    def sound_of(self, rows: Rows) -> Sound: ...


class _Capture(NamedTuple):
    row: NDArray[np.int32]
    picture: Picture | None
    sound: NDArray[np.int16] | None


def score_range(spec: GameSpec) -> int:
    """The reward for a perfect round."""
    scores = [spec.field(name) for name in ("health", "points") if spec.has(name)]
    return scores[0].high - scores[0].low if scores else 1


def reward_unit(spec: GameSpec, settings: ViewSettings) -> float:
    """What the game's own reward is divided by."""
    return settings.normalization_factor * score_range(spec) if settings.normalize_reward else 1.0


class View:
    """Follows a match for one seat:

        view.start(game.state(), game, setup.seed)
        while not view.done:
            if view.due:
                view.act(agent(view.observe()))
            view.take(game.advance((view.pad, other_pad), view.frames_ahead), game)

    The view keeps its rhythm whether or not `act` is called, so a late agent's pad is held.
    """

    due: bool  # the seat decides now
    done: bool  # the episode is decided
    flags: int  # each `Flag` that was set since the decision before
    pad: int  # to hold; neutral outside a fight
    _heard: NDArray[np.int16] | None
    _acted: Action
    _macro: tuple[int, ...]  # the pads for the frames after this one

    def __init__(self, spec: GameSpec, settings: ViewSettings, seat: int) -> None:
        self.spec = spec
        self.settings = settings
        self.seat = seat
        self.layout = Layout(spec, settings, seat)
        self.actions = self.layout.actions
        self._encoder = ObservationEncoder(self.layout.entries)
        self._period = settings.period
        self._draws_rows = spec.can(Capability.DRAWS_ROWS)
        self._shape = None if settings.frame_shape is None else drawn_shape(settings)
        self._history = (settings.stack_frames - 1) * settings.dilation + 1
        self._reward_unit = reward_unit(spec, settings)
        self._outcome = slice(column_of(spec, "phase"), column_of(spec, "reward") + 1)
        sound = self.layout.find(Source.SOUND)
        self._silence = np.zeros(sound.shape, np.int16) if sound else None
        self._mirrored = settings.mirror and settings.relabels(seat)
        self._macros = macro_pads(spec) if settings.macro_actions else None
        self._masks = ActionMasks(spec, settings, self.actions) if settings.action_masks else None
        self._clear(0)

    def start(self, row: Row, screen: Screen, seed: int = 0) -> None:
        """Begins at `row`: the state after a reset, or any later one when taking over a seat."""
        self._clear(seed % (self.settings.no_op_max + 1) * self.settings.step_ratio)
        rows = np.array([row], self.spec.row_type)
        self._arrive(rows, as_table(rows), int(row["phase"]), 0, screen)

    @property
    def frames_ahead(self) -> int:
        """The most frames that the game may advance before `take` needs their rows."""
        if self._frame is None:
            return (self.fighting and self._idle) or UNTIL_THE_PHASE_CHANGES
        if self._macro:
            return 1
        frame, period = self._frame, self._period
        return period - max(frame % period, (frame + self.settings.delay) % period)

    def take(self, rows: Rows, screen: Screen) -> None:
        """Takes the rows of one `advance`, while `screen` still shows the last of them.

        Stored rows must come as `advance` gives them: cut after each change of phase.
        """
        if self.done or not len(rows):
            return
        if self.due:
            self.due = False
            self._points = self.flags = 0
        table = as_table(rows)
        phases, flags, rewards = table[:, self._outcome].T.tolist()
        if self._shown:
            self._points += sum(rewards)
        if any(flags):
            for flag in flags:
                self.flags |= flag
        if self._heard is not None and self._frame is not None:
            sound = screen.sound_of(rows) if self._draws_rows else screen.sound()
            self._heard = pictures.with_sound(self._heard, sound)
        self._arrive(rows, table, phases[-1], len(rows), screen)

    def observe(self) -> Observation:
        """A new observation of the last decision or, once `done`, of the deciding frame."""
        assert self._shown is not None, "nothing is due yet"
        others: dict[Source, Any] = {Source.ACTION: self._acted, Source.SOUND: self._shown.sound}
        row = self._shown.row
        if self._pictures:
            others[Source.FRAME] = pictures.stacked(self._pictures[:: self.settings.dilation])
        if self._masks:
            others[Source.MASK] = self._masks.of(row[None], np.array([self.seat]))[0]
        if self.layout.sideways and self._is_turned():
            row, columns = row.copy(), list(self.layout.sideways)
            row[columns] = list(self.layout.sideways.values()) - row[columns]
            for source in (Source.FRAME, Source.SOUND):
                if others.get(source) is not None:
                    others[source] = others[source][:, ::-1].copy()
        return self._encoder.encode(row, others)

    @property
    def row(self) -> Row:
        """The state that `observe` shows."""
        assert self._shown is not None, "nothing is due yet"
        row: Row = self._shown.row.view(self.spec.row_type)[0]
        return row

    @property
    def game_reward(self) -> int:
        """The game's own reward for this seat since the decision before."""
        return -self._points if self.seat else self._points

    @property
    def reward(self) -> float:
        reward = self.game_reward
        if self.settings.clip_reward:
            return float(reward > 0) - float(reward < 0)
        return reward / self._reward_unit

    def act(self, action: object) -> int:
        """Holds an action and returns its pad, or raises `UsageError` and changes nothing."""
        numbers = self.actions.read(action)
        if self._frame is not None:  # a late answer must not be held through the next intro
            self._acted = self._acted[len(numbers) :] + numbers
            pad = self.actions.pads[numbers]
            self.pad, self._macro = mirrored(pad) if self._is_turned() else pad, ()
            if pad >= MACRO:
                self._begin_macro(pad // MACRO - 1)
        return self.pad

    def action_of(self, pad: int) -> Action:
        """The action that comes nearest to holding `pad`."""
        return self.actions.of_pad(mirrored(pad) if self._is_turned() else pad)

    def memory(self) -> dict[str, Any]:
        """All that the view has taken in, for `recall`. None of it is ever changed in place."""
        return {name: getattr(self, name) for name in _REMEMBERED}

    def recall(self, memory: dict[str, Any]) -> None:
        vars(self).update(memory)

    def _is_turned(self) -> bool:
        """Whether left and right are exchanged for the decision that is shown."""
        if self.layout.sideways and self._shown:
            return bool(self._shown.row[self.layout.side_column])
        return self._mirrored

    def _begin_macro(self, slot: int) -> None:
        assert self._macros is not None
        character, side = (self._present[name][self.seat] for name in ("character", "side"))
        self.pad, *rest = self._macros[character, slot, side].tolist()
        self._macro = tuple(rest)

    def _clear(self, idle: int) -> None:
        self.due = self.done = False
        self.flags = self.pad = self._points = 0
        self._idle = idle
        self._macro = ()
        self._present: Any = None  # the newest row, which only a macro needs
        self.fighting = False
        self._frame: int | None = None  # since the round's first decision
        self._waiting: tuple[_Capture, ...] = ()  # held back by the delay
        self._shown: _Capture | None = None
        self._pictures: tuple[Picture, ...] = ()
        self._heard = self._silence
        self._acted = self.actions.no_op * self.settings.stack_actions

    def _arrive(
        self, rows: Rows, table: NDArray[np.int32], phase: int, frames: int, screen: Screen
    ) -> None:
        if self.fighting and self._idle:
            self._idle = max(self._idle - frames, 0)
        self.fighting = phase == _FIGHT
        if self._macros is not None:
            self._present, macro = rows[-1], self._macro if self.fighting else ()
            if macro:
                self.pad = macro[0]
            self._macro = macro[1:]
        if self.flags & _EPISODE_DONE or phase == _OVER:
            self.done = True
            self.pad, self._frame = 0, None
            self._show(self._capture(rows, table, screen))
        elif not self.fighting:
            self.pad, self._frame = 0, None
        elif self._frame is not None:
            self._frame += frames
            if (self._frame + self.settings.delay) % self._period == 0:
                self._waiting += (self._capture(rows, table, screen),)
            if self._frame % self._period == 0:
                self._decide()
        elif not self._idle:
            self._frame, self._pictures, self._heard = 0, (), self._silence
            if self.settings.stack_actions > 1:
                self._acted = self.actions.no_op * self.settings.stack_actions
            repeats = self.settings.delay // self._period + 1
            self._waiting = (self._capture(rows, table, screen),) * repeats
            self._decide()

    def _decide(self) -> None:
        self._show(self._waiting[0])
        self._waiting = self._waiting[1:]
        self.due = True

    def _capture(self, rows: Rows, table: NDArray[np.int32], screen: Screen) -> _Capture:
        picture = None
        if (shape := self._shape) is not None:
            picture = screen.draw(rows[-1], shape) if self._draws_rows else screen.picture(shape)
            if any(self.settings.resize):
                picture = pictures.resized(picture, self.settings.resize)
        capture = _Capture(table[-1], picture, self._heard)
        return self._mirror(capture) if self._mirrored else capture

    def _mirror(self, capture: _Capture) -> _Capture:
        row = capture.row.copy()
        if self.spec.has("side"):
            row[column_of(self.spec, "side") :][:2] ^= 1
        picture = None if capture.picture is None else capture.picture[:, ::-1].copy()
        sound = None if capture.sound is None else capture.sound[:, ::-1].copy()
        return _Capture(row, picture, sound)

    def _show(self, capture: _Capture) -> None:
        self._shown = capture
        if capture.picture is not None:
            older = self._pictures[1:] or (capture.picture,) * (self._history - 1)
            self._pictures = (*older, capture.picture)
