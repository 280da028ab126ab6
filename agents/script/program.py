"""Runs a program with its own loop as Python would, but seeded, and with its files logged.

python -m kumite.agents.script.program SEED SCRIPT [ARGUMENT]...
"""

import os
import sys
from types import ModuleType

from kumite.agents.script.seeding import seed_everything
from kumite.agents.script.tracing import trace_files


def main() -> None:
    seed, *sys.argv = sys.argv[1:]
    script = sys.argv[0]
    trace_files(script)
    seed_everything(int(seed))
    sys.path.insert(0, os.path.dirname(script))
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = script
    with open(script, "rb") as file:
        code = compile(file.read(), script, "exec", dont_inherit=True)
    exec(code, vars(module))


if __name__ == "__main__":
    main()
