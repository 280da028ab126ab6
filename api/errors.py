"""Errors that are shown to users as they are: each names its cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class KumiteError(Exception):
    """The base of every error that Kumite explains. Commands exit with 1."""


class UsageError(KumiteError, ValueError):
    """A wrong argument, setting or name. Commands exit with 2."""


class EngineError(KumiteError):
    """A game could not start, or stopped answering."""


class AgentError(KumiteError):
    """An agent could not be loaded."""


class StoreError(KumiteError):
    """The match store could not be read or written."""


def unknown(kind: str, given: object, valid: Iterable[object]) -> UsageError:
    """The error for a name that is not among the valid ones, with the nearest as a hint."""
    names = [str(name) for name in valid]
    by_folded_name = {name.casefold(): name for name in names}
    nearest = get_close_matches(str(given).casefold(), by_folded_name, n=1)
    hint = f" Did you mean {by_folded_name[nearest[0]]!r}?" if nearest else ""
    return UsageError(f"Unknown {kind} {given!r}.{hint} Valid: {', '.join(names) or 'none'}.")
