"""An engine in a child process."""

import os
from subprocess import STDOUT

from kumite.engine.remote.launchers.engine import Engine
from kumite.engine.remote.launchers.instances import RunningEngine
from kumite.engine.remote.serving.host import MODULE
from kumite.engine.remote.transport.addresses import TOKEN_VARIABLE
from kumite.errors import EngineError
from kumite.system.child_process import ChildProcess
from kumite.system.processes import module_command

_CLOSING_SECONDS = 2  # in which it removes its emulators' folders


class ProcessEngine(Engine):
    name = "The engine's process"

    def _start(self) -> None:
        folders = [*map(str, self._config.roms), os.environ.get("KUMITE_ROMS", "")]
        variables = {
            "KUMITE_ROMS": os.pathsep.join(folders),
            "PYTHONIOENCODING": "utf-8",
            TOKEN_VARIABLE: "",
        }
        command = module_command(MODULE, *self._config.arguments)
        try:
            self._process = process = ChildProcess(
                command, variables, stderr=STDOUT, grace=_CLOSING_SECONDS
            )
        except OSError as error:
            raise EngineError(f"Cannot start the engine's process: {error.strerror}.") from error
        self._cleanup.callback(process.close)
        process.start_thread(lambda: self._read(process.stdout))

    def _instance(self) -> RunningEngine:
        return RunningEngine(
            self._listening, "process", self._config.purpose, pid=self._process.pid
        )
