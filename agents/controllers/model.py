"""What ONNX and Stable-Baselines3 agents share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kumite.agents.controllers.base import UserAgent
from kumite.agents.models.fit import ModelPart
from kumite.engine.spec import GameSpec, Variant
from kumite.engine.view import Layout, ViewSettings
from kumite.errors import UsageError

if TYPE_CHECKING:
    from kumite.agents.models.stand_in import StandIn


class ModelAgent(UserAgent):
    parts: Sequence[ModelPart] = ()  # known once its file is read, even if it does not fit
    stand_in: "StandIn | None" = None

    def _layout_for(
        self, spec: GameSpec, view: ViewSettings, trained_on: str, characters: tuple[str, ...] = ()
    ) -> Layout:
        """Returns what the model is shown, and sets up a stand-in if it needs one."""
        if not self._manifest.stand_in or trained_on == spec.id:
            layout = Layout(spec, view, 0)
            is_named = spec.id in map(str.casefold, self.games)
            if spec.variant and trained_on == spec.variant.base and not is_named:
                _refuse_other_roster(layout, spec, spec.variant)
            return layout
        if not trained_on:
            raise UsageError(
                "A stand-in must know which game the model was trained on. Give its id as game_id "
                "in the settings of its YAML, or under kumite.game in an ONNX model's metadata."
            )
        from kumite.agents.models.stand_in import StandIn  # DIAMBRA's protocol is slow to import

        self.stand_in = StandIn(spec, trained_on, view, characters)
        self.characters = tuple(self._manifest.characters) or self.stand_in.characters
        return self.stand_in.layout


def _refuse_other_roster(layout: Layout, spec: GameSpec, variant: Variant) -> None:
    """A roster in another order has the same shape, so the model would misread it unnoticed."""
    if variant.difference and any(path[-1].endswith("character") for path in layout.paths):
        raise UsageError(
            f"It was trained on {variant.base}, and {variant.difference} Train one on {spec.id}."
        )
