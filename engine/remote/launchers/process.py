"""An engine in a child process."""

import os
import subprocess
from contextlib import suppress

from kumite.engine.remote.launchers.engine import Engine
from kumite.engine.remote.launchers.roster import RunningEngine
from kumite.engine.remote.serving.host import MODULE
from kumite.engine.remote.transport.addresses import TOKEN_VARIABLE
from kumite.errors import EngineError
from kumite.system.processes import launch_of

_CLOSING_SECONDS = 2


class ProcessEngine(Engine):
    name = "The engine's process"

    def _start(self) -> None:
        folders = [*map(str, self._order.roms), os.environ.get("KUMITE_ROMS", "")]
        environment = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
        environment |= {"KUMITE_ROMS": os.pathsep.join(folders), "PYTHONIOENCODING": "utf-8"}
        command, options = launch_of(MODULE, *self._order.arguments)
        try:
            self._process = process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=environment,
                start_new_session=True,  # Ctrl-C is for whoever started it
                **options,
            )
        except OSError as error:
            raise EngineError(f"Cannot start the engine's process: {error.strerror}.") from error
        assert process.stdout
        self._cleanup.callback(self._end)
        self._follow(process.stdout)

    def _listing(self) -> RunningEngine:
        return RunningEngine(self._listening, "process", self._order.purpose, pid=self._process.pid)

    def _end(self) -> None:
        process = self._process
        assert process.stdin and process.stdout
        process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_CLOSING_SECONDS)  # it removes its emulators' folders
        process.kill()
        process.wait()
        if self._ended.wait(_CLOSING_SECONDS):
            process.stdout.close()
