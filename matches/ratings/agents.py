"""Who is who on a leaderboard."""

from collections import defaultdict
from typing import NamedTuple

from sqlite_utils import Database

from kumite.agents.library import library


class RatedAgent(NamedTuple):
    """One for each kind and source, so it outlasts a change of name and is never its namesake."""

    name: str
    owner: str
    kind: str
    source: str
    players: tuple[int, ...]  # the rows of the store's `players` table that are this agent


def agents_by_player(database: Database) -> dict[int, RatedAgent]:
    owners = dict(
        database.execute("SELECT source, owner FROM entrants WHERE owner != '' ORDER BY tournament")
    )
    sources = (entry.source for entry in library.entries() if entry.source)
    owners |= {each.spec: each.manifest.owner for each in sources if each.manifest.owner}
    names: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for player, name, kind, source in database.execute("SELECT * FROM players ORDER BY id"):
        names[kind, source][player] = name
    agents = (
        RatedAgent(named[max(named)], owners.get(source, ""), kind, source, tuple(named))
        for (kind, source), named in names.items()
    )
    return {player: agent for agent in agents for player in agent.players}
