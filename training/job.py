"""What a training method is handed: its limits, and where its curves and checkpoints go."""

import json
import math
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from kumite.system.files import replace_durably, sync, write_whole
from kumite.training.checking import trained_folder
from kumite.training.checkpoints import CONFIG, DESCRIPTION, POLICY, checksums_in
from kumite.training.learner import DivergenceError
from kumite.training.levels import LevelMeter
from kumite.training.runs import Point, Run
from kumite.training.tensorboard_log import TensorBoardLog

_KEPT_WHOLE = 3  # the newest checkpoints
_KEPT_OLDER = 8  # spread over the run
# Points lie this far apart, or this share of the time so far, so that a long run's stay few.
_POINT_SECONDS, _POINT_SHARE = 0.25, 0.001


class TrainingJob:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.config = run.config()
        self.resumed: Path | None = next(reversed(run.checkpoints()), None)
        self.steps = int(self.resumed.name) if self.resumed else 0  # of the last report
        self.seed = self.config.seed * 1_000_003 + self.steps  # a resumed run meets new matches
        self._earlier = run.trained_seconds()
        self._began: float | None = None
        self._has_checkpoint = bool(self.resumed)
        self._saved_at = self._earlier
        self._written = (self.steps, self._earlier)
        self._point: Point = {}  # the last report, until it is written
        self._meter = LevelMeter(self.config, lambda: self.asked_to_stop)
        kept = (point for point in run.points() if self.resumed and point["steps"] <= self.steps)
        write_whole(run.progress_file, "".join(json.dumps(point) + "\n" for point in kept))
        self._board = TensorBoardLog(run.folder / "tensorboard", self.steps)

    @property
    def seconds(self) -> float:
        """Counts training time over all starts of the run. It begins at the first `goes_on`."""
        return self._earlier + (time.monotonic() - self._began if self._began else 0)

    @property
    def start(self) -> Path | None:
        """Training goes on from this folder: the newest checkpoint, or else an agent's."""
        return self.resumed or (
            trained_folder(self.config.start_from) if self.config.start_from else None
        )

    @property
    def asked_to_stop(self) -> bool:
        return self.run.stop_file.exists()

    def say(self, stage: str) -> None:
        """Tells the window and the log what is happening, in a few words."""
        print(stage, flush=True)
        self.run.note(stage=stage)

    def goes_on(self) -> bool:
        """Ask before each update. With neither limit, a run goes on until it is stopped."""
        if self._began is None:
            self._began = time.monotonic()
            self.say("Training")
        if not self._has_more_to_do():
            return False
        if self.seconds - self._written[1] >= max(_POINT_SECONDS, _POINT_SHARE * self.seconds):
            self._write_point()
        return True

    def _has_more_to_do(self) -> bool:
        within_time = self.seconds < 60 * (self.config.minutes or math.inf)
        within_steps = self.steps < (self.config.steps or math.inf)
        return within_time and within_steps and not self.asked_to_stop

    def report(self, steps: int, measures: Mapping[str, float]) -> None:
        """`steps` counts over all starts. The usual measures are `win_rate` and `reward`."""
        if not all(math.isfinite(value) for name, value in measures.items() if "loss" in name):
            raise DivergenceError
        self.steps = steps
        known = {name: float(value) for name, value in measures.items() if math.isfinite(value)}
        self._point = {"steps": steps, "seconds": self.seconds} | known

    def _write_point(self) -> None:
        if not self._point:
            return
        measures, self._point = self._point, {}
        steps, seconds = int(measures.pop("steps")), measures.pop("seconds")
        (steps_before, seconds_before), self._written = self._written, (steps, seconds)
        rate = (steps - steps_before) / max(seconds - seconds_before, 1e-9)
        measures["steps_per_second"] = round(rate, 1)
        self._board.add(steps, measures)
        with self.run.progress_file.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"steps": steps, "seconds": round(seconds, 2)} | measures) + "\n")

    def checkpoint_due(self) -> bool:
        first = not self._has_checkpoint  # so that there is something to watch at once
        return first or self.seconds - self._saved_at >= self.config.checkpoint_seconds

    @contextmanager
    def checkpoint(self) -> Iterator[Path]:
        """Yields a folder for `policy.onnx` and all that resuming needs. It is kept only whole.

        It is named after the steps last reported. Each further ONNX file becomes an agent too.
        """
        parent = self.run.folder / "checkpoints"
        unfinished, final = parent / "unfinished", parent / f"{self.steps:012}"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        yield unfinished
        self._saved_at, is_last = self.seconds, not self._has_more_to_do()
        this_start = self._saved_at - self._earlier
        measuring = bool(self._point) and self._meter.is_due(self.steps, this_start, is_last)
        if not measuring:
            self._write_point()
        again = self.config.changed(steps=self.steps or None, minutes=None).without_paths()
        (unfinished / CONFIG).write_text(again.text(), encoding="utf-8")
        description = {"seconds": self._saved_at, "files": checksums_in(unfinished)}
        (unfinished / DESCRIPTION).write_text(json.dumps(description))
        sync(self.run.progress_file)
        if final.exists():  # Windows cannot rename a folder while its policy is being watched
            for file in [path for path in unfinished.rglob("*") if path.is_file()]:
                place = final / file.relative_to(unfinished)
                place.parent.mkdir(exist_ok=True)
                replace_durably(file, place)
            shutil.rmtree(unfinished)
        else:
            replace_durably(unfinished, final)
        sync(self.run.folder)
        self._has_checkpoint = True
        if measuring:  # only now, so that the checkpoint is safe whatever happens to this
            if is_last:
                self.say("Measuring the level that it beats")
            self._point |= self._meter.measure(final / POLICY, self.steps, is_last)
            self._write_point()
        self._board.flush()
        self._thin_out()

    def close(self) -> None:
        with suppress(OSError):  # the error that ends the run says more
            self._write_point()
        self._board.close()

    def _thin_out(self) -> None:
        """Keeps the first checkpoint, and drops those that lie closest to their neighbours."""
        older = self.run.checkpoints()[:-_KEPT_WHOLE]
        while len(older) > _KEPT_OLDER:
            steps = [int(folder.name) for folder in older]
            place = min(range(1, len(older) - 1), key=lambda at: steps[at + 1] - steps[at - 1])
            shutil.rmtree(older.pop(place), ignore_errors=True)
