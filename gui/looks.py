"""The title, character and outfit by which an agent is known, on every page."""

import hashlib
from pathlib import Path

from kumite.agents.spec import AgentSpec
from kumite.engine.spec import Character, GameSpec


def agent_title(spec: str) -> str:
    """Returns what a player would call the agent."""
    parsed = AgentSpec.parse(spec)
    if parsed.is_cpu and parsed.value:
        return f"CPU level {parsed.value}"
    return "You" if parsed.is_person else Path(spec).name if Path(spec).is_absolute() else spec


def name_number(name: str) -> int:
    return hashlib.sha256(name.encode(errors="replace")).digest()[-1]


def look_of(spec: GameSpec | None, name: str, character: str = "") -> tuple[Character, int] | None:
    """The name picks an outfit of `character`, or of anyone. A game without art has no looks."""
    drawn = [each for each in (spec.characters if spec else ()) if each.portraits]
    named = [each for each in drawn if each.name.casefold() == character.casefold()]
    looks = [(each, outfit) for each in named or drawn for outfit in range(len(each.portraits))]
    return looks[name_number(name) % len(looks)] if looks else None
