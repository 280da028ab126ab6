"""Tells from a short match whether an agent merely acts at random, or never changes its action."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kumite.engine.view import Action

Probabilities: TypeAlias = Sequence[Sequence[float]]  # one sequence for each part of an action

_FEWEST_DECISIONS = 30
_EVEN_ACTIONS = 0.93  # of the greatest entropy; a hundred even draws reach about 0.97
_EVEN_PROBABILITIES = 0.97
_LEAST_CHANGE = 0.005  # reports are rounded to 0.001
_ADVICE = "If it was trained, check its settings, and that this is the right checkpoint."


def behaviour_warning(
    actions: Sequence[Action], reported: Sequence[Probabilities], sizes: Sequence[int]
) -> str:
    """Returns an empty string if nothing stands out, or if there are too few decisions to say."""
    if len(actions) < _FEWEST_DECISIONS:
        return ""
    if len(set(actions)) == 1:
        return f"It never changed its action in {len(actions)} decisions. {_ADVICE}"
    parts = [np.array(part) for part in zip(*reported, strict=True)]
    is_even = all(_entropy(part).mean() >= _EVEN_PROBABILITIES for part in parts)
    columns = zip(np.array(actions).T, sizes, strict=True)
    if is_even and all(_looks_drawn(column, size) for column, size in columns):
        return f"It seems to act at random: each action is about as likely as any other. {_ADVICE}"
    if parts and all(np.ptp(part, axis=0).max() < _LEAST_CHANGE for part in parts):
        return f"It acts at random: its probabilities are the same whatever it sees. {_ADVICE}"
    return ""


def _looks_drawn(choices: NDArray[np.int64], size: int) -> bool:
    """Even draws use every choice alike, and repeat the last one only by chance."""
    shares = np.bincount(choices, minlength=size) / len(choices)
    repeats = np.mean(choices[1:] == choices[:-1])
    return bool(_entropy(shares) >= _EVEN_ACTIONS and repeats < 1 / size + 0.15)


def _entropy(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """It runs from 0 to 1, along the last axis. A lone choice counts as even."""
    if (size := chances.shape[-1]) == 1:
        return np.ones(chances.shape[:-1])
    logs = np.log(np.maximum(chances, 1e-12))
    entropy: NDArray[np.float64] = -(chances * logs).sum(-1) / np.log(size)
    return entropy
