"""The vector environment for any game and any settings: one process per core.

Gymnasium's own starts a process for each environment, and needs a guarded main module.
"""

import os
import pickle
import sys
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any
from weakref import finalize

import cloudpickle
import numpy as np
from gymnasium import Space
from gymnasium.vector.utils import concatenate, create_empty_array, iterate
from numpy.typing import NDArray

from kumite.engine.batch import SlotCommand
from kumite.engine.view import Actions
from kumite.envs.config import EnvConfig
from kumite.envs.episodes import EpisodeSampler
from kumite.envs.sessions.opponent import Opponent
from kumite.envs.vector.actions import checked_actions
from kumite.envs.vector.base import GameVectorEnv, StepResults
from kumite.errors import EngineError, UsageError
from kumite.system.child_process import ChildProcess
from kumite.system.processes import module_command

_CLOSING_SECONDS = 15


class ProcessVectorEnv(GameVectorEnv):
    def _open(self, config: EnvConfig, workers: int) -> tuple[Space[Any], Space[Any]]:
        # The user's own wrappers may change what an action is.
        standard = not config.wrappers.wrappers and len(config.views) == self._agents
        self._actions = Actions(self.game_spec, self.view_settings) if standard else None
        self._latest: list[Any] = [None] * self.num_envs
        self._kept_options: dict[int, dict[str, Any]] = {}  # for each match's next reset
        workers = min(workers, self._matches)
        edges = [self._matches * share // workers for share in range(workers + 1)]
        self._shares = [range(*share) for share in pairwise(edges)]
        self._workers = [_start_worker() for _ in self._shares]
        self._stop = finalize(self, _stop, self._workers)
        try:
            opened = self._ask("open", [(config, self._agents, share) for share in self._shares])
        except BaseException:
            self._stop()
            raise
        return opened[0][0], opened[0][1]

    def _use_samplers(self, samplers: list[EpisodeSampler]) -> None:
        for agent in {agent for sampler in samplers for agent in sampler.agents}:
            Opponent(agent, self.game_spec)  # which refuses one that cannot play

    def _keep_options(self, options: Mapping[str, Any]) -> None:
        kept = self._kept_options
        self._kept_options = {n: {**kept.get(n, {}), **options} for n in range(self._matches)}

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
        return self._run(commands, [(seed, options or None) for seed in seeds])

    def _step(self, commands: NDArray[np.int8], actions: Any) -> StepResults:
        starts = range(0, self.num_envs, self._agents)
        arguments = [
            (actions[start : start + self._agents],)
            if command == SlotCommand.STEP
            else (None, None)
            for command, start in zip(commands.tolist(), starts, strict=True)
        ]
        return self._run(commands, arguments)

    def _restart(self, commands: NDArray[np.int8]) -> StepResults:
        return self._run(commands, [(None, None)] * self._matches)

    def _run(self, commands: NDArray[np.int8], arguments: Sequence[tuple[Any, ...]]) -> StepResults:
        tasks = list(zip(commands.tolist(), arguments, strict=True))
        for match, (command, given) in enumerate(tasks if self._kept_options else ()):
            if command == SlotCommand.RESET and match in self._kept_options:
                tasks[match] = command, (given[0], self._kept_options.pop(match) | (given[1] or {}))
        replies = self._ask("run", [(tasks[share.start : share.stop],) for share in self._shares])
        rewards = np.zeros(self.num_envs)
        terminations, truncations = np.zeros((2, self.num_envs), np.bool_)
        infos: dict[str, Any] = {}
        for match, slots in enumerate(slots for reply in replies for slots in reply):
            for slot, (observation, *outcome, info) in enumerate(slots, match * self._agents):
                self._latest[slot] = observation
                rewards[slot], terminations[slot], truncations[slot] = outcome
                infos = self._add_info(infos, info, slot)
        space = self.single_observation_space
        empty: Any = create_empty_array(space, self.num_envs, np.empty)
        observations = concatenate(space, self._latest, empty)
        return StepResults(observations, rewards, terminations, truncations, infos)

    def _pictures(self) -> tuple[Any, ...]:
        replies = self._ask("render", [()] * len(self._workers))
        return tuple(picture for reply in replies for picture in reply)

    def _close(self) -> None:
        self._stop()

    def _ask(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        requests = [cloudpickle.dumps((method, one)) for one in arguments]
        try:
            for worker, request in zip(self._workers, requests, strict=True):
                worker.send(request)
            replies = [pickle.loads(worker.receive()) for worker in self._workers]
        except BaseException as error:
            self.close()  # requests and replies are out of step
            if isinstance(error, OSError | EOFError):
                raise EngineError(
                    "A worker process of the vector environment has died. Make a new environment."
                ) from error
            raise
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
        return replies


def _start_worker() -> ChildProcess:
    # With this program's import path, a worker finds the modules of the user's own wrappers.
    variables = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    command = module_command("kumite.envs.vector.worker")
    return ChildProcess(command, variables, grace=_CLOSING_SECONDS)


def _stop(workers: list[ChildProcess]) -> None:
    for worker in workers:  # so that all close their matches at the same time
        worker.end_input()
        worker.stdout.close()
    for worker in workers:
        worker.close()
