"""The calls of Gymnasium's `AsyncVectorEnv` that come in two halves."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

from gymnasium.error import AlreadyPendingCallError, NoAsyncCallError
from gymnasium.vector import VectorEnv


class DeferredCalls(VectorEnv[Any, Any, Any], ABC):
    """The second half does the work."""

    _deferred: tuple[str, Callable[[], Any]] | None = None

    @abstractmethod
    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]: ...

    def reset_async(self, seed: Any = None, options: dict[str, Any] | None = None) -> None:
        self._defer("reset", partial(self.reset, seed=seed, options=options))

    def reset_wait(self) -> Any:
        return self._finish("reset")

    def step_async(self, actions: Any) -> None:
        self._defer("step", partial(self.step, deepcopy(actions)))

    def step_wait(self) -> Any:
        return self._finish("step")

    def call_async(self, name: str, *arguments: Any, **keywords: Any) -> None:
        self._defer("call", partial(self.call, name, *arguments, **keywords))

    def call_wait(self) -> Any:
        return self._finish("call")

    def _defer(self, name: str, work: Callable[[], Any]) -> None:
        if self._deferred:
            waiting = self._deferred[0]
            raise AlreadyPendingCallError(f"Call {waiting}_wait() before {name}_async().", waiting)
        self._deferred = name, work

    def _finish(self, name: str) -> Any:
        if self._deferred is None or self._deferred[0] != name:
            raise NoAsyncCallError(f"Call {name}_async() before {name}_wait().", name)
        work, self._deferred = self._deferred[1], None
        return work()
