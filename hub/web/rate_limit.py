"""Limits the rate of requests, and adds security headers to every answer."""

import ipaddress
import math
import time
from functools import lru_cache

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kumite.hub.messages import API, Refusal

# These are sent from memory, and a whole class may watch them from behind one address.
_CHEAP = {"/", "/index.html", "/style.css", "/site.js", f"{API}/leaderboard"}
_CHEAP_COST = 0.01
_MOST_ADDRESSES = 50_000
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"referrer-policy", b"no-referrer")]


def refusing(refusal: Refusal) -> JSONResponse:
    headers = {"Retry-After": str(refusal.retry_seconds)} if refusal.retry_seconds else {}
    if refusal.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    text = str(refusal).encode(errors="replace").decode()
    return JSONResponse({"error": text}, refusal.status, headers)


class RateLimitMiddleware:
    """Each address has a minute's worth of requests, which fills up again evenly."""

    def __init__(self, app: ASGIApp, per_minute: int) -> None:
        self._app, self._per_minute = app, per_minute
        self._credit: dict[str, tuple[float, float]] = {}  # and since when; the oldest first

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        app, client = self._app, scope.get("client") or ("",)
        cost = _CHEAP_COST if scope.get("path") in _CHEAP else 1
        if wait := self._charge(network_of(client[0]), cost):
            text = f"This hub takes {self._per_minute:,} requests a minute. Try again in {wait} s."
            app = refusing(Refusal(429, text, wait))
        await app(scope, receive, send_with_headers)

    def _charge(self, address: str, cost: float) -> int:
        """Returns the seconds to wait, or 0."""
        now, per_second = time.monotonic(), self._per_minute / 60
        credit, since = self._credit.pop(address, (self._per_minute, now))
        credit = min(credit + (now - since) * per_second, self._per_minute)
        self._credit[address] = credit - cost if credit >= cost else credit, now
        if len(self._credit) > _MOST_ADDRESSES:
            del self._credit[next(iter(self._credit))]
        return max(math.ceil((cost - credit) / per_second), 0)


@lru_cache(maxsize=4096)
def network_of(host: str) -> str:
    """One machine can have any address within its IPv6 network."""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or int(address) >> 64)
