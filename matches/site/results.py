"""All that an export shows. It holds no path, and nothing that an agent printed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from kumite.errors import KumiteError
from kumite.matches.achievements.awards import Award, awards, check_matches
from kumite.matches.ratings.agents import RatedAgent, agents_by_player
from kumite.matches.ratings.repository import RatingRepository
from kumite.matches.site import tables
from kumite.matches.site.tables import Cells, ResultsTable, agent_id
from kumite.matches.tournaments.repository import TournamentRepository
from kumite.matches.tournaments.standings import Standings, standings_of
from kumite.matches.tournaments.state import Entrant
from kumite.replays.library import ReplayLibrary
from kumite.replays.names import distinct_names
from kumite.replays.record import MatchRecord, Player
from kumite.replays.store import Store
from kumite.system.progress import Progress, no_progress

VERSION = 1


class TournamentResults(NamedTuple):
    standings: Standings
    table: ResultsTable

    @property
    def id(self) -> int:
        return self.standings.tournament.id

    @property
    def match_ids(self) -> list[int]:
        return [result.match_id for result in self.standings.results.values() if result.match_id]

    def to_json(self) -> Cells:
        standings, rules = self.standings, self.standings.tournament.rules
        return {
            "id": self.id,
            "name": self.table.title,
            "format": rules.format.value,
            **self.table.scope,
            "finished": standings.finished,
            "played": len(standings.results),
            "total": standings.plan.total,
            "conclusion": standings.conclusion,
            "standings": self.table.rows,
        }


class AgentProfile(NamedTuple):
    id: str
    name: str
    owner: str


@dataclass(frozen=True)
class SiteData:
    title: str
    leaderboards: list[ResultsTable]
    tournaments: list[TournamentResults]  # newest first
    agents: dict[str, AgentProfile]
    matches: dict[int, MatchRecord]  # newest first
    awards: dict[str, list[Award]]  # by agent
    game_titles: dict[str, str]
    left_out: int = 0  # how many older matches there are
    exported: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def match_count(self) -> int:
        return len(self.matches) + self.left_out

    @property
    def tables(self) -> list[ResultsTable]:
        return [*self.leaderboards, *(contest.table for contest in self.tournaments)]

    @cached_property
    def contest_of(self) -> dict[int, TournamentResults]:
        return {match_id: each for each in self.tournaments for match_id in each.match_ids}

    @cached_property
    def award_frames(self) -> dict[int, set[int]]:
        """The frames at which awards were earned, by match id."""
        frames: dict[int, set[int]] = {}
        for award in chain.from_iterable(self.awards.values()):
            frames.setdefault(award.match, set()).add(award.frame)
        return frames

    def seated(self, record: MatchRecord) -> list[AgentProfile]:
        return [self.agents[agent_id(player.kind, player.source)] for player in record.players]

    def summary(self, record: MatchRecord) -> str:
        """Describes the result with the names that this export uses."""
        first, second = (agent.name for agent in self.seated(record))
        return replace(record, labels=(first, second)).summary

    def standings_rows(self) -> list[Cells]:
        return [{"table": t.title, **t.scope, **row} for t in self.tables for row in t.rows]

    def match_rows(self) -> list[Cells]:
        return [self.match_row(*each) for each in reversed(self.matches.items())]

    def award_rows(self) -> list[Cells]:
        return [
            award.to_json() | {"agent": self.agents[agent].name, "agent_id": agent}
            for agent, earned in self.awards.items()
            for award in earned
        ]

    def to_json(self) -> Cells:
        return {
            "format": "kumite-results",
            "version": VERSION,
            "title": self.title,
            "exported": self.exported.isoformat(timespec="seconds"),
            "leaderboards": [table.to_json() for table in self.leaderboards],
            "tournaments": [contest.to_json() for contest in self.tournaments],
            "agents": [agent._asdict() for agent in self.agents.values()],
            "matches": self.match_rows(),
            "achievements": self.award_rows(),
        }

    def match_row(self, match_id: int, record: MatchRecord) -> Cells:
        result, contest = record.result, self.contest_of.get(match_id)
        assert result is not None
        row: Cells = {
            "id": match_id,
            "tournament": contest and contest.id,
            "started": record.started.isoformat(timespec="seconds"),
            "game": record.game,
            "rules_version": record.rules_version,
            "conditions": record.conditions,
            "seed": record.seed,
        }
        for seat, agent, player in zip("12", self.seated(record), record.players, strict=True):
            row[f"p{seat}"], row[f"p{seat}_id"] = agent.name, agent.id
            row[f"p{seat}_version"], row[f"p{seat}_character"] = player.version, player.character
        return row | {
            "winner": result.winner,
            "ending": result.ending.value,
            "frames": result.frames,
            "checksum": result.checksum,
        }


def gather(
    store: Store,
    tournament_id: int | None = None,
    title: str = "",
    progress: Progress = no_progress,
    find_awards: bool = True,
) -> SiteData:
    """Collects one tournament, or all of them with every leaderboard and rated match.

    With `find_awards`, new matches are first searched for achievements.
    """
    everything, game_titles = tournament_id is None, ReplayLibrary(store).games()
    if tournament_id is None:
        ids = [each.id for each in TournamentRepository(store).tournaments()]
    else:
        ids = [tournament_id]
    standings = (standings_of(store, each) for each in ids)
    contests = [TournamentResults(each, tables.standings_table(each)) for each in standings]
    boards = list(tables.leaderboard_tables(store, game_titles)) if everything else []
    boards.sort(key=lambda table: bool(table.board and table.board.departures))  # ordinary first
    if not contests and not boards:
        raise KumiteError(
            "There are no results yet. Run a tournament, or play a match "
            "(`kumite match cpu:3 brawler`)."
        )
    match_ids = {match_id for contest in contests for match_id in contest.match_ids}
    if everything:
        match_ids.update(RatingRepository(store).rated_ids())
    newest_first = sorted(match_ids, reverse=True)
    matches, agents = _records(store, newest_first), agents_by_player(store)
    if find_awards:
        check_matches(store, progress, newest_first)
    earned = _by_agent(awards(store, newest_first), agents)
    shown: list[RatedAgent | Entrant | Player] = [
        p for m in reversed(matches.values()) for p in m.players
    ]
    shown += (each for contest in contests[::-1] for each in contest.standings.tournament.entrants)
    if everything:
        known = {(each.kind, each.source) for each in shown}
        shown += (agent for agent in agents.values() if (agent.kind, agent.source) in known)
    return SiteData(
        title=title or ("Kumite results" if everything else contests[0].table.title),
        leaderboards=boards,
        tournaments=contests,
        agents=_profiles(shown),
        matches=matches,
        awards=earned,
        game_titles=game_titles,
    )


def gather_newest(store: Store, title: str, most_matches: int, least_matches: int) -> SiteData:
    """Collects every leaderboard, agent and award, but only the newest matches."""
    check_matches(store)
    found, ratings = awards(store), RatingRepository(store)
    matches = _records(store, ratings.rated_ids(most_matches))
    game_titles = ReplayLibrary(store).games()
    boards = list(tables.leaderboard_tables(store, game_titles, least_matches))
    agents = agents_by_player(store)
    return SiteData(
        title=title,
        leaderboards=boards,
        tournaments=[],
        agents=_profiles(agents.values()),
        matches=matches,
        awards=_by_agent(found, agents),
        game_titles=game_titles,
        left_out=ratings.rated_count() - len(matches) if len(matches) == most_matches else 0,
    )


def _records(store: Store, match_ids: Sequence[int]) -> dict[int, MatchRecord]:
    return {record.id: record for record in store.records(match_ids) if record.id is not None}


def _profiles(agents: Iterable[RatedAgent | Entrant | Player]) -> dict[str, AgentProfile]:
    """An agent that is given twice goes by its later name. Namesakes are told apart."""
    latest = {(each.kind, each.source): each for each in agents}
    names = distinct_names(list(latest.values()))
    profiles = (
        AgentProfile(agent_id(*identity), name, "" if isinstance(agent, Player) else agent.owner)
        for (identity, agent), name in zip(latest.items(), names, strict=True)
    )
    return {each.id: each for each in sorted(profiles, key=lambda each: each.name.casefold())}


def _by_agent(found: Sequence[Award], agents: dict[int, RatedAgent]) -> dict[str, list[Award]]:
    """An agent that has changed its name is several players."""
    firsts: dict[str, dict[tuple[str, str], Award]] = {}
    for award in reversed(found):
        agent = agents[award.player]
        held = firsts.setdefault(agent_id(agent.kind, agent.source), {})
        first = held.get(key := (award.game, award.achievement.id))
        held[key] = first._replace(times=first.times + award.times) if first else award
    return {agent: list(held.values()) for agent, held in firsts.items()}
