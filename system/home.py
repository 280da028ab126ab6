"""Where Kumite keeps things on this machine."""

import os
from pathlib import Path

import platformdirs

from kumite.errors import KumiteError
from kumite.system.files import expanded


def home_path() -> Path:
    """Returns the folder of all user data, which may not exist yet. `KUMITE_HOME` moves it."""
    chosen = os.environ.get("KUMITE_HOME")
    return expanded(chosen) if chosen else platformdirs.user_data_path("kumite", False)


def home() -> Path:
    """Returns the folder of all user data, and creates it if need be."""
    folder = home_path()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise KumiteError(
            f"Cannot use {folder} for Kumite's data: {error.strerror}. "
            "Set KUMITE_HOME to a folder that you can write to."
        ) from error
    return folder.absolute()


def log_path() -> Path:
    """Returns the window's log, which may not exist yet."""
    return home_path().absolute() / "logs" / "kumite.log"


def cache() -> Path:
    """Returns the folder of what can be made again, such as compiled code. It may not exist yet."""
    chosen = os.environ.get("KUMITE_CACHE")
    return expanded(chosen) if chosen else platformdirs.user_cache_path("kumite", False)
