"""Registers `kumite/Dojo-v0` without making programs that have no use for Gymnasium load it."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

ENTRY_POINT = "kumite.envs.making:make_registered"
VECTOR_ENTRY_POINT = "kumite.envs.making:make_registered_vec"
_DOJO = "kumite/Dojo-v0"


def register_with_gymnasium() -> None:
    if sys.modules.get("gymnasium"):
        _register()
    else:
        sys.meta_path.insert(0, _Finder())


def _register() -> None:
    from gymnasium.envs.registration import register, registry

    if _DOJO not in registry:
        register(
            _DOJO, ENTRY_POINT, vector_entry_point=VECTOR_ENTRY_POINT, kwargs={"game_id": "dojo"}
        )


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "gymnasium":
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                loader: Any = _Loader(spec.loader)
                spec.loader = loader
                return spec
        return None


class _Loader:
    """Gymnasium's own loader, with the registration as its last step."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _register()
