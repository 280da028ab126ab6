"""Starts a script's process so that neither it nor its children can outlive the app."""

import signal
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from subprocess import PIPE

from kumite.system.child_process import ChildProcess
from kumite.system.processes import ONE_THREAD, module_command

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
from kumite.agents.script.HOST import main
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
REPEATABLE = {"PYTHONHASHSEED": "0", **ONE_THREAD}


def host_command(python: str | None = None, host: str = "host") -> list[str]:
    """Returns the command that runs a host from this package, in this Python or another."""
    if python is None:
        return module_command(f"kumite.agents.script.{host}")
    package = Path(__file__).parents[2] / "__init__.py"
    installed_in = metadata.distribution("kumite").locate_file("")
    return [python, "-c", _GUEST_START.replace("HOST", host), str(package), str(installed_in)]


def program_command(python: str | None, seed: int, script: Path, arguments: list[str]) -> list[str]:
    """Returns the command that runs a program through `kumite.agents.script.program`."""
    words = [str(seed), str(script), *arguments]
    if python is None:
        return module_command("kumite.agents.script.program", *words)
    return [python, "-c", _GUEST_PROGRAM, str(Path(__file__).parents[2]), *words]


def exit_text(code: int) -> str:
    if code < 0:
        return f"was ended by signal {-code} ({signal.strsignal(-code)})"
    return f"exited with code {code}"


def start_agent(
    command: Sequence[str], variables: Mapping[str, str], folder: Path | None = None
) -> ChildProcess:
    return ChildProcess(command, {**REPEATABLE, **variables}, folder, stderr=PIPE, untrusted=True)
