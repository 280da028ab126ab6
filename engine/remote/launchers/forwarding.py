"""A port on loopback that carries this user's connections, and no other's, into a container."""

import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from typing import Protocol

import docker
from docker.types import LogConfig

from kumite.engine.remote.transport.addresses import LOOPBACK
from kumite.engine.remote.transport.peers import Endpoint, is_own_user
from kumite.errors import EngineError
from kumite.resources import RESOURCES
from kumite.system.containers.attached import STDOUT, AttachedContainer
from kumite.system.containers.images import python_image

_PIECE = 2**20
# From RFC 9113, which defines HTTP/2.
_PREFACE_SIZE, _FRAME_HEAD_SIZE = 24, 9
_HEADERS, _CONTINUATION, _END_HEADERS = 1, 9, 4


class Upstream(Protocol):
    """One connection to the engine."""

    def send(self, data: bytes, /) -> None: ...
    def received(self) -> Iterable[bytes | memoryview]: ...
    def close(self) -> None: ...


class Forwarder:
    """Calls `connect` for each connection that it takes."""

    def __init__(self, connect: Callable[[], Upstream]) -> None:
        self._connect = connect
        self._listener = socket.create_server((LOOPBACK, 0))
        self._endpoint = self._listener.getsockname()
        self._closed = False
        self._clients: dict[socket.socket, threading.Thread] = {}
        self.address = f"{LOOPBACK}:{self._endpoint[1]}"
        self._accepting = _started(self._accept)

    def close(self) -> None:
        self._closed = True
        with suppress(OSError):  # closing a socket does not wake a thread that waits on it
            socket.create_connection(self._endpoint).close()
        self._accepting.join()
        for client, thread in self._clients.copy().items():
            _hang_up(client)
            thread.join()

    def _accept(self) -> None:
        with self._listener:
            while not self._closed:
                with suppress(OSError):
                    client, peer = self._listener.accept()
                    if self._closed or not is_own_user(peer, self._endpoint):
                        client.close()
                        continue
                    thread = threading.Thread(target=self._carry, args=(client,), daemon=True)
                    self._clients[client] = thread
                    thread.start()

    def _carry(self, client: socket.socket) -> None:
        with client, suppress(OSError, EngineError), closing(self._connect()) as upstream:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            _started(lambda: _send_back(upstream, client))
            while data := client.recv(2**16):
                upstream.send(data)
        del self._clients[client]


def _send_back(upstream: Upstream, client: socket.socket) -> None:
    with suppress(OSError):
        for data in upstream.received():
            client.sendall(data)
    _hang_up(client)


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _started(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, name="forwarding", daemon=True)
    thread.start()
    return thread


class TokenUpstream:
    """Adds the engine's token to each call, for clients that cannot send one.

    A call's headers get one more CONTINUATION frame. Its header is a literal that is never
    indexed, so the two ends' tables of headers stay alike, and nothing has to be decoded.
    """

    def __init__(self, engine: Endpoint, token: str) -> None:
        self._socket = socket.create_connection(engine)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name, value = b"authorization", f"Bearer {token}".encode()
        self._header = b"\x10" + bytes([len(name)]) + name + bytes([len(value)]) + value
        self._pending = bytearray()
        self._next_frame = _PREFACE_SIZE  # its place in what is pending

    def send(self, data: bytes) -> None:
        pending, start = self._pending, self._next_frame
        pending += data
        while len(head := pending[start : start + _FRAME_HEAD_SIZE]) == _FRAME_HEAD_SIZE:
            end = start + _FRAME_HEAD_SIZE + int.from_bytes(head[:3])
            if end > len(pending):
                break
            if head[3] in (_HEADERS, _CONTINUATION) and head[4] & _END_HEADERS:
                pending[start + 4] ^= _END_HEADERS
                added = self._continuation(stream=head[5:])
                pending[end:end] = added
                end += len(added)
            start = end
        whole = min(start, len(pending))
        self._socket.sendall(pending[:whole])
        del pending[:whole]
        self._next_frame = start - whole

    def _continuation(self, stream: bytearray) -> bytes:
        head = len(self._header).to_bytes(3) + bytes([_CONTINUATION, _END_HEADERS]) + stream
        return head + self._header

    def received(self) -> Iterator[memoryview]:
        buffer = memoryview(bytearray(_PIECE))
        while size := self._socket.recv_into(buffer):
            yield buffer[:size]

    def close(self) -> None:
        _hang_up(self._socket)
        self._socket.close()


class TunnelUpstream:
    """Reaches a port on a container's own loopback, over the streams of one that shares it."""

    def __init__(self, client: docker.DockerClient, container_id: str, port: int) -> None:
        program = (RESOURCES / "relay" / "tunnel.py").read_text(encoding="utf-8")
        self._tunnel = AttachedContainer(
            client,
            python_image(client),
            "tunnel",
            {
                "network_mode": f"container:{container_id}",
                "read_only": True,
                "cap_drop": ["ALL"],
                "log_config": LogConfig(type="none"),
            },
            entrypoint=["python3", "-I", "-S", "-c", program],
            command=[str(port)],
            user="65534:65534",
        )

    def send(self, data: bytes) -> None:
        self._tunnel.write(data)

    def received(self) -> Iterator[bytes]:
        return (piece for stream, piece in self._tunnel.output() if stream == STDOUT)

    def close(self) -> None:
        self._tunnel.close()
