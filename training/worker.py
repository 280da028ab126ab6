"""The process that trains: `python -m kumite.training.worker FOLDER`."""

import io
import sys
import traceback
from contextlib import closing
from importlib import import_module
from pathlib import Path

from kumite.errors import KumiteError
from kumite.training.library_agents import put_in_library
from kumite.training.runs import Run, RunState
from kumite.training.user_code import users_line


def main(folder: Path) -> int:
    run = Run(folder)
    claim = run.claim()
    if not claim.take(patience=2):
        print("Another process is training this run.")
        return 0
    try:
        run.note(state=RunState.RUNNING, stage="Loading the learner")
        run.note(state=_train(run), stage="")
    except Exception as error:
        traceback.print_exc()
        run.note(state=RunState.FAILED, stage="", problem=_explained(run, error))
        return 1
    finally:
        claim.release()
    return 0


def _train(run: Run) -> RunState:
    from kumite.training.job import TrainingJob
    from kumite.training.learner import DivergenceError

    with closing(TrainingJob(run)) as job:
        try:
            import_module(f"kumite.training.methods.{job.config.method}").train(job)
        except DivergenceError as error:
            if not run.checkpoints():
                raise
            put_in_library(run)
            steps = int(run.checkpoints()[-1].name)
            raise KumiteError(
                f"{error} The last good checkpoint, at {steps:,} steps, is in the library."
            ) from error
        if job.steps:
            put_in_library(run)
        return RunState.STOPPED if job.asked_to_stop else RunState.FINISHED


def _explained(run: Run, error: Exception) -> str:
    if isinstance(error, KumiteError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename or run.folder}. Mend that, and resume the run."
    config = run.config()
    line = users_line(error, config.shaping, config.network.custom)
    return line or f"{type(error).__name__}: {error}. The log is {run.log}."


if __name__ == "__main__":
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    sys.exit(main(Path(sys.argv[1])))
