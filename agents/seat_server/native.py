"""Kumite's own side of a seat address, which carries whatever a View can show.

A message is a length, that much JSON, and then the bytes of the arrays that the JSON describes.
"""

import json
import os
import struct
from collections.abc import Callable
from typing import Any

import grpc
import numpy as np
from pydantic import TypeAdapter

from kumite.agents.controller import Answer
from kumite.agents.reports import Thought, json_default
from kumite.agents.seat_server.turns import Turn, TurnChannel
from kumite.engine.checks import Names, checked
from kumite.engine.remote.transport import rpc
from kumite.engine.spec import GameSpec
from kumite.engine.view import ViewSettings
from kumite.errors import KumiteError, UsageError
from kumite.system.parsing import parse_json

SEAT_VARIABLE = "KUMITE_SEAT"
_SERVICE = "kumite.Seat1"  # a change that old images cannot follow needs a new service beside it
_LENGTH = struct.Struct("<I")
_CONNECT_SECONDS = 30
_REFUSALS = (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.FAILED_PRECONDITION)


def _packed(message: dict[str, Any]) -> bytes:
    arrays: list[bytes] = []

    def described(value: Any) -> object:
        arrays.append(value.tobytes())
        return {"$array": [value.dtype.str, value.shape]}

    text = json.dumps(message, default=described).encode()
    return b"".join((_LENGTH.pack(len(text)), text, *arrays))


def _unpacked(data: bytes) -> dict[str, Any]:
    offset = _LENGTH.size + _LENGTH.unpack_from(data)[0]

    def revived(table: dict[str, Any]) -> Any:
        nonlocal offset
        if "$array" not in table:
            return table
        dtype, shape = table["$array"]
        array = np.ndarray(shape, dtype, data, offset).copy()
        offset += array.nbytes
        return array

    return dict(json.loads(data[_LENGTH.size : offset], object_hook=revived))


def seat_service(channel: TurnChannel) -> Any:
    """Makes a handler for `rpc.listen`. Requests are plain JSON, because an agent wrote them."""

    def describe(request: dict[str, Any]) -> dict[str, Any]:
        channel.admit(str(request.get("game") or channel.spec.id))
        spec = TypeAdapter(GameSpec).dump_python(channel.spec, mode="json")
        return {"spec": spec, "seat": channel.seat, "seed": channel.seed}

    def reset(request: dict[str, Any]) -> dict[str, Any]:
        settings = ViewSettings.from_json(request.get("view", {}))
        characters = checked("characters", request.get("characters", ()), Names)
        return _told(channel.reset(settings, characters))

    def step(request: dict[str, Any]) -> dict[str, Any]:
        told = request.get("report")
        thought = Thought(*told[:3]) if isinstance(told, list) else None
        return _told(channel.step(Answer(request.get("action"), 0, thought=thought)))

    def handler(method: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
        def handle(data: bytes, context: grpc.ServicerContext) -> bytes:
            with rpc.reported(context), channel.catching_bad_requests():
                return _packed(method(_request_in(data)))

        return grpc.unary_unary_rpc_method_handler(handle)

    methods = {"Describe": handler(describe), "Reset": handler(reset), "Step": handler(step)}
    return grpc.method_handlers_generic_handler(_SERVICE, methods)


def _request_in(data: bytes) -> dict[str, Any]:
    try:
        return dict(parse_json(data))
    except (ValueError, TypeError):
        raise UsageError("The request is not a JSON object.") from None


def _told(turn: Turn) -> dict[str, Any]:
    return {key: getattr(turn, key) for key in ("observation", "reward", "flags", "last")}


def seat_address() -> str:
    """Returns the address of the seat that this process was started for, if any."""
    return os.environ.get(SEAT_VARIABLE, "")


class SeatClient:
    """`reset` and `step` return the `observation`, `reward`, `flags` and `last` of a turn."""

    def __init__(self, address: str, game_id: str = "") -> None:
        self._address = address
        self._channel = rpc.connect(address)
        about = self._call("Describe", {"game": game_id}, _CONNECT_SECONDS)
        self.spec = TypeAdapter(GameSpec).validate_python(about["spec"])
        self.seat: int = about["seat"]
        self.seed: int = about["seed"]

    def reset(self, settings: ViewSettings, characters: tuple[str, ...]) -> dict[str, Any]:
        return self._call("Reset", {"view": settings.to_json(), "characters": characters})

    def step(self, answer: Answer) -> dict[str, Any]:
        return self._call("Step", {"action": answer.action, "report": answer.thought})

    def close(self) -> None:
        self._channel.close()

    def _call(self, name: str, request: object, seconds: float | None = None) -> dict[str, Any]:
        call: Any = self._channel.unary_unary(f"/{_SERVICE}/{name}")
        try:
            return _unpacked(call(json.dumps(request, default=json_default).encode(), seconds))
        except grpc.RpcError as failure:
            if failure.code() in _REFUSALS:
                raise UsageError(failure.details()) from None
            raise KumiteError(
                f"The seat at {self._address} is closed: its match is over."
            ) from None
