"""A process that holds some matches of a vector environment. It ends when its input does.

Messages are pickles, which never leave the pipes between a program and its own children.
"""

import pickle
import traceback
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, TypeAlias

import cloudpickle

from kumite.engine.batch import SlotCommand
from kumite.engine.view import spaces
from kumite.envs.config import EnvConfig
from kumite.envs.episodes import checked_seed
from kumite.errors import KumiteError
from kumite.system.framing import read_messages, take_standard_streams, write_message

# Observation, reward, terminated, truncated and info, for each slot of a match.
Slots: TypeAlias = list[tuple[Any, float, bool, bool, dict[str, Any]]]


class _OneSlot:
    def __init__(self, config: EnvConfig) -> None:
        self.env = config.env()
        self.spaces = self.env.observation_space, self.env.action_space
        self.render, self.close = self.env.render, self.env.close

    def reset(self, seed: int | None, options: dict[str, Any] | None) -> Slots:
        observation, info = self.env.reset(seed=seed, options=options)
        return [(observation, 0.0, False, False, info)]

    def step(self, actions: list[Any]) -> Slots:
        observation, reward, terminated, truncated, info = self.env.step(actions[0])
        return [(observation, float(reward), terminated, truncated, info)]


class _BothSeats:
    def __init__(self, config: EnvConfig) -> None:
        self._session = session = config.session()
        view = session.views[0]
        self.spaces = (
            spaces.observation_space(view.layout.entries),
            spaces.action_space(view.actions),
        )
        self.render, self.close = session.render, session.close

    def reset(self, seed: int | None, options: dict[str, Any] | None) -> Slots:
        self._session.reset(seed, options)
        return self._slots(0.0, 0.0)

    def step(self, actions: list[Any]) -> Slots:
        self._session.step(actions)
        return self._slots(self._session.reward(0), self._session.reward(1))

    def _slots(self, *rewards: float) -> Slots:
        session = self._session
        ending = session.terminated, session.truncated
        return [
            (view.observe(), rewards[agent], *ending, session.info(agent))
            for agent, view in enumerate(session.views)
        ]


class VectorWorker:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._matches: list[_OneSlot | _BothSeats] = []

    def open(self, config: EnvConfig, agents: int, numbers: range) -> Any:
        for number in numbers:
            seed = config.settings.seed
            settings = replace(
                config.settings, seed=seed if seed is None else checked_seed(seed, number)
            )
            own = replace(config, settings=settings)
            self._matches.append(_BothSeats(own) if agents == 2 else _OneSlot(own))
            self._stack.callback(self._matches[-1].close)
        return self._matches[0].spaces

    def run(self, tasks: list[tuple[int, tuple[Any, ...]]]) -> list[Slots]:
        results = []
        for match, (command, arguments) in zip(self._matches, tasks, strict=True):
            slots = []
            if command == SlotCommand.RESET:
                slots = match.reset(*arguments)
            elif command == SlotCommand.STEP:
                slots = match.step(*arguments)
            for *_, info in slots:
                info.pop("settings", None)
                if "role" in info:
                    info["role"] = int(info["role"])
            results.append(slots)
        return results

    def render(self) -> list[Any]:
        return [match.render() for match in self._matches]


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
