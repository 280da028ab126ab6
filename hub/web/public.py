"""The routes that anyone may read: pages, leaderboards, agents, matches and their videos."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from starlette.concurrency import run_in_threadpool

from kumite.errors import unknown
from kumite.hub.architecture import own_architecture
from kumite.hub.competition import Competition
from kumite.hub.messages import API, About, Refusal
from kumite.hub.web.media import Media
from kumite.hub.web.refresher import SiteRefresher
from kumite.hub.web.snapshot import ALL_GAMES
from kumite.matches.site.pages import FOLDER

_MOST_MATCHES = 200  # in one answer


def api_routes(competition: Competition, refresher: SiteRefresher, media: Media) -> APIRouter:
    routes = APIRouter(prefix=API)

    @routes.get("/leaderboard")
    async def leaderboard(request: Request) -> Response:
        game = request.query_params.get("game", competition.games[0]).casefold()
        by = request.query_params.get("by", "agent").casefold()
        if game not in (games := (*competition.games, ALL_GAMES)):
            raise Refusal(404, str(unknown("game", game[:80], games)))
        if (body := refresher.snapshot.leaderboards.get((game, by))) is None:
            raise Refusal(422, "`by` must be agent or entrant.")
        return Response(body, media_type="application/json")

    @routes.get("/hub")
    async def about() -> About:
        return About.model_validate(competition.model_dump() | {"architecture": own_architecture()})

    @routes.get("/agents/{identity}")
    def agent(identity: str) -> Response:
        snapshot = refresher.snapshot
        return JSONResponse(snapshot.agent_json(snapshot.profile(identity)))

    @routes.get("/matches")
    def matches(
        agent: str | None = None,
        before: Annotated[int | None, Query(ge=0)] = None,
        limit: Annotated[int, Query(ge=1, le=_MOST_MATCHES)] = 50,
    ) -> Response:
        snapshot = refresher.snapshot
        records = snapshot.latest(None if agent is None else snapshot.profile(agent), limit, before)
        return JSONResponse([snapshot.match_json(record) for record in records])

    @routes.get("/matches/{match_id}")
    def match(match_id: int) -> Response:
        snapshot = refresher.snapshot
        return JSONResponse(snapshot.match_json(snapshot.record(match_id)))

    @routes.get("/matches/{match_id}/replay")
    async def replay(match_id: int) -> Response:
        await run_in_threadpool(refresher.snapshot.record, match_id)
        path = await media.file(match_id, f"{match_id}.kumite")
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)

    return routes


def page_routes(refresher: SiteRefresher, media: Media) -> APIRouter:
    routes = APIRouter()
    style, script = ((FOLDER / name).read_bytes() for name in ("style.css", "site.js"))

    @routes.get("/")
    @routes.get("/index.html")
    async def index() -> Response:
        return HTMLResponse(refresher.snapshot.front_page)

    @routes.get("/style.css")
    async def style_sheet() -> Response:
        return Response(style, media_type="text/css")

    @routes.get("/site.js")
    async def site_script() -> Response:
        return Response(script, media_type="text/javascript")

    @routes.get("/enter.html")
    def enter() -> Response:
        return HTMLResponse(refresher.snapshot.enter())

    @routes.get("/matches.html")
    def matches() -> Response:
        return HTMLResponse(refresher.snapshot.match_list)

    @routes.get("/achievements.html")
    def achievements() -> Response:
        return HTMLResponse(refresher.snapshot.achievements())

    @routes.get("/agents/{identity}.html")
    def agent(identity: str) -> Response:
        snapshot = refresher.snapshot
        return HTMLResponse(snapshot.agent(snapshot.profile(identity)))

    @routes.get("/matches/{match_id}.html")
    def match(match_id: int) -> Response:
        snapshot = refresher.snapshot
        return HTMLResponse(snapshot.match(snapshot.record(match_id)))

    @routes.get("/media/{name}")
    async def picture(name: str) -> Response:
        """Only what a page shows is ever drawn."""
        number = name.partition(".")[0].partition("-")[0]
        match_id = int(number) if number.isdecimal() and len(number) < 19 else 0
        film = await run_in_threadpool(refresher.snapshot.footage.get, match_id)
        if not film or f"media/{name}" not in (film.video, film.poster, *film.stills.values()):
            raise Refusal(404, "There is no such picture or video.")
        return FileResponse(await media.file(match_id, name))

    return routes
