"""`kumite train`."""

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from kumite.cli.output import print_table, quoted
from kumite.errors import KumiteError, UsageError
from kumite.system.interrupts import INTERRUPTED

if TYPE_CHECKING:
    from kumite.training.runs import Point, Trainer

_LINE_SECONDS = 10


def train(
    config: Annotated[
        str | None,
        typer.Argument(
            metavar="CONFIG", help="A preset's name or a TOML file; by default `quick`."
        ),
    ] = None,
    *,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Of the run, and of its agent.")
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(metavar="M", help="At most how long; with --resume, how much longer."),
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="By default the config's.")] = None,
    game: Annotated[str | None, typer.Option(metavar="ID", help="From `kumite games`.")] = None,
    resume: Annotated[
        str | None, typer.Option(metavar="NAME", help="Go on from a run's last checkpoint.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the presets and the runs.")] = False,
) -> None:
    """Train an agent, and put it in the library. Ctrl-C stops it, and keeps what it learnt."""
    from kumite.training.runs import run_for, run_named

    if listing:
        if any(each is not None for each in (config, name, minutes, seed, game, resume)):
            raise UsageError("--list trains nothing, and takes no config or other option.")
        _list()
        return
    if resume is None:
        trainer = run_for(config, name=name, minutes=minutes, seed=seed, game=game).start()
    elif all(each is None for each in (config, name, seed, game)):
        trainer = run_named(resume).start(minutes)
    else:
        raise UsageError("A resumed run keeps its config. With --resume, give only --minutes.")
    raise typer.Exit(_follow(trainer))


def _follow(trainer: "Trainer") -> int:
    from kumite.training.learners import learner_description
    from kumite.training.runs import RunState

    run, interrupted = trainer.run, False
    for warning in trainer.warnings:
        print(warning, file=sys.stderr)
    earlier = run.checkpoints()[-1:]
    start = f"Training {run.name}"
    if earlier:
        start = f"Resuming {run.name} at {int(earlier[0].name):,} steps"
    config = run.config()
    if not (config.minutes or config.steps or config.method == "clone"):
        start += " until you press Ctrl-C"
    print(f"{start}, in {run.folder}\nUsing {learner_description(config)}", flush=True)
    try:
        _show_progress(trainer)
    except KeyboardInterrupt:
        interrupted = True
        print("\nStopping at a checkpoint. Press Ctrl-C again to stop at once.", file=sys.stderr)
        run.stop()
        try:
            while not trainer.wait(0.2):
                pass
        except KeyboardInterrupt:
            trainer.kill()
    state = run.state()
    if state is RunState.FAILED:
        raise KumiteError(f"Training failed. {run.problem()}")
    if points := run.points():
        print(_line(points))
    game = "" if config.game == "dojo" else f" --game {config.game}"
    for entry in run.agents():
        fight = f"kumite match human {quoted(entry.name)}{game}"
        print(f"{entry.name} is in the library. Fight it: {fight}")
    if state is not RunState.FINISHED:
        print(f"To go on: kumite train --resume {quoted(run.name)}")
    return INTERRUPTED if interrupted else 0


def _show_progress(trainer: "Trainer") -> None:
    stage, shown, shown_at = "", "", time.monotonic()
    while not trainer.wait(0.5):
        if (now := trainer.run.stage()) not in (stage, "", "Starting"):
            stage = now
            print(stage, flush=True)
        if time.monotonic() - shown_at >= _LINE_SECONDS and (points := trainer.run.points()):
            if (line := _line(points)) != shown:
                print(line, flush=True)
            shown, shown_at = line, time.monotonic()


def _line(points: "list[Point]") -> str:
    from kumite.training.runs import last_level

    point = points[-1]
    minutes, seconds = divmod(round(point["seconds"]), 60)
    parts = [f"{minutes:3}:{seconds:02}", f"{point['steps']:>11,.0f} steps"]
    parts.append(f"{point['steps_per_second']:>7,.0f} a second")
    for name, value in point.items():
        if name.endswith(("win_rate", "accuracy", "baseline")) and name != "level_win_rate":
            parts.append(f"{name.replace('_', ' ')} {value:4.0%}")
    if "reward" in point:
        parts.append(f"reward {point['reward']:+.2f}")
    if found := last_level(points):
        beaten = f"beats cpu:{found['level']:.0f} in {found['level_win_rate']:.0%}"
        parts.append(beaten if found["level"] else "beats no level yet")
    return "   ".join(parts)


def _list() -> None:
    from kumite.training.presets import presets
    from kumite.training.runs import all_runs

    print_table(
        ("Preset", "Minutes", "Does"),
        (
            (name, f"{each.minutes:g}" if each.minutes else "", each.description)
            for name, each in presets().items()
        ),
    )
    print()
    rows = (
        (run.name, run.state(), *(f"{int(last.name):,}" for last in run.checkpoints()[-1:]))
        for run in all_runs()
    )
    print_table(("Run", "State", "Steps"), rows, "No runs yet. Start one with: kumite train")
