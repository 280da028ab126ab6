"""Every agent that has a name, with its record."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from kumite.agents.builtin import BUILT_IN
from kumite.agents.catalog import controller_for
from kumite.agents.files.downloads import missing_sources
from kumite.agents.library import adding, library
from kumite.engine import registry
from kumite.engine.spec import GameSpec
from kumite.replays.record import Outcome
from kumite.replays.store import Store

_LAST_RESULTS = 5
_IN_A_RECORD = (Outcome.WIN, Outcome.LOSS, Outcome.DRAW, Outcome.FORFEIT_LOSS, Outcome.FORFEIT_WIN)


class Record(NamedTuple):
    """The results of an agent's latest version in one game, under one set of conditions."""

    game: str
    wins: int
    losses: int
    draws: int
    forfeits: int  # its own
    forfeit_wins: int

    @property
    def text(self) -> str:
        return f"{self.wins + self.forfeit_wins}-{self.draws}-{self.losses + self.forfeits}"


@dataclass(frozen=True)
class AgentListing:
    name: str
    kind: str = field(compare=False)
    description: str = field(compare=False)
    owner: str = field(default="", compare=False)
    games: tuple[str, ...] = field(default=(), compare=False)  # none means any that it fits
    place: str = field(default="", compare=False)  # its file, folder or image
    problem: str = field(default="", compare=False)
    version: str = field(default="", compare=False)  # in its newest match
    records: tuple[Record, ...] = field(default=(), compare=False)
    entry: library.LibraryEntry | None = field(default=None, compare=False)  # None if built in
    spec: str = field(default="", compare=False)  # under which its matches are stored
    game: GameSpec | None = field(default=None, compare=False)  # the one that it is shown in
    character: str = field(default="", compare=False)  # the first that it asks for
    last_results: tuple[Outcome, ...] = field(default=(), compare=False)  # the oldest first

    @property
    def is_script(self) -> bool:
        return self.kind in ("script", "program")

    @property
    def record_text(self) -> str:
        if len(self.records) == 1:
            return self.records[0].text
        return ", ".join(f"{each.game} {each.text}" for each in self.records)


def roster(store: Store, game_id: str = "dojo") -> list[AgentListing]:
    """Lists the library's agents, and then the built-in ones. Each is shown in that game, if it
    can play it."""
    specs = [entry.spec for entry in registry.games()]
    specs.sort(key=lambda spec: spec.id != game_id)
    listings = []
    for entry in library.entries():
        game = next(filter(entry.source.plays, specs), None) if entry.source else None
        listings.append(replace(_of_entry(entry), spec=str(entry.folder.resolve()), game=game))
    for name, agent in BUILT_IN.items():
        controller = controller_for(name)
        fitting = [spec for spec in specs if not controller.incompatibility(spec)]
        listings.append(
            AgentListing(
                name=name,
                kind="builtin",
                description=agent.description,
                owner="Kumite",
                games=(fitting[0].id,) if len(fitting) == 1 else (),
                spec=name,
                game=next(iter(fitting), None),
                character=next(iter(controller.characters), ""),
            )
        )
    return [_with_records(store, listing) for listing in listings]


def _of_entry(entry: library.LibraryEntry) -> AgentListing:
    if (source := entry.source) is None:
        place = str(adding.folder_of(entry))
        return AgentListing(entry.name, "", "", place=place, problem=entry.problem, entry=entry)
    manifest, missing = source.manifest, ", ".join(missing_sources(source))
    linked = source.folder != entry.folder.resolve()
    place = manifest.image or str(source.folder if linked else source.file)
    if manifest.llm:
        place = f"{manifest.llm.model} at {manifest.llm.address}"
    return AgentListing(
        name=entry.name,
        kind=source.kind,
        description=manifest.description,
        owner=manifest.owner,
        games=tuple(manifest.games),
        place=place,
        problem=f"Not downloaded yet: {missing}" if missing else "",
        entry=entry,
        character=next(iter(manifest.characters), ""),
    )


def _with_records(store: Store, listing: AgentListing) -> AgentListing:
    version, counts = store.statistics.latest_outcomes(listing.spec)
    records = []
    for game in sorted({scope.game for scope in counts}):
        own = [scope for scope in counts if scope.game == game]
        counted = counts[min(own, key=lambda scope: bool(scope.departures))]
        records.append(Record(game, *(counted[outcome] for outcome in _IN_A_RECORD)))
    last = tuple(store.statistics.last_outcomes(listing.spec, _LAST_RESULTS))
    return replace(listing, version=version, records=tuple(records), last_results=last)
