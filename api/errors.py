"""Errors that are shown to users as they are: each names its cause and the fix."""

import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

_MOST_NAMES = 64
_ESCAPES = {
    "\a": ("a bell character", "a"),
    "\b": ("a backspace", "b"),
    "\f": ("a form feed", "f"),
    "\n": ("a line break", "n"),
    "\r": ("a carriage return", "r"),
    "\t": ("a tab", "t"),
    "\v": ("a vertical tab", "v"),
}


class KumiteError(Exception):
    """The base of every error that Kumite explains. Commands exit with 1."""


class UsageError(KumiteError, ValueError):
    """A wrong argument, setting or name. Commands exit with 2."""


class EngineError(KumiteError):
    """A game could not start, or stopped answering."""


class ContractError(KumiteError):
    """A game breaks a rule of the `Game` contract."""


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
    cause = invisible_cause(given) if isinstance(given, str) else ""
    listed = ", ".join(names[:_MOST_NAMES]) or "none"
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return UsageError(f"Unknown {kind} {given!r}.{cause}{hint} Valid: {listed}{more}.")


def invisible_cause(text: str, subject: str = "It") -> str:
    """A sentence, after a space, that names what cannot be seen in `text`. Empty if all can be."""
    if not text.isprintable():
        character = next(each for each in text if not each.isprintable())
        if character in _ESCAPES:
            name, letter = _ESCAPES[character]
            return (
                f" {subject} holds {name}, which is what \\{letter} means between double quotes. "
                "In a path, write / in place of \\."
            )
        name = unicodedata.name(character, "character that cannot be shown").lower()
        return f" {subject} holds a {name} (U+{ord(character):04X}). Type it again without that."
    if text.endswith(" "):
        return f" {subject} ends with a space."
    if text.startswith(" "):
        return f" {subject} starts with a space."
    return ""
