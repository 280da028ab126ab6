"""From an agent spec, such as `cpu:3` or `bots/rush.py`, to a controller."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import NamedTuple

from kumite.agents.builtin import BUILT_IN
from kumite.agents.builtin.simple import Cpu, Person
from kumite.agents.controller import Controller
from kumite.agents.controllers.base import UserAgent
from kumite.agents.files.source import AgentSource, Kind, source_of
from kumite.agents.library import library
from kumite.engine.spec import GameSpec
from kumite.errors import KumiteError, UsageError, unknown


class AgentOffer(NamedTuple):
    """An agent that a user can choose from a list."""

    spec: str
    description: str


# Each class takes an `AgentSource`, and is imported when it is needed.
_CLASSES: dict[Kind, str] = {
    "script": "controllers.script:ScriptAgent",
    "program": "controllers.program:ProgramAgent",
    "onnx": "controllers.onnx:OnnxPolicy",
    "sb3": "controllers.sb3:Sb3Model",
    "image": "controllers.image:ImageAgent",
    "llm": "controllers.language_model:LanguagePlayer",
}


def usable_library() -> list[library.LibraryEntry]:
    """The Agents page says what is wrong with the rest."""
    try:
        return [entry for entry in library.entries() if entry.source]
    except KumiteError:
        return []


def offers(
    game: GameSpec, seat: int, added_agents: Sequence[library.LibraryEntry] | None = None
) -> list[AgentOffer]:
    """The agents that have a name and can play this seat."""
    built_in = (
        AgentOffer(name, description)
        for name, (_, description) in BUILT_IN.items()
        if not controller_for(name).incompatibility(game)
    )
    added = (
        AgentOffer(entry.name, entry.usable().manifest.description or "From your library")
        for entry in (usable_library() if added_agents is None else added_agents)
        if entry.usable().plays(game.id)
    )
    levels = game.cpu_levels if seat in game.cpu_seats else ()
    return [
        *built_in,
        *added,
        *(AgentOffer(f"cpu:{level}", f"The game's own CPU, level {level}") for level in levels),
        AgentOffer("human", "You, on the keyboard or a gamepad"),
    ]


def controller_for(agent: str, game: GameSpec | None = None) -> Controller:
    """A new controller, good for one match. Given a game, one that cannot play it is refused."""
    controller = _built_in(agent.strip().casefold()) or controller_of(find_source(agent))
    if game is not None and (incompatibility := controller.incompatibility(game)):
        raise UsageError(f"{controller.name} cannot play {game.title}: {incompatibility}")
    return controller


def controller_of(source: AgentSource) -> UserAgent:
    controller: UserAgent = resolve_name(f"kumite.agents.{_CLASSES[source.kind]}")(source)
    return controller


def find_source(agent: str) -> AgentSource:
    """What an agent is made of. A library name goes before a path."""
    if entry := library.find(agent):
        return entry.usable()
    name = agent.strip().casefold()
    built_in = _built_in(name) if name in BUILT_IN else None
    if isinstance(built_in, UserAgent):  # a trained one
        return built_in.made_of
    if source := source_of(agent):
        return source
    if _built_in(name):
        raise UsageError(f"{agent} is built in: it has no files, and every Kumite has it.")
    names = (entry.name for entry in library.entries())
    raise unknown("agent", agent, [*BUILT_IN, *names, "human", "cpu:LEVEL", "FILE", "docker:IMAGE"])


def _built_in(name: str) -> Controller | None:
    if name == "human":
        return Person(name)
    if name == "cpu" or name.startswith("cpu:"):
        level = name.partition(":")[2].strip()
        if not (level.isdecimal() and len(level) < 5 and int(level) > 0):
            raise UsageError(f"{name!r} needs a level from 1 up, as in cpu:3.")
        return Cpu(int(level))
    if name in BUILT_IN:
        controller: Controller = resolve_name(f"kumite.agents.{BUILT_IN[name][0]}")(name)
        return controller
    return None
