"""The interface that every executor implements."""

import traceback
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from kumite.errors import KumiteError
from kumite.system.closeable import Closeable

# Goes to a worker as an argument, and gives there the path of a shared folder.
Folder: TypeAlias = Callable[[], Path]


class Done(NamedTuple):
    key: Any
    value: Any = None
    failure: str = ""  # what the function raised, or how its worker was lost


class Executor(Closeable):
    """Use it from one thread. A submitted call comes back once, and is never retried here.

    Functions are those of importable modules, and what they take and give must pickle. A worker
    runs one call at a time, and lives on for the next.
    """

    batch_seconds = 0.0  # how long results may wait, so that several are saved together

    @property
    @abstractmethod
    def slots(self) -> int:
        """The number of calls that may run at once. A cluster can grow and shrink."""

    @abstractmethod
    def share(self, folder: Path) -> Folder:
        """Workers get this folder, or a copy of it as it is now."""

    @abstractmethod
    def submit(self, key: object, function: Callable[..., object], *arguments: object) -> None:
        """Starts a call. It needs a free slot."""

    @abstractmethod
    def collect(self, seconds: float) -> list[Done]:
        """Waits up to this long for a call to end, and gives all that have."""

    @abstractmethod
    def close(self) -> None:
        """Ends the calls that are out. Closing twice is fine."""


def attempt(function: Callable[..., object], *arguments: object) -> tuple[object, str]:
    """Runs in a worker, and returns the value and the failure for a `Done`."""
    try:
        return function(*arguments), ""
    except KumiteError as error:
        return None, str(error) or type(error).__name__
    except Exception:
        return None, traceback.format_exc().strip()
