"""Decides who may call a gRPC server, before any of a request is read."""

import hmac
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import unquote

import grpc

from kumite.engine.remote.transport.peers import is_own_user


def loopback_addresses(host: str) -> list[str]:
    """The addresses that `host` stands for, or none if one of them can be reached from outside."""
    with suppress(OSError, ValueError):
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
        addresses = {str(each[4][0]) for each in found}
        if all(ip_address(address).is_loopback for address in addresses):
            # gRPC listens on both for "localhost", whatever the system's own list says.
            return sorted(addresses | {"127.0.0.1", "::1"} if host == "localhost" else addresses)
    return []


class Admission(grpc.ServerInterceptor):
    """With a token, a call must carry it. With none, a server on loopback answers its own user.

    Only admitted calls count towards `most_calls`, so refused ones cannot crowd them out.
    """

    port = 0  # known once the server listens

    def __init__(self, host: str, token: str | None, most_calls: int) -> None:
        self._addresses, self._token = loopback_addresses(host), token
        self._room = threading.Semaphore(most_calls)
        self._handlers: dict[str, Any] = {}

    def intercept_service(self, continuation: Callable[[Any], Any], details: Any) -> Any:
        if details.method not in self._handlers:
            if (handler := continuation(details)) is None:
                return None
            self._handlers[details.method] = self._guarded(handler)
        return self._handlers[details.method]

    def _guarded(self, handler: Any) -> Any:
        """Every request is taken as a stream, since gRPC waits for a single one before it calls."""
        behaviour = (
            handler.unary_unary
            or handler.unary_stream
            or handler.stream_unary
            or handler.stream_stream
        )

        def call(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            if handler.request_streaming:
                return behaviour(requests, context)
            if (request := next(requests, None)) is None:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, "The call has no request.")
            return behaviour(request, context)

        def reply(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            self._admit(context)
            try:
                return call(requests, context)
            finally:
                self._room.release()

        def replies(requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
            self._admit(context)
            try:
                yield from call(requests, context)
            finally:
                self._room.release()

        codecs = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(replies, *codecs)
        return grpc.stream_unary_rpc_method_handler(reply, *codecs)

    def _admit(self, context: grpc.ServicerContext) -> None:
        if self._token:
            if not self._has_token(context):
                context.abort(grpc.StatusCode.UNAUTHENTICATED, "The token is missing or wrong.")
        elif self._addresses and not self._is_own_user(context.peer()):
            context.abort(
                grpc.StatusCode.PERMISSION_DENIED, "It answers only the user who started it."
            )
        if not self._room.acquire(blocking=False):
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "Too many calls are under way.")

    def _has_token(self, context: grpc.ServicerContext) -> bool:
        headers = context.invocation_metadata()
        shown = next((value for key, value in headers if key == "authorization"), "")
        return hmac.compare_digest(str(shown).encode(), f"Bearer {self._token}".encode())

    def _is_own_user(self, peer: str) -> bool:
        """`peer` is as in `ipv4:127.0.0.1:4321`."""
        host, _, port = unquote(peer).partition(":")[2].rpartition(":")
        return port.isdecimal() and any(
            is_own_user((host.strip("[]"), int(port)), (address, self.port))
            for address in self._addresses
            if (":" in address) == (":" in host)
        )
