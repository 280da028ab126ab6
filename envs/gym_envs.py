"""The Gymnasium environments: one agent, or two in DIAMBRA's dictionary form."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from kumite.engine.pad import MOVE_NAMES
from kumite.engine.spec import Mode
from kumite.engine.view import Observation, ViewSettings, spaces
from kumite.engine.view.layout import ObservationKey, Path, arranged, nested
from kumite.engine.view.view import reward_unit, score_range
from kumite.envs.episodes import checked_seed
from kumite.envs.sessions.session import Session
from kumite.envs.settings import AnySettings
from kumite.envs.snapshots import EnvSnapshot
from kumite.errors import UsageError

AGENTS = ("agent_0", "agent_1")
RENDER_MODES = ("human", "rgb_array")
NO_MASKS = "The observation has no action_mask. Pass WrappersSettings(action_masks=True)."


def metadata_of(session: Session) -> dict[str, Any]:
    steps_per_second = session.spec.frame_rate / session.views[0].settings.period
    return {"render_modes": list(RENDER_MODES), "render_fps": steps_per_second}


def both_actions(actions: object) -> list[object]:
    if not isinstance(actions, Mapping) or set(actions) != set(AGENTS):
        raise UsageError(
            f"The action must be a dictionary with the keys agent_0 and agent_1, not {actions!r}."
        )
    return [actions[agent] for agent in AGENTS]


class GameEnv(gymnasium.Env[Observation, Any], ABC):
    # What Gymnasium's registry reads before there is an instance.
    metadata: dict[str, Any] = {"render_modes": list(RENDER_MODES)}  # noqa: RUF012

    def __init__(self, session: Session) -> None:
        self.session = session
        self.game_spec = session.spec
        self.metadata = metadata_of(session)
        self.render_mode = session.sampler.settings.render_mode
        self.n_actions = [len(MOVE_NAMES), len(session.views[0].actions.attack_names)]

    @property
    def env_settings(self) -> AnySettings:
        """The settings include the changes that `reset(options=...)` has made."""
        return self.session.sampler.settings

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=None if seed is None else checked_seed(seed))
        self.session.reset(seed, options)
        return self._observe(), self.session.info(0)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        session = self.session
        session.step(self._split(action))
        reward, info = session.reward(0), session.info(0)
        return self._observe(), reward, session.terminated, session.truncated, info

    def render(self) -> Any:
        return self.session.render()

    def close(self) -> None:
        self.session.close()

    def snapshot(self) -> EnvSnapshot:
        return self.session.snapshot()

    def restore(self, snapshot: EnvSnapshot, seed: int | None = None) -> Observation:
        """Goes back to a snapshot, and returns the observation of that moment.

        With a seed, what the agent cannot see, such as the CPU's next choices, is drawn anew.
        """
        self.session.restore(snapshot, seed)
        return self._observe()

    def get_actions_tuples(self) -> list[tuple[str, ...]]:
        """Returns the names of the moves and of the attacks."""
        return [MOVE_NAMES, self.session.views[0].actions.attack_names]

    def print_actions(self) -> None:
        for title, names in zip(("Moves", "Attacks"), self.get_actions_tuples(), strict=True):
            print(f"{title}: " + ", ".join(f"{place} {name}" for place, name in enumerate(names)))

    def show_obs(self, observation: Observation, *_: object, **__: object) -> None:
        """Prints an observation. DIAMBRA's further arguments are for a window of its own."""
        _print_tree(observation, "observation")

    def get_cumulative_reward_bounds(self) -> list[float]:
        """Returns the nominal least and most reward of an episode without continues."""
        spec, sampler = self.game_spec, self.session.sampler
        stages = spec.stages if sampler.pool[0].menu[0].setup.mode is Mode.ARCADE else 1
        per_round = score_range(spec) / reward_unit(spec, self.session.views[0].settings)
        lost = (stages - 1) * (spec.rounds_to_win - 1) + spec.rounds_to_win
        return [-lost * per_round, stages * spec.rounds_to_win * per_round]

    @abstractmethod
    def get_no_op_action(self) -> Any: ...

    @abstractmethod
    def _observe(self) -> Observation: ...

    @abstractmethod
    def _split(self, action: Any) -> Sequence[object]: ...

    def _no_op(self, agent: int) -> Any:
        actions = self.session.views[agent].actions
        return 0 if actions.discrete else list(actions.no_op)


class OnePlayerEnv(GameEnv):
    def __init__(self, session: Session, agent: int = 0) -> None:
        super().__init__(session)
        self._agent = agent
        view = session.views[agent]
        self.view_settings = view.settings
        self.observation_space = spaces.observation_space(view.layout.entries)
        self.action_space = spaces.action_space(view.actions)

    def get_no_op_action(self) -> Any:
        return self._no_op(self._agent)

    def action_masks(self) -> NDArray[np.bool_]:
        """Returns the present `action_mask` as sb3-contrib's MaskablePPO asks for it."""
        self.session.require_running()
        mask = self._observe().get("action_mask")
        if mask is None:
            raise UsageError(NO_MASKS)
        return np.asarray(mask, np.bool_)

    def _observe(self) -> Observation:
        return self.session.views[self._agent].observe()

    def _split(self, action: Any) -> Sequence[object]:
        return (action,)


class TwoPlayerEnv(GameEnv):
    """Its session's views are nested: flattening and filtering apply to the joined observation."""

    _PER_AGENT: ClassVar = ("action", "own", "opp")

    def __init__(self, session: Session, settings: ViewSettings) -> None:
        super().__init__(session)
        self.view_settings = settings  # the first agent's
        origins: dict[str, tuple[int, Path]] = {}
        entries: list[ObservationKey] = []
        for agent, view in enumerate(session.views):
            for entry in view.layout.entries:
                is_own = entry.path[0] in self._PER_AGENT
                if is_own or agent == 0:
                    path = (AGENTS[agent], *entry.path) if is_own else entry.path
                    entries.append(replace(entry, path=path))
                    origins["_".join(path)] = agent, entry.path
        entries = arranged(entries, settings)
        self._paths = [entry.path for entry in entries]
        self._origins = [origins["_".join(path)] for path in self._paths]
        self.observation_space = spaces.observation_space(entries)
        self.action_space = gymnasium.spaces.Dict(
            {AGENTS[agent]: spaces.action_space(session.views[agent].actions) for agent in (0, 1)}
        )

    def get_no_op_action(self) -> Any:
        return {name: self._no_op(agent) for agent, name in enumerate(AGENTS)}

    def _observe(self) -> Observation:
        seen = [view.observe() for view in self.session.views]
        values = (reduce(getitem, path, seen[agent]) for agent, path in self._origins)
        return nested(self._paths, values)

    def _split(self, action: Any) -> Sequence[object]:
        return both_actions(action)


def _print_tree(value: object, name: str) -> None:
    if isinstance(value, Mapping):
        for key, part in value.items():
            _print_tree(part, f'{name}["{key}"]')
    elif isinstance(value, np.ndarray) and value.ndim > 1:
        print(f"{name}: shape {value.shape}, {value.dtype}, from {value.min()} to {value.max()}")
    else:
        print(f"{name}: {value}")
