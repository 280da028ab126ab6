"""Tells apart agents that share a name."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Protocol


class Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def source(self) -> str: ...


def distinct_names(agents: Sequence[Named]) -> list[str]:
    """A name that two share gets its agent's folder after it, or else its kind, or a number."""
    forms = [
        (agent.name, *(f"{agent.name} ({hint})" for hint in (_place(agent), agent.kind, number)))
        for number, agent in enumerate(agents, 1)
    ]
    uses = Counter(form for its_forms in forms for form in {each.casefold() for each in its_forms})
    return [next((f for f in each if uses[f.casefold()] == 1), each[-1]) for each in forms]


def _place(agent: Named) -> str:
    """No more than one folder's name, since exports show it."""
    if agent.kind == "builtin":
        return "built in"
    # Windows' paths part at both kinds of slash, and an imported match may be from any system.
    return PureWindowsPath(agent.source).parent.name or agent.source or agent.kind
