"""Training runs: one folder each in the home folder. Nothing here loads torch."""

import json
import os
import re
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from kumite.agents.library import library
from kumite.errors import KumiteError, UsageError, unknown
from kumite.replays.storage.claims import WriterLock
from kumite.system.child_process import ChildProcess
from kumite.system.files import sync, write_whole
from kumite.system.gpu import unused_gpu_warning
from kumite.system.home import home
from kumite.system.parsing import parse_json
from kumite.system.processes import module_command
from kumite.training import presets
from kumite.training.checking import checked_for_a_run
from kumite.training.checkpoints import CONFIG, DESCRIPTION, POLICY, can_resume_from
from kumite.training.config import TrainingConfig, read_config
from kumite.training.learners import missing_for
from kumite.training.tuning import with_tuned_settings

Point = dict[str, float]  # `steps`, `seconds`, and whatever the method measures


def last_level(points: list[Point]) -> Point | None:
    """Returns the newest point at which the level that the agent beats was measured."""
    return next((point for point in reversed(points) if "level" in point), None)


class RunState(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"  # when asked to, or by being killed
    FAILED = "failed"


class Payoff(NamedTuple):
    names: list[str]  # oldest first
    wins: list[list[float]]  # the row's share of its matches with the column; a draw is half


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def progress_file(self) -> Path:
        return self.folder / "progress.jsonl"

    @property
    def stop_file(self) -> Path:
        return self.folder / "stop"

    @property
    def name(self) -> str:
        return str(self.notes().get("name", self.folder.name))

    def config(self) -> TrainingConfig:
        return read_config(self.folder / CONFIG)

    def is_of(self, config: TrainingConfig) -> bool:
        """It may have begun while other settings were the tuned ones."""
        stored = self.config()
        given = checked_for_a_run(config.changed(name=self.name))
        return with_tuned_settings(given, stored).model_dump() == stored.model_dump()

    def claim(self) -> WriterLock:
        """Returns the lock that the training process holds."""
        return WriterLock(self.folder / "lock")

    def notes(self) -> dict[str, Any]:
        """Returns `name`, `created`, `state`, `stage`, `problem` and `agents`."""
        return _json_in(self.folder / "run.json")

    def note(self, **changes: Any) -> None:
        write_whole(self.folder / "run.json", json.dumps(self.notes() | changes))

    def state(self) -> RunState:
        if self in _children and _children[self].exit_code() is None:
            return RunState.RUNNING
        if (state := self._noted_state()) is not RunState.RUNNING:
            return state
        with suppress(OSError):
            if self.claim().is_held():
                return RunState.RUNNING
        ended = self._noted_state()  # it may have ended between the two looks
        return RunState.STOPPED if ended is RunState.RUNNING else ended

    def _noted_state(self) -> RunState:
        """A newer Kumite may have states of its own."""
        noted = self.notes().get("state")
        return RunState(noted) if noted in list(RunState) else RunState.STOPPED

    def stage(self) -> str:
        """Says in a few words what the run is doing."""
        return str(self.notes().get("stage", ""))

    def problem(self) -> str:
        """Says why the run failed."""
        return str(self.notes().get("problem", ""))

    def points(self) -> list[Point]:
        points = []
        with suppress(OSError):
            for line in self.progress_file.read_bytes().splitlines():
                with suppress(ValueError):  # a line that is still being written
                    points.append(parse_json(line))
        return points

    def checkpoints(self) -> list[Path]:
        """Lists them oldest first. Each is a folder, named after its steps, with a `POLICY`."""
        found = (self.folder / "checkpoints").glob("*")
        return sorted((path for path in found if path.name.isdecimal()), key=lambda p: int(p.name))

    def newest_policy(self) -> Path | None:
        """Returns a path that works as an agent spec, once there is a checkpoint."""
        return next((folder / POLICY for folder in reversed(self.checkpoints())), None)

    def payoff(self) -> Payoff | None:
        """Returns a league's pay-off table."""
        table = _json_in(self.folder / "payoff.json")
        return Payoff(table["names"], table["wins"]) if table else None

    def agents(self) -> list[library.LibraryEntry]:
        """Lists the run's agents that are still in the library. The main agent is first."""
        entries = {entry.folder.name: entry for entry in library.entries()}
        return [
            entries[name] for name in self.notes().get("agents", {}).values() if name in entries
        ]

    def start(self, more_minutes: float | None = None) -> "Trainer":
        """Trains in a process of its own, from the newest checkpoint that opens."""
        state, config = self.state(), self.config()
        if state is RunState.RUNNING:
            raise UsageError(f"{self.name} is already training.")
        _require_extras(config)
        if more_minutes is not None:
            config.changed(minutes=more_minutes)  # checks it
        elif state is RunState.FINISHED:
            raise UsageError(f"{self.name} is finished. Say how many more minutes to train it for.")
        reached = max((int(folder.name) for folder in self.checkpoints()), default=0)
        damaged = self._set_aside_damaged()
        if more_minutes is not None:
            config = config.changed(minutes=round(self.trained_seconds() / 60 + more_minutes, 3))
            if config.steps and config.steps <= reached:  # or there would be nothing to do
                config = config.changed(steps=None)
            write_whole(self.folder / CONFIG, config.text())
        self.stop_file.unlink(missing_ok=True)
        self.note(state=RunState.STOPPED, stage="Starting", problem="")
        warnings = [f"The checkpoint at {steps:,} steps is damaged." for steps in damaged]
        if config.needs_torch_for and config.device == "auto" and (idle := unused_gpu_warning()):
            warnings.append(idle)
        return Trainer(self, warnings)

    def _set_aside_damaged(self) -> list[int]:
        """Renames the checkpoints after the newest one that opens, and returns their steps."""
        newest_first = self.checkpoints()[::-1]
        damaged = list(takewhile(lambda each: not can_resume_from(each), newest_first))
        if damaged and damaged == newest_first:
            raise KumiteError(
                f"No checkpoint of {self.name} opens. Restore a backup, or remove "
                f"{damaged[0].parent} to train it from the start."
            )
        try:
            for folder in damaged:
                aside = folder.with_suffix(".damaged")
                shutil.rmtree(aside, ignore_errors=True)
                folder.rename(aside)
        except OSError as error:
            raise KumiteError(f"Cannot move {error.filename} aside: {error.strerror}.") from error
        return [int(folder.name) for folder in damaged]

    def trained_seconds(self) -> float:
        """Returns the training time up to the last checkpoint."""
        newest = self.checkpoints()[-1:]
        return float(_json_in(newest[0] / DESCRIPTION).get("seconds", 0)) if newest else 0

    def stop(self) -> None:
        """Asks it to save a checkpoint, put its agent in the library and end. Does not wait."""
        self.stop_file.touch()

    def remove(self) -> None:
        """Deletes the run. Its agent stays in the library."""
        if self.state() is RunState.RUNNING:
            raise UsageError(f"{self.name} is training. Stop it first.")
        try:
            shutil.rmtree(self.folder)
        except OSError as error:
            raise KumiteError(f"Cannot remove {self.folder}: {error.strerror}.") from error


_children: dict[Run, ChildProcess] = {}  # they run before they hold their claim


# PyTorch's threads would spin while they wait for one that has lost its core, as to the window.
_SLEEP_WHEN_IDLE = {"OMP_WAIT_POLICY": "PASSIVE"}
_LOW_PRIORITY: int = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5)  # or else a niceness


