"""One stream of Kumite's own service: the Game contract, call by call."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import FrameShape, Game
from kumite.engine.remote.serving import codec
from kumite.engine.remote.serving import engine_pb2 as wire
from kumite.engine.remote.serving.activity import Activity
from kumite.engine.remote.transport.rpc import OutOfOrder
from kumite.engine.rows import Rows, as_table
from kumite.errors import UsageError

MOST_FRAMES = 4096
MOST_PICTURES = 4
_LARGEST_SIDE = 1024
_NEED_NO_MATCH = ("reset", "load", "draw", "sound_of", "boxes")


class Malformed(UsageError):
    """A call that no client of Kumite's would make. It ends the stream."""


class PlayStream:
    def __init__(self, game: Game, activity: Activity) -> None:
        self._game, self._activity = game, activity
        self._begun = False

    def answer(self, call: wire.Call) -> wire.Reply:
        method = call.WhichOneof("method")
        if method is None:
            raise Malformed("The call names no method that this engine knows. Update the engine.")
        if method == "open":
            raise OutOfOrder("A game is open already. Start another stream.")
        if not self._begun and method not in _NEED_NO_MATCH:
            raise OutOfOrder(f"No match has begun. Call reset before {method}.")
        shapes = _shapes(call.pictures)
        try:
            return self._answer(method, call, shapes)
        except Malformed:
            raise
        except UsageError as refusal:
            return wire.Reply(refusal=str(refusal))

    def _answer(self, method: str, call: wire.Call, shapes: list[FrameShape]) -> wire.Reply:
        game, reply = self._game, wire.Reply()
        match method:
            case "advance":
                pads, frames = (call.advance.pad_1, call.advance.pad_2), call.advance.frames
                if max(pads) > 0xFFFF or frames > MOST_FRAMES:
                    raise Malformed(f"A pad has 16 bits, and one call up to {MOST_FRAMES} frames.")
                reply.rows = self._activity.advance(game, pads, frames, call.sound).tobytes()
            case "reset":
                self._activity.reset(game, codec.setup_from_json(call.reset))
                reply.rows, self._begun = game.state().tobytes(), True
            case "load":
                game.load(call.load)
                reply.rows, self._begun = game.state().tobytes(), True
            case "save":
                reply.data = game.save()
            case "memory":
                reply.data = game.memory()
            case "set_cpu":
                if call.set_cpu.seat > 1:
                    raise Malformed("A seat is 0 or 1.")
                game.set_cpu(call.set_cpu.seat, call.set_cpu.level)
            case "draw":
                row = self._rows(call.draw, 1, 1)[0]
                return wire.Reply(pictures=[game.draw(row, shape).tobytes() for shape in shapes])
            case "sound_of":
                rows = self._rows(call.sound_of, 0, MOST_FRAMES)
                return wire.Reply(sound=game.sound_of(rows).tobytes())
            case "boxes":
                boxes = game.boxes(self._rows(call.boxes, 1, 1)[0])
                return wire.Reply(data=codec.boxes_to_json(boxes))
        reply.pictures.extend(game.picture(shape).tobytes() for shape in shapes)
        if call.sound:
            reply.sound = game.sound().tobytes()
        return reply

    def _rows(self, data: bytes, least: int, most: int) -> Rows:
        """Compiled code trusts a row's numbers as indices, so they are checked here."""
        spec = self._game.spec
        count, rest = divmod(len(data), spec.row_type.itemsize)
        if rest or not least <= count <= most:
            raise Malformed(f"The call needs from {least} to {most} rows of {spec.title}.")
        rows = codec.rows_from_bytes(spec, data)
        table, (lows, highs) = as_table(rows), self._ranges
        if (table < lows).any() or (table > highs).any():
            raise UsageError(f"A row holds a number that {spec.title} never makes.")
        return rows

    @cached_property
    def _ranges(self) -> NDArray[np.int32]:
        spec = self._game.spec
        ranges = np.zeros(2, spec.row_type)
        for field in spec.fields:
            ranges[field.name][0], ranges[field.name][1] = field.low, field.high
        return as_table(ranges)


def _shapes(asked: Sequence[wire.Shape]) -> list[FrameShape]:
    shapes = [FrameShape(shape.height, shape.width, shape.grey) for shape in asked]
    if len(shapes) > MOST_PICTURES or any(max(shape) > _LARGEST_SIDE for shape in shapes):
        raise Malformed(f"A call gets up to {MOST_PICTURES} pictures, {_LARGEST_SIDE} on a side.")
    return shapes
