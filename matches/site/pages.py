"""Results as HTML. Each method gives one page, so a server can make them on demand."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from kumite.matches.achievements.awards import Award
from kumite.matches.achievements.rules import all_achievements
from kumite.matches.ratings.rating import Rating
from kumite.matches.site.results import AgentProfile, SiteData, TournamentResults
from kumite.matches.site.tables import Cells, ResultsTable
from kumite.replays.record import MatchRecord, Outcome
from kumite.replays.scope import Scope
from kumite.resources import RESOURCES

FOLDER = RESOURCES / "site"
ASSETS = ("style.css", "site.js")
LISTED_MATCHES = 500  # the newest, on a page and with a page; the CSV has all
AGENTS_MATCHES = 50
_HUBS_VIDEOS = 3  # on its first page
_LEAST_CHART = 600  # points


@dataclass
class Footage:
    """The video and stills of one match. Paths start at the site's root."""

    frame_rate: float
    aspect: float
    video: str = ""
    poster: str = ""
    stills: dict[int, str] = field(default_factory=dict)  # by frame


class Meeting(NamedTuple):
    opponent: AgentProfile
    scope: Scope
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
    templates.globals |= {"bars_of": _bars_of, "rating_of": Rating.of_json}
    return templates


def _bars_of(table: ResultsTable) -> list[tuple[float, ...] | None]:
    """Each row's low end, figure and high end, in percent of the width of the table's chart.

    The chart spans the figures with some room beside them, and cuts off what reaches further.
    Ratings of another group are on another scale, and get no bar.
    """
    group = table.rows[0].get("group") if table.rows else None
    marks = [_marks_of(row) if row.get("group") == group else () for row in table.rows]
    figures = [each[1] for each in marks if each] or [0]
    room = max(max(figures) - min(figures), _LEAST_CHART) / 2
    left = max(min((each[0] for each in marks if each), default=0), min(figures) - room)
    right = min(max((each[2] for each in marks if each), default=0), max(figures) + room)
    scale = 94 / max(right - left, 1)
    return [
        tuple(round(3 + scale * (min(max(mark, left), right) - left), 1) for mark in each) or None
        for each in marks
    ]


def _marks_of(row: Cells) -> tuple[float, ...]:
    if row.get("rating") is not None:
        return row["low"], row["rating"], row["high"]
    if row.get("score") is None:
        return ()
    margin = row["margin"] or 0
    return row["score"] - margin, row["score"], row["score"] + margin


class Pages:
    competition: object = None  # a hub's, whose pages say how to enter and make videos on demand

    def __init__(self, results: SiteData, footage: Mapping[int, Footage]) -> None:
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
        footage, matches = self.footage, self.results.matches
        filmed = [match for n, match in matches.items() if n in footage and footage[n].video]
        if self.competition:
            filmed = filmed[:_HUBS_VIDEOS]
        return self._render("index", "", filmed=filmed)

    def matches(self) -> str:
        newest = list(islice(self.results.matches.values(), LISTED_MATCHES))
        return self._render("matches", "", matches=newest)

    def achievements(self) -> str:
        holders = defaultdict(list)
        for agent, award in sorted(self._awards, key=lambda held: held[1].match):
            holders[award.achievement.id].append((agent, award))
        return self._render("achievements", "", holders=holders)

    def tournament(self, contest: TournamentResults) -> str:
        played = list(contest.standings.results.items())[::-1][:LISTED_MATCHES]
        return self._render("tournament", "../", contest=contest, played=played)

    def agent(self, agent: AgentProfile) -> str:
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
            meetings=sorted(meetings, key=lambda m: (m.scope, m.opponent.name)),
            scopes=sorted({meeting.scope for meeting in meetings}),
            matches=matches,
        )

    def career(self, agent: AgentProfile) -> tuple[list[Meeting], list[MatchRecord]]:
        """Returns its meetings between the latest versions on the site, and its last matches."""
        played = self._played[agent.id]
        meetings: dict[tuple[AgentProfile, Scope], Counter[Outcome | None]] = defaultdict(Counter)
        for record, seat in played:
            assert record.result is not None
            seated = self.results.seated(record)
            latest = [self._latest_version(each) for each in seated]
            if latest == [player.version for player in record.players]:
                meetings[seated[1 - seat], record.scope][record.result.outcome(seat)] += 1
        last = [record for record, _ in played[:AGENTS_MATCHES]]
        return [Meeting(*key, outcomes) for key, outcomes in meetings.items()], last

    def _latest_version(self, agent: AgentProfile) -> str:
        record, seat = self._played[agent.id][0]
        return record.players[seat].version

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
    def _awards(self) -> Sequence[tuple[AgentProfile, Award]]:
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

    def _render(self, name: str, root: str, **values: object) -> str:
        template = _templates().get_template(f"{name}.html")
        return template.render(
            root=root,
            results=self.results,
            footage=self.footage,
            paged=self.paged,
            competition=self.competition,
            achievements=all_achievements(),
            **values,
        )