class Trainer:
    """A run's process. It ends with this one, and the run can then be resumed."""

    def __init__(self, run: Run, warnings: list[str]) -> None:
        self.run, self.warnings = run, warnings
        command = module_command("kumite.training.worker", str(run.folder))
        with run.log.open("ab") as log:
            log.writelines(f"{warning}\n".encode() for warning in warnings)
            self._process = _children[run] = ChildProcess(
                command, _SLEEP_WHEN_IDLE | os.environ, stdout=log, stderr=log
            )
        self._process.end_input()
        self._closed = False

    def lower_priority(self) -> None:
        """Lets the window go first. Training still gets all the time that is left."""
        with suppress(psutil.Error):  # it has ended, or its priority is lower already
            process = psutil.Process(self._process.pid)
            for each in (process, *process.children(recursive=True)):
                each.nice(_LOW_PRIORITY)
        if psutil.LINUX:  # it shares time among sessions first, and the process has its own
            with suppress(OSError):
                Path(f"/proc/{self._process.pid}/autogroup").write_text(str(_LOW_PRIORITY))

    def wait(self, seconds: float | None = None) -> bool:
        """Returns whether the process has ended. Call this until it has."""
        if self._closed:
            return True
        if (code := self._process.exit_code(seconds)) is None:
            return False
        self.kill()  # what it has started
        if code and self.run.state() is RunState.STOPPED:
            problem = f"Its process ended with code {code}, perhaps out of memory. See its log."
            with suppress(KumiteError):
                self.run.note(state=RunState.FAILED, problem=problem)
        return True

    def kill(self) -> None:
        """Ends the process, which loses what it learnt since the last checkpoint."""
        self._closed = True
        self._process.close()


