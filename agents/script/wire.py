"""Messages between the app and a script's process: a kind, a length, then that many bytes.

The app sends pickles. What comes back is only ever text or JSON, because a script wrote it.
"""

import struct
from enum import IntEnum
from typing import IO

_HEAD = struct.Struct("<BI")


class MessageKind(IntEnum):
    LOAD = 1  # the script's path, its arguments, its seed, and the path of the agent's main file
    OBSERVATION = 2
    STDOUT = 3
    STDERR = 4
    BUSY_AT = 5  # a file and line
    READY = 6  # its View settings
    ACTION = 7  # the action, its text if it is none, seconds, the line that returned it, a report
    FAILED = 8  # a summary and a traceback


def message(kind: MessageKind, payload: bytes) -> bytes:
    return _HEAD.pack(kind, len(payload)) + payload


def receive(stream: IO[bytes], longest: int) -> tuple[MessageKind, bytes] | None:
    """None at the end of the stream. Raises `ValueError` for what is not a message."""
    head = stream.read(_HEAD.size)
    if len(head) < _HEAD.size:
        return None
    number, length = _HEAD.unpack(head)
    kind = MessageKind(number)
    if length > longest:
        raise ValueError(f"a message of {length} bytes")
    payload = stream.read(length)
    return (kind, payload) if len(payload) == length else None
