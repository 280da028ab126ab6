"""One game of a hub: a tournament that never ends, and who is to meet whom in it next."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple, TypeAlias

from kumite.engine.registry import find_game
from kumite.engine.spec import GameSpec
from kumite.hub.competition import Competition
from kumite.hub.messages import HubEntry
from kumite.hub.registry import KIND, source_of
from kumite.matches.executors import Folder
from kumite.matches.ratings.rating import CENTRE, expected_score
from kumite.matches.ratings.scale import cpu_anchors
from kumite.matches.site.tables import Cells, agent_id
from kumite.matches.tournaments.playing import MatchJob, job_for
from kumite.matches.tournaments.repository import PlayedFixture, TournamentRepository
from kumite.matches.tournaments.rules import TournamentRules
from kumite.matches.tournaments.state import Entrant, Fixture
from kumite.replays.scope import written
from kumite.replays.store import Store

Meeting: TypeAlias = tuple[int, int]  # entrants' numbers, the lower first

_WIDEST_MARGIN = 500.0
_LEAST_INTEREST = 0.01  # of a foregone conclusion, so that it too is played now and then


class Urgency(NamedTuple):
    """The greater goes first."""

    half_played: bool  # a pair's second match
    unranked: bool
    need: float


class Ladder:
    """A meeting has one match out at a time, so its count of results names its next fixture.

    The store takes a fixture's result once, with its replay, or not at all.
    """

    def __init__(self, store: Store, competition: Competition, game: str) -> None:
        self.game, self._competition = game, competition
        self._repository = TournamentRepository(store)
        self._spec = spec = find_game(game).spec
        self._id = _tournament_for(self._repository, competition, spec)
        self._read()
        self._played: Counter[Meeting] = Counter()
        self._matches: Counter[int] = Counter()
        for meeting, count in self._repository.counts_by_meeting(self._id).items():
            self._count(meeting, count)
        self._cpus = [self._number(Entrant.cpu(level)) for level in competition.levels_in(spec)]
        self._entries: list[int] = []

    def enter(self, entry: HubEntry, place: str) -> None:
        """`place` is its folder, within the hub's."""
        entrant = Entrant(entry.name, entry.owner, KIND, source_of(entry.id), place, False)
        self._entries.append(self._number(entrant))

    def matches_of(self, entry: HubEntry) -> int:
        return self._matches[self._numbers[source_of(entry.id)]]

    def next_meeting(
        self,
        owner: str,
        standings: Sequence[Cells],
        barred: Collection[Meeting] = (),
        passed_over: Collection[str] = (),
    ) -> tuple[Urgency, Meeting] | None:
        """Picks a meeting for one of this owner's entries, avoiding the owners in `passed_over`.

        New entries go first, the least played before the others; then the least certain.
        """
        entrants = self._tournament.entrants
        own = [n for n in self._entries if entrants[n].owner == owner]
        # An entrant's own entries could throw their matches.
        excluded = {owner, *passed_over}
        rivals = [n for n in self._entries if entrants[n].owner not in excluded]
        for meeting in (_meeting(n, other) for n in own for other in (*self._cpus, *rivals)):
            if self._played[meeting] % 2 and meeting not in barred:
                return Urgency(True, True, 0), meeting
        if not (wanting := [n for n in own if self._matches[n] < self._competition.most_matches]):
            return None
        rows = {row["agent_id"]: row for row in standings}
        for urgency, number in sorted(((self._urgency(n, rows), n) for n in wanting), reverse=True):
            if (opponent := self._opponent(number, rivals, rows, barred)) is not None:
                return urgency, _meeting(number, opponent)
        return None

    def job(self, meeting: Meeting, folder: Folder) -> MatchJob:
        job = job_for(self._tournament, self._spec, self._fixture(meeting), folder)
        return job._replace(thinking_time=self._competition.seconds_to_think)

    def commit(self, meeting: Meeting, played: PlayedFixture) -> int | None:
        """Returns the match's id."""
        fixture = self._fixture(meeting)
        stored = self._repository.commit(self._id, [(fixture, played)])
        self._count(meeting, 1)
        return stored[fixture].match_id

    def _read(self) -> None:
        stored = self._repository.tournament(self._id)
        times = self._competition.model_dump(include={"timeout", "start_timeout"})
        self._tournament = replace(stored, rules=stored.rules.model_copy(update=times))
        self._numbers = {each.source: number for number, each in enumerate(stored.entrants)}

    def _number(self, entrant: Entrant) -> int:
        if entrant.source not in self._numbers:
            self._repository.enter(self._tournament, [entrant])
            self._read()
        return self._numbers[entrant.source]

    def _count(self, meeting: Meeting, matches: int) -> None:
        self._played[meeting] += matches
        self._matches.update(dict.fromkeys(meeting, matches))

    def _fixture(self, meeting: Meeting) -> Fixture:
        return Fixture(*meeting, *divmod(self._played[meeting], 2))

    def _row(self, number: int, rows: Mapping[str, Cells]) -> Cells:
        entrant = self._tournament.entrants[number]
        return rows.get(agent_id(entrant.kind, entrant.source), {})

    def _urgency(self, number: int, rows: Mapping[str, Cells]) -> Urgency:
        matches = self._matches[number]
        if matches < self._competition.ranked_after:
            return Urgency(False, True, -matches)
        # About what one more match takes off its variance. One that always wins keeps a wide
        # interval, and must not keep the hub to itself.
        margin = min(self._row(number, rows).get("margin", _WIDEST_MARGIN), _WIDEST_MARGIN)
        return Urgency(False, False, margin**2 / matches)

    def _opponent(
        self, number: int, rivals: list[int], rows: Mapping[str, Cells], barred: Collection[Meeting]
    ) -> int | None:
        """Alternates between the CPU and rivals, and prefers a close opponent it seldom met."""
        entrants, played = self._tournament.entrants, self._played
        levels = cpu_anchors(self.game, self._spec.version, entrants)
        anchors = {n: levels[n].elo for n in self._cpus}
        unrated = fmean(anchors.values()) if anchors else CENTRE

        def rating(each: int) -> float:
            return anchors.get(each) or float(self._row(each, rows).get("rating", unrated))

        def interest(other: int) -> float:
            chance = expected_score(rating(number) - rating(other))
            return (chance * (1 - chance) + _LEAST_INTEREST) / (1 + played[_meeting(number, other)])

        for group in sorted(
            (self._cpus, rivals), key=lambda group: sum(played[_meeting(number, n)] for n in group)
        ):
            if free := [other for other in group if _meeting(number, other) not in barred]:
                return max(free, key=interest)
        return None


def _tournament_for(
    repository: TournamentRepository, competition: Competition, spec: GameSpec
) -> int:
    """Matches under other rules or limits are never rated together, so each set has its own."""
    rules = TournamentRules(
        game=spec.id, **competition.model_dump(include={"delay", "timeout", "start_timeout"})
    )
    uid = f"hub {spec.id} {spec.version} ({written(competition.limits)})"
    known = {each.uid: each.id for each in repository.tournaments()}
    if uid in known:
        return known[uid]
    # A store of version 1 has no record of the hub's time limits.
    if earlier := known.get(f"hub {spec.id} {spec.version} {rules.delay}"):
        repository.restate(earlier, uid, rules, competition.limits)
        return earlier
    return repository.begin(uid, rules, spec.version, [])


def _meeting(one: int, other: int) -> Meeting:
    return min(one, other), max(one, other)
