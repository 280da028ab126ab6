"""Tells whether training can go on from a checkpoint. Nothing here loads torch."""

import json
import zipfile
from pathlib import Path

from kumite.training.config import TrainingConfig

WEIGHTS = "weights.npz"
MOMENTS = "optimizer.npz"


def can_resume_from(folder: Path, config: TrainingConfig) -> bool:
    return all(_is_whole(folder / name) for name in ("checkpoint.json", *_files_of(config)))


def _files_of(config: TrainingConfig) -> list[str]:
    """Those that its method reads as it resumes."""
    if config.method == "clone":
        return [WEIGHTS]
    owners, others = [""], []
    if config.method == "league":
        mains = (f"main-{number + 1}." for number in range(config.league.mains))
        owners, others = [*mains, "exploiter."], ["league.json"]
    elif config.method == "rllib" and config.rllib.policies == 2:
        owners.append("rival/")
    return [*others, *(owner + name for owner in owners for name in (WEIGHTS, MOMENTS))]


def _is_whole(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            return isinstance(json.loads(path.read_bytes()), dict)
        with zipfile.ZipFile(path) as arrays:
            return arrays.testzip() is None
    except Exception:  # zipfile has a different error for each kind of damage
        return False
