"""Messages between a process and its child: a length, and then that many bytes.

An agent's own Python imports this file, so it needs nothing but the standard library.
"""

import os
import struct
import sys
from collections.abc import Iterator
from typing import IO

_LENGTH = struct.Struct("<Q")


def write_message(stream: IO[bytes], message: bytes | memoryview) -> None:
    stream.write(_LENGTH.pack(len(message)))
    stream.write(message)
    stream.flush()


def read_messages(stream: IO[bytes], longest: int = sys.maxsize) -> Iterator[bytes]:
    """Yields messages until the stream ends. One that is too long raises `ValueError`."""
    while len(head := stream.read(_LENGTH.size)) == _LENGTH.size:
        [length] = _LENGTH.unpack(head)
        if length > longest:
            raise ValueError(f"a message of {length} bytes")
        if len(message := stream.read(length)) < length:
            return
        yield message


def take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Gives a child its pipes from and to its parent, where no other code can disturb them.

    Standard input is empty afterwards, and standard output goes to standard error. On Windows,
    a library that loads looks at standard input, and would hang while a thread reads it.
    """
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    empty = os.open(os.devnull, os.O_RDONLY)
    os.dup2(empty, 0)
    os.close(empty)
    os.dup2(2, 1)
    return requests, replies
