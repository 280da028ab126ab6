"""Calls to an OpenAI-compatible chat endpoint: capped, timed, and tried again where that helps."""

import random
import re
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from http.client import HTTPException
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from urllib3 import Retry
from urllib3.exceptions import HTTPError, InvalidHeader

from kumite.agents.language.endpoint import Endpoint
from kumite.agents.text import masked, printable
from kumite.errors import KumiteError
from kumite.system.http import HttpSession, root_cause
from kumite.system.parsing import parse_json

Message: TypeAlias = dict[str, str]

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 120
_LONGEST_REPLY = 2**21
_PASSING = {408, 409, 425, 429, 500, 502, 503, 504, 529}
# Some reasoning models refuse with this where others send what they have.
_LIMIT_REACHED = b"output limit was reached"
_THINKING = re.compile(r"\A.*</think>|<think>.*\Z", re.DOTALL)


class ChatError(KumiteError):
    """The server gave no answer, and asking again will not help."""


class OutOfCalls(ChatError):
    pass


class Reply(NamedTuple):
    text: str
    cut_off: bool  # by the limit on tokens


class _Setback(Exception):
    """A failure that is worth another try, after `wait` seconds if the server named a time."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class Chat:
    """`ask` blocks, on one thread at a time. Any thread may call `stop`.

    It tries again by itself, and not through urllib3, because each try counts towards the cap on
    calls, is reported to the user, and has a wait that `stop` must be able to end.
    """

    def __init__(
        self, endpoint: Endpoint, calls: int, on_note: Callable[[str], None] = lambda _: None
    ) -> None:
        """`calls` is the cap, unless the endpoint has its own."""
        self.endpoint = endpoint
        self.calls = self.tokens = 0
        self.most_calls = endpoint.calls or calls
        self._on_note = on_note
        self._stopped = threading.Event()
        self._key: str | None = None
        self._limit_name = "max_tokens"
        self._answered = False

    def stop(self) -> None:
        """No further call is made."""
        self._stopped.set()

    def ask(self, messages: Sequence[Message], max_tokens: int) -> Reply:
        if self._key is None:
            self._key = self.endpoint.key()
        attempt = 0
        while not self._stopped.is_set():
            if self.calls >= self.most_calls:
                raise OutOfCalls(f"It has used all of its {self.most_calls} calls.")
            self.calls, attempt = self.calls + 1, attempt + 1
            try:
                return self._call(messages, self.endpoint.max_tokens or max_tokens)
            except _Setback as setback:
                self._wait_out(setback, attempt)
        raise ChatError("It was stopped.")

    def _wait_out(self, setback: _Setback, attempt: int) -> None:
        cause, wait = f"{self.endpoint.address} {setback}", setback.wait
        if attempt >= ATTEMPTS:
            raise ChatError(f"{cause}. That was the last of {ATTEMPTS} tries.") from None
        if wait is None:
            wait = FIRST_WAIT_SECONDS * 2 ** (attempt - 1) * random.SystemRandom().uniform(1, 1.3)
        if wait > _LONGEST_WAIT_SECONDS:
            raise ChatError(f"{cause}. It asks for a wait of {wait:.0f} s. Try later.") from None
        if self.calls >= self.most_calls:
            self._on_note(f"{cause}.")
        else:
            self._on_note(f"{cause}. Trying again in {wait:.1f} s.")
            self._stopped.wait(wait)

    def _call(self, messages: Sequence[Message], max_tokens: int) -> Reply:
        endpoint = self.endpoint
        body: dict[str, Any] = {"model": endpoint.model, "messages": messages}
        body[self._limit_name] = max_tokens
        if endpoint.temperature is not None:
            body["temperature"] = endpoint.temperature
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        address = f"{endpoint.address}/chat/completions"
        is_local = urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1")
        deadline = time.monotonic() + endpoint.timeout
        try:
            with HttpSession(follow_redirects=False) as session:
                session.trust_env = not is_local  # No proxy stands between two local programs.
                with session.post(
                    address, json=body, headers=headers, timeout=endpoint.timeout, stream=True
                ) as response:
                    content = _read(response, deadline)
        except (OSError, HTTPError) as error:
            raise self._broken(root_cause(error)) from None
        self._answered = True
        if response.status_code == 400 and _LIMIT_REACHED in content:
            return Reply("", cut_off=True)
        if response.status_code != 200:
            wait = retry_after(response.headers.get("Retry-After", ""))
            raise self._refusal(response.status_code, wait, content)
        return self._reply(content)

    def _broken(self, cause: object) -> Exception:
        if isinstance(cause, TimeoutError):
            return _Setback(f"gave no answer within {self.endpoint.timeout:g} s")
        words = self._quoted(str(getattr(cause, "strerror", None) or cause))
        dropped = isinstance(cause, ConnectionResetError | ConnectionAbortedError | HTTPException)
        if (self._answered or dropped) and not isinstance(cause, ssl.SSLCertVerificationError):
            return _Setback(f"broke off: {words}")
        return ChatError(
            f"Cannot reach {self.endpoint.address}: {words}. "
            "Check the address, and that its server runs."
        )

    def _refusal(self, status: int, wait: float | None, content: bytes) -> Exception:
        words = self._quoted(_complaint(content))
        cause = f"answered {status}" + (f" ({words})" if words else "")
        if status in _PASSING and b"insufficient_quota" not in content:
            return _Setback(cause, wait)
        if self._limit_name == "max_tokens" and b"max_completion_tokens" in content:
            self._limit_name = "max_completion_tokens"
            return _Setback("wants max_completion_tokens", 0)
        fix = ""
        if status in (401, 403):
            fix = self.endpoint.how_to_give_a_key
        elif status == 404:
            fix = "Check the model's name, and the address, which as a rule ends in /v1."
        elif 300 <= status < 400:
            fix = "Kumite follows no redirect: name the address that it leads to."
        return ChatError(f"{self.endpoint.address} {cause}. {fix}".strip())

    def _reply(self, content: bytes) -> Reply:
        try:
            data = parse_json(content)
            choice = data["choices"][0]
            text = choice["message"].get("content") or ""
            if isinstance(text, list):
                text = "".join(part.get("text", "") for part in text)
            text = _THINKING.sub("", text).encode(errors="replace").decode()
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _Setback(
                f"sent no chat completion ({self._quoted(_complaint(content))})"
            ) from None
        with suppress(LookupError, TypeError, ValueError, OverflowError):
            self.tokens += int(data["usage"]["total_tokens"])
        return Reply(self._masked(text).strip(), choice.get("finish_reason") == "length")

    def _masked(self, text: str) -> str:
        """A local server's key may be a stand-in as short as `x`, which is no secret."""
        return masked(text, [self._key] if self._key and len(self._key) >= 8 else [])

    def _quoted(self, text: str) -> str:
        return printable(" ".join(self._masked(text).split()))[:300].rstrip(".")


def retry_after(header: str) -> float | None:
    """Returns the seconds that either form of the header asks for."""
    try:
        return Retry().parse_retry_after(header)
    except (InvalidHeader, ValueError, OverflowError):
        return None


def _read(response: Any, deadline: float) -> bytes:
    """Reads piece by piece, since a socket's own time-out begins anew with every byte."""
    content = b""
    while piece := response.raw.read1(2**16):
        content += piece
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(content) > _LONGEST_REPLY:
            raise _Setback(f"sent more than {_LONGEST_REPLY // 2**20} MB")
    return content


def _complaint(content: bytes) -> str:
    with suppress(ValueError, LookupError, TypeError):
        error = parse_json(content)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    return content.decode(errors="replace")
