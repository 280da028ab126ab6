"""Takes the hub's connections, keeps their number within the file limit, and drops stalled ones.

Uvicorn by itself waits for ever on a client that stops in mid-request or stops reading, and
asyncio goes on accepting until no file can be opened.
"""

import asyncio
import logging
import socket
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import h11
import uvicorn
from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT
from uvicorn.protocols.http.h11_impl import H11Protocol

from kumite.hub.web.rate_limit import network_of

log = logging.getLogger("kumite.hub")

HEAD_SECONDS = 10.0  # for the TLS handshake, and for a request's headers
BODY_SECONDS = 30.0  # in which a body must move by `_LEAST_BYTES`, either way
_LEAST_BYTES = 2**14
_CHECK_SECONDS = 0.5
_OTHER_FILES = 100  # for the store, the workers and Docker
_WARNING_SECONDS = 60


def most_connections() -> int:
    """Each may have a file open too. Raises this process's limit as far as is useful."""
    files = 1024
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        files = 4096 if hard == resource.RLIM_INFINITY else min(hard, 4096)
        if soft != resource.RLIM_INFINITY and soft < files:
            resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return max((files - _OTHER_FILES) // 2, 8)


class _Connection(H11Protocol):
    """Knows since when the hub has been waiting for its client."""

    def __init__(self, network: str, open_ones: set["_Connection"], **options: Any) -> None:
        super().__init__(**options)
        self.network, self._open_ones = network, open_ones
        self.opening: asyncio.Task[None] | None = None
        self._restart_clock()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._open_ones.discard(self)

    def data_received(self, data: bytes) -> None:
        awaited_head = self.awaits_head
        super().data_received(data)
        if awaited_head and not self.awaits_head:
            self._restart_clock()
        elif not awaited_head and self.conn.their_state is h11.SEND_BODY:
            self._count(len(data))

    def resume_writing(self) -> None:
        super().resume_writing()
        self._count(HIGH_WATER_LIMIT)

    def on_response_complete(self) -> None:
        self._restart_clock()
        super().on_response_complete()

    @property
    def awaits_head(self) -> bool:
        return self.conn.their_state is h11.IDLE and not self._unsent

    @property
    def is_being_served(self) -> bool:
        """Tells whether the next move is the hub's."""
        if self.cycle is None or self.cycle.response_complete or self.flow.write_paused:
            return False
        return self.flow.read_paused or self.conn.their_state is not h11.SEND_BODY

    def is_stalled(self) -> bool:
        if self.is_being_served:
            self._restart_clock()
        allowed = HEAD_SECONDS if self.awaits_head else BODY_SECONDS
        return time.monotonic() - self.waiting_since > allowed

    def drop(self) -> None:
        self._open_ones.discard(self)
        if self.transport is not None:
            self.transport.abort()
        elif self.opening is not None:
            self.opening.cancel()

    @property
    def _unsent(self) -> int:
        return self.transport.get_write_buffer_size() if self.transport else 0

    def _count(self, moved: int) -> None:
        self._moved += moved
        if self._moved >= _LEAST_BYTES:
            self._restart_clock()

    def _restart_clock(self) -> None:
        self.waiting_since, self._moved = time.monotonic(), 0


class HubServer(uvicorn.Server):
    """Serves on `listener`. When it is full, a new connection takes the place of an old one."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket, most: int) -> None:
        super().__init__(config)
        self._listener, self._most = listener, most
        self._open_ones: set[_Connection] = set()
        self._warned = float("-inf")

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        self._listener.setblocking(False)
        self._tasks = [asyncio.create_task(self._accept()), asyncio.create_task(self._watch())]

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for task in self._tasks:
            task.cancel()
        await super().shutdown()

    async def _accept(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            try:
                client, address = await loop.sock_accept(self._listener)
            except ConnectionError:  # the client has left already
                continue
            except OSError as error:
                self._warn(f"Cannot take a connection: {error.strerror}.")
                await asyncio.sleep(_CHECK_SECONDS)
                continue
            if len(self._open_ones) >= self._most:
                self._make_room()
            connection = _Connection(
                network_of(address[0]),
                self._open_ones,
                config=self.config,
                server_state=self.server_state,
                app_state=self.lifespan.state,
            )
            self._open_ones.add(connection)
            connection.opening = asyncio.create_task(self._open(connection, client))
            await asyncio.sleep(0)  # accepting never waits while others are queued

    async def _open(self, connection: _Connection, client: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        with suppress(OSError):  # a failed handshake
            await loop.connect_accepted_socket(lambda: connection, client, ssl=self.config.ssl)
            return
        self._open_ones.discard(connection)

    def _make_room(self) -> None:
        """Drops the idlest connection of the address that has the most."""
        held = Counter(each.network for each in self._open_ones)
        max(
            self._open_ones,
            key=lambda each: (held[each.network], not each.is_being_served, -each.waiting_since),
        ).drop()
        self._warn(f"All {self._most:,} connections are in use, so the idlest are being dropped.")

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            for connection in [each for each in self._open_ones if each.is_stalled()]:
                connection.drop()

    def _warn(self, text: str) -> None:
        if time.monotonic() - self._warned > _WARNING_SECONDS:
            self._warned = time.monotonic()
            log.warning("%s", text)
