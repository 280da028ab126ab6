"""What ONNX and Stable-Baselines3 agents share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kumite.agents.controllers.base import UserAgent
from kumite.agents.models.fit import ModelPart
from kumite.engine.spec import GameSpec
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
            return Layout(spec, view, 0)
        if not trained_on:
            raise UsageError(
                "A stand-in must know which game the model was trained on. Give its id as game_id "
                "in the settings of its YAML, or under kumite.game in an ONNX model's metadata."
            )
        from kumite.agents.models.stand_in import StandIn  # DIAMBRA's protocol is slow to import

        self.stand_in = StandIn(spec, trained_on, view, characters)
        self.characters = tuple(self._manifest.characters) or self.stand_in.characters
        return self.stand_in.layout
