"""An agent that knows no game: it tries its actions on snapshots and keeps the best."""

import random
from typing import Any, NamedTuple

from kumite.agents.controller import SlowPolicy
from kumite.agents.reports import Thought
from kumite.engine.game import Game
from kumite.engine.pad import STICK
from kumite.engine.registry import reopen_game
from kumite.engine.rows import Flag, Phase, Row
from kumite.engine.spec import Capability, GameSpec
from kumite.engine.view import Action, Actions, Observation, View, ViewSettings

_SETTINGS = ViewSettings(frame_shape=None, plain=True, add_last_action=True)
_HORIZON = 30  # frames over which a line of play is judged
_CAUTION = 1.5  # what a point lost weighs against a point won
_REACH = 0.07  # the distance to keep, as a share of the stage


class _Effort(NamedTuple):
    """Effort is counted in positions, not time, so that every machine plays the same match."""

    width: int  # lines kept at each depth
    depth: int  # decisions in a line
    tries: int  # actions tried in each position


_THOROUGH, _QUICK = _Effort(width=3, depth=2, tries=45), _Effort(width=1, depth=1, tries=6)


class _Line(NamedTuple):
    value: float
    first: Action
    gained: float  # up to `position`
    position: bytes


class SearchAgent(SlowPolicy):
    """A beam search. It expects the opponent to go on holding the same direction.

    A CPU that can be switched off is, while it searches, so it never reads that CPU's next move.
    Under a delay it starts from an older position, and guesses the present from its own pads.
    """

    _game: Game
    _scratch: Game | None = None

    def incompatibility(self, spec: GameSpec) -> str:
        if not spec.can(Capability.SNAPSHOTS):
            return "it needs snapshots."
        return "" if spec.has("health") or spec.has("points") else "it needs a score to raise."

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        self.version = "1"
        self.settings = _SETTINGS
        self._seat = seat
        self._pads = Actions(spec, _SETTINGS).pads
        self._random = random.Random(seed)
        # The positions of the round's last decisions, each with the opponent's stick.
        self._seen: list[tuple[bytes, int]] = []
        self._held: list[int] = []  # its own pads since the first of those
        self._effort = _QUICK if spec.emulation else _THOROUGH

    def join(self, game: Game) -> None:
        self._game = game
        self._scratch = self._scratch or reopen_game(game.spec)

    def follow(self, view: View) -> None:
        self._view = view

    def ask(self, observation: Observation) -> None:
        super().ask(observation)
        assert self.settings is not None
        lag = -(-self.settings.delay // _SETTINGS.period)  # in decisions, rounded up
        earlier = [] if self._view.flags & Flag.ROUND_DONE else self._seen
        now = self._game.save(), int(self._game.state()["pad"][1 - self._seat]) & STICK
        self._seen = [*earlier, now][-1 - lag :]
        self._held = [*self._held, self._view.pad][len(self._held) + 2 - len(self._seen) :]

    def decide(self, observation: Observation) -> Action:
        game = self._scratch
        assert game is not None
        position, self._other_pad = self._seen[0]
        if game.spec.can(Capability.CPU_HANDOVER):
            game.load(position)
            game.set_cpu(1 - self._seat, 0)
            position = game.save()
        if self._held:
            game.load(position)
            for pad in self._held:
                self._play(game, pad, _SETTINGS.period)
            position = game.save()
        lines = [_Line(0.0, (), 0.0, position)]
        for depth in range(1, self._effort.depth + 1):
            longer = [
                self._extended(game, line, action, depth)
                for line in lines
                for action in self._candidates()
            ]
            lines = sorted(longer, key=lambda line: -line.value)[: self._effort.width]
        self.thought = _thought_of(lines[0].value)
        return lines[0].first

    def close(self) -> None:
        super().close()
        if self._scratch:
            self._scratch.close()
            self._scratch = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy gets its games from `join`, and starts a thread of its own."""
        left_out = ("_game", "_view", "_scratch", "_worker")
        return {name: value for name, value in vars(self).items() if name not in left_out}

    def _candidates(self) -> list[Action]:
        """Lists actions in random order, which breaks ties. A thorough search tries every move."""
        shuffled = sorted(self._pads, key=lambda _: self._random.random())
        moves = [action for action in shuffled if not action[1]][: self._effort.tries // 2]
        attacks = [action for action in shuffled if action[1]]
        return (moves + attacks)[: self._effort.tries]

    def _extended(self, game: Game, line: _Line, action: Action, depth: int) -> _Line:
        game.load(line.position)
        pad, period = self._pads[action], _SETTINGS.period
        gained = line.gained + self._play(game, pad, period)
        position = game.save() if depth < self._effort.depth else b""
        spacing = _spacing(game.spec, game.state())
        value = gained + self._play(game, pad & STICK, _HORIZON - depth * period) + spacing
        return _Line(value, line.first or action, gained, position)

    def _play(self, game: Game, pad: int, frames: int) -> float:
        if game.state()["phase"] != Phase.FIGHT:
            return 0.0
        pads = (self._other_pad, pad) if self._seat else (pad, self._other_pad)
        rewards = game.advance(pads, frames)["reward"].tolist()
        won = -sum(rewards) if self._seat else sum(rewards)
        return float(won if won > 0 else won * _CAUTION)


def _thought_of(value: float) -> Thought:
    """The best line's value is in points won; a fraction of one comes from spacing alone."""
    if abs(value) < 0.5:
        return Thought(value=round(value, 2), text="No blow in sight: keeping its distance")
    outlook = "Sees a blow that lands" if value > 0 else "Every line loses: taking the least"
    return Thought(value=round(value, 2), text=outlook)


def _spacing(spec: GameSpec, row: Row) -> float:
    """Scores the distance. It is worth under a point, so it counts only if no blow is in sight."""
    off = 0.0
    for name, wanted in (("x", _REACH), ("y", 0.0)):
        if spec.has(name):
            first, second = row[name].tolist()
            field = spec.field(name)
            off += abs(abs(first - second) / (field.high - field.low) - wanted)
    return -off / 2
