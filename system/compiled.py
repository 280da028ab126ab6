"""Decorators that compile with numba, and the cache that keeps the result between runs."""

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
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numba.core import caching, serialize

from kumite.errors import KumiteError
from kumite.system import home
from kumite.system.files import write_whole

# A NumPy record inside compiled code, where its fields are attributes.
Record: TypeAlias = Any

_Function = TypeVar("_Function", bound=Callable[..., Any])
_KUMITE_IMPORT = re.compile(r"^from (kumite[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

# Without numba's runtime, compiled code cannot allocate, and pays for no reference counts.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Inlining short functions doubles the speed; inlining long ones only slows the compiler.
_INLINE_BYTECODE = 500
_UNUSED_SECONDS = 30 * 24 * 3600


def compiled(function: _Function) -> _Function:
    """Compiles a function that only compiled code calls."""
    return _for_compiled_callers(function, len(function.__code__.co_code) < _INLINE_BYTECODE)


def inlined(function: _Function) -> _Function:
    """As `compiled`, for a long function that runs so often that its call would show."""
    return _for_compiled_callers(function, inline=True)


def _for_compiled_callers(function: _Function, inline: bool) -> _Function:
    dispatcher = numba.njit(no_cpython_wrapper=True, forceinline=inline, **_OPTIONS)(function)
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: template_for(
        tuple(map(_plain_type, arguments)), keywords
    )
    return cast(_Function, dispatcher)


def _plain_type(argument: Any) -> Any:
    """Numba would compile a function anew for every constant and enum that it is called with."""
    argument = numba.types.unliteral(argument)
    whole = isinstance(argument, numba.types.IntEnumMember) or argument == numba.int32
    return numba.int64 if whole else argument


def compiled_entry(function: _Function) -> _Function:
    """Compiles a function that Python calls. It releases the GIL, so threads can use every core."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(OSError):  # with no writable cache folder, every run compiles
        dispatcher._cache = _SourceKeyedCache(function)
    return cast(_Function, dispatcher)


@cache
def _source_of(module: str) -> str:
    try:
        spec = find_spec(module)
    except (ModuleNotFoundError, ValueError):
        return ""
    path = Path(spec.origin) if spec and spec.origin else None
    return path.read_text(encoding="utf-8") if path and path.is_file() else ""


@cache
def _sources_key(module: str) -> str:
    """Returns a hash of a module and of all that it imports from Kumite, however indirectly."""
    found = {module}
    pending = [module]
    while pending:
        for parent, names in _KUMITE_IMPORT.findall(_source_of(pending.pop())):
            imported = {parent, *(f"{parent}.{name}" for name in re.findall(r"\b[a-z_]+\b", names))}
            pending += imported - found
            found |= imported
    digest = hashlib.sha256(numba.__version__.encode())
    for name in sorted(found):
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

    def load(self, key: object) -> object:
        _clear_old_versions()
        path = self._path_of(key)
        content = path.read_bytes()
        digest, packed = content[:32], content[32:]
        if hashlib.sha256(path.name.encode() + packed).digest() != digest:
            return None
        with suppress(OSError):
            os.utime(self._folder)
        return pickle.loads(packed)

    def save(self, key: object, result: object) -> None:
        path, packed = self._path_of(key), serialize.dumps(result)
        digest = hashlib.sha256(path.name.encode() + packed).digest()
        write_whole(path, digest + packed, durable=False)

    def _path_of(self, key: object) -> Path:
        """The key holds the signature, the kind of CPU and a hash of the bytecode."""
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return self._folder / f"{self._name}.{digest}.nbc"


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
        locator = cls(function.__module__)
        locator.ensure_cache_path()
        return locator


class _SourceKeyedResults(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_SourceKeyedLocator,)


class _SourceKeyedCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _SourceKeyedResults

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, signature: object, context: object) -> object:
        """Skips numba's set-up of its compiler and runtime, which is a third of a warm start."""
        try:
            return self._load_overload(signature, context)
        except Exception:  # a file that is missing or unusable is only a reason to compile
            return None

    def save_overload(self, signature: object, result: object) -> None:
        with suppress(OSError, KumiteError):  # a full disk must not stop the game
            super().save_overload(signature, result)
