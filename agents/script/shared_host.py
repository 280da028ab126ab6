"""The program in a process that plays one script in many matches, episode after episode.

Each episode has a copy of the script: its own modules, and its own generators of random numbers.
The first request loads copy 0, as for a match. Later ones are pickles of these:

    ("act", [(copy, observation), ...])    answered with an ACTION for each
    ("start", copy, seed, ended copies)    answered with READY, like the first request
    ("report",)                            answered with READY: its process id and further threads
"""

import os
import random
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from kumite.agents.script.host import ScriptHost
from kumite.agents.script.seeding import seed_numpy
from kumite.agents.script.wire import MessageKind
from kumite.system.imports import after_import

_OWN_THREADS = 2  # the main one, and the one that reports the current line


@dataclass
class _Copy:
    seed: int
    path: list[str]
    folder: str
    modules: dict[str, ModuleType] = field(default_factory=dict)  # the user's own
    # The state of each generator, from the time when another copy last took over.
    random_state: Any = None
    numpy_state: Any = None
    torch_state: Any = None
    act: Callable[[Any], object] = field(init=False)


class SharedHost(ScriptHost):
    def _serve(self) -> None:
        self._code.prepare()
        self._path, self._folder = list(sys.path), os.getcwd()  # noqa: PTH109
        self._libraries = set(sys.modules)
        self._copies: dict[int, _Copy] = {}
        self._current: _Copy | None = None
        after_import("numpy.random", self._seed_numpy)
        after_import("torch", self._seed_torch)
        self._start(0, self._seed, [])
        while True:
            self._busy = False
            verb, *arguments = self._channel.receive()
            if verb == "act":
                for number, observation in arguments[0]:
                    self._switch_to(self._copies[number])
                    self._decide(self._copies[number].act, observation)
            elif verb == "start":
                self._start(*arguments)
            else:
                threads = threading.active_count() - _OWN_THREADS
                self._channel.reply(MessageKind.READY, os.getpid(), threads)

    def _start(self, number: int, seed: int, ended: list[int]) -> None:
        self._busy = True
        self._copies[number] = copy = _Copy(seed, self._path, self._folder)
        self._switch_to(copy)
        for old in ended:
            del self._copies[old]
        copy.act, view = self._code.run()
        self._channel.reply(MessageKind.READY, view)

    def _switch_to(self, copy: _Copy) -> None:
        if copy is self._current:
            return
        if self._current:
            self._put_away(self._current)
        self._current = copy
        sys.modules.update(copy.modules)
        sys.path[:] = copy.path
        os.chdir(copy.folder)
        if copy.random_state is None:
            random.seed(copy.seed)
        else:
            random.setstate(copy.random_state)
        if "numpy.random" in sys.modules:
            self._seed_numpy()
        if "torch" in sys.modules:
            self._seed_torch()

    def _put_away(self, copy: _Copy) -> None:
        if len(sys.modules) != len(self._libraries) + len(copy.modules):
            self._sort_new_modules(copy)
        for name in copy.modules:
            sys.modules.pop(name, None)
        copy.path, copy.folder = list(sys.path), os.getcwd()  # noqa: PTH109
        copy.random_state = random.getstate()
        if library := sys.modules.get("numpy.random"):
            copy.numpy_state = library.get_state(), library.bit_generator.randbits
        if "torch" in sys.modules:
            copy.torch_state = sys.modules["torch"].get_rng_state()

    def _sort_new_modules(self, copy: _Copy) -> None:
        self._libraries &= sys.modules.keys()
        copy.modules = {}
        for name in sys.modules.keys() - self._libraries:
            if self._code.is_own_module(sys.modules[name]):
                copy.modules[name] = sys.modules[name]
            else:
                self._libraries.add(name)

    def _seed_numpy(self) -> None:
        if self._current is None:  # NumPy 1 comes with its generator loaded
            return
        if self._current.numpy_state is None:
            seed_numpy(self._current.seed)
        else:
            library = sys.modules["numpy.random"]
            state, library.bit_generator.randbits = self._current.numpy_state
            library.set_state(state)

    def _seed_torch(self) -> None:
        if self._current is None:
            return
        if self._current.torch_state is None:
            sys.modules["torch"].manual_seed(self._current.seed)
        else:
            sys.modules["torch"].set_rng_state(self._current.torch_state)


def main() -> None:
    SharedHost().run()


if __name__ == "__main__":
    main()
