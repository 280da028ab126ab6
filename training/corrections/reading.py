"""Reads what a person did in the seat of an agent in training, for its learner to imitate."""

import time
from typing import NamedTuple

import numpy as np

from kumite.engine.view import Layout
from kumite.errors import KumiteError
from kumite.replays.replay import Replay
from kumite.replays.store import Store
from kumite.training.corrections.checkpoint_copy import (
    corrected_seats,
    policy_to_correct,
    refresh_policy,
)
from kumite.training.imitation.choosing import ReplaySelection, SeatPlay
from kumite.training.imitation.dataset import usable_episodes
from kumite.training.imitation.demonstrations import DemonstrationMaker, Demonstrations, recut
from kumite.training.imitation.episodes import Trajectory, TrajectoryBuilder
from kumite.training.job import TrainingJob

_LOOK_SECONDS = 2.0
_TEST_STEPS = 512


class _Takeover(NamedTuple):
    persons: list[Demonstrations]
    steps: int  # the person's, before their play was cut in other ways too
    agents: list[Demonstrations]


class CorrectionReader:
    """This costs nothing in a run that nobody has corrected."""

    def __init__(self, job: TrainingJob) -> None:
        self.weight = job.config.correction_weight
        self.test: Demonstrations | None = None  # a sample to measure by; None with no corrections
        self._job, self._maker = job, DemonstrationMaker(job.config)
        self._rng = np.random.default_rng(job.seed)
        self._policy = policy_to_correct(job.run)
        self._copied = job.resumed
        self._next_look = 0.0
        self._read: dict[tuple[int, int], _Takeover] = {}  # by match and seat
        self._persons: Demonstrations | None = None
        self._agents: Demonstrations | None = None

    @property
    def steps(self) -> int:
        return sum(takeover.steps for takeover in self._read.values())

    def look_for_more(self) -> bool:
        """Call it before each update. It also keeps the copy that is corrected up to date.

        Returns whether the corrections have changed.
        """
        before = self._persons
        if time.monotonic() < self._next_look or not self._policy.exists():
            return False
        try:
            if (newest := self._job.run.checkpoints()[-1]) != self._copied:
                refresh_policy(self._job.run)
                self._copied = newest
            with Store() as store:
                self._read_from(store)
        except KumiteError as error:  # it is tried again, and training goes on
            print(f"Corrections: {error}", flush=True)
        self._next_look = time.monotonic() + _LOOK_SECONDS
        return self._persons is not before

    def _read_from(self, store: Store) -> None:
        wanted = [(record.id or 0, seat) for record, seat in corrected_seats(store, self._job.run)]
        if set(wanted) == self._read.keys():
            return
        self._read = {
            key: self._read.get(key) or self._steps_in(store.replay(key[0]), key[1])
            for key in wanted
        }
        persons = [each for takeover in self._read.values() for each in takeover.persons]
        own = [each for takeover in self._read.values() for each in takeover.agents]
        self._persons = Demonstrations.joined(persons) if persons else None
        self._agents = Demonstrations.joined(own) if own else None
        self.test = self.sample(_TEST_STEPS) if self._persons else None

    def _steps_in(self, replay: Replay, seat: int) -> _Takeover:
        inputs, left_out = self._maker.inputs, dict[int, str]()
        layout = Layout(inputs.spec, inputs.view, seat)
        parts = (
            part for part in ReplaySelection(takeovers=True).parts_of(replay) if part.seat == seat
        )
        persons: list[Demonstrations] = []
        own: list[Demonstrations] = []
        steps = 0
        with TrajectoryBuilder(inputs.view) as builder:
            for part, episodes in usable_episodes(parts, builder, layout, left_out):
                persons = self._between_first_and_last_input(part, episodes)
                steps = sum(map(len, persons))
                persons += self._between_first_and_last_input(part, recut(builder, part))
                rest = SeatPlay(replay, seat, ~part.frames)
                own = [self._maker.of_trajectory(rest, each) for each in builder.episodes(rest)]
        told = next(iter(left_out.values()), f"{steps} corrected steps")
        print(f"Replay {replay.record.id}: {told}", flush=True)
        return _Takeover(persons, steps, own)

    def _between_first_and_last_input(
        self, part: SeatPlay, episodes: list[Trajectory]
    ) -> list[Demonstrations]:
        """Before the first input and after the last, the person was changing hands."""
        kept = []
        for episode in episodes:
            steps = self._maker.of_trajectory(part, episode)
            if len(active := np.flatnonzero(steps.actions.any(axis=1))):
                kept.append(steps[active[0] : active[-1] + 1])
        return kept

    def sample(self, count: int) -> Demonstrations:
        """A held input could be learnt as "do the same again", which would correct nothing.

        So half of such steps are shown with last actions that were the agent's own.
        """
        assert self._persons is not None
        some = self._persons[self._rng.integers(len(self._persons), size=count)]
        acted = self._maker.inputs.places.get("action")
        if acted and self._agents is not None:
            lines = np.flatnonzero(some.repeats & (self._rng.random(count) < 0.5))
            others = self._rng.integers(len(self._agents), size=len(lines))
            columns = slice(acted.start, acted.stop)
            some.batch["state"][lines, columns] = self._agents.batch["state"][others, columns]
        return some
