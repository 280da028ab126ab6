"""Runs a function once a library has been imported, without importing the library."""

from __future__ import annotations  # an agent's own Python may be as old as 3.8

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def after_import(name: str, function: Callable[[], object]) -> None:
    """Calls `function` at once if the library has been imported already."""
    if sys.modules.get(name):
        function()
    else:
        sys.meta_path.insert(0, _Finder(name, function))


class _Finder:
    def __init__(self, name: str, function: Callable[[], object]) -> None:
        self._name, self._function = name, function

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self._name:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                loader: Any = _Loader(spec.loader, self._function)
                spec.loader = loader
                return spec
        return None


class _Loader:
    """Runs the library's own loader, and then the function."""

    def __init__(self, loader: Any, function: Callable[[], object]) -> None:
        self._loader, self._function = loader, function

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._function()
