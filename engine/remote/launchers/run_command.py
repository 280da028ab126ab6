"""Runs a user's command beside engines that last as long as it does."""

import os
import shutil
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace

from kumite.engine.remote.launchers.connecting import start_engine
from kumite.engine.remote.launchers.engine import START_SECONDS, Engine, EngineConfig
from kumite.engine.remote.transport.link import Link
from kumite.errors import UsageError
from kumite.system.child_process import ChildProcess
from kumite.system.interrupts import INTERRUPTED

_GRACE_SECONDS = 5


def run_with_engines(
    command: Sequence[str], kind: str, config: EngineConfig, count: int, viewer: Sequence[str] = ()
) -> int:
    """Returns the command's exit code. `viewer` is a command that takes an engine's address."""
    program = shutil.which(command[0])
    if program is None:
        fix = f"Try: python {command[0]}" if command[0].endswith(".py") else "Give its whole path."
        raise UsageError(f"There is no program named {command[0]!r}. {fix}")
    engines: list[Engine] = []
    with suppress(KeyboardInterrupt), ExitStack() as cleanup:
        usual = signal.signal(signal.SIGTERM, _terminated)
        cleanup.callback(signal.signal, signal.SIGTERM, usual)
        cleanup.callback(_close_all, engines)
        for number in range(count):
            engines.append(start_engine(kind, replace(config, on_line=_printer(number))))
        for engine in engines:
            engine.wait_ready()
            link = Link(engine.address, engine.name, engine.log_tail)
            link.reach(START_SECONDS, engine.check_alive)
            link.close()
        addresses = " ".join(engine.address for engine in engines)
        print(f"DIAMBRA_ENVS={addresses}", file=sys.stderr, flush=True)
        if viewer:
            cleanup.callback(ChildProcess([*viewer, engines[0].address]).close)
        try:
            child = ChildProcess(
                [program, *command[1:]],
                {"DIAMBRA_ENVS": addresses},
                grace=_GRACE_SECONDS,
                foreground=True,
            )
        except OSError as error:
            raise UsageError(f"Cannot run {command[0]}: {error.strerror}.") from error
        cleanup.callback(child.close)
        code = _wait(child)
        return code if code >= 0 else 128 - code
    return INTERRUPTED


def _wait(child: ChildProcess) -> int:
    try:
        return child.wait()
    except KeyboardInterrupt:
        # A terminal sends Ctrl-C to the command too, which may need its engines to wind down.
        if os.isatty(0) or os.isatty(2):
            print("\nWaiting for the command to end. Ctrl-C again ends it.", file=sys.stderr)
            return child.wait()
        if (code := child.exit_code(1)) is not None:
            return code
        raise


def _terminated(number: int, _: object) -> None:
    raise SystemExit(128 + number)


def _printer(number: int) -> Callable[[str], None]:
    """Shows what the user must know: refusals, and a game that stands in."""

    def show(line: str) -> None:
        if "Error" in line or " stands in " in line:
            print(f"[engine {number}] {line}", file=sys.stderr, flush=True)

    return show


def _close_all(engines: Sequence[Engine]) -> None:
    with ThreadPoolExecutor(len(engines) or 1) as pool:
        list(pool.map(Engine.close, engines))
