"""The app's side of `tracing`: the log of the files that one agent's process opens."""

import json
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from kumite.agents.files.usage import FileUsage, usage_folder
from kumite.agents.script.tracing import LOG, LOG_VARIABLE, UNDO_VARIABLE
from kumite.system.scratch import scratch_folder


class FileLog:
    def __init__(self, root: Path, undo_within: Path | None = None) -> None:
        """Closing undoes what the agent has written in `undo_within`, or to a file that it read."""
        self._root, self._undo_within = root, undo_within
        self._cleanup = ExitStack()
        usage_folder().mkdir(exist_ok=True)
        self._folder = self._cleanup.enter_context(scratch_folder(usage_folder()))
        self.variables = {LOG_VARIABLE: str(self._folder)}
        if undo_within:
            self.variables[UNDO_VARIABLE] = "1"

    def usage(self) -> FileUsage:
        return FileUsage.of_paths(self._root, self._paths("read"), self._paths("wrote"))

    def close(self) -> None:
        """Call it once the process has ended."""
        with self._cleanup:
            if self._undo_within:
                self._undo(self._undo_within)

    def _undo(self, folder: Path) -> None:
        read = self._paths("read")
        for path, *copy in self._lines("saved"):
            if path.is_relative_to(folder) or path in read:
                with suppress(OSError):
                    if copy:
                        shutil.copy2(copy[0], path)
                    else:
                        path.unlink()

    def _paths(self, verb: str) -> set[Path]:
        return {path for path, *_ in self._lines(verb)}

    def _lines(self, verb: str) -> list[list[Path]]:
        found = []
        with suppress(OSError, ValueError):  # a killed process can leave half a line
            for line in (self._folder / LOG).read_bytes().splitlines():
                its_verb, *paths = json.loads(line)
                if its_verb == verb:
                    found.append(list(map(Path, paths)))
        return found
