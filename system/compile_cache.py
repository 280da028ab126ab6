"""Keeps compiled code between runs, and finds the code that an installer has brought."""

import hashlib
import os
import pickle
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

import numba
from numba.core import caching, serialize

from kumite.errors import KumiteError
from kumite.system import home
from kumite.system.files import write_whole

# Only the installed app has this folder. It is laid out as the cache is, and holds what a match
# needs, compiled with NUMBA_CPU_NAME=generic so that it runs on any CPU of its architecture.
SHIPPED = Path(__file__).parents[2] / "kumite-compiled"
_ANY_CPU = ("generic", "")

# Numba's: the signature; the system, the CPU's name and its features; hashes of the bytecode.
_Key: TypeAlias = tuple[object, tuple[str, ...], object]

_KUMITE_IMPORT = re.compile(r"^from (kumite[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_UNUSED_SECONDS = 30 * 24 * 3600


@cache
def _source_of(module: str) -> str:
    try:
        spec = find_spec(module)
    except (ModuleNotFoundError, ValueError):
        return ""
    path = Path(spec.origin) if spec and spec.origin else None
    return path.read_text(encoding="utf-8") if path and path.is_file() else ""


@cache
def modules_used_by(module: str) -> frozenset[str]:
    """Returns a module and all that it imports from Kumite, however indirectly."""
    found = {module}
    pending = [module]
    while pending:
        for parent, names in _KUMITE_IMPORT.findall(_source_of(pending.pop())):
            imported = {parent, *(f"{parent}.{name}" for name in re.findall(r"\b[a-z_]+\b", names))}
            pending += imported - found
            found |= imported
    return frozenset(found)


@cache
def _sources_key(module: str) -> str:
    digest = hashlib.sha256(numba.__version__.encode())
    for name in sorted(modules_used_by(module)):
        digest.update(_source_of(name).encode())
    return digest.hexdigest()[:20]


@cache
def _clear_old_versions() -> None:
    """Another version of Kumite may be installed too, so code goes only after a month unused."""
    for folder in (home.cache() / "compiled").glob("*"):
        module, _, key = folder.name.rpartition("-")
        with suppress(OSError):
            is_unused = time.time() - folder.stat().st_mtime > _UNUSED_SECONDS
            if is_unused and not (module.startswith("kumite.") and _sources_key(module) == key):
                shutil.rmtree(folder)


class _CheckedFiles:
    """Stores each signature with a digest, since damaged machine code would crash the process."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name

    def load(self, key: _Key) -> object:
        _clear_old_versions()
        signature, (system, *_), bytecode = key
        generic = self._file_name((signature, (system, *_ANY_CPU), bytecode))
        for path in (self._folder / self._file_name(key), SHIPPED / self._folder.name / generic):
            with suppress(OSError):
                content = path.read_bytes()
                digest, packed = content[:32], content[32:]
                if hashlib.sha256(path.name.encode() + packed).digest() == digest:
                    with suppress(OSError):
                        os.utime(self._folder)
                    return pickle.loads(packed)
        return None

    def save(self, key: _Key, result: object) -> None:
        name, packed = self._file_name(key), serialize.dumps(result)
        digest = hashlib.sha256(name.encode() + packed).digest()
        write_whole(self._folder / name, digest + packed, durable=False)

    def _file_name(self, key: _Key) -> str:
        signature, (system, *cpu), bytecode = key
        system = system.rstrip("0123456789.")  # macOS adds its version, which the code ignores
        digest = hashlib.sha256(repr((signature, system, cpu, bytecode)).encode()).hexdigest()
        return f"{self._name}.{digest[:16]}.nbc"


class _SourceKeyedLocator(caching._CacheLocator):  # type: ignore[misc]
    """Numba alone would notice a change only in the cached function's own file."""

    def __init__(self, module: str) -> None:
        self._module, self._key = module, _sources_key(module)

    def get_cache_path(self) -> str:
        return str(home.cache() / "compiled" / f"{self._module}-{self._key}")

    def get_source_stamp(self) -> str:
        return self._key

    def get_disambiguator(self) -> str:
        return "0"

    @classmethod
    def from_function(cls, function: Callable[..., Any], _file: str) -> "_SourceKeyedLocator":
        return cls(function.__module__)


class _SourceKeyedResults(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_SourceKeyedLocator,)

    def reduce(self, result: Any) -> object:
        """Without the listing of its source, which names the folder that it was compiled in."""
        return super().reduce(result._replace(type_annotation=""))


class SourceKeyedCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _SourceKeyedResults

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, signature: object, context: object) -> object:
        """Skips numba's set-up of its compiler and runtime, which is a third of a warm start."""
        try:
            return self._load_overload(signature, context)
        except Exception:  # a file that is unusable is only a reason to compile
            return None

    def save_overload(self, signature: object, result: object) -> None:
        with suppress(OSError, KumiteError):  # a full or read-only disk must not stop the game
            super().save_overload(signature, result)
