"""An optimiser's state as NumPy arrays, where torch would write a pickle."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch


def save_optimizer(optimizer: Any, path: Path) -> None:
    arrays = {
        f"{place}.{name}": tensor.cpu().numpy()
        for place, tensors in optimizer.state_dict()["state"].items()
        for name, tensor in tensors.items()
    }
    np.savez(path, **arrays)


def load_optimizer(optimizer: Any, path: Path) -> None:
    moments: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
    with np.load(path) as stored:
        for key in stored.keys() - {"steps"}:  # version 1 of a run has those here
            place, _, name = key.partition(".")
            moments[int(place)][name] = torch.from_numpy(stored[key])
        optimizer.load_state_dict(optimizer.state_dict() | {"state": dict(moments)})
