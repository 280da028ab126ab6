"""One process that plays a script in many matches, each with a fresh copy of the script."""

import pickle
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

import psutil

from kumite.agents.controller import Answer, Controller, Forfeit, Printed
from kumite.agents.controllers.script import ScriptAgent
from kumite.agents.files.source import AgentSource
from kumite.agents.script.console import OutputBuffer
from kumite.agents.script.wire import MessageKind
from kumite.engine.spec import GameSpec
from kumite.engine.view import Observation
from kumite.errors import AgentError


@dataclass
class _Question:
    copy: int
    observation: Observation
    answer: Answer | None = None


class SharedScript(ScriptAgent):
    """The process. Its `ScriptCopy` controllers play, and one of them loads at a time."""

    _host = "shared_host"

    def __init__(self, source: AgentSource) -> None:
        super().__init__(source)
        self.playing: set[int] = set()
        self.failure: Forfeit | None = None
        self._is_full = False
        self._numbers = count()
        self._ended: list[int] = []
        self._unsent: list[_Question] = []
        self._unanswered: deque[_Question] = deque()
        self._earlier_lines: list[Printed] = []

    def has_room(self, seconds: float) -> bool:
        """Threads and processes that a script starts would pile up, so it then gets no copies."""
        if self._is_full or self.failure or self.settings is None:
            return False
        self._is_full = True  # unless this call gets to its end
        try:
            while self._unanswered:
                if not self._take_answer(seconds):
                    return False
            self._requests.put(pickle.dumps(("report",)))
            if report := self._guarded(lambda: self._reply(MessageKind.READY, seconds)):
                pid, threads = report
                self._is_full = bool(threads or psutil.Process(pid).children())
        except (Forfeit, psutil.Error):
            return False
        return not self._is_full

    def start_copy(self, spec: GameSpec, seat: int, seed: int) -> int:
        """Returns its number. It is loaded once `wait_ready` is true."""
        number = next(self._numbers)
        if number == 0:
            self.launch(spec, seat, seed)
        else:
            self._renew_console()
            self._hash_files()
            self.settings = None
            self._requests.put(pickle.dumps(("start", number, seed, self._ended)))
            self._ended = []
        self.playing.add(number)
        return number

    def end_copy(self, number: int) -> None:
        if number in self.playing:
            self.playing.remove(number)
            self._ended.append(number)
            self._unsent = [each for each in self._unsent if each.copy != number]
        if not self.playing and (self._is_full or self.failure or self.settings is None):
            self.close()

    def pose(self, number: int, observation: Observation) -> _Question:
        """Questions are sent together, when the first answer is wanted."""
        self._unsent.append(_Question(number, observation))
        return self._unsent[-1]

    def answer_to(self, question: _Question, seconds: float) -> Answer | None:
        if self._unsent and not self._unanswered and question.answer is None:
            self._renew_console()
            self._console.begin_decision()
            asked = [(each.copy, each.observation) for each in self._unsent]
            self._requests.put(pickle.dumps(("act", asked)))
            self._unanswered, self._unsent = deque(self._unsent), []
        while question.answer is None and self._unanswered and self._take_answer(seconds):
            pass
        return question.answer

    def printed(self) -> list[Printed]:
        earlier, self._earlier_lines = self._earlier_lines, []
        return earlier + super().printed()

    def _take_answer(self, seconds: float) -> bool:
        answer = self._guarded(lambda: self.answer(seconds))
        if answer is not None:
            self._unanswered.popleft().answer = answer
        return answer is not None

    def _guarded(self, wait: Callable[[], Any]) -> Any:
        """One copy's failure ends the process, and so is the failure of all."""
        if self.failure:
            raise self.failure
        try:
            return wait()
        except Forfeit as error:
            self.failure = error
            raise

    def _renew_console(self) -> None:
        """The limit on printing in one match cannot hold for a process that plays many."""
        fresh = OutputBuffer()
        fresh.secrets, fresh.flood = self._console.secrets, self._console.flood
        old, self._console = self._console, fresh
        self._earlier_lines += old.take()

    def _sort(self, kind: MessageKind, payload: bytes) -> None:
        if kind is MessageKind.ACTION:
            self._console.begin_decision()  # the next copy's
        super()._sort(kind, payload)


class ScriptCopy(Controller):
    """A script in one seat of one match."""

    def __init__(self, script: SharedScript) -> None:
        super().__init__(script.name)
        self.kind, self.spec_text = script.kind, script.spec_text
        self._script = script
        self._number = -1

    def characters_in(self, spec: GameSpec) -> tuple[str, ...]:
        return self._script.characters_in(spec)

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        self._number = self._script.start_copy(spec, seat, seed)

    def wait_ready(self, seconds: float) -> bool:
        try:
            is_ready = self._script.wait_ready(seconds)
        except AgentError as error:
            self._script.failure = Forfeit("crash", str(error))
            raise
        self.settings, self.version = self._script.settings, self._script.version
        return is_ready

    def ask(self, observation: Observation) -> None:
        self._question = self._script.pose(self._number, observation)

    def answer(self, seconds: float) -> Answer | None:
        if self._script.failure:
            raise self._script.failure
        return self._script.answer_to(self._question, seconds)

    def overdue(self, seconds: float) -> Forfeit:
        self._script.failure = super().overdue(seconds)
        return self._script.failure

    def printed(self) -> list[Printed]:
        return self._script.printed()

    def current_line(self) -> str:
        return self._script.current_line()

    def close(self) -> None:
        self._script.end_copy(self._number)
