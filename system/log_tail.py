"""The last of what a process or a container has printed, for the message about its failure."""

import threading

_KEPT_BYTES = 8000
_QUOTED_LINES = 12


class LogTail:
    def __init__(self) -> None:
        self._kept = b""
        self._lock = threading.Lock()

    def add(self, data: bytes) -> None:
        with self._lock:
            self._kept = (self._kept + data)[-_KEPT_BYTES:]

    def text(self) -> str:
        return self._kept.decode(errors="replace")

    def quoted(self) -> str:
        """Returns the last lines, indented, as the end of a message, or "" if there are none."""
        lines = [f"\n  {line.rstrip()}" for line in self.text().splitlines() if line.strip()]
        return f" Its last output:{''.join(lines[-_QUOTED_LINES:])}" if lines else ""
