"""An observation as a network takes it: `state`, all numbers end to end, and perhaps `frame`."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from kumite.engine.registry import find_game
from kumite.engine.view import Layout
from kumite.engine.view.layout import ObservationKey, Source
from kumite.training.config import TrainingConfig

Batch = dict[str, NDArray[Any]]


class Inputs:
    def __init__(self, config: TrainingConfig) -> None:
        self.spec = find_game(config.game).spec
        self.view = config.view_settings
        layout = Layout(self.spec, self.view, 0)
        self.actions = layout.actions
        self.frame = layout.find(Source.FRAME)
        self.state: dict[str, ObservationKey] = {
            entry.path[0]: entry for entry in layout.entries if entry is not self.frame
        }
        self.places: dict[str, range] = {}  # of each key in `state`
        self.width = 0
        for key, entry in self.state.items():
            self.places[key] = range(self.width, self.width + math.prod(entry.array_shape))
            self.width = self.places[key].stop
        parts: dict[str, spaces.Space[Any]] = {}
        if self.state:
            parts["state"] = spaces.Box(0, 1, (self.width,), np.float32)
        if self.frame:
            parts["frame"] = spaces.Box(0, 255, self.frame.shape, np.uint8)
        self.space = spaces.Dict(parts)
        self.action_space = spaces.MultiDiscrete(list(self.actions.sizes))

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes

    def blank(self, rows: int) -> Batch:
        parts = self.space.items()
        return {key: np.zeros((rows, *(part.shape or ())), part.dtype) for key, part in parts}

    def of(self, observations: Mapping[str, Any]) -> Batch:
        """Makes a network's batch from a batch of the View's observations."""
        batch = {"frame": np.asarray(observations["frame"])} if self.frame else {}
        if self.state:
            parts = [np.asarray(observations[key]) for key in self.state]
            columns = [part.reshape(len(part), -1) for part in parts]
            batch["state"] = np.concatenate(columns, axis=1, dtype=np.float32, casting="unsafe")
        return batch

    def onnx_inputs(self, batch: Batch) -> Batch:
        """One input is all the state. With a picture, an agent has an input for each key."""
        if not self.frame:
            return {"observation": batch["state"]}
        state = {key: batch["state"][:, at.start : at.stop] for key, at in self.places.items()}
        return state | {"frame": batch["frame"]}
