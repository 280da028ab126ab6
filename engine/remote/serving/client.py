"""The client of Kumite's own service."""

import queue
import weakref
from collections.abc import Iterator
from typing import Any

import grpc
import numpy as np

from kumite.engine.game import NATIVE, Box, FrameShape, Game, Picture, Sound
from kumite.engine.pad import Pads
from kumite.engine.remote.serving import codec
from kumite.engine.remote.serving import engine_pb2 as wire
from kumite.engine.remote.serving.stream import MOST_FRAMES, MOST_PICTURES
from kumite.engine.remote.transport.addresses import SERVICE
from kumite.engine.remote.transport.link import Link
from kumite.engine.rows import Row, Rows
from kumite.engine.setup import Setup, check_cpu
from kumite.engine.spec import Capability
from kumite.errors import EngineError, UsageError
from kumite.system.stopwatch import Watchdog

START_SECONDS = 300.0  # the first Dojo compiles, and an arcade board boots
ANSWER_SECONDS = 30.0


class _Stream:
    """A gRPC stream that gives one reply for each call."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._calls: queue.SimpleQueue[wire.Call | None] = queue.SimpleQueue()
        play: Any = link.channel.stream_stream(
            f"/{SERVICE}/Play", wire.Call.SerializeToString, wire.Reply.FromString
        )
        self._replies = play(iter(self._calls.get, None), metadata=link.metadata)
        self._allowed = 0.0  # seconds, for the last call
        self._owes_reply = False
        self._failure = ""
        self._watchdog = Watchdog(self._give_up)

    def ask(self, call: wire.Call, seconds: float) -> wire.Reply:
        if self._owes_reply and not self._failure:
            self._fail("was interrupted in the middle of a step")
        if self._failure:
            raise EngineError(self._failure)
        self._allowed, self._owes_reply = seconds, True
        self._watchdog.start(seconds)
        self._calls.put(call)
        try:
            reply: wire.Reply = next(self._replies)
        except grpc.RpcError as failure:
            error = EngineError(self._failure) if self._failure else self._link.error(failure)
            self._failure = str(error)
            raise error from None
        except StopIteration:
            self._fail("ended the game")
            raise EngineError(self._failure) from None
        finally:
            self._watchdog.stop()
        self._owes_reply = False
        if reply.refusal:
            raise UsageError(reply.refusal)
        return reply

    def close(self) -> None:
        self._watchdog.close()
        self._calls.put(None)
        self._fail("is closed")

    def _fail(self, what: str) -> None:
        self._failure = self._failure or f"{self._link.name} {what}."
        self._replies.cancel()

    def _give_up(self) -> None:
        self._fail(f"did not answer within {self._allowed:g} s")


def _close(stream: _Stream, link: Link) -> None:
    stream.close()
    link.close()


class RemoteGame(Game):
    """Once it is open, it owns `link`.

    The pictures and the sound that were wanted after one `advance` come along with the next, so
    a frame costs one round trip.
    """

    def __init__(self, link: Link, game_id: str, emulator: str = "") -> None:
        self._stream = stream = _Stream(link)
        try:
            opening = wire.Call(open=wire.Call.Open(game=game_id, emulator=emulator))
            self.spec = codec.spec_from_json(stream.ask(opening, START_SECONDS).data)
        except BaseException:
            stream.close()
            raise
        self._close = weakref.finalize(self, _close, stream, link)
        self._newest = self._advanced = b""  # the state, and the rows of the last advance
        self._pictures: dict[FrameShape, bytes] = {}
        self._sound: bytes | None = None
        self._wanted: dict[FrameShape, None] = {}
        self._sound_wanted = False

    def reset(self, setup: Setup) -> None:
        self.check_setup(setup)
        self._change(wire.Call(reset=codec.setup_to_json(setup)), START_SECONDS)

    def advance(self, pads: Pads, frames: int) -> Rows:
        call = wire.Call(sound=self._sound_wanted)
        asked = call.advance
        asked.pad_1, asked.pad_2 = int(pads[0]), int(pads[1])
        asked.frames = frames = min(frames, MOST_FRAMES)
        for shape in list(self._wanted)[:MOST_PICTURES]:
            call.pictures.add(height=shape.height, width=shape.width, grey=shape.grey)
        reply = self._change(call, ANSWER_SECONDS + frames // 15)
        self._pictures = dict(zip(self._wanted, reply.pictures, strict=False))
        self._sound = reply.sound if self._sound_wanted else None
        self._wanted, self._sound_wanted, self._advanced = {}, False, reply.rows
        return codec.rows_from_bytes(self.spec, self._advanced)

    def state(self) -> Row:
        if not self._newest:
            raise UsageError("No match has begun. Call reset first.")
        row: Row = codec.rows_from_bytes(self.spec, self._newest)[0]
        return row

    def picture(self, shape: FrameShape = NATIVE) -> Picture:
        self._wanted[shape] = None
        if shape not in self._pictures:
            self._pictures[shape] = self._drawn(wire.Call(look=wire.Nothing()), shape)
        return self._as_picture(self._pictures[shape], shape)

    def draw(self, row: Row, shape: FrameShape = NATIVE) -> Picture:
        self._need(Capability.DRAWS_ROWS)
        if (data := row.tobytes()) == self._newest:
            return self.picture(shape)
        return self._as_picture(self._drawn(wire.Call(draw=data), shape), shape)

    def sound(self) -> Sound:
        self._need(Capability.SOUND)
        self._sound_wanted = True
        if self._sound is None:
            self._sound = self._ask(wire.Call(look=wire.Nothing(), sound=True)).sound
        return self._as_sound(self._sound)

    def sound_of(self, rows: Rows) -> Sound:
        self._need(Capability.DRAWS_ROWS)
        if (data := rows.tobytes()) and data == self._advanced:
            return self.sound()
        parts = (rows[at : at + MOST_FRAMES] for at in range(0, len(rows) or 1, MOST_FRAMES))
        sounds = (self._ask(wire.Call(sound_of=part.tobytes())).sound for part in parts)
        return np.concatenate([self._as_sound(sound) for sound in sounds], axis=1)

    def boxes(self, row: Row) -> list[Box]:
        return codec.boxes_from_json(self._ask(wire.Call(boxes=row.tobytes())).data)

    def save(self) -> bytes:
        return self._ask(wire.Call(save=wire.Nothing())).data

    def load(self, snapshot: bytes) -> None:
        self._change(wire.Call(load=bytes(snapshot)), START_SECONDS)

    def memory(self) -> bytes:
        return self._ask(wire.Call(memory=wire.Nothing())).data

    def set_cpu(self, seat: int, level: int) -> None:
        self._need(Capability.CPU_HANDOVER)
        check_cpu(self.spec, seat, level)
        self._ask(wire.Call(set_cpu=wire.Call.SetCpu(seat=seat, level=level)))

    def close(self) -> None:
        self._close()

    def _need(self, capability: Capability) -> None:
        if not self.spec.can(capability):
            raise self._lacks(capability)

    def _ask(self, call: wire.Call) -> wire.Reply:
        return self._stream.ask(call, ANSWER_SECONDS)

    def _change(self, call: wire.Call, seconds: float) -> wire.Reply:
        reply = self._stream.ask(call, seconds)
        self._newest = reply.rows[-self.spec.row_type.itemsize :] or self._newest
        self._pictures, self._sound, self._advanced = {}, None, b""
        return reply

    def _drawn(self, call: wire.Call, shape: FrameShape) -> bytes:
        call.pictures.add(height=shape.height, width=shape.width, grey=shape.grey)
        return self._stream.ask(call, START_SECONDS).pictures[0]  # the first may compile

    def _as_picture(self, data: bytes, shape: FrameShape) -> Picture:
        return np.frombuffer(bytearray(data), np.uint8).reshape(shape.array_shape(self.spec))

    def _as_sound(self, data: bytes) -> Sound:
        tracks = len(self.spec.sound_tracks)
        return np.frombuffer(bytearray(data), np.int16).reshape(tracks, len(data) // 4 // tracks, 2)


def describe(link: Link, seconds: float) -> wire.Description:
    description: wire.Description = link.call(
        f"/{SERVICE}/Describe", wire.Nothing(), wire.Description, seconds
    )
    return description


def ask_to_stop(link: Link, seconds: float) -> None:
    link.call(f"/{SERVICE}/Stop", wire.Nothing(), wire.Nothing, seconds)


def watch(link: Link) -> Iterator[wire.WatchedFrame]:
    """Yields frames, and raises when the engine stops or the link is closed."""
    watched_frames = link.channel.unary_stream(
        f"/{SERVICE}/Watch", wire.Nothing.SerializeToString, wire.WatchedFrame.FromString
    )
    try:
        yield from watched_frames(wire.Nothing(), metadata=link.metadata)
    except grpc.RpcError as failure:
        raise link.error(failure) from None
