"""A person's record against each agent, and the ladder of rivals that it places them on."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kumite.agents.builtin import BUILT_IN
from kumite.agents.catalog import AgentOffer, offers
from kumite.agents.spec import AgentSpec
from kumite.engine.spec import GameSpec
from kumite.replays.record import Outcome
from kumite.replays.scope import Scope
from kumite.replays.store import Store


class PersonalRecord(NamedTuple):
    wins: int = 0
    losses: int = 0
    draws: int = 0
    has_beaten: bool = False  # with no extra delay on the agent

    @property
    def matches(self) -> int:
        return self.wins + self.losses + self.draws


def personal_records(store: Store, game: str) -> dict[str, PersonalRecord]:
    """Gives the versus matches that were fought to their end, by the name of the opponent."""
    counts: dict[str, Counter[Outcome]] = defaultdict(Counter)
    beaten = set()
    for opponent, kind, conditions, outcome, count in store.statistics.outcomes_of_people(game):
        departures = Scope(game, "", conditions).departures
        is_namesake = kind != "builtin" and opponent.casefold() in BUILT_IN  # such as sensei.py
        name = f"{opponent} ({kind})" if is_namesake else opponent
        if "mode" not in departures:
            counts[name][outcome] += count
            if outcome is Outcome.WIN and (kind == "cpu" or "delay" not in departures):
                beaten.add(name)
    records = {
        name: PersonalRecord(c[Outcome.WIN], c[Outcome.LOSS], c[Outcome.DRAW], name in beaten)
        for name, c in counts.items()
    }
    return {name: record for name, record in records.items() if record.matches}


def rival_ladder(spec: GameSpec) -> list[AgentOffer]:
    """Lists the CPU's levels, the trained agents with a person's reactions, and the champions."""
    offered = offers(spec, 1, ())
    levels = [each for each in offered if AgentSpec.parse(each.spec).is_cpu]
    trained = [e for e in offered if e.spec in BUILT_IN and not BUILT_IN[e.spec].controller]
    champions = [each for each in reversed(trained) if not each.delay]  # listed strongest first
    return [*levels, *(each for each in trained if each.delay), *champions]


def next_rival(ladder: Sequence[AgentOffer], records: Mapping[str, PersonalRecord]) -> str:
    """Returns the one above the best that was beaten, then any that were skipped, then nothing."""
    names = [rival.spec for rival in ladder]
    beaten = [records.get(name, PersonalRecord()).has_beaten for name in names]
    above = max((place + 1 for place, won in enumerate(beaten) if won), default=0)
    left = [name for name, won in zip(names, beaten, strict=True) if not won]
    return next(iter([*names[above:], *left]), "")
