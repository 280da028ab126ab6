"""The app's side of a script."""

import pickle
import queue
import re
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from kumite.agents.controller import Answer, Forfeit, Printed, located
from kumite.agents.controllers.base import UserAgent
from kumite.agents.files.formats import lfs_note
from kumite.agents.files.source import AgentSource
from kumite.agents.files.variables import variables_of
from kumite.agents.script.console import OutputBuffer
from kumite.agents.script.process import exit_text, host_command, start_agent
from kumite.agents.script.wire import MessageKind
from kumite.agents.specials import SpecialTable, script_name
from kumite.agents.text import printable
from kumite.engine.spec import GameSpec
from kumite.engine.view import SCRIPT_VIEW, Layout, Observation, ViewSettings
from kumite.engine.view.macros import specials_of
from kumite.errors import AgentError, UsageError
from kumite.system.child_process import ChildProcess
from kumite.system.framing import read_messages
from kumite.system.parsing import parse_json

_LONGEST_MESSAGE = 2**22
_FINAL_OUTPUT_SECONDS = 0.5
_FATAL_PLACE = re.compile(r'File "(.+)", line (\d+) in ')


class _InvalidAction:
    """Stands for a return value that cannot be an action."""

    def __init__(self, shown: str) -> None:
        self._shown = printable(shown)

    def __repr__(self) -> str:
        return self._shown


class ScriptAgent(UserAgent):
    _host = "host"  # the module that its process runs

    def __init__(self, source: AgentSource) -> None:
        super().__init__(source)
        self._script, self._arguments = source.file, source.manifest.args
        self._process: ChildProcess | None = None
        self._console = OutputBuffer()
        self._replies: queue.SimpleQueue[tuple[MessageKind, Any] | None] = queue.SimpleQueue()
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._busy_at = ""
        self.last_origin = ""  # the file and line that gave its newest answer

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        self._spec = spec
        variables, self._console.secrets = variables_of(self.source)
        command = host_command(self.source.python(), self._host)
        try:
            self._process = process = start_agent(command, variables | self._begin_file_log())
        except OSError as error:
            raise AgentError(f"Cannot start a process for {self.name}: {error}.") from error
        self._reader = process.start_thread(lambda: self._read_replies(process.stdout))
        process.start_thread(lambda: self._send_requests(process))
        process.follow(process.stderr, self._take_stray_output)
        order = (str(self._script), self._arguments, seed, str(self.source.file), specials_in(spec))
        self._requests.put(pickle.dumps(order))

    def wait_ready(self, seconds: float) -> bool:
        if self.settings is not None:
            return True
        try:
            reply = self._reply(MessageKind.READY, seconds)
            if reply is None:
                return False
            settings = self._settings_for(*reply)
            self._set_version(settings)
        except (Forfeit, UsageError, OSError) as error:
            note = lfs_note(self._digests)
            raise AgentError(f"Cannot load {self.name}: {error}{note}") from error
        self.settings = settings
        return True

    def ask(self, observation: Observation) -> None:
        self._busy_at = ""
        self._console.begin_decision()
        self._requests.put(pickle.dumps(observation))

    def answer(self, seconds: float) -> Answer | None:
        reply = self._reply(MessageKind.ACTION, seconds)
        if reply is None:
            return None
        action, shown, taken, origin, told = reply
        if action is None:
            action = _InvalidAction(shown)
        action = tuple(action) if isinstance(action, list) else action
        self.last_origin = printable(origin)
        return Answer(action, taken, self.last_origin, self._console.masked_thought(told))

    def printed(self) -> list[Printed]:
        return self._console.take()

    def current_line(self) -> str:
        return self._busy_at or printable(self._script.name)

    def close(self) -> None:
        if self._process is not None:
            self._requests.put(None)
            self._process.close()
            self._process = None
            self._console.end_lines()
        self._end_file_log()

    def _settings_for(self, declared: Any) -> ViewSettings:
        """`declared` is the script's `VIEW`."""
        settings = default_view(self._spec).changed_by_user(declared, self._manifest.view)
        Layout(self._spec, settings, 0)
        return settings

    def _reply(self, expected: MessageKind, seconds: float) -> Any:
        assert self._process is not None
        try:
            reply = self._replies.get(timeout=seconds)
        except queue.Empty:
            if self._process.exit_code() is None:
                return None
            # A process that the script started may be keeping the pipe open.
            self._process.kill()
            self._reader.join(_FINAL_OUTPUT_SECONDS)
            reply = None if self._replies.empty() else self._replies.get()
        if self._console.flood:
            text = f"Printed more than {self._console.flood}. Print less, or write to a file."
            raise Forfeit("illegal", located(self.current_line(), text))
        if reply is None:
            raise self._crash()
        kind, parts = reply
        if kind is MessageKind.FAILED:
            summary, report = map(self._console.masked, parts)
            lines = map(printable, report.splitlines())
            raise Forfeit("crash", printable(summary), "\n".join(lines))
        if kind is not expected:
            raise Forfeit("illegal", located(self.current_line(), "Wrote into Kumite's own pipe."))
        return parts

    def _crash(self) -> Forfeit:
        assert self._process is not None
        code, log = self._process.exit_code(_FINAL_OUTPUT_SECONDS), self._process.log
        self.close()
        cause = "stopped answering" if code is None else exit_text(code)
        # After a fault in compiled code, Python's last words name the line.
        last_words = log.text().partition("most recent call first")
        places = (
            f"{Path(file).name}, line {line}"
            for file, line in _FATAL_PLACE.findall(last_words[2])
            if Path(file).is_relative_to(self._script.parent)
        )
        place = printable(next(places, self.current_line()))
        return Forfeit("crash", located(place, f"The script's process {cause}."))

    def _read_replies(self, pipe: IO[bytes]) -> None:
        try:
            for message in read_messages(pipe, _LONGEST_MESSAGE):
                self._sort(MessageKind(int.from_bytes(message[:1])), message[1:])
                if self._console.flood:
                    break
        except ValueError:
            self._replies.put((MessageKind.GARBLED, None))
        self._replies.put(None)

    def _sort(self, kind: MessageKind, payload: bytes) -> None:
        if kind is MessageKind.STDOUT:
            self._console.write("stdout", payload)
        elif kind is MessageKind.STDERR:
            self._console.write("stderr", payload)
        elif kind is MessageKind.BUSY_AT:
            self._busy_at = printable(payload.decode(errors="replace"))
        else:
            self._console.end_lines()
            self._replies.put((kind, parse_json(payload)))

    def _take_stray_output(self, data: bytes) -> None:
        """Gets what compiled code and child processes write, past Python's own streams."""
        if not self._console.flood:
            self._console.write("stderr", data)
            if self._console.flood:
                self._replies.put(None)

    def _send_requests(self, process: ChildProcess) -> None:
        with suppress(OSError):  # a dead script is noticed by its replies
            while request := self._requests.get():
                process.send(request)


def default_view(spec: GameSpec) -> ViewSettings:
    """Shows the state, or the picture for a game whose state is unknown."""
    has_state = any(field.group != "hidden" for field in spec.fields)
    return SCRIPT_VIEW if has_state else SCRIPT_VIEW.changed({"frame_shape": (0, 0, 0)})


def specials_in(spec: GameSpec) -> SpecialTable:
    return {
        character.name: [(script_name(move.name), move.role) for move in specials_of(character)]
        for character in spec.characters
    }
