"""What a person did in the learner's seat, as a further loss in each of its gradient steps."""

import time

import numpy as np
import torch

from kumite.engine.view import Layout
from kumite.errors import KumiteError
from kumite.replays.replay import Replay
from kumite.replays.store import Store
from kumite.training.corrections.checkpoint_copy import corrected_seats, pupil_of, renew_pupil
from kumite.training.imitation.choosing import Part, ReplaySelection
from kumite.training.imitation.dataset import usable_episodes
from kumite.training.imitation.episodes import Rebuilder, Trajectory
from kumite.training.imitation.lessons import Lessons, Teacher, recut
from kumite.training.job import TrainingJob
from kumite.training.sb3.imitation import judged, surprise
from kumite.training.sb3.network import Network

_LOOK_SECONDS = 2.0
_BATCH = 128
_JUDGED = 512


class Corrections:
    """Costs nothing in a run that nobody has corrected."""

    def __init__(
        self, job: TrainingJob, network: Network, optimizer: torch.optim.Optimizer
    ) -> None:
        self._job, self._network = job, network
        self._teacher = Teacher(job.config)
        self._draw = np.random.default_rng(job.seed)
        self._pupil = pupil_of(job.run)
        self._copied = job.resumed
        self._next_look = 0.0
        # By match and seat: the person's steps, their count before recutting, and the agent's.
        self._read: dict[tuple[int, int], tuple[list[Lessons], int, list[Lessons]]] = {}
        self._lessons: Lessons | None = None
        self._habits: Lessons | None = None
        self._test: Lessons | None = None
        optimizer.register_step_pre_hook(self._add_gradient)

    def look_for_more(self) -> bool:
        """Call it before each update. It also keeps the pupil's file up to date.

        Returns whether the corrections have changed.
        """
        before = self._lessons
        if time.monotonic() < self._next_look or not self._pupil.exists():
            return False
        try:
            if (newest := self._job.run.checkpoints()[-1]) != self._copied:
                renew_pupil(self._job.run)
                self._copied = newest
            with Store() as store:
                self._read_from(store)
        except KumiteError as error:  # it is tried again, and training goes on
            print(f"Corrections: {error}", flush=True)
        self._next_look = time.monotonic() + _LOOK_SECONDS
        return self._lessons is not before

    def loss(self, network: Network) -> float:
        if self._test is None:
            return 0
        return self._job.config.correction_weight * judged(network, self._test)[0]

    def measures(self, network: Network) -> dict[str, float]:
        if self._test is None:
            return {}
        return {
            "corrected_steps": sum(steps for _, steps, _ in self._read.values()),
            "correction_accuracy": judged(network, self._test)[1],
        }

    def _read_from(self, store: Store) -> None:
        wanted = [(record.id or 0, seat) for record, seat in corrected_seats(store, self._job.run)]
        if set(wanted) == self._read.keys():
            return
        self._read = {
            key: self._read.get(key) or self._lessons_in(store.replay(key[0]), key[1])
            for key in wanted
        }
        taught = [each for lessons, _, _ in self._read.values() for each in lessons]
        own = [each for _, _, lessons in self._read.values() for each in lessons]
        self._lessons = Lessons.joined(taught) if taught else None
        self._habits = Lessons.joined(own) if own else None
        self._test = self._sample(self._lessons, _JUDGED) if self._lessons else None

    def _lessons_in(self, replay: Replay, seat: int) -> tuple[list[Lessons], int, list[Lessons]]:
        inputs, left_out = self._teacher.inputs, dict[int, str]()
        layout = Layout(inputs.spec, inputs.view, seat)
        parts = (
            part for part in ReplaySelection(takeovers=True).parts_of(replay) if part.seat == seat
        )
        taught: list[Lessons] = []
        own: list[Lessons] = []
        steps = 0
        with Rebuilder(inputs.view) as rebuilder:
            for part, episodes in usable_episodes(parts, rebuilder, layout, left_out):
                taught = self._with_hands_on(part, episodes)
                steps = sum(map(len, taught))
                taught += self._with_hands_on(part, recut(rebuilder, part))
                rest = Part(replay, seat, ~part.frames)
                own = [self._teacher.lessons(rest, each) for each in rebuilder.episodes(rest)]
        told = next(iter(left_out.values()), f"{steps} corrected steps")
        print(f"Replay {replay.record.id}: {told}", flush=True)
        return taught, steps, own

    def _with_hands_on(self, part: Part, episodes: list[Trajectory]) -> list[Lessons]:
        """Before the first input and after the last, the person was changing hands."""
        kept = []
        for episode in episodes:
            lessons = self._teacher.lessons(part, episode)
            if len(active := np.flatnonzero(lessons.actions.any(axis=1))):
                kept.append(lessons[active[0] : active[-1] + 1])
        return kept

    def _sample(self, lessons: Lessons, count: int) -> Lessons:
        """A held input could be learnt as "do the same again", which would correct nothing.

        So half of such steps are shown with last actions that were the agent's own.
        """
        some = lessons[self._draw.integers(len(lessons), size=count)]
        acted = self._teacher.inputs.places.get("action")
        if acted and self._habits is not None:
            lines = np.flatnonzero(some.repeats & (self._draw.random(count) < 0.5))
            others = self._draw.integers(len(self._habits), size=len(lines))
            columns = slice(acted.start, acted.stop)
            some.batch["state"][lines, columns] = self._habits.batch["state"][others, columns]
        return some

    def _add_gradient(self, *_: object) -> None:
        if self._lessons is not None:
            network, some = self._network, self._sample(self._lessons, _BATCH)
            with torch.enable_grad():
                loss = surprise(network, network(network.tensors(some.batch))[0], some).mean()
                (self._job.config.correction_weight * loss).backward()
