"""Wording that the window and the commands share."""

from collections.abc import Sequence
from datetime import datetime


def counted(count: int, noun: str) -> str:
    """Writes a count with its noun, as in "1 match" and "2,000 matches"."""
    if count == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{count:,} {noun}{ending}"


def matches_text(ids: Sequence[int | None]) -> str:
    """Names one match by its id, and counts several."""
    return f"match {ids[0]}" if len(ids) == 1 else counted(len(ids), "match")


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
