"""Clears what killed commands have left in the home folder and among the temporary files."""

import tempfile
from contextlib import suppress
from pathlib import Path

from kumite.system.home import home_path
from kumite.system.scratch import clear_leftovers


def clear_all_leftovers(thoroughly: bool = False) -> None:
    """By default it looks only where large ones are made, which is quick enough for every start."""
    home = home_path()
    clear_leftovers(Path(tempfile.gettempdir()))
    clear_leftovers(home)
    patterns = ["*/", "hub/*/"]
    if thoroughly:
        patterns.append("*/*/**/")
    with suppress(OSError):
        for pattern in patterns:
            for folder in list(home.glob(pattern)):
                clear_leftovers(folder)
