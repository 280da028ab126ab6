"""Results as HTML. Each method gives one page, so a server can make them on demand."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from kumite.matches.achievements.cabinet import Award
from kumite.matches.achievements.rules import achievements
from kumite.matches.site.results import Contest, Profile, Results
from kumite.matches.site.tables import Table
from kumite.replays.record import MatchRecord, Outcome
from kumite.resources import RESOURCES

FOLDER = RESOURCES / "site"
ASSETS = ("style.css", "site.js")
LISTED_MATCHES = 500  # the newest, on a page and with a page; the CSV has all
AGENTS_MATCHES = 50
_HUBS_VIDEOS = 3  # on its first page


@dataclass
class Footage:
    """What there is to see of one match. Paths start at the site's root."""

    frame_rate: float
    aspect: float
    video: str = ""
    poster: str = ""
    stills: dict[int, str] = field(default_factory=dict)  # by frame


class Meeting(NamedTuple):
    opponent: Profile
    outcomes: Counter[Outcome | None]


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["clock"] = lambda seconds: f"{int(seconds // 60)}:{int(seconds % 60):02}"
    templates.globals["span_of"] = _span_of
    return templates


def _span_of(table: Table, key: str) -> tuple[float, float]:
    """The lowest point of a table's intervals, and how far they reach from there."""
    ends = [
        row[key] + sign * (row["margin"] or 0)
        for row in table.rows
        for sign in (-1, 1)
        if row[key] is not None
    ]
    return min(ends, default=0), max(max(ends, default=0) - min(ends, default=0), 1)


class Pages:
    competition: object = None  # a hub's, whose pages say how to enter and make videos on demand

    def __init__(self, results: Results, footage: Mapping[int, Footage]) -> None:
        self.results, self.footage = results, footage

    def all(self) -> Iterator[tuple[str, str]]:
        """Each page's path, and its HTML."""
        results = self.results
        yield "index.html", self.index()
        yield "matches.html", self.matches()
        yield "achievements.html", self.achievements()
        for contest in results.tournaments:
            yield f"tournaments/{contest.id}.html", self.tournament(contest)
        for agent in results.agents.values():
            yield f"agents/{agent.id}.html", self.agent(agent)
        for match_id in self.paged:
            yield f"matches/{match_id}.html", self.match(results.matches[match_id])

    def index(self) -> str:
        filmed = [
            m
            for n, m in self.results.matches.items()
            if n in self.footage and self.footage[n].video
        ]
        return self._render(
            "index", "", filmed=filmed[:_HUBS_VIDEOS] if self.competition else filmed
        )

    def matches(self) -> str:
        newest = list(islice(self.results.matches.values(), LISTED_MATCHES))
        return self._render("matches", "", matches=newest)

    def achievements(self) -> str:
        holders = defaultdict(list)
        for agent, award in sorted(self._awards, key=lambda held: held[1].match):
            holders[award.achievement.id].append((agent, award))
        return self._render("achievements", "", holders=holders)

    def tournament(self, contest: Contest) -> str:
        played = list(contest.standings.results.items())[::-1][:LISTED_MATCHES]
        return self._render("tournament", "../", contest=contest, played=played)

    def agent(self, agent: Profile) -> str:
        results, (meetings, matches) = self.results, self.career(agent)
        return self._render(
            "agent",
            "../",
            agent=agent,
            places=[
                (table, row)
                for table in results.tables
                for row in table.rows
                if row["agent_id"] == agent.id and table.kind != "owners"
            ],
            earned=results.awards.get(agent.id, []),
            meetings=sorted(meetings, key=lambda m: m.opponent.name),
            matches=matches,
        )

    def career(self, agent: Profile) -> tuple[list[Meeting], list[MatchRecord]]:
        """Whom it has met, and its latest matches."""
        played = self._played[agent.id]
        meetings: dict[Profile, Counter[Outcome | None]] = defaultdict(Counter)
        for record, seat in played:
            assert record.result is not None
            meetings[self.results.seated(record)[1 - seat]][record.result.outcome(seat)] += 1
        latest = [record for record, _ in played[:AGENTS_MATCHES]]
        return list(map(Meeting._make, meetings.items())), latest

    def match(self, record: MatchRecord) -> str:
        moments = [held for held in self._awards if held[1].match == record.id]
        return self._render(
            "match",
            "../",
            match=record,
            film=self.footage.get(record.id or 0),
            moments=sorted(moments, key=lambda held: held[1].frame),
        )

    @cached_property
    def paged(self) -> set[int]:
        """The matches that have a page."""
        newest = islice(self.results.matches, LISTED_MATCHES)
        return {*newest, *self.footage, *(award.match for _, award in self._awards)}

    @cached_property
    def _awards(self) -> Sequence[tuple[Profile, Award]]:
        agents, held = self.results.agents, self.results.awards
        return [(agents[agent], award) for agent, earned in held.items() for award in earned]

    @cached_property
    def _played(self) -> dict[str, list[tuple[MatchRecord, int]]]:
        played = defaultdict(list)
        for record in self.results.matches.values():
            first, second = self.results.seated(record)
            played[first.id].append((record, 0))
            if second != first:
                played[second.id].append((record, 1))
        return played

    def _render(self, template: str, root: str, **values: object) -> str:
        return (
            _templates()
            .get_template(f"{template}.html")
            .render(
                root=root,
                results=self.results,
                footage=self.footage,
                paged=self.paged,
                competition=self.competition,
                achievements=achievements(),
                **values,
            )
        )
