"""A process that holds some matches of a vector environment. It ends when its input does.

Messages are pickles, which never leave the pipes between a program and its own children.
"""

import pickle
import traceback
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

import cloudpickle
from gymnasium import Space

from kumite.engine.batch import SlotCommand
from kumite.envs.config import EnvConfig
from kumite.envs.episodes import checked_seed
from kumite.envs.sessions.shared_agents import SharedAgents
from kumite.envs.settings import AnySettings
from kumite.envs.snapshots import EnvSnapshot
from kumite.envs.vector.matches import BothSeats, OneSlot, Slots, WorkerMatch
from kumite.envs.vector.slots import Calls, EnvFunction
from kumite.errors import KumiteError, UsageError
from kumite.system.framing import read_messages, take_standard_streams, write_message


class EnvDescription(NamedTuple):
    observation_space: Space[Any]
    action_space: Space[Any]
    render_mode: str | None
    metadata: dict[str, Any]


class VectorWorker:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._matches: list[WorkerMatch] = []
        self._shared_agents = SharedAgents(shares_models=True)
        stack.callback(self._shared_agents.close)

    def open(
        self, config: EnvConfig, agents: int, share: Mapping[int, AnySettings], same_step: bool
    ) -> EnvDescription:
        """`share` has the settings of each of its matches, by their numbers."""
        self._agents, self._first, self._same_step = agents, min(share), same_step
        for number, settings in share.items():
            seed = None if settings.seed is None else checked_seed(settings.seed, number)
            is_unseen = number > 0 and settings.render_mode == "human"  # there is one window
            mode = None if is_unseen else settings.render_mode
            own = replace(config, settings=replace(settings, seed=seed, render_mode=mode))
            self._add(BothSeats(own) if agents == 2 else OneSlot(own))
            for env in self._matches[-1].envs if is_unseen else ():
                env.unwrapped.render_mode = "human"
        env = self._matches[0].envs[0]
        spaces = env.observation_space, env.action_space
        return EnvDescription(*spaces, env.render_mode, env.metadata)

    def keep_options(self, options: Sequence[Mapping[str, Any]]) -> None:
        for match, own in zip(self._matches, options, strict=True):
            match.kept_options.update(own)

    def run(self, tasks: Sequence[tuple[int, tuple[Any, ...]]]) -> list[Slots]:
        for match, (command, _) in zip(self._matches, tasks, strict=True):
            if command == SlotCommand.STEP:
                match.session.before_step()
        results: list[Slots] = []
        for match, (command, arguments) in zip(self._matches, tasks, strict=True):
            if command == SlotCommand.HOLD:
                results.append([])
            elif command == SlotCommand.RESET:
                results.append(match.reset(*arguments))
            elif self._same_step:
                results.append(match.step_and_restart(*arguments))
            else:
                results.append(match.step(*arguments))
        return results

    def apply(self, function: EnvFunction, calls: Calls) -> list[Any]:
        results = []
        for slot, arguments in calls:
            number, agent = divmod(slot, self._agents)
            results.append(function(self._matches[number - self._first].envs[agent], *arguments))
        return results

    def snapshot(self) -> list[EnvSnapshot]:
        return [match.session.snapshot() for match in self._matches]

    def check_restore(self, orders: Sequence[tuple[EnvSnapshot, int | None]]) -> None:
        for match, (snapshot, seed) in zip(self._matches, orders, strict=True):
            match.session.check_restore(snapshot, seed)

    def restore(self, orders: Sequence[tuple[EnvSnapshot, int | None]]) -> None:
        for match, (snapshot, seed) in zip(self._matches, orders, strict=True):
            match.session.restore(snapshot, seed)

    def save(self) -> bytes:
        """Copies its matches, with the user's wrappers."""
        try:
            return bytes(cloudpickle.dumps(self._matches))
        except (TypeError, pickle.PicklingError) as error:
            raise UsageError(
                f"A wrapper cannot be copied: {error}. Make another environment, and use "
                "snapshot() and restore()."
            ) from error

    def load(self, saved: bytes) -> None:
        self._stack.close()
        self._stack.callback(self._shared_agents.close)
        self._matches = []
        for match in pickle.loads(saved):
            self._add(match)

    def _add(self, match: WorkerMatch) -> None:
        match.session.shared_agents = self._shared_agents
        self._matches.append(match)
        self._stack.callback(match.close)


def _portable(error: Exception) -> Exception:
    """Returns an error that the parent can raise, with a traceback unless it explains itself."""
    if not isinstance(error, KumiteError):
        error.add_note("In a worker process:\n" + traceback.format_exc())
    try:
        pickle.loads(cloudpickle.dumps(error))
    except Exception:
        return RuntimeError(traceback.format_exc())
    return error


def main() -> None:
    requests, replies = take_standard_streams()  # so that users' code can print
    with ExitStack() as stack:
        worker = VectorWorker(stack)
        for request in read_messages(requests):
            try:
                method, arguments = pickle.loads(request)
                reply = cloudpickle.dumps(getattr(worker, method)(*arguments))
            except Exception as error:
                reply = cloudpickle.dumps(_portable(error))
            try:
                write_message(replies, reply)
            except OSError:
                return


if __name__ == "__main__":
    main()
