"""Finds the agent that a spec names, and makes its controllers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from typing import NamedTuple

from kumite.agents.builtin import BUILT_IN
from kumite.agents.builtin.simple import Cpu, Person
from kumite.agents.controller import Controller
from kumite.agents.controllers.base import UserAgent
from kumite.agents.files.manifest import MANIFEST
from kumite.agents.files.source import AgentSource, source_at, source_of
from kumite.agents.kinds import KINDS
from kumite.agents.library import library
from kumite.agents.spec import HUMAN, AgentSpec, SpecForm
from kumite.engine.cpu import cpu_name
from kumite.engine.spec import GameSpec
from kumite.errors import KumiteError, UsageError, unknown
from kumite.resources import RESOURCES


class AgentOffer(NamedTuple):
    """An agent that a user can choose from a list."""

    spec: str
    description: str
    delay: int = 0  # frames by which its manifest has it see the game late
    characters: tuple[str, ...] = ()  # that its manifest asks for


class ResolvedAgent(NamedTuple):
    """An agent that has been found. It makes a controller for each match with no further search."""

    spec: AgentSpec
    factory: Callable[[], Controller]

    def controller(self, game: GameSpec | None = None) -> Controller:
        """Given a game, it refuses if the agent cannot play that."""
        controller = self.factory()
        if game is not None and (incompatibility := controller.incompatibility(game)):
            raise UsageError(f"{controller.name} cannot play {game.title}: {incompatibility}")
        return controller


def resolve_agent(text: str) -> ResolvedAgent:
    spec = AgentSpec.parse(text)
    if spec.is_person:
        return ResolvedAgent(spec, partial(Person, HUMAN))
    if spec.is_cpu:
        return ResolvedAgent(spec, partial(Cpu, spec.cpu_level()))
    if spec.form is not SpecForm.BUILT_IN:
        return ResolvedAgent(spec, partial(controller_of, _source_of(spec)))
    if place := BUILT_IN[spec.value].controller:
        controller_class = resolve_name(f"kumite.agents.builtin.{place}")
        return ResolvedAgent(spec, partial(controller_class, spec.value))
    return ResolvedAgent(spec, partial(_built_in_model, _source_of(spec)))


def controller_for(text: str, game: GameSpec | None = None) -> Controller:
    return resolve_agent(text).controller(game)


def controller_of(source: AgentSource) -> UserAgent:
    controller_class = resolve_name(f"kumite.agents.controllers.{KINDS[source.kind].controller}")
    controller: UserAgent = controller_class(source)
    return controller


def find_source(text: str) -> AgentSource:
    """Finds an agent's files, image or address. A library name takes precedence over a path."""
    return _source_of(AgentSpec.parse(text))


def usable_library() -> list[library.LibraryEntry]:
    """Leaves out faulty entries. The Agents page says what is wrong with those."""
    try:
        return [entry for entry in library.entries() if entry.source]
    except KumiteError:
        return []


def offers(
    game: GameSpec, seat: int, added_agents: Sequence[library.LibraryEntry] | None = None
) -> list[AgentOffer]:
    """Returns the agents that have a name and can play this seat."""
    built_in = (
        _offer(name, agent.description, None if agent.controller else find_source(name))
        for name, agent in BUILT_IN.items()
        if not controller_for(name).incompatibility(game)
    )
    added = (
        _offer(entry.name, entry.usable().manifest.description or "From your library", entry.source)
        for entry in (usable_library() if added_agents is None else added_agents)
        if entry.usable().plays(game)
    )
    levels = game.cpu_levels if seat in game.cpu_seats else ()
    return [
        *built_in,
        *added,
        *(AgentOffer(cpu_name(level), f"The game's own CPU, level {level}") for level in levels),
        AgentOffer(HUMAN, "You, on the keyboard or a gamepad"),
    ]


def _offer(name: str, description: str, source: AgentSource | None) -> AgentOffer:
    if source is None:
        return AgentOffer(name, description)
    delay = source.manifest.view.get("delay", 0)
    characters = tuple(source.manifest.characters)
    return AgentOffer(name, description, delay if isinstance(delay, int) else 0, characters)


def _source_of(spec: AgentSpec) -> AgentSource:
    if entry := library.find(spec.text):
        return entry.usable()
    if spec.form is SpecForm.BUILT_IN and not BUILT_IN[spec.value].controller:
        return replace(source_at(RESOURCES / "agents" / spec.value / MANIFEST), spec=spec.value)
    if source := source_of(spec):
        return source
    if spec.form is not SpecForm.NAME_OR_PATH:
        raise UsageError(f"{spec.text} is built in: it has no files, and every Kumite has it.")
    names = [*BUILT_IN, *(entry.name for entry in library.entries())]
    raise unknown("agent", spec.text, [*names, HUMAN, "cpu:LEVEL", "FILE", "docker:IMAGE"])


def _built_in_model(source: AgentSource) -> Controller:
    controller = controller_of(source)
    controller.kind = "builtin"
    return controller
