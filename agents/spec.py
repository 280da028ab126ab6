"""Parses an agent spec, such as `cpu:3`, `docker:me/fighter` or `bots/rush.py`."""

from enum import StrEnum
from typing import NamedTuple, Self

from kumite.agents.builtin import BUILT_IN
from kumite.engine.cpu import CPU, cpu_level_in
from kumite.errors import UsageError

HUMAN = "human"


class SpecForm(StrEnum):
    PERSON = HUMAN
    GAME_CPU = CPU
    IMAGE = "docker"
    LANGUAGE_MODEL = "llm"
    BUILT_IN = "builtin"
    NAME_OR_PATH = ""

    def spec(self, value: str) -> str:
        """Writes a spec of a form that has a prefix."""
        return f"{self}:{value}"


class AgentSpec(NamedTuple):
    """Parsing reads nothing from disk and never fails. `catalog.resolve_agent` finds the agent."""

    text: str  # as it was typed
    form: SpecForm
    value: str = ""  # what follows the prefix, or a built-in agent's name

    @classmethod
    def parse(cls, text: str) -> Self:
        name = text.strip().casefold()
        if name in BUILT_IN:
            return cls(text, SpecForm.BUILT_IN, name)
        if name in (SpecForm.PERSON, SpecForm.GAME_CPU):
            return cls(text, SpecForm(name))
        for form in (SpecForm.GAME_CPU, SpecForm.IMAGE, SpecForm.LANGUAGE_MODEL):
            if name.startswith(form.spec("")):
                return cls(text, form, text.partition(":")[2].strip())
        return cls(text, SpecForm.NAME_OR_PATH)

    @property
    def is_person(self) -> bool:
        return self.form is SpecForm.PERSON

    @property
    def is_cpu(self) -> bool:
        return self.form is SpecForm.GAME_CPU

    def cpu_level(self) -> int:
        """Returns the level of a CPU spec, and raises if it has no valid one."""
        if level := cpu_level_in(self.text):
            return level
        raise UsageError(f"{self.text.strip().casefold()!r} needs a level from 1 up, as in cpu:3.")
