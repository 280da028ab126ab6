"""An ONNX policy, which runs in this process."""

import random
from concurrent.futures import Future, wait
from typing import Any

from kumite.agents.controller import Answer, BatchPolicy, Forfeit, SlowPolicy
from kumite.agents.controllers.base import UserAgent
from kumite.agents.files.model_files import onnx_may_loop
from kumite.agents.models.batch_policy import OnnxBatchPolicy
from kumite.agents.models.fit import for_a_model, refuse
from kumite.agents.models.network import VIEW_KEY, OnnxNetwork, open_session, stored_view
from kumite.agents.reports import Thought
from kumite.engine.spec import GameSpec
from kumite.engine.view import Layout, Observation, ViewSettings
from kumite.errors import AgentError, UsageError
from kumite.system.background import in_background
from kumite.system.inference import onnx_run_options

_QUICK_SECONDS = 0.002  # a model that is quicker than this is not worth a thread
_Loaded = tuple[OnnxNetwork, ViewSettings]


class OnnxPolicy(UserAgent, SlowPolicy):
    _loading: Future[_Loaded] | None = None
    _quick = _may_loop = False
    _run_options: Any = None
    can_batch = True

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        self._random, self._run_options = random.Random(seed), onnx_run_options()
        self._loading = in_background(self.name, lambda: self._load(spec, seat))

    def wait_ready(self, seconds: float) -> bool:
        if self._loading is not None and wait([self._loading], seconds).done:
            try:
                self._network, self.settings = self._loading.result()
            except (UsageError, OSError) as error:
                raise AgentError(f"Cannot load {self.name}: {error}") from error
            self._loading = None
        return self._loading is None

    def decide(self, observation: Observation) -> object:
        try:
            outputs = self._network.think(observation, self._run_options)
        except UsageError as error:
            raise Forfeit("crash", " ".join(str(error).split())) from error
        self.thought = Thought(outputs.probabilities, outputs.value)
        if outputs.action is not None:
            return outputs.action
        if self._manifest.deterministic:
            return [int(part.argmax()) for part in outputs.probabilities]
        draw = self._random.choices
        return [draw(range(len(part)), part.tolist())[0] for part in outputs.probabilities]

    def batch_policy(self) -> BatchPolicy | None:
        """A batch has no time limit, so a model that may loop for ever plays in none."""
        deterministic = bool(self._manifest.deterministic)
        return None if self._may_loop else OnnxBatchPolicy(self._network, deterministic)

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

    def _load(self, spec: GameSpec, seat: int) -> _Loaded:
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
        network = OnnxNetwork(session, Layout(spec, settings, seat), self._manifest.output)
        network.check_outputs(self._run_options)
        refuse(network.differences, spec)
        self._set_version(settings)
        return network, settings
