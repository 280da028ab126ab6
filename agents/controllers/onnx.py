"""An ONNX policy, which runs in this process."""

import random
from concurrent.futures import Future, wait
from typing import Any

from kumite.agents.controller import Answer, BatchPolicy, Forfeit, SlowPolicy
from kumite.agents.controllers.model import ModelAgent
from kumite.agents.files.model_files import onnx_may_loop
from kumite.agents.models.batch_policy import OnnxBatchPolicy
from kumite.agents.models.fit import for_a_model, refuse
from kumite.agents.models.network import (
    VIEW_KEY,
    Lines,
    OnnxNetwork,
    open_session,
    stored_game,
    stored_view,
)
from kumite.agents.reports import Thought
from kumite.engine.spec import GameSpec
from kumite.engine.view import Observation, ViewSettings
from kumite.errors import AgentError, UsageError
from kumite.system.background import in_background
from kumite.system.inference import onnx_run_options

_QUICK_SECONDS = 0.002  # a model that is quicker than this is not worth a thread
_Loaded = tuple[OnnxNetwork, ViewSettings]


class OnnxPolicy(ModelAgent, SlowPolicy):
    _loading: Future[_Loaded] | None = None
    _quick = _may_loop = False
    _run_options: Any = None
    _state: Lines | None = None  # of a recurrent model
    can_batch = True

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        self._random, self._run_options = random.Random(seed), onnx_run_options()
        self._loading = in_background(self.name, lambda: self._load(spec))

    def wait_ready(self, seconds: float) -> bool:
        if self._loading is not None and wait([self._loading], seconds).done:
            try:
                self._network, self.settings = self._loading.result()
            except (UsageError, OSError) as error:
                raise AgentError(f"Cannot load {self.name}: {error}") from error
            self._loading = None
        return self._loading is None

    def decide(self, observation: Observation) -> object:
        if self.stand_in is None:
            return self._choose(observation)
        action = self._choose(self.stand_in.observation(observation))
        # Its probabilities are of the other game's actions.
        self.thought = self.thought and self.thought._replace(probabilities=())
        try:
            return self.stand_in.action(action)
        except UsageError as error:
            raise Forfeit("illegal", str(error)) from error

    def _choose(self, observation: Observation) -> object:
        try:
            outputs = self._network.think(observation, self._state, self._run_options)
        except UsageError as error:
            raise Forfeit("crash", " ".join(str(error).split())) from error
        self._state = outputs.state
        self.thought = Thought(outputs.probabilities, outputs.value)
        if outputs.action is not None:
            return outputs.action
        if self._manifest.deterministic:
            return [int(part.argmax()) for part in outputs.probabilities]
        draw = self._random.choices
        return [draw(range(len(part)), part.tolist())[0] for part in outputs.probabilities]

    def batch_policy(self) -> BatchPolicy | None:
        """A batch has no time limit, so a model that may loop for ever plays in none."""
        if self._may_loop or self.stand_in:
            return None
        return OnnxBatchPolicy(self._network, self._manifest.deterministic)

    def answer(self, seconds: float) -> Answer | None:
        answer = self._timed_decision() if self._quick else super().answer(seconds)
        if answer is not None and answer.seconds > self.timeout:
            raise self.overdue(self.timeout)
        self._quick = not self._may_loop and answer is not None and answer.seconds < _QUICK_SECONDS
        return answer

    def close(self) -> None:
        """A run in progress ends at its next node, and nothing that it uses needs freeing."""
        if self._run_options is not None:
            self._run_options.terminate = True
        if self._worker is not None:
            self._worker.shutdown(wait=False)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_worker": None, "_pending": None, "_run_options": None}

    def _load(self, spec: GameSpec) -> _Loaded:
        path = self.source.file
        self._hash_files()
        session, self._may_loop = open_session(path), onnx_may_loop(path)
        view = stored_view(session)
        if view is None and not self._manifest.view:
            raise UsageError(
                f"{path.name} does not say what it sees. Give its View settings as JSON under "
                f"{VIEW_KEY} in its metadata, or as [view] in an agent.toml."
            )
        settings = ViewSettings.from_json(view or {}).changed_by_user(self._manifest.view)
        settings = for_a_model(settings, self._manifest.mirror)
        trained_on = stored_game(session)
        layout = self._layout_for(spec, settings, trained_on)
        network = OnnxNetwork(path, layout, self._manifest.output)
        self.parts = network.parts
        network.check_outputs(self._run_options)
        refuse(network.differences, spec, "" if self.stand_in else trained_on)
        self._set_version(settings)
        return network, self.stand_in.settings if self.stand_in else settings
