"""Loads a script within its own process, and knows which lines are the user's."""

import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from functools import cache
from importlib import machinery, util
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from kumite.agents.specials import view_with_specials

_LONGEST_SUMMARY = 500
_LONGEST_REPORT = 8000
_HOST_FOLDER = str(Path(__file__).parent)
_INSTALLED = (Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[2])


class NotAnAgent(Exception):
    """The file runs, but does not keep the contract."""


class _FreshLoader(machinery.SourceFileLoader):
    """Never uses a `.pyc`, which misses an edit of the same size within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        if b"\0" in source:  # Python's own message would not name the file or the fix.
            raise NotAnAgent(f"{Path(self.path).name} is not UTF-8 text. Save it as UTF-8.")
        return compile(source, self.path, "exec", dont_inherit=True)


class UserCode:
    def __init__(self, script: Path) -> None:
        self._script = script
        self._roots = [script.parent]  # and each folder that the script adds to `sys.path`
        self._usual_path = set(sys.path)
        self._is_users_code = cache(self._is_users)  # asked at every decision

    def prepare(self) -> None:
        """Makes the script's folder the place to work in and to import from."""
        os.chdir(self._script.parent)
        sys.path.insert(0, str(self._script.parent))
        sys.path_hooks.insert(0, self._finder)
        sys.path_importer_cache.clear()

    def run(self) -> tuple[Callable[[Any], object], object]:
        """Runs the file, and returns its `act` and its `VIEW`."""
        stem = self._script.stem
        taken = stem in sys.modules or stem in sys.stdlib_module_names or "." in stem
        name = "kumite_script" if taken else stem
        loader = _FreshLoader(name, str(self._script))
        spec = util.spec_from_file_location(name, self._script, loader=loader)
        assert spec is not None
        module = sys.modules[name] = util.module_from_spec(spec)
        loader.exec_module(module)
        view = view_with_specials(vars(module), getattr(module, "VIEW", {}))
        return self._checked(getattr(module, "act", None)), view

    def is_own_module(self, module: object) -> bool:
        """Tells whether it is the user's Python code, or a folder of that."""
        # A library's lazy module would load if it were asked for an attribute.
        spec = inspect.getattr_static(module, "__spec__", None)
        if not isinstance(spec, machinery.ModuleSpec):
            return False
        if spec.origin is None:
            return any(map(self._is_users, spec.submodule_search_locations or ()))
        return isinstance(spec.loader, _FreshLoader)

    def place(self, innermost_first: Iterable[tuple[FrameType, int]]) -> str:
        """Names the innermost line of the user's own."""
        for frame, line in innermost_first:
            if self._is_users_code(frame.f_code.co_filename):
                return self._named(frame.f_code.co_filename, line)
        return ""

    def describe(self, error: BaseException) -> tuple[str, str]:
        """Returns one line that says what went wrong and where, and the traceback."""
        place = self.place(reversed(list(traceback.walk_tb(error.__traceback__))))
        details = traceback.TracebackException.from_exception(error)
        what = f"{type(error).__name__}: {details}".removesuffix(": ")
        if isinstance(error, SyntaxError) and self._is_users(error.filename or ""):
            place = self._named(error.filename or "", error.lineno)
            what = f"{type(error).__name__}: {error.msg}"
        elif isinstance(error, SystemExit):
            what = f"The script exited ({what})."
        details.stack[:] = [
            entry
            for entry in details.stack
            if not entry.filename.startswith((_HOST_FOLDER, "<frozen importlib"))
        ]
        summary = f"{place or self._script.name}: {what}"
        return summary[:_LONGEST_SUMMARY], "".join(details.format())[-_LONGEST_REPORT:]

    def _checked(self, act: Any) -> Callable[[Any], object]:
        fix = "It needs `def act(observation):`, which returns (move, attack)."
        if not callable(act):
            raise NotAnAgent(f"{self._script.name} has no function named act. {fix}")
        if inspect.iscoroutinefunction(act) or inspect.isgeneratorfunction(act):
            raise NotAnAgent(f"The act in {self._script.name} must not be async or yield. {fix}")
        try:
            inspect.signature(act, follow_wrapped=False).bind(None)
        except TypeError:
            raise NotAnAgent(
                f"The act in {self._script.name} must take one argument. {fix}"
            ) from None
        except ValueError:  # compiled functions may have no signature
            pass
        return act  # type: ignore[no-any-return]

    def _is_users(self, file: str) -> bool:
        """Tells whether it is under a folder that the script imports from, and in no library."""
        path = Path(file)
        return path == self._script or any(
            path.is_relative_to(root)
            and not any(
                part.startswith(".") or part.endswith("-packages")
                for part in path.relative_to(root).parts
            )
            and not any(path.is_relative_to(own) for own in _INSTALLED if own.is_relative_to(root))
            for root in self._roots
        )

    def _named(self, file: str, line: int | None) -> str:
        path, folder = Path(file), self._script.parent
        name = path.relative_to(folder) if path.is_relative_to(folder) else path.name
        return f"{name}, line {line}" if line else str(name)

    def _finder(self, folder: str) -> machinery.FileFinder:
        path = Path(os.path.abspath(folder))  # noqa: PTH100
        added = folder in sys.path and folder not in self._usual_path
        if added and not any(map(path.is_relative_to, _INSTALLED)):
            self._roots.append(path)
        if not (path.is_dir() and self._is_users(str(path))):
            raise ImportError
        return machinery.FileFinder(
            str(path),
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (_FreshLoader, machinery.SOURCE_SUFFIXES),
        )
