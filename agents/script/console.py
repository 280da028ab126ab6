"""Collects what a script prints, within limits, as lines that are safe to show anywhere."""

import threading
from collections.abc import Sequence
from typing import Any, Literal

from kumite.agents.controller import Printed
from kumite.agents.reports import Thought
from kumite.agents.text import masked, printable

DECISION_BYTES = 100_000
LOADING_BYTES = 1_000_000
MATCH_BYTES = 10_000_000
_LINE_BYTES = 50  # what a line costs beside its text, so that empty ones can flood too
_LONGEST_LINE = 2000


class OutputBuffer:
    """Any thread may use it."""

    def __init__(self) -> None:
        self.flood = ""  # which limit was passed
        self.secrets: list[str] = []  # never shown
        self._lock = threading.Lock()
        self._lines: list[Printed] = []
        self._unfinished: dict[Literal["stdout", "stderr"], bytes] = {"stdout": b"", "stderr": b""}
        self._total = self._recent = 0
        self._limit, self._during = LOADING_BYTES, "while loading"

    def begin_decision(self) -> None:
        with self._lock:
            self._recent, self._limit, self._during = 0, DECISION_BYTES, "for one decision"

    def write(self, stream: Literal["stdout", "stderr"], data: bytes) -> None:
        with self._lock:
            if self.flood:
                return
            cost = len(data) + _LINE_BYTES * data.count(b"\n")
            self._total += cost
            self._recent += cost
            if self._recent > self._limit:
                self.flood = f"{self._limit // 1000} KB {self._during}"
            elif self._total > MATCH_BYTES:
                self.flood = f"{MATCH_BYTES // 10**6} MB in one match"
            else:
                *lines, self._unfinished[stream] = (self._unfinished[stream] + data).split(b"\n")
                self._lines += (Printed(stream, self._shown(line)) for line in lines)

    def end_lines(self) -> None:
        """Lets through what was printed with no line end."""
        with self._lock:
            for stream, rest in self._unfinished.items():
                if rest:
                    self._lines.append(Printed(stream, self._shown(rest)))
                    self._unfinished[stream] = b""

    def take(self) -> list[Printed]:
        with self._lock:
            lines, self._lines = self._lines, []
        return lines

    def masked(self, text: str) -> str:
        return masked(text, self.secrets)

    def masked_thought(self, told: Sequence[Any] | None) -> Thought | None:
        """A report is stored with the replay, just as a printed line is."""
        if not told:
            return None
        thought = Thought(*told)
        return thought._replace(text=self.masked(str(thought.text)))

    def _shown(self, line: bytes) -> str:
        # A progress bar goes back to the start of its line; only its last state is worth keeping.
        text = self.masked(line.rstrip(b"\r").rpartition(b"\r")[2].decode(errors="replace"))
        return printable(text[:_LONGEST_LINE]) + ("…" if len(text) > _LONGEST_LINE else "")
