"""A Stable-Baselines3 model. Its file holds pickles, so it is loaded in a process of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kumite.agents.controller import Answer, Forfeit
from kumite.agents.controllers.model import ModelAgent
from kumite.agents.controllers.script import ScriptAgent
from kumite.agents.files.source import AgentSource
from kumite.agents.models import fit
from kumite.agents.models.fit import ModelPart, Space
from kumite.agents.models.inputs import InputForm, choose_forms, input_difference, value_of
from kumite.agents.models.training_config import config_of
from kumite.engine.spec import GameSpec
from kumite.engine.view import Layout, Observation, ViewSettings
from kumite.engine.view.layout import Source
from kumite.errors import AgentError, UsageError
from kumite.resources import RESOURCES

_WHOLE = ""  # the player's key for the one array of a model that takes no dictionary


class Sb3Model(ScriptAgent, ModelAgent):
    match = 0  # one process can keep a recurrent model's state for several matches

    def __init__(self, source: AgentSource) -> None:
        super().__init__(source)
        self._config = config_of(source)
        self.characters = self.characters or self._config.characters
        self._script = RESOURCES / "sb3" / "player.py"
        statistics = str(source.settings_files.get("vecnormalize", ""))
        self._arguments = [str(source.file), str(int(self._manifest.deterministic)), statistics]
        self._whole: InputForm | None = None
        self._begun: set[int] = set()

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        if fault := self.source.misnamed_file():
            raise AgentError(f"Cannot load {self.name}: {fault}")
        super().launch(spec, seat, seed)

    def forget(self, matches: Sequence[int]) -> None:
        self._begun.difference_update(matches)

    def ask(self, observation: Observation) -> None:
        if self.stand_in:
            observation = self.stand_in.observation(observation)
        seen: Any
        if form := self._whole:
            dtype = np.result_type(*(entry.dtype for entry in form.entries))
            seen = form.lines(observation, 1, dtype).reshape(form.shape)
        else:
            seen = {fit.key_of(entry): value_of(entry, observation) for entry in self._entries}
        request = {"seen": seen, "mask": observation.get("action_mask"), "match": self.match}
        super().ask(request | {"first": self.match not in self._begun})
        self._begun.add(self.match)

    def answer(self, seconds: float) -> Answer | None:
        answer = super().answer(seconds)
        if answer is None or self.stand_in is None:
            return answer
        try:
            action = self.stand_in.action(answer.action)
        except UsageError as error:
            raise Forfeit("illegal", str(error)) from error
        # Its probabilities are of the other game's actions.
        thought = answer.thought and answer.thought._replace(probabilities=())
        return answer._replace(action=action, thought=thought)

    def current_line(self) -> str:
        return self.source.file.name

    def _settings_for(self, declared: Any) -> ViewSettings:
        """In the place of a view, the player declares the model's spaces."""
        view, characters, trained_on = self._config
        settings = fit.for_a_model(view.changed_by_user(self._manifest.view), self._manifest.mirror)
        layout = self._layout_for(self._spec, settings, trained_on, characters)
        # MaskablePPO is given the mask beside its observation, which need not hold it too.
        self._entries = [
            entry
            for entry in layout.entries
            if entry.source is not Source.MASK or fit.key_of(entry) in declared["sees"]
        ]
        model = {key: Space(kind, tuple(sizes)) for key, (kind, sizes) in declared["sees"].items()}
        whole = model.get(_WHOLE)
        lines = self._fit_whole(whole, layout) if whole else self._fit_keys(model)
        does = Space("choices", tuple(declared["does"]))
        offered = Space("choices", layout.actions.sizes)
        self.parts = [*self.parts, ModelPart("gives", "actions", str(does), str(offered))]
        lines += fit.differences({"actions": does}, {"actions": offered})
        fit.refuse(lines, self._spec, "" if self.stand_in else trained_on)
        return settings

    def wait_ready(self, seconds: float) -> bool:
        """Its version is of the model's own view, though under a stand-in the seat has another."""
        is_ready = super().wait_ready(seconds)
        if is_ready and self.stand_in and self.settings:
            self.settings = self.stand_in.settings
        return is_ready

    def _fit_keys(self, model: dict[str, Space]) -> list[str]:
        game = {fit.key_of(entry): fit.space_of(entry) for entry in self._entries}
        self.parts = [
            ModelPart("takes", key, str(space), str(game.get(key, "none")))
            for key, space in model.items()
        ]
        if "frame" in model and "frame" in game:  # the library moves a picture's channels first
            kind, (first, *rest) = model["frame"]
            if (*rest, first) == game["frame"].sizes:
                model["frame"] = Space(kind, (*rest, first))
        return fit.differences(model, game)

    def _fit_whole(self, space: Space, layout: Layout) -> list[str]:
        """The model takes the picture alone, one key alone, or all keys flattened."""
        name = "observation"
        axes = (len(space.sizes),) if space.kind == "choices" else space.sizes
        form = choose_forms({name: axes}, layout)[name]
        self.parts = [ModelPart("takes", name, str(space), str(form))]
        if difference := input_difference(name, axes, form, layout):
            return [difference]
        assert form is not None
        self._whole = form._replace(shape=axes)
        offered = fit.space_of(form.entries[0])
        if form.channels_first:  # the player moves them, after VecNormalize
            self._whole = InputForm(form.entries, offered.sizes)
        if space.kind == "choices" or (len(axes) == 3 and space.kind != offered.kind):
            return fit.differences({name: space}, {name: offered})
        return []
