"""Users' scripts rely on all of this. Add to these lists, but never take from them."""

from pathlib import Path

import typer
from support import require

from kumite.cli.main import app
from kumite.hub import messages
from kumite.hub.competition import Competition
from kumite.system.extras import missing_extra

ROUTES = """
    GET /api/v1/hub, GET /api/v1/leaderboard, GET /api/v1/agents/{identity}, GET /api/v1/matches,
    GET /api/v1/matches/{match_id}, GET /api/v1/matches/{match_id}/replay, GET /api/v1/account,
    GET /api/v1/entries, POST /api/v1/entries, GET /api/v1/entries/{entry_id},
    GET /api/v1/entries/{entry_id}/log, GET /api/v1/entries/{entry_id}/file,
    GET /, GET /index.html, GET /enter.html, GET /matches.html, GET /achievements.html,
    GET /agents/{identity}.html, GET /matches/{match_id}.html, GET /media/{name}, GET /style.css,
    GET /site.js
"""
KEYS = {
    messages.About: "name games deadline upload_mb unpacked_mb requests_per_minute architecture",
    messages.Account: "name refusal",
    messages.HubEntry: "id name owner kind version submitted state reason games matches agent_id",
}


def usages(command, *words):
    parts = (
        "|".join(each.opts) if each.param_type_name == "option" else each.metavar
        for each in command.params
    )
    if command.params or not hasattr(command, "commands"):
        yield " ".join([*words, *parts])
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from usages(inner, *words, name)


def test_the_commands_and_their_flags():
    pinned = Path(__file__).with_name("commands.txt").read_text().splitlines()
    assert list(usages(typer.main.get_command(app), "kumite")) == pinned


def test_the_hubs_routes_and_keys():
    require(not missing_extra("hub", "This"), "The hub extra")
    from kumite.hub.web.entries import entrants_routes
    from kumite.hub.web.public import api_routes, page_routes

    routers = (
        api_routes(Competition(), None, None),
        page_routes(None, None),
        entrants_routes(None, Competition(), None),
    )
    found = {f"{how} {r.path}" for router in routers for r in router.routes for how in r.methods}
    assert found == set(map(str.strip, ROUTES.split(",")))
    assert {shape: " ".join(shape.model_fields) for shape in KEYS} == KEYS
