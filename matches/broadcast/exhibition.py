"""A playlist that plays its own matches: every agent against every other, round after round."""

import threading
from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, islice

from kumite.agents.catalog import resolve_agent
from kumite.engine.registry import find_game
from kumite.errors import UsageError
from kumite.matches.broadcast.playlist import Playlist, ScheduledMatch
from kumite.matches.request import MatchRequest
from kumite.matches.resolve import ResolvedRequest
from kumite.matches.runner import MatchCancelled, Runner
from kumite.replays.store import Store


class Exhibition(Playlist):
    """Each match is played and stored in lockstep while the one before it is on air."""

    title = "Kumite exhibition"

    def __init__(
        self, store: Store, agents: Sequence[str], game: str = "dojo", count: int | None = None
    ) -> None:
        self._store, self._count = store, count
        self._runner: Runner | None = None
        if len(agents) < 2:
            raise UsageError("An exhibition needs two agents or more.")
        entry, resolved = find_game(game), [resolve_agent(agent) for agent in agents]
        if any(agent.controller(entry.spec).is_person for agent in resolved):
            raise UsageError("A human cannot play in an exhibition. Broadcast the replay instead.")
        self._game, self._pairings = entry.spec.id, []
        pairs = list(combinations(resolved, 2))
        for pair in (*pairs, *(pair[::-1] for pair in pairs)):
            players = pair[0].spec.text, pair[1].spec.text
            try:
                ResolvedRequest(players, self._game, entry=entry, agents=pair).check()
                self._pairings.append(players)
            except UsageError as error:  # some games have a CPU for one seat only
                refusal = error
        if not self._pairings:
            raise refusal

    def matches(self, stopped: threading.Event) -> Iterator[ScheduledMatch]:
        for number, players in enumerate(islice(cycle(self._pairings), self._count), 1):
            self._runner = Runner(MatchRequest(players, self._game), store=self._store)
            if stopped.is_set():
                return
            try:
                record = self._runner.run()
            except MatchCancelled:
                return
            assert record.id is not None
            caption = f"Match {number} of {self._count}" if self._count else f"Match {number}"
            yield ScheduledMatch(record.id, caption)

    def interrupt(self) -> None:
        if self._runner is not None:
            self._runner.abort()
