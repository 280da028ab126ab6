"""The values of the Game contract as they travel in Kumite's own service."""

from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from kumite.engine.game import Box
from kumite.engine.rows import Rows
from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec
from kumite.errors import UsageError
from kumite.system.parsing import parse_json_as


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _read(kind: Any, name: str, text: str | bytes) -> Any:
    return parse_json_as(_adapter(kind), text, f"The {name}")


def spec_to_json(spec: GameSpec) -> str:
    return _adapter(GameSpec).dump_json(spec).decode()


def spec_from_json(text: str | bytes) -> GameSpec:
    spec: GameSpec = _read(GameSpec, "game spec", text)
    return spec


def setup_to_json(setup: Setup) -> str:
    return _adapter(Setup).dump_json(setup, warnings=False, fallback=int).decode()


def setup_from_json(text: str) -> Setup:
    setup: Setup = _read(Setup, "setup", text)
    return setup


def boxes_to_json(boxes: list[Box]) -> bytes:
    return _adapter(list[Box]).dump_json(boxes)


def boxes_from_json(text: bytes) -> list[Box]:
    boxes: list[Box] = _read(list[Box], "list of boxes", text)
    return boxes


def rows_from_bytes(spec: GameSpec, data: bytes) -> Rows:
    if len(data) % spec.row_type.itemsize:
        raise UsageError(f"These {len(data)} bytes are not rows of {spec.title}.")
    return np.frombuffer(bytearray(data), spec.row_type)
