"""What the page shows of a run, read in one go off the window's thread."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kumite.errors import KumiteError
from kumite.gui import theme
from kumite.training.checkpoints import POLICY
from kumite.training.config import TrainingConfig
from kumite.training.runs import Payoff, Point, Run, RunState, last_level

STATES = {
    RunState.RUNNING: ("Training", theme.GOOD),
    RunState.FINISHED: ("Finished", theme.SEATS[0]),
    RunState.STOPPED: ("Stopped", theme.MUTED),
    RunState.FAILED: ("Failed", theme.DANGER),
}
NOTHING = "\N{EN DASH}"

_LOG_BYTES = 64_000
_RECENT_POINTS = 5


@dataclass(frozen=True)
class RunSnapshot:
    run: Run
    name: str
    state: RunState
    stage: str
    problem: str
    config: TrainingConfig | None  # None if it cannot be read
    points: list[Point]
    policies: dict[int, Path]  # by their steps, oldest first
    payoff: Payoff | None

    @classmethod
    def of(cls, run: Run) -> Self:
        state, config = run.state(), None
        problem = run.problem() if state is RunState.FAILED else ""
        try:
            config = run.config()
        except KumiteError as error:
            problem = str(error)
        policies = {int(folder.name): folder / POLICY for folder in run.checkpoints()}
        return cls(
            run, run.name, state, run.stage(), problem, config, run.points(), policies, run.payoff()
        )

    def last(self, measure: str) -> float:
        return self.points[-1].get(measure, 0) if self.points else 0

    def recent(self, measure: str) -> float | None:
        values = [point[measure] for point in self.points if measure in point][-_RECENT_POINTS:]
        return sum(values) / len(values) if values else None

    def share_text(self, measure: str) -> str:
        """Formats the last reported share, which is itself a mean over many matches."""
        last = next((point[measure] for point in reversed(self.points) if measure in point), None)
        return NOTHING if last is None else f"{last:.0%}"

    @property
    def level_text(self) -> str:
        """Names the highest level of the CPU that it has been measured to beat."""
        found = last_level(self.points)
        return f"Level {found['level']:.0f}" if found and found["level"] else NOTHING

    @property
    def done(self) -> float:
        """The share of the way to the nearer of its limits."""
        if self.state is RunState.FINISHED:
            return 1
        minutes, steps = (self.config.minutes, self.config.steps) if self.config else (None, None)
        by_time = self.last("seconds") / 60 / minutes if minutes else 0
        return min(max(by_time, self.last("steps") / steps if steps else 0), 1)


def log_tail(run: Run) -> str:
    with suppress(OSError), run.log.open("rb") as log:
        start = log.seek(max(log.seek(0, os.SEEK_END) - _LOG_BYTES, 0))
        text = log.read().decode(errors="replace")
        return text.partition("\n")[2] if start else text
    return ""


def count_text(count: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= 0.9995 * size:
            return f"{count / size:.3g}{letter}"
    return f"{count:.0f}"


def clock_text(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def measure_title(measure: str) -> str:
    if measure == "win_rate":  # against all its opponents, and so unlike the headline
        return "Win rate in training"
    return measure.replace("_", " ").replace("/", ": ").capitalize()
