"""The vector environment of a game that offers a `Batch`."""

import secrets
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn
from weakref import proxy

import numpy as np
from gymnasium import Space
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from kumite.engine.batch import (
    NEXT_SEED,
    NO_AGENT,
    SIGNALS,
    Batch,
    BatchConfig,
    BatchResult,
    SlotCommand,
    derive_seed,
)
from kumite.engine.game import Game, Picture
from kumite.engine.setup import MAX_SEED
from kumite.engine.view import Layout, spaces
from kumite.envs.config import EnvConfig
from kumite.envs.episodes import EpisodeSampler
from kumite.envs.forks import leave_to_parent
from kumite.envs.gym_envs import NO_MASKS, OnePlayerEnv
from kumite.envs.settings import AnySettings, RecordingSettings, Roles
from kumite.envs.vector.actions import checked_actions
from kumite.envs.vector.base import GameVectorEnv, StepResults, slot_of
from kumite.envs.vector.opponents import BatchOpponents, batched_opponent
from kumite.envs.vector.slots import Calls, Env, EnvFunction, SlotEnv
from kumite.errors import UsageError

_INFO = (*SIGNALS[:-2], "env_done", "role")
_MASKS = tuple(f"_{key}" for key in _INFO)


class _BatchSlot(SlotEnv):
    def __init__(self, template: OnePlayerEnv, vector: "CompiledVectorEnv", slot: int) -> None:
        super().__init__(template)
        self._vector, self._slot = vector, slot
        self._match = slot * vector.num_matches // vector.num_envs

    @property
    def env_settings(self) -> AnySettings:
        return self._vector.settings_of(self._match)

    def render(self) -> Any:
        return self._vector.pictures([self._match])[0]

    def action_masks(self) -> NDArray[np.bool_]:
        return np.array(self._vector.latest_masks()[self._slot])

    def snapshot(self) -> NoReturn:
        raise UsageError("A compiled environment's matches have one snapshot(), on the vector.")

    def seed_generator(self, seed: int | None) -> None:
        if seed is not None:
            self._np_random, self._np_random_seed = np_random(seed)


