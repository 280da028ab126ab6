"""Starts a hub: its lock, its socket, its scheduler and its pages."""

import ipaddress
import logging
import socket
import ssl
import threading
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from kumite.agents.sandbox.limits import chosen_limits
from kumite.agents.sandbox.wrapping import check_sandbox
from kumite.engine.registry import find_game
from kumite.errors import EngineError, KumiteError, UsageError
from kumite.hub.competition import Competition
from kumite.hub.matches.scheduler import HubScheduler
from kumite.hub.messages import Refusal
from kumite.hub.registry import Registry
from kumite.hub.web.connections import HubServer, most_connections
from kumite.hub.web.entries import entrants_routes
from kumite.hub.web.media import MakeOverlays, Media
from kumite.hub.web.public import api_routes, page_routes
from kumite.hub.web.rate_limit import RateLimitMiddleware, refusing
from kumite.hub.web.refresher import SiteRefresher
from kumite.replays.storage.claims import WriterLock
from kumite.replays.store import Store
from kumite.system.processes import usable_cores

log = logging.getLogger("kumite.hub")

_GRACE_SECONDS = 2  # for the requests that are under way


@dataclass(frozen=True)
class ListenAddress:
    """The host and port on which a hub listens, and its TLS files."""

    host: str
    port: int
    certificate: Path | None = None
    key: Path | None = None  # None if it is in the certificate's file


def serve(
    competition: Competition,
    address: ListenAddress,
    jobs: int | None,
    make_overlays: MakeOverlays | None,
) -> None:
    """Runs the hub until Ctrl-C or SIGTERM."""
    _check_certificate(address)
    _check_machine(competition)
    with ExitStack() as cleanup:
        registry = cleanup.enter_context(closing(Registry()))
        if not (lock := WriterLock(registry.files.folder / "lock")).take():
            raise KumiteError(
                f"A hub is running from {registry.files.folder} already. For a second one, set "
                "KUMITE_HOME to another folder."
            )
        cleanup.callback(lock.release)
        listener = cleanup.enter_context(_listen(address))
        registry.rename(competition.name)
        store = cleanup.enter_context(Store(registry.files.store_path))
        refresher = SiteRefresher(store, competition)
        jobs = jobs or max(usable_cores() // 2, 1)
        scheduler = HubScheduler(
            registry, store, competition, jobs, refresher.standings, refresher.wake
        )
        media = Media(store.path, competition.videos_mb * 2**20, make_overlays)
        cleanup.callback(media.close)
        for worker in (refresher, scheduler):
            thread = threading.Thread(target=worker.run, daemon=True)
            thread.start()
            cleanup.callback(thread.join)
            cleanup.callback(worker.stop)
        app = _application(
            api_routes(competition, refresher, media),
            page_routes(refresher, media),
            entrants_routes(registry, competition, scheduler.wake),
        )
        config = uvicorn.Config(
            RateLimitMiddleware(app, competition.requests_per_minute),
            ssl_certfile=address.certificate,
            ssl_keyfile=address.key,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        _announce(competition, address, listener, registry)
        # It would write a line for each malformed request, however many a stranger sends.
        logging.getLogger("uvicorn.error").setLevel(logging.ERROR)
        HubServer(config, listener, most_connections()).run()


def _check_machine(competition: Competition) -> None:
    try:
        check_sandbox()
    except EngineError as error:
        raise EngineError(f"A hub runs entries only in the sandbox. {error}") from error
    chosen_limits()
    for game in competition.games:
        if problem := find_game(game).problem:
            raise EngineError(problem)


def _check_certificate(address: ListenAddress) -> None:
    if address.certificate is None:
        if address.key is not None:
            raise UsageError("--key needs --certificate too.")
        return
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(address.certificate, address.key, password="")
    except OSError as error:
        raise UsageError(
            f"Cannot use the certificate {address.certificate}: {error.strerror}. Give it and its "
            "--key as PEM files, with no password."
        ) from error


def _listen(address: ListenAddress) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        raise KumiteError(
            f"Cannot listen on {address.host}, port {address.port}: {error}. "
            "Choose another --port or --host."
        ) from error
    # Connections inherit it. Without it, each answer's body waits 40 ms behind its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _application(*routers: APIRouter) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    for router in routers:
        app.include_router(router)
    for kind in (KumiteError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(request: Request, error: Any) -> Response:
    if isinstance(error, HTTPException):
        error = Refusal(error.status_code, f"{error.detail}.")
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = Refusal(422, f"{first['loc'][-1]}: {first['msg']}.")
    elif not isinstance(error, Refusal):  # its text may name this machine's paths
        log.error("%s", error)
        error = Refusal(500, "The hub has failed. Its organiser's log has the cause.")
    return refusing(error)


def _announce(
    competition: Competition, address: ListenAddress, listener: socket.socket, registry: Registry
) -> None:
    host, port = listener.getsockname()[:2]
    ip = ipaddress.ip_address(host)
    name = socket.gethostname() if ip.is_unspecified else address.host
    scheme = "https" if address.certificate else "http"
    place = f"[{name}]" if ":" in name else name
    log.info("%s is at %s://%s:%d", competition.name, scheme, place, port)
    if not address.certificate and not ip.is_loopback:
        log.warning("Tokens cross the network unencrypted. Give --certificate, or use a proxy.")
    if not registry.entrants():
        log.info("Give each entrant a token with: kumite hub token NAME")
