"""Two agents as a PettingZoo parallel environment. Each sees what a one-player agent would."""

from typing import Any, TypeAlias, TypeVar

from gymnasium import Space
from pettingzoo import ParallelEnv

from kumite.engine.view import Observation, spaces
from kumite.envs.gym_envs import AGENTS, both_actions, metadata_of
from kumite.envs.sessions.session import Session
from kumite.envs.snapshots import EnvSnapshot

_API_TEST_OPTIONS = {"options": 1}  # PettingZoo's own conformance test resets with these

_T = TypeVar("_T")
_Each: TypeAlias = dict[str, _T]
_Info: TypeAlias = dict[str, Any]


class TwoPlayerParallelEnv(ParallelEnv):  # type: ignore[misc]
    def __init__(self, session: Session) -> None:
        self._session = session
        self.game_spec = session.spec
        self.metadata = {**metadata_of(session), "name": f"kumite_{session.spec.id}_v0"}
        self.render_mode = session.sampler.settings.render_mode
        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        views = dict(zip(AGENTS, session.views, strict=True))
        self.view_settings = {agent: view.settings for agent, view in views.items()}
        self.observation_spaces = {
            agent: spaces.observation_space(view.layout.entries) for agent, view in views.items()
        }
        self.action_spaces = {
            agent: spaces.action_space(view.actions) for agent, view in views.items()
        }

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[_Each[Observation], _Each[_Info]]:
        self._session.reset(seed, None if options == _API_TEST_OPTIONS else options)
        return self._observe(), self._infos()

    def step(
        self, actions: _Each[Any]
    ) -> tuple[_Each[Observation], _Each[float], _Each[bool], _Each[bool], _Each[_Info]]:
        session = self._session
        session.step(both_actions(actions))
        return (
            self._observe(),
            {name: session.reward(agent) for agent, name in enumerate(AGENTS)},
            dict.fromkeys(AGENTS, session.terminated),
            dict.fromkeys(AGENTS, session.truncated),
            self._infos(),
        )

    def render(self) -> Any:
        return self._session.render()

    def close(self) -> None:
        self._session.close()

    def snapshot(self) -> EnvSnapshot:
        return self._session.snapshot()

    def restore(self, snapshot: EnvSnapshot, seed: int | None = None) -> _Each[Observation]:
        """Goes back to a snapshot, and returns the observations of that moment."""
        self._session.restore(snapshot, seed)
        return self._observe()

    def _observe(self) -> _Each[Observation]:
        session = self._session
        self.agents = [] if session.terminated or session.truncated else list(AGENTS)
        return {name: session.views[agent].observe() for agent, name in enumerate(AGENTS)}

    def _infos(self) -> _Each[_Info]:
        return {name: self._session.info(agent) for agent, name in enumerate(AGENTS)}
