"""The vector environment for any game and any settings: one process per core.

Gymnasium's own starts a process for each environment, and needs a guarded main module.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import concatenate, create_empty_array, iterate
from numpy.typing import NDArray

from kumite.engine.batch import SlotCommand
from kumite.engine.view import Actions
from kumite.envs.config import EnvConfig
from kumite.envs.episodes import EpisodeSampler
from kumite.envs.sessions.opponent import check_opponent
from kumite.envs.sessions.recording import check_recording
from kumite.envs.vector.actions import checked_actions
from kumite.envs.vector.base import GameVectorEnv, StepResults
from kumite.envs.vector.slots import Calls, Env, EnvFunction
from kumite.envs.vector.workers import LocalWorker, WorkerProcesses
from kumite.errors import UsageError


class ProcessVectorEnv(GameVectorEnv):
    @property
    def envs(self) -> list[Env]:
        if not isinstance(self._workers, LocalWorker):
            raise AttributeError(
                "The environments are in other processes. Use call(), or make them with workers=0."
            )
        return self.apply(lambda env: env, [(slot, ()) for slot in range(self.num_envs)])

    def _open(self, config: EnvConfig, workers: int) -> tuple[Space[Any], Space[Any]]:
        # The user's own wrappers may change what an action is.
        standard = not config.wrappers.wrappers and len(config.views) == self._agents
        self._actions = Actions(self.game_spec, self.view_settings) if standard else None
        self._latest: list[Any] = [None] * self.num_envs
        count = min(workers, self._matches) or 1
        edges = [self._matches * share // count for share in range(count + 1)]
        self._shares = [range(*share) for share in pairwise(edges)]
        self._workers = WorkerProcesses(count) if workers else LocalWorker()
        settings = [sampler.settings for sampler in self._samplers]
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        orders = [
            (config, self._agents, {match: settings[match] for match in share}, same_step)
            for share in self._shares
        ]
        try:
            described = self._ask("open", orders)[0]
        except BaseException:
            self._workers.close()
            raise
        self.render_mode = described.render_mode
        self.metadata = described.metadata | {"autoreset_mode": self.autoreset_mode}
        return described.observation_space, described.action_space

    def _use_samplers(self, samplers: list[EpisodeSampler]) -> None:
        for sampler in samplers:
            check_recording(sampler, self._config.recording)
        for agent in {agent for sampler in samplers for agent in sampler.agents}:
            check_opponent(agent, self.game_spec)

    def _keep_options(self, options: Sequence[Mapping[str, Any]]) -> None:
        self._ask_shares("keep_options", options)

    def _checked(self, actions: Any) -> Any:
        if self._actions:
            numbers = checked_actions(actions, self._actions, self.num_envs)
            return (numbers[:, 0] if self._actions.discrete else numbers).tolist()
        try:
            listed = list(iterate(self.action_space, actions))
        except (TypeError, KeyError, IndexError, ValueError):
            listed = []
        if len(listed) != self.num_envs:
            raise UsageError(f"The actions must have the form of {self.action_space}.")
        return listed

    def _reset(
        self, commands: NDArray[np.int8], seeds: list[int | None], options: Mapping[str, Any]
    ) -> StepResults:
        return self._run(commands, [(seed, options) for seed in seeds])

    def _step(self, commands: NDArray[np.int8], actions: Any) -> StepResults:
        starts = range(0, self.num_envs, self._agents)
        arguments = [
            (actions[start : start + self._agents],) if command == SlotCommand.STEP else ()
            for command, start in zip(commands.tolist(), starts, strict=True)
        ]
        return self._run(commands, arguments)

    def _run(self, commands: NDArray[np.int8], arguments: Sequence[tuple[Any, ...]]) -> StepResults:
        tasks = list(zip(commands.tolist(), arguments, strict=True))
        rewards = np.zeros(self.num_envs)
        terminations, truncations = np.zeros((2, self.num_envs), np.bool_)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for match, slots in enumerate(self._ask_shares("run", tasks)):
            for slot, result in enumerate(slots, match * self._agents):
                self._latest[slot], rewards[slot] = result[:2]
                terminations[slot], truncations[slot], infos[slot] = result[2:]
        return StepResults(self._observations(), rewards, terminations, truncations, infos)

    def _observations(self) -> Any:
        space = self.single_observation_space
        empty: Any = create_empty_array(space, self.num_envs, np.empty)
        return concatenate(space, self._latest, empty)

    def _apply(self, function: EnvFunction, calls: Calls) -> list[Any]:
        places = [
            [place for place, (slot, _) in enumerate(calls) if slot // self._agents in share]
            for share in self._shares
        ]
        replies = self._ask("apply", [(function, [calls[n] for n in own]) for own in places])
        results: dict[int, Any] = {}
        for own, reply in zip(places, replies, strict=True):
            results.update(zip(own, reply, strict=True))
        return [results[place] for place in range(len(calls))]

    def _snapshot(self) -> Any:
        replies = self._ask("snapshot", [()] * len(self._shares))
        return [snapshot for reply in replies for snapshot in reply], deepcopy(self._latest)

    def _restore(self, snapshot: Any, seeds: list[int | None]) -> Any:
        snapshots, latest = snapshot
        orders = list(zip(snapshots, seeds, strict=True))
        self._ask_shares("check_restore", orders)
        self._ask_shares("restore", orders)
        self._latest = deepcopy(latest)  # as the user's wrappers gave them then
        return self._observations()

    def _save(self) -> Any:
        return self._ask("save", [()] * len(self._shares)), self._latest

    def _load(self, saved: Any) -> None:
        self._ask("load", [(share,) for share in saved[0]])
        self._latest = list(saved[1])

    def _abandon(self) -> None:
        self._workers.abandon()

    def _close(self) -> None:
        self._workers.close()

    def _ask_shares(self, method: str, for_each_match: Sequence[Any]) -> list[Any]:
        shares = [(for_each_match[share.start : share.stop],) for share in self._shares]
        return [result for reply in self._ask(method, shares) for result in reply or ()]

    def _ask(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        try:
            return self._workers.ask(method, arguments)
        finally:
            if self._workers.closed:
                self.close()
