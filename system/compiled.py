"""Decorators that compile with numba."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numba.core import codegen, compiler, event

from kumite.system.compile_cache import SourceKeyedCache, modules_used_by

# A NumPy record inside compiled code, where its fields are attributes.
Record: TypeAlias = Any

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Without numba's runtime, compiled code cannot allocate, and pays for no reference counts.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Inlining short functions doubles the speed; inlining long ones only slows the compiler.
_INLINE_BYTECODE = 500
# At Python's usual threshold, collecting the compiler's garbage takes an eighth of its time.
_GC_THRESHOLD = 100_000

_callees: list[Any] = []


def compiled(function: _Function) -> _Function:
    """Compiles a function that only compiled code calls."""
    return _for_compiled_callers(function, len(function.__code__.co_code) < _INLINE_BYTECODE)


def inlined(function: _Function) -> _Function:
    """As `compiled`, for a long function that runs so often that its call would show."""
    return _for_compiled_callers(function, inline=True)


def compiled_entry(function: _Function) -> _Function:
    """Compiles a function that Python calls. It releases the GIL, so threads can use every core."""
    dispatcher = numba.njit(function, pipeline_class=_EntryCompiler, **_OPTIONS)
    dispatcher._cache = SourceKeyedCache(function)
    return cast(_Function, dispatcher)


@contextmanager
def watch_compiler(on_progress: Callable[[float], object]) -> Iterator[None]:
    """Reports the share of its functions that each compile in this block has got through.

    `on_progress` is not called for code that comes from the cache, and it must not raise.
    """
    with event.install_listener("numba:compile", _ProgressListener(on_progress)):
        yield


def _for_compiled_callers(function: _Function, inline: bool) -> _Function:
    dispatcher = numba.njit(
        function,
        no_cpython_wrapper=True,
        forceinline=inline,
        pipeline_class=_CalleeCompiler,
        **_OPTIONS,
    )
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: template_for(
        tuple(map(_plain_type, arguments)), keywords
    )
    _callees.append(dispatcher)
    return cast(_Function, dispatcher)


def _plain_type(argument: Any) -> Any:
    """Numba would compile a function anew for every constant and enum that it is called with."""
    argument = numba.types.unliteral(argument)
    whole = isinstance(argument, numba.types.IntEnumMember) or argument == numba.int32
    return numba.int64 if whole else argument


class _EntryCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        usual = gc.get_threshold()
        gc.set_threshold(_GC_THRESHOLD)
        try:
            return super().compile_extra(function)
        finally:
            gc.set_threshold(*usual)


class _CalleeCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _CalleeLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _CalleeLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Stays LLVM code, which is optimised once, in the entry that links it.

    Numba would optimise it again in each caller, and make machine code that nothing runs.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _ProgressListener(event.Listener):  # type: ignore[misc]
    def __init__(self, on_progress: Callable[[float], object]) -> None:
        self._on_progress = on_progress
        self._needed: list[Any] = []

    def on_start(self, started: Any) -> None:
        if not self._needed:
            modules = modules_used_by(started.data["dispatcher"].__module__)
            self._needed = [each for each in _callees if each.__module__ in modules]

    def on_end(self, _ended: Any) -> None:
        if self._needed:
            self._on_progress(
                sum(bool(each.overloads) for each in self._needed) / len(self._needed)
            )
