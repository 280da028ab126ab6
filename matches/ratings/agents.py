"""Groups the store's players into the agents of a leaderboard."""

from collections import defaultdict
from typing import NamedTuple

from kumite.agents.library import library
from kumite.matches.ratings.repository import RatingRepository
from kumite.replays.store import Store


class RatedAgent(NamedTuple):
    """One for each kind and source, so it outlasts a change of name and is never its namesake."""

    name: str
    owner: str
    kind: str
    source: str
    players: tuple[int, ...]  # the rows of the store's `players` table that are this agent


def agents_by_player(store: Store) -> dict[int, RatedAgent]:
    """Players are only ever added, so this covers all in the matches that were read before it."""
    owners = RatingRepository(store).owners()
    sources = (entry.source for entry in library.entries() if entry.source)
    owners |= {each.spec: each.manifest.owner for each in sources if each.manifest.owner}
    names: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for number, player in store.players().items():
        names[player.kind, player.source][number] = player.name
    agents = (
        RatedAgent(named[max(named)], owners.get(source, ""), kind, source, tuple(named))
        for (kind, source), named in names.items()
    )
    return {player: agent for agent in agents for player in agent.players}
