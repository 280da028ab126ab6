"""Calls a hub's API. Nothing that it answers is trusted."""

import ipaddress
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeVar
from urllib.parse import urlsplit

import requests
from pydantic import TypeAdapter

from kumite.agents.text import printable
from kumite.errors import KumiteError, UsageError
from kumite.hub.messages import API, About, Account, HubEntry, HubMatch, HubStanding, Refusal
from kumite.replays.sharing.files import LARGEST_FILE
from kumite.system.parsing import parse_json, parse_json_as
from kumite.system.progress import Progress

_Shape = TypeVar("_Shape")

_SECONDS = 10, 120  # to connect, and of silence
_LONGEST_ANSWER = 32 * 2**20
_PIECE = 2**18


def address_of(typed: str) -> str:
    """With no scheme, it is HTTPS unless it is this machine."""
    text = typed.strip()
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host, _ = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("", "http", "https") or "@" in parts.netloc or " " in text:
        raise UsageError(f"{text!r} is not a hub's address, such as https://hub.example.org:8000.")
    scheme = parts.scheme or ("http" if _is_local(host) else "https")
    path = parts.path.rpartition("/")[0] if parts.path.endswith(".html") else parts.path
    return f"{scheme}://{parts.netloc.casefold()}{path.rstrip('/').removesuffix(API)}"


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


@dataclass(frozen=True)
class Hub:
    """A client of one hub. Any thread may use it."""

    address: str
    certificate: str = ""  # a file to trust in place of the usual authorities
    token: str = field(default="", repr=False)

    @property
    def warning(self) -> str:
        if self.address.startswith("https") or self._local:
            return ""
        return "This hub has no TLS, so others on the network can read your token and entries."

    def about(self) -> About:
        try:
            return self._get(About, "hub")
        except Refusal as refusal:
            if refusal.status == 404:
                raise self._no_hub("its status is 404") from refusal
            raise

    def leaderboard(self, game: str, by: str = "agent") -> list[HubStanding]:
        return self._get(list[HubStanding], "leaderboard", game=game, by=by)

    def matches(self, agent_id: str | None, limit: int) -> list[HubMatch]:
        return self._get(list[HubMatch], "matches", agent=agent_id, limit=limit)

    def account(self) -> Account:
        return self._get(Account, "account")

    def entries(self) -> list[HubEntry]:
        return self._get(list[HubEntry], "entries")

    def entry(self, entry_id: int) -> HubEntry:
        return self._get(HubEntry, f"entries/{entry_id}")

    def log(self, entry_id: int) -> list[str]:
        with self._call("GET", f"entries/{entry_id}/log") as reply:
            text = b"".join(_pieces(reply, _LONGEST_ANSWER)).decode(errors="replace")
        return [printable(line) for line in text.splitlines()]

    def upload(self, path: Path, progress: Progress) -> tuple[HubEntry, bool]:
        """Returns the entry, and whether it is new to the hub."""
        with path.open("rb") as file:
            body = _Body(file, path.stat().st_size, progress)
            with self._call("POST", "entries", data=body) as reply:
                return self._read(HubEntry, reply), reply.status_code == 201

    def download_replay(self, match_id: int, path: Path, progress: Progress) -> None:
        with self._call("GET", f"matches/{match_id}/replay") as reply, path.open("wb") as file:
            length = reply.headers.get("Content-Length", "")
            for piece in _pieces(reply, LARGEST_FILE):
                file.write(piece)
                done = min(file.tell() / max(int(length), 1), 1) if length.isdecimal() else 0
                progress(f"Fetching match {match_id}", done)

    @property
    def _local(self) -> bool:
        return _is_local(urlsplit(self.address).hostname or "")

    def _get(self, shape: type[_Shape], route: str, **query: object) -> _Shape:
        with self._call("GET", route, params=query) as reply:
            return self._read(shape, reply)

    def _read(self, shape: type[_Shape], reply: requests.Response) -> _Shape:
        try:
            return parse_json_as(TypeAdapter(shape), b"".join(_pieces(reply, _LONGEST_ANSWER)))
        except UsageError as error:
            raise self._no_hub("its answer cannot be read") from error

    @contextmanager
    def _call(self, method: str, route: str, **options: Any) -> Iterator[requests.Response]:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if self.token and route.startswith(("account", "entries")):
                request.headers["Authorization"] = f"Bearer {self.token}"
            return request

        if self.certificate and not Path(self.certificate).is_file():
            raise KumiteError(f"The hub's certificate {self.certificate} is gone. Log in again.")
        try:
            with requests.Session() as session:
                session.trust_env = not self._local  # no proxy stands between two local programs
                with session.request(
                    method,
                    f"{self.address}{API}/{route}",
                    auth=sign,
                    timeout=_SECONDS[1] if "data" in options else _SECONDS,
                    verify=self.certificate or True,
                    allow_redirects=False,
                    stream=True,
                    **options,
                ) as reply:
                    if reply.status_code >= 300:
                        raise self._refusal(reply)
                    yield reply
        except requests.exceptions.SSLError as error:
            raise KumiteError(
                f"The certificate of {self.address} is not trusted, or it has no TLS. If the "
                "organiser made their own certificate, get that file and log in with it."
            ) from error
        except requests.RequestException as error:
            raise KumiteError(
                f"{self.address} does not answer. Check the address, and that the hub is running."
            ) from error

    def _refusal(self, reply: requests.Response) -> KumiteError:
        with suppress(ValueError, LookupError, TypeError):
            text = parse_json(b"".join(_pieces(reply, _PIECE)))["error"]
            return Refusal(reply.status_code, printable(str(text))[:1000])
        if reply.is_redirect:
            return self._no_hub(f"it leads to {printable(reply.headers['Location'])[:200]}")
        if reply.status_code == 413:
            return KumiteError("The proxy before the hub takes no upload this large. Report it.")
        return self._no_hub(f"its status is {reply.status_code}")

    def _no_hub(self, sign: str) -> KumiteError:
        return KumiteError(f"{self.address} does not answer as a hub: {sign}. Check the address.")


def _pieces(reply: requests.Response, most_bytes: int) -> Iterator[bytes]:
    for piece in reply.iter_content(_PIECE):
        if (most_bytes := most_bytes - len(piece)) < 0:
            raise KumiteError("The hub's answer is longer than any real one.")
        yield piece


@dataclass
class _Body:
    """It has a length, so that a hub can refuse it before it is sent."""

    file: IO[bytes]
    size: int
    progress: Progress

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[bytes]:
        while piece := self.file.read(_PIECE):
            self.progress("Uploading", self.file.tell() / self.size)
            yield piece
