"""Takes secrets and the user's name out of a report that is meant to be posted in public."""

import getpass
import os
import re
from contextlib import suppress
from pathlib import Path

MASK = "***"
_SECRET_WORD = "key|token|secret|passw|passphrase|credential|authorization|cookie"
_SECRET_VARIABLE = re.compile(rf"{_SECRET_WORD}|_(pass|pwd|pat|auth)$", re.IGNORECASE)
_SHORTEST_SECRET = 4
_RULES = tuple(
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"(?<=://)\S+@", f"{MASK}@"),  # a login
        # A path or a query may hold a key, as a stream's does.
        (r"\b((?:https?|rtmps?|wss?|srt|tcp)://[^\s/?#]+[/?#])[^\s'\"]+", rf"\1{MASK}"),
        (r"\b(bearer|basic) [\w.~+/=-]{8,}", rf"\1 {MASK}"),
        (
            rf"""((?:{_SECRET_WORD})(?:ord|d|s)?["']? ?[=:] ?)(?:"[^"\n]*"|'[^'\n]*'|\S+)""",
            rf"\1{MASK}",
        ),
        # What looks like a key: a provider's prefix, or a long run of letters with a digit.
        (r"\b(?:sk-|hf_|gh[pousr]_|AKIA)[\w-]{16,}|\b(?=[a-z_-]{0,64}\d)[\w-]{32,}", MASK),
    )
)


def redacted(text: str) -> str:
    secrets = (
        value
        for name, value in os.environ.items()
        if _SECRET_VARIABLE.search(name) and len(value) >= _SHORTEST_SECRET
    )
    for secret in sorted(secrets, key=len, reverse=True):
        for spelling in _spellings(secret):
            text = text.replace(spelling, MASK)
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return _without_the_user(text)


def _without_the_user(text: str) -> str:
    names = set()
    with suppress(RuntimeError):  # a user with no folder
        if len((folder := Path.home()).parts) > 1:
            names.add(folder.name)
            for spelling in (*_spellings(str(folder)), folder.as_posix()):
                text = re.sub(rf"{re.escape(spelling)}(?![\w-])", "~", text, flags=re.IGNORECASE)
    with suppress(OSError, KeyError, ImportError):  # or with no name
        names.add(getpass.getuser())
    for name in sorted(names, key=len, reverse=True):  # in other paths, such as /media/NAME
        in_a_path = rf"(?<=[\\/_-]){re.escape(name)}(?![^\W\d_])"
        text = re.sub(in_a_path, "USER", text, flags=re.IGNORECASE)
    return text


def _spellings(text: str) -> tuple[str, str]:
    """A traceback may quote text with its backslashes and line ends escaped."""
    return text, repr(text)[1:-1]
