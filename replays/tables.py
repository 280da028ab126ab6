"""Matches as tables: dicts of NumPy columns of one length, which pandas and polars take."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kumite.engine.rows import NOBODY
from kumite.replays.analysis.events import Event, analyse_fight, events_of
from kumite.replays.record import MatchRecord
from kumite.replays.replay import Replay

Table: TypeAlias = dict[str, NDArray[Any]]

_SEATS = ("p1", "p2")
_MATCH_COLUMNS = (
    *("id", "started", "game", "seed", "p1", "p2", "p1_character", "p2_character"),
    *("p1_version", "p2_version", "winner", "ending", "frames", "rated", "conditions"),
)


def table_of(names: Sequence[str], lines: Iterable[Sequence[object]]) -> Table:
    """With no lines, it still has its columns."""
    columns = list(zip(*lines, strict=True)) or [()] * len(names)
    return {name: np.array(column) for name, column in zip(names, columns, strict=True)}


def lines_of(table: Mapping[str, NDArray[Any]]) -> list[dict[str, Any]]:
    columns = (column.tolist() for column in table.values())
    return [dict(zip(table, line, strict=True)) for line in zip(*columns, strict=True)]


def frames_table(replay: Replay) -> Table:
    """A field that each seat has gives two columns, and a choice is given by its name."""
    table: Table = {"frame": np.arange(len(replay))}
    for field in replay.header.spec.fields:
        if field.width > 1:
            continue
        values = replay.rows[field.name]
        if field.labels:
            values = np.array(field.labels).take(values, mode="clip")
        if field.per_seat:
            table |= {f"{seat}_{field.name}": values[:, n].copy() for n, seat in enumerate(_SEATS)}
        else:
            table[field.name] = values.copy()
    return table


def events_table(replay: Replay) -> Table:
    lines = (
        (frame, str(kind), NOBODY if seat is None else seat, *rest)
        for frame, kind, seat, *rest in events_of(replay)
    )
    return table_of(Event._fields, lines)


def rounds_table(replay: Replay) -> Table:
    """Gives each round with what both fighters had left at its end: health, or else points."""
    spec = replay.header.spec
    scores = [name for name in ("health", "points") if spec.has(name)]
    names = ("round", "start", "frames", "winner", "ending")
    lines = (
        (
            each.number,
            each.frames.start,
            len(each.frames),
            NOBODY if each.winner is None else each.winner,
            "unfinished" if not each.decided else "time" if each.on_time else "knockout",
            *(left for name in scores for left in replay.rows[name][each.frames[-1]].tolist()),
        )
        for each in analyse_fight(replay).rounds
    )
    return table_of((*names, *(f"{seat}_{name}" for name in scores for seat in _SEATS)), lines)


def matches_table(records: Iterable[MatchRecord]) -> Table:
    """Leaves out the matches that are still being played."""
    lines = (
        (
            each.id,
            np.datetime64(int(each.started.timestamp()), "s").astype("datetime64[ms]"),
            each.game,
            each.seed,
            *each.names,
            *(player.character for player in each.players),
            *(player.version for player in each.players),
            NOBODY if each.result.winner is None else each.result.winner,
            str(each.result.ending),
            each.result.frames,
            each.result.rated,
            each.conditions,
        )
        for each in records
        if each.result
    )
    return table_of(_MATCH_COLUMNS, lines)
