"""The vector environment of a game that offers a `Batch`."""

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from kumite.engine.batch import NO_AGENT, SIGNALS, BatchConfig, BatchResult, SlotCommand
from kumite.engine.game import Game
from kumite.engine.setup import MAX_SEED
from kumite.engine.view import Layout, spaces
from kumite.envs.config import EnvConfig
from kumite.envs.episodes import EpisodeSampler
from kumite.envs.settings import RecordingSettings, Roles
from kumite.envs.vector.actions import checked_actions
from kumite.envs.vector.base import GameVectorEnv, StepResults
from kumite.envs.vector.opponents import BatchOpponents, batched_opponent

_INFO = (*SIGNALS[:-2], "env_done", "role")
_MASKS = tuple(f"_{key}" for key in _INFO)


class CompiledVectorEnv(GameVectorEnv):
    compiled = True

    @staticmethod
    def supports(config: EnvConfig, agents: int) -> bool:
        view = config.views[0]
        has_two_delays = view.delay != config.views[-1].delay
        return (
            config.entry.batch is not None
            and len(config.views) == agents
            and (view.frame_shape is None or not (view.face_right or has_two_delays))
            and not (view.sound or any(view.resize) or config.wrappers.wrappers)
            and config.recording == RecordingSettings()
            and all(
                batched_opponent(each, config.entry.spec, view) for each in config.sampler().agents
            )
        )

    def _open(self, config: EnvConfig, workers: int) -> tuple[Space[Any], Space[Any]]:
        assert config.entry.batch
        layout = Layout(self.game_spec, self.view_settings, 0)
        self._actions = layout.actions
        self._no_actions = np.zeros((self.num_envs, len(layout.actions.sizes)), np.int64)
        self._shaping = config.shaping()
        self._open_game = config.entry.open
        self._game: Game | None = None  # only for `render`
        other_delay = config.views[-1].delay
        batch_config = BatchConfig(
            self._matches,
            self._agents,
            self.view_settings,
            config.settings.max_episode_steps,
            keeps_states=bool(self._shaping),
            threads=workers,
            other_delay=NO_AGENT if other_delay == self.view_settings.delay else other_delay,
        )
        self._batch = config.entry.batch(batch_config)
        self._opponents = BatchOpponents(
            self._batch, self.game_spec, self.view_settings, self._matches
        )
        first = secrets.randbits(63) if config.settings.seed is None else config.settings.seed
        self._batch.seeds[:] = [(int(first) + match) & MAX_SEED for match in range(self._matches)]
        self._use_samplers(self._samplers)
        return spaces.observation_space(layout.entries), spaces.action_space(layout.actions)

    def _checked(self, actions: Any) -> Any:
        return checked_actions(actions, self._actions, self.num_envs)

    def _use_samplers(self, samplers: list[EpisodeSampler]) -> None:
        self._opponents.set_samplers(samplers)
        self._tells_opponent = any(sampler.has_pool for sampler in samplers)

    def _reset(
        self, commands: NDArray[np.int8], seeds: list[int | None], options: Mapping[str, Any]
    ) -> StepResults:
        for match in np.flatnonzero(commands == SlotCommand.RESET).tolist():
            if (seed := seeds[match]) is not None:
                self._batch.seeds[match] = seed
        results = self._results(self._run(commands, self._no_actions))
        for mask in _MASKS:
            results.infos[mask] &= (commands == SlotCommand.RESET).repeat(self._agents)
        return results

    def _step(self, commands: NDArray[np.int8], actions: Any) -> StepResults:
        stepped = self._run(commands, actions)
        if self._shaping:
            slots = np.flatnonzero((commands == SlotCommand.STEP).repeat(self._agents))
            before, after = (rows.take(slots // self._agents) for rows in self._batch.states())
            stepped.rewards[slots] += self._shaping.bonuses(before, after, stepped.seats[slots])
        return self._results(stepped)

    def _restart(self, commands: NDArray[np.int8]) -> StepResults:
        return self._results(self._run(commands, self._no_actions, amend=True))

    def _run(self, commands: NDArray[np.int8], actions: Any, amend: bool = False) -> BatchResult:
        self._opponents.prepare(commands)
        return self._batch.run(commands, actions, amend)

    def _results(self, stepped: BatchResult) -> StepResults:
        *flags, terminations, truncations = stepped.signals
        values = (*flags, np.zeros(self.num_envs, np.bool_), stepped.seats + int(Roles.P1))
        infos = dict(zip(_INFO, values, strict=True))
        infos.update(zip(_MASKS, np.ones((len(_MASKS), self.num_envs), np.bool_), strict=True))
        if self._tells_opponent:
            infos |= {"opponent": self._opponents.drawn.copy(), "_opponent": infos["_role"].copy()}
        return StepResults(stepped.observation, stepped.rewards, terminations, truncations, infos)

    def _pictures(self) -> tuple[Any, ...]:
        self._game = self._game or self._open_game()
        return tuple(map(self._game.draw, self._batch.present()))

    def _close(self) -> None:
        self._batch.close()
        if self._game:
            self._game.close()
