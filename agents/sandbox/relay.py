"""The one way out of a sandbox: a container with no network, which tunnels to one seat.

The tunnel runs over the container's attached streams, so it needs no address of the host's, and
works where containers live in a virtual machine.
"""

import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress

import docker

from kumite.agents.sandbox.limits import SandboxLimits, confined
from kumite.engine.remote.transport.addresses import LOOPBACK
from kumite.resources import RESOURCES
from kumite.system.containers.attached import STDOUT, AttachedContainer
from kumite.system.containers.images import python_image

PORT = 50051
_HEAD = struct.Struct(">II")
_MOST_AT_ONCE, _MOST_IN_ALL = 8, 1000  # connections
_LIMITS = SandboxLimits(memory_mb=128, cpus=1, processes=32)
_NOBODY = "65534:65534"  # not the agent's user, who therefore cannot signal or read it


class Relay:
    """Call `serve` on a thread of its own."""

    def __init__(self, client: docker.DockerClient, seat_port: int, agent: str = "") -> None:
        self.listening = threading.Event()
        self.complaint = ""
        self._seat_port = seat_port
        self._writing = threading.Lock()
        program = (RESOURCES / "relay" / "relay.py").read_text(encoding="utf-8")
        self.container = AttachedContainer(
            client,
            python_image(client),
            "relay",
            confined(_LIMITS) | {"network_mode": "none"},
            label=agent,
            entrypoint=["python3", "-I", "-S", "-c", program],
            command=[str(PORT), str(_MOST_AT_ONCE)],
            user=_NOBODY,
        )

    def serve(self) -> None:
        """Returns when the container has ended."""
        connections: dict[int, socket.socket] = {}
        try:
            for number, data in self._messages():
                if number == 0:
                    self.listening.set()
                elif not data:
                    _hang_up(connections.pop(number, None))
                elif number <= _MOST_IN_ALL:
                    with suppress(OSError):  # the seat has closed
                        if number not in connections:
                            connections[number] = self._connect(number)
                        connections[number].sendall(data)
        finally:
            for connection in connections.values():
                _hang_up(connection)

    def _messages(self) -> Iterator[tuple[int, bytes]]:
        pending = b""
        for stream, piece in self.container.output():
            if stream != STDOUT:
                self.complaint = (self.complaint + piece.decode(errors="replace"))[-500:]
                continue
            pending += piece
            while len(pending) >= _HEAD.size:
                number, length = _HEAD.unpack_from(pending)
                if len(pending) < (end := _HEAD.size + length):
                    break
                yield number, pending[_HEAD.size : end]
                pending = pending[end:]

    def _connect(self, number: int) -> socket.socket:
        connection = socket.create_connection((LOOPBACK, self._seat_port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=self._send_back, args=(number, connection), daemon=True).start()
        return connection

    def _send_back(self, number: int, connection: socket.socket) -> None:
        with suppress(OSError):
            while data := connection.recv(2**18):
                self._write(number, data)
            self._write(number, b"")  # an empty message closes the connection

    def _write(self, number: int, data: bytes) -> None:
        with self._writing:
            self.container.write(_HEAD.pack(number, len(data)) + data)


def _hang_up(connection: socket.socket | None) -> None:
    if connection is not None:
        with connection, suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