def runs_folder() -> Path:
    return home() / "training"


def all_runs() -> list[Run]:
    """Lists the runs, newest first."""
    found = (Run(path.parent) for path in runs_folder().glob(f"*/{CONFIG}"))
    shown = (run for run in found if not run.folder.name.startswith("."))
    return sorted(shown, key=_created, reverse=True)


def _created(run: Run) -> float:
    created = run.notes().get("created")
    return created if isinstance(created, int | float) else 0


def find_run(name: str) -> Run | None:
    return next((run for run in all_runs() if run.name.casefold() == name.strip().casefold()), None)


def run_named(name: str) -> Run:
    if run := find_run(name):
        return run
    raise unknown("training run", name, (run.name for run in all_runs()))


def free_name(wanted: str) -> str:
    """Returns the wanted name, or the nearest to it that no run or agent has."""
    name, number = library.free_name(wanted), 1
    while find_run(name):
        number += 1
        name = library.free_name(f"{wanted} {number}")
    return name


def run_for(given: TrainingConfig | str | None, **options: object) -> Run:
    """Makes a run of a preset or a file, or finds the unfinished one of the same command."""
    options = {key: value for key, value in options.items() if value is not None}
    if not isinstance(given, TrainingConfig):
        given = presets.config_for(given or presets.DEFAULT)
    config = given.changed(**options)
    if "name" not in options:
        return create_run(config.changed(name=free_name(config.name)))
    if (run := find_run(config.name)) is None:
        return create_run(config)
    if run.state() is not RunState.FINISHED and run.is_of(config):
        return run
    raise UsageError(
        f"There is already a run named {run.name!r}. Choose another name, or train it further "
        "(`kumite train --resume --minutes`)."
    )


def create_run(config: TrainingConfig) -> Run:
    """Checks the config against the game and the library, which may take a moment."""
    _require_extras(config)
    if find_run(config.name):
        raise UsageError(f"There is already a run named {config.name!r}. Choose another name.")
    config = checked_for_a_run(config.changed(name=library.checked_name(config.name)))
    config = with_tuned_settings(config)
    stem = "-".join(re.findall("[a-z0-9]+", config.name.casefold()))[:40] or "run"
    try:
        runs_folder().mkdir(exist_ok=True)
        run = Run(Path(tempfile.mkdtemp(prefix=f"{stem}-", dir=runs_folder())))
    except OSError as error:
        raise KumiteError(f"Cannot write in {runs_folder()}: {error.strerror}.") from error
    run.note(name=config.name, created=time.time())
    write_whole(run.folder / CONFIG, config.text())
    sync(runs_folder())
    return run


def _require_extras(config: TrainingConfig) -> None:
    if missing := missing_for(config):
        raise KumiteError(missing)


def _json_in(path: Path) -> dict[str, Any]:
    try:
        return dict(parse_json(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
