"""Logs the files that an agent's code opens. It runs in the agent's own Python."""

from __future__ import annotations  # which may be as old as 3.8

import json
import os
import shutil
import sys
from contextlib import suppress
from importlib.util import source_from_cache
from typing import Any

LOG_VARIABLE = "KUMITE_FILE_LOG"  # names a folder, which gets the log
UNDO_VARIABLE = "KUMITE_FILE_UNDO"  # if set, that folder also gets each file as it was before
LOG = "log.jsonl"

_WRITING = os.O_WRONLY | os.O_RDWR
_EMPTYING = os.O_TRUNC | os.O_EXCL


def trace_files(script: str) -> None:
    """Each line is `[verb, path]`, or `["saved", path, copy]` with no copy for a new file."""
    if folder := os.environ.pop(LOG_VARIABLE, ""):
        tracer = _Tracer(folder, script, undoable=bool(os.environ.pop(UNDO_VARIABLE, "")))
        sys.addaudithook(tracer.audit)
        tracer.watch_libraries()


class _Tracer:
    def __init__(self, folder: str, script: str, undoable: bool) -> None:
        self._folder, self._undoable = folder, undoable
        self._log = os.open(os.path.join(folder, LOG), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        installed = (os.path.join(each, "") for each in (folder, *sys.path) if each)
        self._passed_over = tuple(each for each in installed if not script.startswith(each))
        self._seen: set[tuple[str, str]] = set()
        self._emptied: set[str] = set()  # what it reads from these, it has written itself
        self._saving = ""

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open":
            self._note(details[0], details[2])
        elif event == "os.rename":
            self._note(details[0], os.O_WRONLY)
            self._note(details[1], os.O_WRONLY | os.O_TRUNC)
        elif event == "os.remove":
            self._note(details[0], os.O_WRONLY)
        elif event == "sqlite3.connect":
            self._note(details[0], os.O_RDWR)
        elif event == "ctypes.dlopen":
            self._note(details[0], os.O_RDONLY)
        elif event == "import":  # names the file only of a compiled module
            self._note(details[1], os.O_RDONLY)

    def watch_libraries(self) -> None:
        """ONNX Runtime, PyTorch and h5py call `os.fspath` on a path for their compiled code."""
        original = os.fspath

        def fspath(path: Any) -> Any:
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if caller.startswith(("onnxruntime.", "torch.jit.", "torch.serialization", "h5py.")):
                saves = "save" in sys._getframe(1).f_code.co_name
                self._note(path, os.O_WRONLY | os.O_TRUNC if saves else os.O_RDONLY)
            return original(path)

        os.fspath = fspath

    def _note(self, given: Any, flags: int) -> None:
        if not isinstance(given, (str, bytes, os.PathLike)):
            return
        with suppress(OSError, ValueError):  # the agent's own call meets the same fault
            path = os.path.abspath(os.fsdecode(given))
            if path.startswith(self._passed_over) or path == self._saving:
                return
            if flags & _EMPTYING:
                self._emptied.add(path)
            if not flags & os.O_WRONLY and path not in self._emptied and os.path.isfile(path):
                self._write("read", source_from_cache(path) if "__pycache__" in path else path)
            if flags & _WRITING and self._write("wrote", path) and self._undoable:
                self._save(path)

    def _write(self, verb: str, path: str, *more: str) -> bool:
        """Returns False if the log has that line already."""
        if (verb, path) in self._seen:
            return False
        self._seen.add((verb, path))
        os.write(self._log, json.dumps([verb, path, *more]).encode() + b"\n")
        return True

    def _save(self, path: str) -> None:
        if os.path.isfile(path):
            self._saving = path
            copy = shutil.copy2(path, os.path.join(self._folder, str(len(self._seen))))
            self._saving = ""
            self._write("saved", path, copy)
        elif not os.path.lexists(path):
            self._write("saved", path)
