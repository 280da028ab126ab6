"""What all of Kumite's gRPC servers and clients share."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from kumite.engine.remote.transport.addresses import LOOPBACK, address_of, is_address
from kumite.engine.remote.transport.admission import Admission
from kumite.errors import EngineError, KumiteError, UsageError

SMALL_MESSAGE = 2**16  # bytes; ample for any request but a snapshot
LARGE_MESSAGE = 2**26

log = logging.getLogger("kumite.engine")
_Request = TypeVar("_Request", bound=Message)
_LONGEST_DETAIL = 2000  # characters; a status travels in a header of limited size
_REFUSING_THREADS = 4  # so that a busy server still refuses at once
_MOST_WAITING = 10_000  # calls that are yet to be admitted or refused


class OutOfOrder(UsageError):
    """A request that needs another one first."""


class RpcServer:
    """A gRPC server and its threads, which gRPC itself would leave running."""

    def __init__(self, server: grpc.Server, threads: ThreadPoolExecutor) -> None:
        self.grpc_server, self._threads = server, threads

    def start(self) -> None:
        self.grpc_server.start()

    def stop(self, grace: float | None = None) -> None:
        """Cancels the calls that are still running after `grace` seconds."""
        self.grpc_server.stop(grace).wait()
        self._threads.shutdown(wait=False)


def listen(
    handlers: Iterable[Any],
    host: str = LOOPBACK,
    port: int = 0,
    *,
    token: str | None = None,
    calls: int = 4,
    most_bytes: int = SMALL_MESSAGE,
) -> tuple[RpcServer, int]:
    """A server that is yet to be started, and its port. It takes up to `calls` at once.

    Every call must carry the `token`. Without one, a server on loopback answers only this user.
    """
    admission = Admission(host, token, calls)
    threads = ThreadPoolExecutor(calls + _REFUSING_THREADS, "rpc")
    server = grpc.server(
        threads,
        list(handlers),
        [admission],
        options=[
            ("grpc.so_reuseport", 0),  # or two servers would share a port without a word
            ("grpc.max_receive_message_length", most_bytes),
            ("grpc.keepalive_time_ms", 120_000),  # frees the game of a client that vanished
            ("grpc.keepalive_timeout_ms", 600_000),  # but not of one that sits in a debugger
        ],
        maximum_concurrent_rpcs=_MOST_WAITING,
    )
    try:
        admission.port = server.add_insecure_port(address_of(host, port))
    except RuntimeError:
        raise EngineError(
            f"Cannot listen on {address_of(host, port)}. Check the host, or choose another port."
        ) from None
    return RpcServer(server, threads), admission.port


def connect(address: str) -> grpc.Channel:
    if not is_address(address):
        raise UsageError(f"An engine's address is HOST:PORT, not {address!r}.")
    return grpc.insecure_channel(
        f"dns:///{address}",
        options=[
            ("grpc.enable_http_proxy", 0),
            ("grpc.use_local_subchannel_pool", 1),  # a new engine on an old port gets a fresh try
            ("grpc.max_receive_message_length", LARGE_MESSAGE),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 500),
        ],
    )


def parsed(kind: type[_Request], data: bytes) -> _Request:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise UsageError(f"The request is not a valid {kind.DESCRIPTOR.name} message.") from None


@contextmanager
def reported(context: grpc.ServicerContext) -> Iterator[None]:
    """Turns an error into the call's status. It is logged too, as some clients hide the text."""
    try:
        yield
    except KumiteError as error:
        code = grpc.StatusCode.INTERNAL
        if isinstance(error, OutOfOrder):
            code = grpc.StatusCode.FAILED_PRECONDITION
        elif isinstance(error, UsageError):
            code = grpc.StatusCode.INVALID_ARGUMENT
        text = str(error)[:_LONGEST_DETAIL]
        log.warning("Error: %s", text)
        context.abort(code, text)


def unary(
    method: Callable[[_Request], Message | bytes], kind: type[_Request]
) -> "grpc.RpcMethodHandler[bytes, bytes]":
    """`method` returns its reply, or the bytes of it."""

    def handle(data: bytes, context: grpc.ServicerContext) -> bytes:
        if len(data) > SMALL_MESSAGE:
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "The request is too large.")
        with reported(context):
            reply = method(parsed(kind, data))
        return reply if isinstance(reply, bytes) else reply.SerializeToString()

    return grpc.unary_unary_rpc_method_handler(handle)
