"""An ONNX policy, which runs in this process."""

import random
from concurrent.futures import Future, wait

from kumite.agents.controller import Answer, Forfeit, SlowPolicy
from kumite.agents.models.fit import for_a_model, refuse
from kumite.agents.models.network import VIEW_KEY, Network, open_session, stored_view, weight_files
from kumite.agents.reports import Thought
from kumite.agents.sourced import Sourced
from kumite.engine.background import in_background
from kumite.engine.spec import GameSpec
from kumite.engine.view import Layout, Observation, ViewSettings
from kumite.errors import AgentError, UsageError

_QUICK_SECONDS = 0.002  # a model that is quicker than this is not worth a thread
_Loaded = tuple[Network, ViewSettings, str]


class OnnxPolicy(Sourced, SlowPolicy):
    _loading: Future[_Loaded] | None = None
    _quick = False

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        self._random = random.Random(seed)
        self._loading = in_background(self.name, lambda: self._load(spec, seat))

    def wait_ready(self, seconds: float) -> bool:
        if self._loading is not None and wait([self._loading], seconds).done:
            try:
                self._network, self.settings, self.version = self._loading.result()
            except (UsageError, OSError) as error:
                raise AgentError(f"Cannot load {self.name}: {error}") from error
            self._loading = None
        return self._loading is None

    def decide(self, observation: Observation) -> object:
        try:
            outputs = self._network.think(observation)
        except UsageError as error:
            raise Forfeit("crash", " ".join(str(error).split())) from error
        self.thought = Thought(outputs.probabilities, outputs.value)
        if outputs.action is not None:
            return outputs.action
        if self._manifest.deterministic:
            return [int(part.argmax()) for part in outputs.probabilities]
        draw = self._random.choices
        return [draw(range(len(part)), part.tolist())[0] for part in outputs.probabilities]

    def answer(self, seconds: float) -> Answer | None:
        answer = self._timed_decision() if self._quick else super().answer(seconds)
        self._quick = answer is not None and answer.seconds < _QUICK_SECONDS
        return answer

    def close(self) -> None:
        """A model cannot be interrupted, and nothing that it uses needs freeing."""
        if self._thinker is not None:
            self._thinker.shutdown(wait=False)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_thinker": None, "_thought": None}

    def _load(self, spec: GameSpec, seat: int) -> _Loaded:
        path = self._source.file
        session = open_session(path)
        view = stored_view(session)
        if view is None and not self._manifest.view:
            raise UsageError(
                f"{path.name} does not say what it sees. Give its View settings as JSON under "
                f"{VIEW_KEY} in its metadata, or as [view] in an agent.toml."
            )
        settings = ViewSettings.from_json(view or {}).changed(self._manifest.view)
        settings = for_a_model(settings, self._manifest.mirror)
        network = Network(session, Layout(spec, settings, seat))
        refuse(network.differences, spec)
        return network, settings, self._version_of(settings, weight_files(path))
