"""A seat's play as steps, seen through the same `View` as an agent's."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import Game
from kumite.engine.pad import STICK
from kumite.engine.registry import reopen_game
from kumite.engine.rows import Phase
from kumite.engine.view import Action, Observation, View, ViewSettings
from kumite.replays.analysis.eye import ViewFeeder, needs_game
from kumite.replays.replay import Replay
from kumite.training.imitation.choosing import SeatPlay
from kumite.training.imitation.labels import step_pads


@dataclass
class Trajectory:
    """Unbroken play. It has one observation more than it has steps: the one that it ends on."""

    observations: list[Observation]
    frames: list[int]  # played before each observation
    actions: list[Action] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    terminated: bool = False  # the match was decided, and not just the seat handed back

    def __len__(self) -> int:
        return len(self.rewards)

    def stacked(self) -> Observation:
        """Joins the observations into one, whose arrays have a row for each."""
        return dict(_stacked(self.observations))


def _stacked(observations: list[Any]) -> Any:
    if isinstance(observations[0], dict):
        return {key: _stacked([each[key] for each in observations]) for key in observations[0]}
    return np.array(observations)


class TrajectoryBuilder:
    """Keeps the games open that pictures and sound need."""

    def __init__(self, settings: ViewSettings) -> None:
        self.settings = settings
        self._games: dict[object, Game] = {}
        self._cleanup = ExitStack()

    def episodes(self, part: SeatPlay) -> Iterator[Trajectory]:
        """Cuts the play into the steps at which an agent in that seat is asked to act."""
        branch = part.replay.header.branch
        return self._walk(part, branch.frame if branch else 0, len(part.replay))

    def shifted(self, part: SeatPlay, shift: int) -> Iterator[Trajectory]:
        """Cuts the same play into steps that each begin `shift` frames later in their round."""
        for start, stop in _spans(_fought(part.replay)):
            if start + shift < stop and part.frames[start:stop].any():
                yield from self._walk(part, start + shift, stop)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def _walk(self, part: SeatPlay, start: int, stop: int) -> Iterator[Trajectory]:
        replay, period = part.replay, self.settings.period
        view = View(replay.header.spec, self.settings, part.seat)
        feeder = ViewFeeder(replay, self._game_for(replay))
        feeder.begin(view, min(start, stop), replay.header.setup.seed)
        rounds = [end for _, end in _spans(_fought(replay))]
        labels: dict[int, Action] = {}
        episode: Trajectory | None = None
        while True:
            at = feeder.played
            if view.due or view.done:
                if view.due and at not in labels and at < stop:
                    round_end = next(end for end in rounds if end > at)
                    labels = _labels(view, replay.rows["pad"][at:round_end, part.seat], at)
                goes_on = at in labels and part.frames[at : min(at + period, round_end)].all()
                seen = view.observe() if episode is not None or goes_on else {}
                if episode is not None:
                    episode.observations.append(seen)
                    episode.frames.append(at)
                    episode.rewards.append(view.reward)
                    episode.terminated = view.done
                    if not goes_on:
                        yield episode
                        episode = None
                elif goes_on:
                    episode = Trajectory([seen], [at])
                if episode is not None:
                    episode.actions.append(labels[at])
                if at in labels:
                    view.act(labels[at])
            if view.done or at >= stop:
                break
            feeder.feed(view, stop)
        if episode is not None and len(episode):  # cut off in mid-step
            episode.actions.pop()
            yield episode

    def _game_for(self, replay: Replay) -> Game | None:
        if not needs_game(self.settings):
            return None
        spec = replay.header.spec
        key = spec.id, spec.emulation
        if key not in self._games:
            self._games[key] = self._cleanup.enter_context(reopen_game(spec))
        return self._games[key]


def _labels(view: View, pads: NDArray[np.int32], start: int) -> dict[int, Action]:
    """Returns each step's action, by the number of frames played before it."""
    period = view.settings.period
    held = step_pads(pads.tolist(), period, {pad & ~STICK for pad in view.actions.pads.values()})
    actions = {pad: view.action_of(pad) for pad in set(held)}
    return {start + step * period: actions[pad] for step, pad in enumerate(held)}


def _fought(replay: Replay) -> NDArray[np.bool_]:
    """A row holds the phase after its frame."""
    phases = np.append(replay.header.first_row["phase"], replay.rows["phase"][:-1])
    fought: NDArray[np.bool_] = phases == Phase.FIGHT
    return fought


def _spans(marks: NDArray[np.bool_]) -> list[list[int]]:
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False))
    spans: list[list[int]] = edges.reshape(-1, 2).tolist()
    return spans
