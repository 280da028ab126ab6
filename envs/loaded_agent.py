"""An agent as a policy that the user's own code calls."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike, fspath
from random import Random
from typing import Self
from weakref import finalize

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kumite.agents.catalog import ResolvedAgent, resolve_agent
from kumite.agents.controller import LEAST_VIEW, Controller, Forfeit, seat_seed
from kumite.agents.models.fit import key_of
from kumite.agents.models.inputs import value_of
from kumite.agents.seat.driver import SeatDriver, SeatLimits
from kumite.agents.seat.each_match import EachMatchPolicy
from kumite.engine.registry import find_game
from kumite.engine.spec import GameSpec
from kumite.engine.view import Layout, Observation, ViewSettings, spaces
from kumite.engine.view.layout import extras_of, nested
from kumite.envs.episodes import checked_seed
from kumite.envs.settings import EnvironmentSettings, WrappersSettings
from kumite.errors import AgentError, UsageError
from kumite.matches.request import START_TIMEOUT

_LIMITS = SeatLimits(timeout=60, start_timeout=START_TIMEOUT)


def load_agent(spec: str | PathLike[str], game: str = "", *, seed: int = 0) -> "LoadedAgent":
    """Loads an agent, by its name or path, as a policy for a batch of observations.

    `game` is by default the agent's first, or Dojo. `seed` fixes what it draws at random.

    >>> import kumite
    >>> with kumite.load_agent("sensei") as agent:
    ...     envs = kumite.make_vec(agent.game, 4, agent.env_settings, agent.wrappers_settings)
    ...     observations, _ = envs.reset(seed=0)
    ...     actions = agent(observations)
    ...     envs.close()
    >>> actions in envs.action_space
    True
    """
    if not isinstance(spec, str | PathLike):
        raise UsageError(f"load_agent takes an agent's name or path, not a {type(spec).__name__}.")
    agent = resolve_agent(fspath(spec))
    game_spec = find_game(game or next(iter(agent.controller().games), "dojo")).spec
    return LoadedAgent(agent, game_spec, checked_seed(seed))


class LoadedAgent:
    """Each line of a batch is one match, for which the agent keeps a memory of its own.

    `env_settings` and `wrappers_settings` make an environment whose observations it takes.

    It also has `name`, `version`, `game`, `view_settings`, `observation_space` and `action_space`.

    An ONNX policy with a batch axis decides for all lines in one run. A Stable-Baselines3 model
    decides for one line after another, and a script has a process for each line. The CPU, `search`,
    programs and images need a match around them, and are refused.
    """

    def __init__(self, agent: ResolvedAgent, spec: GameSpec, seed: int) -> None:
        def load(seed: int) -> SeatDriver:
            return _loaded(agent.controller(spec), spec, seed)

        first = load(seat_seed(seed, 0))
        controller, view = first.controller, first.controller.settings or LEAST_VIEW
        self._each_match = EachMatchPolicy(first, load, Layout(spec, view, 0))
        self._close = finalize(self, self._each_match.close)
        self._policy = controller.batch_policy() or self._each_match
        self._is_idle = controller.settings is None
        self.source = agent  # from which `evaluate` and `play` load it anew
        self._seed, self._randoms = seed, list[Random]()

        self.name, self.version, self.game = controller.name, controller.version, spec.id
        self.view_settings = replace(view, plain=False)
        self._layout = Layout(spec, self.view_settings, 0)
        self.observation_space = spaces.observation_space(self._layout.entries)
        self.action_space = spaces.action_space(self._layout.actions)
        self.env_settings, self.wrappers_settings = _environment_of(
            self.view_settings, spec, controller.characters_in(spec)
        )

    def __call__(
        self, observations: Observation, episode_starts: ArrayLike | None = None
    ) -> NDArray[np.int64]:
        """Returns an action for each observation, or one action for a lone observation.

        `episode_starts` is true for each match that begins anew with this observation.
        """
        if not self._close.alive:
            raise UsageError(f"{self.name} is closed. Load it again.")
        batch, shape = self._as_batch(observations)
        count = shape[0] if shape else 1
        if episode_starts is not None:
            if np.size(episode_starts) != count:
                raise UsageError(f"episode_starts needs one flag for each of {count} observations.")
            self._policy.forget(np.flatnonzero(episode_starts).tolist())
        known = len(self._randoms)
        self._randoms += [Random(seat_seed(self._seed + line, 0)) for line in range(known, count)]
        actions = np.zeros((count, len(self._layout.actions.sizes)), np.int64)
        if count and not self._is_idle:
            try:
                actions = self._policy.act(batch, np.arange(count), self._randoms[:count])
            except Forfeit as error:
                raise AgentError(f"{self.name} failed: {error}") from error
        return actions.reshape(shape + (self.action_space.shape or ()))

    def reset(self) -> None:
        """Makes every match begin anew."""
        self._policy.forget(range(len(self._randoms)))

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<LoadedAgent {self.name} for {self.game}>"

    def _as_batch(self, observations: Observation) -> tuple[Observation, tuple[int, ...]]:
        """Also returns the shape of the batch, which is empty for a lone observation."""
        fix = "Make the environment with the agent's env_settings and wrappers_settings."
        if not isinstance(observations, Mapping):
            raise UsageError(f"{self.name} takes a dictionary of observations. {fix}")
        arrays, shape = [], None
        for entry in self._layout.entries:
            try:
                values = np.asarray(value_of(entry, observations))
            except (KeyError, IndexError):
                raise UsageError(f"The observations have no {key_of(entry)}. {fix}") from None
            if shape is None:
                shape = values.shape[:1] if values.ndim > len(entry.array_shape) else ()
            is_unscaled = entry.dtype.kind == "f" and values.dtype.kind != "f"
            is_scaled = entry.dtype.kind != "f" and bool(np.any(values % 1))
            if values.shape != shape + entry.array_shape or is_unscaled or is_scaled:
                raise UsageError(
                    f"{key_of(entry)} is {values.dtype} of shape {values.shape}, and {self.name} "
                    f"takes {entry.dtype} of shape {shape + entry.array_shape}. {fix}"
                )
            arrays.append(values.astype(entry.dtype, copy=False) if shape else values[None])
        return nested(self._layout.paths, arrays), shape or ()


def _loaded(controller: Controller, spec: GameSpec, seed: int) -> SeatDriver:
    reads_its_view = type(controller).follow is not Controller.follow
    if controller.is_person or controller.cpu_level or reads_its_view:
        raise UsageError(
            f"{controller.name} needs a match around it, and cannot act on observations alone. "
            "Play it in a match, or as an environment's opponent."
        )
    driver = SeatDriver(controller, 0, _LIMITS)
    try:
        driver.launch(spec, seed)
        driver.wait_until_loaded()
    except BaseException:
        driver.close()
        raise
    return driver


def _environment_of(
    view: ViewSettings, spec: GameSpec, characters: tuple[str, ...]
) -> tuple[EnvironmentSettings, WrappersSettings]:
    view = view.without_idle()
    settings = EnvironmentSettings(
        game_id=spec.id,
        pixels=view.frame_shape is not None,
        frame_shape=view.frame_shape or (0, 0, 0),
        step_ratio=view.step_ratio,
        action_space=view.action_space,
        extras=[extra for extra in view.extras if extra in extras_of(spec)],
        sound=view.sound,
        delay=view.delay,
        role=view.role or None,
        characters=characters or None,
    )
    return settings, WrappersSettings(frame_shape=view.resize, **view.wrapper_values())
