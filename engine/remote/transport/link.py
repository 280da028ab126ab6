"""A connection to an engine, with its token, and words for what goes wrong with it."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from kumite.engine.remote.transport import rpc
from kumite.engine.remote.transport.addresses import SERVICE, TOKEN_VARIABLE
from kumite.errors import EngineError, KumiteError, UsageError
from kumite.system.keyring import find_secret

_Reply = TypeVar("_Reply", bound=Message)
_TRY_SECONDS = 0.25
_NO_ANSWER = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)


class NotOffered(EngineError):
    """The engine has this only in DIAMBRA's protocol, if at all."""


def token_name(address: str) -> str:
    """Returns the name of an engine's token in the keyring."""
    return f"engine {address}"


def _headers(token: str | None) -> tuple[tuple[str, str], ...]:
    return (("authorization", f"Bearer {token}"),) if token else ()


class Link:
    """`log_tail` gives what to add when the engine is gone. `on_close` runs after each close."""

    def __init__(
        self,
        address: str,
        name: str = "",
        log_tail: Callable[[], str] = str,
        on_close: Callable[[], None] = lambda: None,
        token: str = "",
    ) -> None:
        self.address = address
        self.name = name or f"The engine at {address}"
        self.channel = rpc.connect(address)
        self.metadata = _headers(token)
        self._log_tail, self._on_close = log_tail, on_close
        self._methods: dict[str, Any] = {}

    def reach(self, seconds: float, check: Callable[[], None] = lambda: None) -> None:
        """Waits until something answers. The keyring is asked only if that wants a token."""
        probe: Any = self.channel.unary_unary(f"/{SERVICE}/Describe")
        deadline, patience = time.monotonic() + seconds, _TRY_SECONDS
        while True:
            check()
            try:
                probe(b"", timeout=patience, metadata=self.metadata, wait_for_ready=True)
                return
            except grpc.RpcError as failure:
                code = failure.code()
            if code is grpc.StatusCode.UNAUTHENTICATED:
                self.metadata = _headers(find_secret(token_name(self.address), TOKEN_VARIABLE))
            if code not in _NO_ANSWER:
                return
            if time.monotonic() > deadline:
                raise EngineError(
                    f"No engine answers at {self.address}. Check the address, or start one there "
                    f"with `kumite engine serve`.{self._log_tail()}"
                )
            time.sleep(0.02)
            patience = min(patience * 1.2, 2)  # a distant engine takes longer than the first try

    def call(
        self, path: str, request: Message, kind: type[_Reply], seconds: float | None
    ) -> _Reply:
        try:
            if path not in self._methods:
                self._methods[path] = self.channel.unary_unary(path)
            data = self._methods[path](request.SerializeToString(), seconds, self.metadata)
        except grpc.RpcError as failure:
            raise self.error(failure) from None
        except ValueError:
            raise EngineError(f"{self.name} is closed.") from None
        return kind.FromString(data)

    def error(self, failure: grpc.RpcError) -> KumiteError:
        code, details = failure.code(), failure.details() or ""
        match code:
            case grpc.StatusCode.INVALID_ARGUMENT:
                return UsageError(details)
            case grpc.StatusCode.UNAUTHENTICATED:
                fix = f"Run `kumite engine login {self.address}`, or set {TOKEN_VARIABLE}."
                return EngineError(f"{self.name} wants its token. {fix}")
            case grpc.StatusCode.PERMISSION_DENIED:
                return EngineError(
                    f"{self.name} answers only the user who started it. Start one of your own on "
                    f"another port, or have it started with {TOKEN_VARIABLE} and use that token."
                )
            case grpc.StatusCode.DEADLINE_EXCEEDED:
                return EngineError(f"{self.name} did not answer in time.{self._log_tail()}")
            case grpc.StatusCode.UNAVAILABLE | grpc.StatusCode.CANCELLED:
                return EngineError(f"{self.name} has stopped.{self._log_tail()}")
            case grpc.StatusCode.UNIMPLEMENTED:
                return NotOffered(f"{self.name} does not offer this. It is not one of Kumite's.")
        return EngineError(f"{self.name} failed: {details or code.name}")

    def close(self) -> None:
        self.channel.close()
        self._on_close()
