"""How commands print. Users' text is never read as markup."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rich.console import Console

    from kumite.replays.record import MatchRecord

JsonFlag = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]


def print_json(data: object) -> None:
    print(json.dumps(data), flush=True)


def console(stderr: bool = False) -> "Console":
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
    console().print(table if table.row_count else empty)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeRemainingColumn(),
        console=console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(title, total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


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
        "started": record.started.isoformat(timespec="seconds"),
    }
