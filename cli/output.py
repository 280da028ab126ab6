"""How commands print. Users' text is never read as markup."""

import json
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from kumite.system.progress import Progress

if TYPE_CHECKING:
    from rich.console import Console

    from kumite.replays.frames import ConsoleLine
    from kumite.replays.record import MatchRecord


def print_json(data: object) -> None:
    print(json.dumps(data), flush=True)


def _console(stderr: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 10_000  # a file or a pipe gets whole lines
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> None:
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for head in heads:
        table.add_column(head, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    _console().print(table if table.row_count else empty)


def quoted(word: str) -> str:
    """Quotes a word of a command for the user to type. Windows' prompt knows no single quotes."""
    return subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shows a progress bar, on a terminal only. What is printed meanwhile goes above it."""
    from rich import progress

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(20),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=_console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task("", total=1)
        # Rich stops a task's clock and spinner once it is full, and another stage may follow.
        yield lambda stage, done: bar.update(
            task, description=stage, completed=min(max(done, 0), 0.999)
        )


def match_json(record: "MatchRecord") -> dict[str, Any]:
    """A match that is still being played has null for all of its result."""
    result_keys = ("winner", "ending", "frames", "checksum", "clock", "rated", "detail")
    return {
        "id": record.id,
        "game": record.game,
        "players": record.names,
        **{key: getattr(record.result, key, None) for key in result_keys},
        "seed": record.seed,
        "characters": [player.character for player in record.players],
        "versions": [player.version for player in record.players],
        "rules_version": record.rules_version,
        "conditions": record.conditions,
        "started": record.started.isoformat(timespec="seconds"),
    }


def console_text(line: "ConsoleLine") -> str:
    owner = "" if line.seat is None else f"P{line.seat + 1} "
    return f"[{owner}frame {line.frame}] {line.text}"
