"""Training, as the Python API gives it."""

import warnings
from collections.abc import Callable, Mapping
from os import PathLike, fspath
from typing import Any

from kumite.errors import KumiteError
from kumite.training import presets
from kumite.training.config import TrainingConfig
from kumite.training.runs import Point, Run, RunState, run_for


def train(
    config: str | PathLike[str] | Mapping[str, Any] = presets.DEFAULT,
    on_progress: Callable[[Point], object] | None = None,
    **changes: Any,
) -> str:
    """Trains an agent in a process of its own, puts it in the library, and returns its name.

    `config` is a preset's name, a file, or a dict of a file's keys, and `changes` replace keys.
    `on_progress` gets each point of the run's curves. An interrupt stops the run at a checkpoint.

    >>> points = []
    >>> kumite.train("quick", points.append, name="rookie", steps=20_000)
    'rookie'
    >>> points.pop()["steps"] >= 20_000
    True
    """
    if isinstance(config, Mapping):
        given = TrainingConfig.checked({"name": "agent", **config})
        changes = {"name": config.get("name"), **changes}
    else:
        given = presets.config_for(fspath(config))
    trainer = run_for(given, **changes).start()
    run, told = trainer.run, len(trainer.run.points())
    try:
        for warning in trainer.warnings:
            warnings.warn(warning, stacklevel=2)
        has_ended = False
        while not has_ended:
            has_ended = trainer.wait(0.2)
            if on_progress:
                for point in run.points()[told:]:
                    on_progress(point)
                    told += 1
    except BaseException:
        run.stop()
        trainer.wait(60)
        raise
    finally:
        trainer.kill()
    return _agent_of(run)


def _agent_of(run: Run) -> str:
    agents = [entry.name for entry in run.agents()]
    if run.state() is RunState.FAILED or not agents:
        raise KumiteError(f"Training failed. {run.problem()}")
    return run.name if run.name in agents else agents[0]
