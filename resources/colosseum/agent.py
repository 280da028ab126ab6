"""Plays written.txt, which a language model wrote and nobody has checked.

That file is not named .py, and this one loads it only within Kumite's sandbox, so that it never
runs with your own rights by accident.
"""

import sys
from importlib import machinery, util
from pathlib import Path

if Path(__file__).parent != Path("/sources"):
    sys.exit("A language model wrote this agent, and it plays only in the sandbox.")

_loader = machinery.SourceFileLoader("written", "/sources/written.txt")
_spec = machinery.ModuleSpec("written", _loader)
_written = sys.modules["written"] = util.module_from_spec(_spec)
_loader.exec_module(_written)

act = getattr(_written, "act", None)
VIEW = getattr(_written, "VIEW", {})
