"""The engine server: Kumite's service, DIAMBRA's and the standard health check, on one port."""

import logging
import threading
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from typing import Self

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from kumite.engine.remote.diambra import service as diambra
from kumite.engine.remote.serving import codec
from kumite.engine.remote.serving import engine_pb2 as wire
from kumite.engine.remote.serving.activity import Activity
from kumite.engine.remote.serving.diambra_env import DiambraEnvironment
from kumite.engine.remote.serving.resolver import GameResolver
from kumite.engine.remote.serving.stream import PlayStream
from kumite.engine.remote.transport import rpc
from kumite.engine.remote.transport.addresses import LOOPBACK, SERVICE, address_of
from kumite.engine.remote.transport.rpc import log

MOST_GAMES = 16
_MOST_CALLS = 48  # leaves room beside the games for watchers and the rest
_CLOSING_SECONDS = 3


class EngineServer:
    """Serves until it is closed. `rpc.listen` says whom it answers."""

    def __init__(
        self,
        resolver: GameResolver,
        host: str = LOOPBACK,
        port: int = 0,
        real_time: bool = False,
        token: str | None = None,
    ) -> None:
        self.stop_wanted = threading.Event()
        self._resolver = resolver
        self._activity = Activity(real_time)
        self._environment = DiambraEnvironment(resolver, self._activity)
        self._free_games = threading.Semaphore(MOST_GAMES)
        own = {
            "Play": grpc.stream_stream_rpc_method_handler(self._play),
            "Watch": grpc.unary_stream_rpc_method_handler(self._watch),
            "Describe": rpc.unary(self._describe, wire.Nothing),
            "Stop": rpc.unary(self._stop, wire.Nothing),
        }
        handlers = (
            grpc.method_handlers_generic_handler(SERVICE, own),
            diambra.env_server(self._environment),
        )
        self._server, port = rpc.listen(
            handlers, host, port, token=token, calls=_MOST_CALLS, most_bytes=rpc.LARGE_MESSAGE
        )
        self.address = address_of(host, port)
        check = health.HealthServicer()
        for name in (SERVICE, diambra.SERVICE):
            check.set(name, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(check, self._server.grpc_server)
        log.setLevel(logging.INFO)
        log.addHandler(self._activity)
        self._server.start()

    def close(self) -> None:
        self._server.stop(0.1)
        self._environment.close()
        for _ in range(MOST_GAMES):  # each stream closes its own game
            if not self._free_games.acquire(timeout=_CLOSING_SECONDS):
                break
        log.removeHandler(self._activity)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _play(self, calls: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        if not self._free_games.acquire(blocking=False):
            full = f"This engine has {MOST_GAMES} games open. Close one, or start another engine."
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, full)
        try:
            with rpc.reported(context), suppress(grpc.RpcError):  # the client may leave any time
                yield from self._replies((rpc.parsed(wire.Call, data) for data in calls), context)
        finally:
            self._free_games.release()

    def _replies(
        self, calls: Iterator[wire.Call], context: grpc.ServicerContext
    ) -> Iterator[bytes]:
        first = next(calls, None)
        if first is None or not first.HasField("open"):
            raise rpc.OutOfOrder("The first call of a stream must be open.")
        if self._resolver.stands_in_for(first.open.game):
            context.abort(grpc.StatusCode.UNIMPLEMENTED, "A stand-in speaks DIAMBRA's protocol.")
        game = self._resolver.open(first.open.game, first.open.emulator)
        try:
            log.info("Opened %s.", game.spec.title)
            yield wire.Reply(data=codec.spec_to_json(game.spec).encode()).SerializeToString()
            play = PlayStream(game, self._activity)
            for call in calls:
                yield play.answer(call).SerializeToString()
        finally:
            self._activity.end(game)
            log.info("Closed %s.", game.spec.title)

    def _watch(self, _: bytes, context: grpc.ServicerContext) -> Iterator[bytes]:
        for watched in self._activity.watched_frames(context.is_active):
            yield watched.SerializeToString()

    def _describe(self, _: wire.Nothing) -> wire.Description:
        activity = self._activity
        return wire.Description(
            version=metadata.version("kumite"),
            game=activity.title,
            frames=activity.frames,
            log=activity.lines.copy(),
        )

    def _stop(self, nothing: wire.Nothing) -> wire.Nothing:
        log.info("Stopped on request.")
        self.stop_wanted.set()
        return nothing
