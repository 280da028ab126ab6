"""The one way in which long work says how far it has got."""

from collections.abc import Callable
from typing import TypeAlias

UNKNOWN = -1.0

# Gets the stage in a few words, and its share done from 0 to 1, or `UNKNOWN`. It raises to cancel.
Progress: TypeAlias = Callable[[str, float], object]


def no_progress(stage: str, done: float) -> None:
    """Does nothing, for a caller that shows no progress."""


def as_stage(progress: Progress, stage: str, start: float = 0, stop: float = 1) -> Progress:
    """Shows the progress of inner work as the part of `stage` from `start` to `stop`."""
    return lambda _, done: progress(stage, start + done * (stop - start))
