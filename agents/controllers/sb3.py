"""A Stable-Baselines3 model. Its file holds pickles, so it is loaded in a process of its own."""

from typing import Any

from kumite.agents.controllers.script import ScriptAgent
from kumite.agents.files.source import AgentSource
from kumite.agents.models import fit
from kumite.agents.models.fit import Space
from kumite.agents.models.training_config import config_of
from kumite.engine.view import Layout, ViewSettings
from kumite.resources import RESOURCES


class Sb3Model(ScriptAgent):
    def __init__(self, source: AgentSource) -> None:
        super().__init__(source)
        config = config_of(source)
        self.characters = self.characters or config.characters
        self._trained_view = config.view
        self._script = RESOURCES / "sb3" / "player.py"
        statistics = str(source.settings_files.get("vecnormalize", ""))
        self._arguments = [str(source.file), str(int(self._manifest.deterministic)), statistics]

    def current_line(self) -> str:
        return self.source.file.name

    def _settings_for(self, declared: Any) -> ViewSettings:
        """In the place of a view, the player declares the model's spaces."""
        settings = self._trained_view.changed_by_user(self._manifest.view)
        settings = fit.for_a_model(settings, self._manifest.mirror)
        layout = Layout(self._spec, settings, 0)
        game = {fit.key_of(entry): fit.space_of(entry) for entry in layout.entries}
        model = {key: Space(kind, tuple(sizes)) for key, (kind, sizes) in declared["sees"].items()}
        if "frame" in model and "frame" in game:  # the library moves a picture's channels first
            kind, (first, *rest) = model["frame"]
            if (*rest, first) == game["frame"].sizes:
                model["frame"] = Space(kind, (*rest, first))
        lines = fit.differences(model, game) + fit.action_differences(declared["does"], layout)
        fit.refuse(lines, self._spec)
        return settings
