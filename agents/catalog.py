"""From an agent spec, such as `cpu:3` or `bots/rush.py`, to a controller."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from kumite.agents.builtin.simple import Cpu, Person
from kumite.agents.controller import Controller
from kumite.engine.spec import GameSpec
from kumite.errors import UsageError, unknown


class Offer(NamedTuple):
    """An agent that a user can choose from a list."""

    spec: str
    description: str


# Each class takes its name, and is imported when it is needed.
_BUILT_IN = {
    "brawler": ("builtin.scripted:Brawler", "Rushes in with jumps, combos and throws"),
    "sentinel": ("builtin.scripted:Sentinel", "Keeps its distance, blocks and punishes"),
    "search": ("search:Search", "Tries its moves ahead on snapshots, and picks the best"),
    "random": ("builtin.simple:Random", "Presses anything"),
    "idle": ("builtin.simple:Idle", "Stands still"),
}


def offers(game: GameSpec, seat: int) -> list[Offer]:
    """The agents that need no file and can play this seat."""
    built_in = (
        Offer(name, description)
        for name, (_, description) in _BUILT_IN.items()
        if not controller_for(name).misfit(game)
    )
    levels = game.cpu_levels if seat in game.cpu_seats else ()
    return [
        *built_in,
        *(Offer(f"cpu:{level}", f"The game's own CPU, level {level}") for level in levels),
        Offer("human", "You, on the keyboard or a gamepad"),
    ]


def controller_for(agent: str, game: GameSpec | None = None) -> Controller:
    """A new controller, good for one match. Given a game, one that cannot play it is refused."""
    controller = _named(agent.strip().casefold()) or _from_path(agent)
    if game is not None and (misfit := controller.misfit(game)):
        raise UsageError(f"{controller.name} cannot play {game.title}: {misfit}")
    return controller


def _named(name: str) -> Controller | None:
    if name == "human":
        return Person(name)
    if name == "cpu" or name.startswith("cpu:"):
        level = name.partition(":")[2].strip()
        if not (level.isdecimal() and len(level) < 5 and int(level) > 0):
            raise UsageError(f"{name!r} needs a level from 1 up, as in cpu:3.")
        return Cpu(int(level))
    if name in _BUILT_IN:
        module, _, class_name = _BUILT_IN[name][0].partition(":")
        controller: Controller = getattr(import_module(f"kumite.agents.{module}"), class_name)(name)
        return controller
    return None


def _from_path(agent: str) -> Controller:
    from kumite.agents.script.controller import Script
    from kumite.agents.script.source import find_script

    try:
        path = Path(agent).expanduser()
        exists = bool(agent.strip()) and path.exists()
    except (OSError, RuntimeError) as error:
        raise UsageError(f"Cannot read the agent {agent!r}: {error}") from error
    if exists:
        return Script(find_script(path))
    if path.suffix or len(path.parts) > 1:
        raise UsageError(f"There is no agent at {path.absolute()}. Check the path.")
    raise unknown("agent", agent, [*_BUILT_IN, "human", "cpu:LEVEL", "FILE.py"])
