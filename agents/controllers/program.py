"""A script with its own loop, in a process of its own."""

import re
from functools import partial
from pathlib import Path

from kumite.agents.controller import Forfeit
from kumite.agents.controllers.external import ExternalAgent
from kumite.agents.script.process import exit_text, program_command, start_agent
from kumite.agents.text import printable
from kumite.errors import AgentError
from kumite.system.child_process import ChildProcess

_PLACE = re.compile(r'^  File "(.+)", line (\d+)', re.MULTILINE)
_ERROR = re.compile(r"^[\w.]*(?:Error|Exception)\b.*", re.MULTILINE)
_FINAL_OUTPUT_SECONDS = 0.5
_NO_ENVIRONMENT = "has no function named act, so it ran as a program, which must call reset"


class ProgramAgent(ExternalAgent):
    _process: ChildProcess | None = None

    def current_line(self) -> str:
        return printable(self.source.file.name)

    def stop_waiting(self, seconds: float) -> None:
        raise AgentError(
            f"Cannot load {self.name}: {self.current_line()} {_NO_ENVIRONMENT} on the environment "
            f"that `make` gives it. It has not after {seconds:g} s."
        )

    def _start(self, port: int) -> None:
        script = self.source.file
        command = program_command(
            self.source.python(), self._channel.seed, script, self._manifest.args
        )
        variables = self._environment(port) | self._begin_file_log()
        try:
            self._process = process = start_agent(command, variables, script.parent)
        except OSError as error:
            raise AgentError(f"Cannot start {command[0]} for {self.name}: {error}.") from error
        process.end_input()
        process.follow(process.stdout, partial(self._on_output, "stdout"))
        errors = process.follow(process.stderr, partial(self._on_output, "stderr"))

        def watch() -> None:
            code = process.wait()
            errors.join(_FINAL_OUTPUT_SECONDS)
            self._channel.fail(Forfeit("crash", self._cause(code, process.log.text())))

        self._in_background(watch)

    def _stop(self) -> None:
        if self._process is not None:
            self._process.close()

    def _cause(self, code: int, errors: str) -> str:
        """Python's traceback, where there is one, names the user's line and the error."""
        text = self._console.masked(errors).rpartition("Traceback (most recent call last)")[2]
        places = [
            f"{Path(file).name}, line {line}"
            for file, line in _PLACE.findall(text)
            if Path(file).is_relative_to(self.source.file.parent) and "-packages" not in file
        ]
        if code and places and (error := _ERROR.search(text)):
            return printable(f"{places[-1]}: {error[0].strip()}")[:500]
        if self._channel.request is None:
            return f"{self.current_line()} {_NO_ENVIRONMENT}, but {exit_text(code)} before that."
        return f"{self.current_line()}: The program {exit_text(code)} in mid-match."