class CompiledVectorEnv(GameVectorEnv):
    compiled = True
    _batch: Batch
    _game: Game | None  # only for `render`

    @staticmethod
    def supports(config: EnvConfig, agents: int) -> bool:
        view = config.views[0]
        has_two_delays = view.delay != config.views[-1].delay
        return (
            config.entry.batch is not None
            and len(config.views) == agents
            and (view.frame_shape is None or not (view.face_right or has_two_delays))
            and not (view.sound or any(view.resize) or config.wrappers.wrappers)
            and config.settings.render_mode != "human"
            and config.recording == RecordingSettings()
            and all(
                batched_opponent(each, config.entry.spec, view) for each in config.sampler().agents
            )
        )

    @property
    def envs(self) -> list[Env]:
        return list(self._slot_envs)

    def render(self) -> tuple[Any, ...]:
        pictures = self.pictures(list(range(self._matches)))
        return tuple(picture for picture in pictures for _ in range(self._agents))

    def pictures(self, matches: list[int]) -> list[Picture | None]:
        if self._ended is None:
            raise self._not_running()
        if not self.render_mode:
            return [None] * len(matches)
        self._game = self._game or self._open_game()
        return list(map(self._game.draw, self._batch.present()[matches]))

    def action_masks(self) -> NDArray[np.bool_]:
        return self.latest_masks().copy()

    def latest_masks(self) -> NDArray[np.bool_]:
        if self._ended is None:
            raise self._not_running()
        if self._masks is None:
            raise UsageError(NO_MASKS)
        return self._masks

    def write_state_to(self, matrix: NDArray[np.float32]) -> None:
        """Makes a learner's own memory the observation, for `reset` and `step_in_place`."""
        self._batch.write_state_to(matrix)

    def step_in_place(self, actions: Any) -> tuple[Any, Any, Any]:
        """Steps with `SAME_STEP` and no infos. Returns the rewards, who is done, and who won."""
        assert self._ended is not None
        stepped = self._stepped(self._ended.view(np.int8), self._checked(actions))
        _, stage_done, *_, terminations, truncations = stepped.signals
        if (done := terminations | truncations).any():
            self._restart(done)
        return stepped.rewards, done, done & stage_done

    def settings_of(self, match: int) -> AnySettings:
        return self._samplers[match].settings

    @cached_property
    def _slot_envs(self) -> list[_BatchSlot]:
        session = self._config.session()  # which opens no game, since it is never reset
        templates = [OnePlayerEnv(session, agent) for agent in range(self._agents)]
        made = []
        for slot in range(self.num_envs):
            match, agent = divmod(slot, self._agents)
            made.append(_BatchSlot(templates[agent], proxy(self), slot))
            made[-1].spec = self._config.env_spec()
            made[-1].seed_generator(self._given_seeds.get(match))
        return made

    def _open(self, config: EnvConfig, workers: int) -> tuple[Space[Any], Space[Any]]:
        assert config.entry.batch
        layout = Layout(self.game_spec, self.view_settings, 0)
        self._actions = layout.actions
        self._no_actions = np.zeros((self.num_envs, len(layout.actions.sizes)), np.int64)
        self._shaping = config.shaping()
        self._open_game = config.entry.open
        self._given_seeds: dict[int, int] = {}  # by match
        self._game = None
        self._masks: NDArray[np.bool_] | None = None
        other_delay = config.views[-1].delay
        batch_config = BatchConfig(
            self._matches,
            self._agents,
            self.view_settings,
            config.settings.max_episode_steps,
            keeps_states=bool(self._shaping),
            threads=max(workers, 1),
            other_delay=NO_AGENT if other_delay == self.view_settings.delay else other_delay,
        )
        self._batch = config.entry.batch(batch_config)
        self._opponents = BatchOpponents(
            self._batch, config.entry, self.view_settings, self._matches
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
                self._batch.seeds[match] = self._given_seeds[match] = seed
        for slot, env in enumerate(vars(self).get("_slot_envs", ())):
            if commands[slot // self._agents] == SlotCommand.RESET:
                env.seed_generator(seeds[slot // self._agents])
        results = self._results(self._run(commands, self._no_actions))
        assert isinstance(results.infos, dict)
        for mask in _MASKS:
            results.infos[mask] &= (commands == SlotCommand.RESET).repeat(self._agents)
        return results

    def _stepped(self, commands: NDArray[np.int8], actions: Any) -> BatchResult:
        stepped = self._run(commands, actions)
        if self._shaping:
            slots = np.flatnonzero((commands == SlotCommand.STEP).repeat(self._agents))
            before, after = (rows.take(slots // self._agents) for rows in self._batch.states())
            stepped.rewards[slots] += self._shaping.bonuses(before, after, stepped.seats[slots])
        return stepped

    def _step(self, commands: NDArray[np.int8], actions: Any) -> StepResults:
        stepped = self._stepped(commands, actions)
        results = self._results(stepped)
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            done = results.terminations | results.truncations
            return self._restarted(results, done) if done.any() else results
        return results

    def _restarted(self, results: StepResults, done: NDArray[np.bool_]) -> StepResults:
        finals = np.full(self.num_envs, None, object)
        slots = np.flatnonzero(done)
        for slot in slots.tolist():
            finals[slot] = slot_of(results.observations, slot)
        fresh = self._results(self._restart(done))
        assert isinstance(results.infos, dict) and isinstance(fresh.infos, dict)
        final_infos = _moved(results.infos, {}, slots)
        infos = _moved(fresh.infos, results.infos, slots)
        infos |= {"final_obs": finals, "_final_obs": done}
        infos |= {"final_info": final_infos, "_final_info": done.copy()}
        return results._replace(observations=fresh.observations, infos=infos)

    def _restart(self, done: NDArray[np.bool_]) -> BatchResult:
        commands = np.where(done[:: self._agents], SlotCommand.RESET, SlotCommand.HOLD)
        return self._run(commands.astype(np.int8), self._no_actions, amend=True)

    def _run(self, commands: NDArray[np.int8], actions: Any, amend: bool = False) -> BatchResult:
        self._opponents.prepare(commands)
        return self._batch.run(commands, actions, amend)

    def _results(self, stepped: BatchResult) -> StepResults:
        if "action_mask" in stepped.observation:
            self._masks = stepped.observation["action_mask"].astype(np.bool_)
        *flags, terminations, truncations = stepped.signals
        values = (*flags, np.zeros(self.num_envs, np.bool_), stepped.seats + int(Roles.P1))
        infos = dict(zip(_INFO, values, strict=True))
        infos.update(zip(_MASKS, np.ones((len(_MASKS), self.num_envs), np.bool_), strict=True))
        if self._tells_opponent:
            infos |= {"opponent": self._opponents.drawn.copy(), "_opponent": infos["_role"].copy()}
        return StepResults(stepped.observation, stepped.rewards, terminations, truncations, infos)

    def _apply(self, function: EnvFunction, calls: Calls) -> list[Any]:
        return [function(self._slot_envs[slot], *arguments) for slot, arguments in calls]

    def _snapshot(self) -> Any:
        return self._batch.save(), self._opponents.save()

    def _restore(self, snapshot: Any, seeds: list[int | None]) -> Any:
        matches, opponents = snapshot
        self._batch.load(matches, np.arange(self._matches))
        self._opponents.load(opponents)
        held = np.full(self._matches, SlotCommand.HOLD, np.int8)
        shown = self._batch.run(held, self._no_actions)
        for match, seed in enumerate(seeds):
            if seed is not None:
                self._batch.reseed(match, seed)
                self._batch.seeds[match] = derive_seed(seed, NEXT_SEED)
                self._opponents.reseed(match, seed, 1 - int(shown.seats[match * self._agents]))
        return self._results(shown).observations

    def _save(self) -> Any:
        return None if self._ended is None else self._snapshot()

    def _load(self, saved: Any) -> None:
        if saved is not None:
            self._restore(saved, [])

    def _abandon(self) -> None:
        leave_to_parent(self._batch, self._game, self._opponents)

    def _close(self) -> None:
        self._batch.close()
        self._opponents.close()
        if self._game:
            self._game.close()


def _moved(source: dict[str, Any], target: dict[str, Any], slots: NDArray[Any]) -> dict[str, Any]:
    """Moves some slots' infos. They are in Gymnasium's form: `_key` says which slots have `key`."""
    for key, values in source.items():
        if key not in target:
            target[key] = np.zeros(values.shape, values.dtype)
        target[key][slots] = values[slots]
        values[slots] = 0
    return target
