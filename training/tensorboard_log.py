"""Writes a run's curves for TensorBoard, where that is installed."""

import time
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any


class TensorBoardLog:
    def __init__(self, folder: Path, steps: int) -> None:
        """TensorBoard drops what an earlier start wrote after `steps`."""
        self._writer: Any = None
        if find_spec("tensorboard"):
            from tensorboard.summary.writer.event_file_writer import EventFileWriter

            self._writer = EventFileWriter(str(folder))
            self._write(steps + 1, session_log={"status": "START"})

    def add(self, steps: int, measures: Mapping[str, float]) -> None:
        values = [{"tag": name, "simple_value": value} for name, value in measures.items()]
        self._write(steps, summary={"value": values})

    def flush(self) -> None:
        if self._writer:
            self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _write(self, steps: int, **content: object) -> None:
        if self._writer:
            from tensorboard.compat.proto.event_pb2 import Event

            self._writer.add_event(Event(wall_time=time.time(), step=steps, **content))
