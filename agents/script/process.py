"""Starts a script's process so that neither it nor its children can outlive the app."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from kumite.system import descendants
from kumite.system.processes import NO_CONSOLE, ProcessGuard, launch_of

# Lends another Python this package alone: the libraries beside it are built for this one.
_GUEST_START = """
import sys
if sys.version_info < (3, 10):
    sys.exit("This agent needs Python 3.10 or newer, not " + sys.version.split()[0] + ".")
from importlib import util
sys.path[:] = filter(None, sys.path)
sys.dont_write_bytecode = True
spec = util.spec_from_file_location("kumite", sys.argv[1])
sys.modules["kumite"] = util.module_from_spec(spec)
class Metadata:  # Kumite finds its games through its own entry points
    folder = sys.argv.pop(2)
    def find_spec(self, *_):
        return None
    def find_distributions(self, context):
        from importlib.machinery import PathFinder
        own = type(context)(name="kumite", path=[self.folder])
        return PathFinder.find_distributions(own) if context.name in (None, "kumite") else ()
sys.meta_path.append(Metadata())
spec.loader.exec_module(sys.modules["kumite"])
from kumite.agents.script.host import main
main()
"""
# A program may have a Kumite of its own, so this one is gone again before the program starts.
_GUEST_PROGRAM = """
import sys, types
sys.path[:] = filter(None, sys.path)
sys.dont_write_bytecode = True
sys.modules["kumite"] = types.ModuleType("kumite")
sys.modules["kumite"].__path__ = [sys.argv.pop(1)]
from kumite.agents.script.program import main
for name in [name for name in sys.modules if name.partition(".")[0] == "kumite"]:
    del sys.modules[name]
main()
"""
# With these, an agent plays alike in a match, a tournament and a container. The installed app's
# Python has this hash seed built in, and the order of a sum depends on the number of threads.
REPEATABLE = {
    "PYTHONHASHSEED": "0",
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
}


def host_command(python: str | None = None) -> list[str]:
    """The command that runs `kumite.agents.script.host.main`, in this Python or another."""
    if python is None:
        return launch_of("kumite.agents.script.host").command
    package = Path(__file__).parents[2] / "__init__.py"
    installed_in = metadata.distribution("kumite").locate_file("")
    return [python, "-c", _GUEST_START, str(package), str(installed_in)]


def program_command(python: str | None, seed: int, script: Path, arguments: list[str]) -> list[str]:
    """The command that runs a program through `kumite.agents.script.program`."""
    words = [str(seed), str(script), *arguments]
    if python is None:
        return launch_of("kumite.agents.script.program", *words).command
    return [python, "-c", _GUEST_PROGRAM, str(Path(__file__).parents[2]), *words]


def exit_text(code: int) -> str:
    if code < 0:
        return f"was ended by signal {-code} ({signal.strsignal(-code)})"
    return f"exited with code {code}"


class HostProcess:
    def __init__(
        self,
        command: Sequence[str],
        variables: Mapping[str, str],
        folder: Path | None = None,
    ) -> None:
        mark = descendants.new_mark()
        self._process = process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | REPEATABLE | {**variables, descendants.VARIABLE: str(mark)},
            start_new_session=True,
            creationflags=NO_CONSOLE,
        )
        assert process.stdin and process.stdout and process.stderr
        self.requests, self.replies = process.stdin, process.stdout
        self.stray_output = process.stderr
        try:
            self._leash: ProcessGuard | None = ProcessGuard(process.pid, mark=mark)
        except OSError:
            with process:
                process.kill()
            raise

    def exit_code(self, seconds: float) -> int | None:
        """None if it still runs after that long."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(seconds) if seconds else self._process.poll()
        return None

    def wait(self) -> int:
        return self._process.wait()

    def kill(self) -> None:
        if self._leash is not None:
            self._leash.pull()
            self._leash = None
            self._process.kill()
            self._process.wait()
