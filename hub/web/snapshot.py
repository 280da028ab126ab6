"""A hub's pages and answers as of one moment. None takes longer as the matches pile up."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from kumite.engine.registry import find_game
from kumite.errors import UsageError
from kumite.hub.competition import Competition
from kumite.hub.messages import Refusal
from kumite.matches.site.pages import AGENTS_MATCHES, Footage, Meeting, Pages
from kumite.matches.site.results import AgentProfile, SiteData
from kumite.matches.site.tables import Cells, agent_id
from kumite.replays.record import MatchRecord, Outcome
from kumite.replays.scope import Scope
from kumite.replays.store import Store

ALL_GAMES = "all"


class SiteSnapshot(Pages):
    competition: Competition

    def __init__(self, results: SiteData, store: Store, competition: Competition) -> None:
        super().__init__(results, _LazyFootage(self))
        self.competition, self._store = competition, store
        self._newest = next(iter(results.matches), 0)
        self._agent_of = {n: agent_id(p.kind, p.source) for n, p in store.players().items()}
        self.front_page = self.index().encode(errors="replace")
        games = (*competition.games, ALL_GAMES)
        self.leaderboards = {
            (game, by): json.dumps(self.standings(game, by), allow_nan=False).encode()
            for game in games
            for by in ("agent", "entrant")
        }

    def standings(self, game: str, by: str = "agent") -> list[Cells]:
        """Returns the leaderboard's rows under the rules that were played last."""
        kind = "rating" if by == "agent" else "owners"
        tables = [table for table in self.results.leaderboards if table.kind == kind]
        if game == ALL_GAMES:  # which has no table of its own while only one has been played
            chosen = [table for table in tables if table.board is None] or tables
        else:
            chosen = [table for table in tables if table.board and table.board.game == game]
        return chosen[0].rows if chosen else []

    def enter(self) -> str:
        return self._render("enter", "")

    @cached_property
    def match_list(self) -> str:
        return self.matches()

    def profile(self, identity: str) -> AgentProfile:
        if identity not in self.results.agents:
            raise Refusal(404, "There is no such agent, or it has not played yet.")
        return self.results.agents[identity]

    def record(self, match_id: int) -> MatchRecord:
        if not 0 < match_id <= self._newest:
            raise Refusal(404, f"There is no match {match_id}.")
        return self.results.matches.get(match_id) or self._store.record(match_id)

    def latest(
        self, agent: AgentProfile | None, limit: int, before: int | None
    ) -> list[MatchRecord]:
        below = self._newest + 1 if before is None else min(before, self._newest + 1)
        players = None if agent is None else self._players_of(agent)
        return self._store.records(self._store.ids_before(below, limit, players))

    def career(self, agent: AgentProfile) -> tuple[list[Meeting], list[MatchRecord]]:
        meetings: dict[tuple[AgentProfile, Scope], Counter[Outcome | None]] = defaultdict(Counter)
        met = self._store.statistics.outcomes_by_opponent(self._players_of(agent))
        for player, scope, outcome, count in met:
            if opponent := self.results.agents.get(self._agent_of.get(player, "")):
                meetings[opponent, scope][outcome] += count
        found = [Meeting(*key, outcomes) for key, outcomes in meetings.items()]
        return found, self.latest(agent, AGENTS_MATCHES, None)

    def match_json(self, record: MatchRecord) -> Cells:
        assert record.id is not None
        row = self.results.match_row(record.id, record) | {"summary": self.results.summary(record)}
        del row["tournament"]
        return row

    def agent_json(self, agent: AgentProfile) -> Cells:
        places = {
            game: row
            for game in self.competition.games
            for row in self.standings(game)
            if row["agent_id"] == agent.id
        }
        earned = [award.to_json() for award in self.results.awards.get(agent.id, ())]
        return agent._asdict() | {"standings": places, "achievements": earned}

    def _players_of(self, agent: AgentProfile) -> list[int]:
        return [player for player, identity in self._agent_of.items() if identity == agent.id]


class _LazyFootage(Mapping[int, Footage]):
    """The paths of any match's video and stills. The files are made on request."""

    def __init__(self, snapshot: SiteSnapshot) -> None:
        self._snapshot = snapshot

    def __getitem__(self, match_id: int) -> Footage:
        try:
            record = self._snapshot.record(match_id)
            spec = find_game(record.game).spec
        except (Refusal, UsageError) as error:
            raise KeyError(match_id) from error
        if not record.result or not record.result.frames:
            raise KeyError(match_id)
        stem, middle = f"media/{match_id}", record.result.frames // 4
        earned = self._snapshot.results.award_frames.get(match_id, ())
        stills = {frame: f"{stem}-{frame}.png" for frame in earned}
        return Footage(spec.frame_rate, spec.aspect, f"{stem}.mp4", f"{stem}-{middle}.png", stills)

    def __iter__(self) -> Iterator[int]:
        return iter(())  # they are too many to list

    def __len__(self) -> int:
        return 0
