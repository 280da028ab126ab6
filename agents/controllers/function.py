"""A function of the calling program as an agent. Only the Python API makes one."""

from collections.abc import Callable
from typing import Any, TypeAlias

from kumite.agents.controller import Policy
from kumite.agents.controllers.script import default_view, specials_in
from kumite.agents.specials import set_specials, view_with_specials
from kumite.engine.spec import GameSpec
from kumite.engine.view import Layout, Observation

Act: TypeAlias = Callable[[Any], object]


class FunctionAgent(Policy):
    """It is a script's `act`, with its `VIEW` as an attribute. Its errors reach the caller."""

    kind = "function"

    def __init__(self, act: Act) -> None:
        super().__init__(getattr(act, "__name__", type(act).__name__))
        self.spec_text = f"function:{self.name}"
        self._act = act

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        view = getattr(self._act, "VIEW", {})
        names = getattr(self._act, "__globals__", {})
        set_specials(specials_in(spec))
        self.settings = default_view(spec).changed_by_user(view_with_specials(names, view))
        Layout(spec, self.settings, seat)  # which refuses a view that the game cannot give

    def decide(self, observation: Observation) -> object:
        return self._act(observation)
