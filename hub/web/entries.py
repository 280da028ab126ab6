"""The routes that need a token: an entrant's own account, uploads, files and logs."""

import logging
import os
import secrets
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse, PlainTextResponse
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from kumite.hub.admission import admit
from kumite.hub.competition import Competition
from kumite.hub.messages import API, Account, HubEntry, Refusal
from kumite.hub.registry import Registry

log = logging.getLogger("kumite.hub")

_UPLOADS_AT_ONCE = 2  # of one entrant: one may have been cut off, and not yet be missed


def entrants_routes(
    registry: Registry, competition: Competition, on_entry: Callable[[], None]
) -> APIRouter:
    def holder(request: Request) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.casefold() != "bearer" or not token.strip():
            raise Refusal(401, "This needs a token. Get one from the organiser, and log in.")
        if (name := registry.holder_of(token.strip())) is None:
            raise Refusal(401, "This token is wrong, or has been revoked. Ask the organiser.")
        return name

    routes = APIRouter(prefix=API)
    entrant = Depends(holder)
    uploading: Counter[str] = Counter()

    @routes.get("/account")
    def account(owner: Annotated[str, entrant]) -> Account:
        try:
            registry.check_quota(owner, competition)
        except Refusal as refusal:
            return Account(name=owner, refusal=str(refusal))
        return Account(name=owner, refusal="")

    @routes.get("/entries")
    def entries(owner: Annotated[str, entrant]) -> list[HubEntry]:
        return registry.entries(owner)[::-1]

    @routes.post("/entries", status_code=201)
    async def submit(owner: Annotated[str, entrant], request: Request, reply: Response) -> HubEntry:
        _check_size(int(request.headers.get("content-length", 0)), competition)
        await run_in_threadpool(registry.check_quota, owner, competition)
        if uploading[owner] >= _UPLOADS_AT_ONCE:
            raise Refusal(429, "You have other uploads under way. Let them finish first.", 10)
        upload = registry.files.uploads / f"{secrets.token_hex(8)}.part"
        uploading[owner] += 1
        try:
            await _receive(request, upload, competition)
            await run_in_threadpool(holder, request)  # it may have been revoked meanwhile
            candidate = await run_in_threadpool(admit, upload, competition)
            accepted = run_in_threadpool(registry.accept, owner, candidate, upload, competition)
            entry, is_new = await accepted
        finally:
            uploading[owner] -= 1
            upload.unlink(missing_ok=True)
        if is_new:
            log.info("Entry %d is queued: %s, from %s.", entry.id, entry.name, owner)
            on_entry()
        else:
            reply.status_code = 200
        return entry

    @routes.get("/entries/{entry_id}")
    def entry(owner: Annotated[str, entrant], entry_id: int) -> HubEntry:
        return registry.entry(entry_id, owner)

    @routes.get("/entries/{entry_id}/log")
    def entry_log(owner: Annotated[str, entrant], entry_id: int) -> Response:
        return PlainTextResponse(registry.log(registry.entry(entry_id, owner).id))

    @routes.get("/entries/{entry_id}/file")
    def entry_file(owner: Annotated[str, entrant], entry_id: int) -> Response:
        path = registry.files.package_of(registry.entry(entry_id, owner).id)
        if not path.exists():
            raise Refusal(404, f"Entry {entry_id} was rejected, so its file was not kept.")
        return FileResponse(path, media_type="application/zip", filename=path.name)

    return routes


def _check_size(size: int, competition: Competition) -> None:
    if size > competition.upload_mb * 2**20:
        raise Refusal(413, f"The upload is over {competition.upload_mb:,} MB, this hub's limit.")


async def _receive(request: Request, path: Path, competition: Competition) -> None:
    try:
        with path.open("wb") as file:
            async for piece in request.stream():
                _check_size(file.tell() + len(piece), competition)
                await run_in_threadpool(file.write, piece)
            file.flush()
            await run_in_threadpool(os.fsync, file.fileno())
    except ClientDisconnect as error:
        raise Refusal(408, "The upload was cut off. Send it again.") from error
    except OSError as error:
        log.error("Cannot keep an upload in %s: %s.", path.parent, error.strerror)
        raise Refusal(507, "The hub has no room for the upload. Tell the organiser.") from error
