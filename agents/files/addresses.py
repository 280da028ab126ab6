"""The address of a source in a manifest, in each form that DIAMBRA takes."""

import re
from typing import Literal, NamedTuple, Self
from urllib.parse import unquote

_FORM = re.compile(r"(git\+)?(https?)(\+(?:un)?zip)?(://.+)", re.IGNORECASE | re.DOTALL)
_LOGIN = re.compile(r"(?<=://)([^/]*)@")
_ONLY_PLACES = re.compile(r"(\{\{[^{}]*\}\})+")


class SourceAddress(NamedTuple):
    kind: Literal["file", "archive", "repository"]
    url: str
    ref: str = ""  # a repository's branch, tag or commit

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises `ValueError` with what the address must be. That never quotes it."""
        found = _FORM.fullmatch(text)
        if found is None or (found[1] and found[3]):
            raise ValueError("must start with https://, git+https:// or https+unzip://")
        url = found[2].lower() + found[4]
        if not found[1]:
            return cls("archive" if found[3] else "file", url)
        url, _, fragment = url.partition("#")
        if fragment and not re.fullmatch("ref=[^&]+", fragment):
            raise ValueError("may end in #ref=BRANCH, and in nothing else after a #")
        return cls("repository", url, unquote(fragment.removeprefix("ref=")))


def without_login(text: str) -> str:
    """Hides a password or token that was typed into an address. A secret's name stays."""

    def hidden(login: re.Match[str]) -> str:
        user, colon, password = login[1].rpartition(":")
        return login[0] if _ONLY_PLACES.fullmatch(password) else f"{user}{colon}***@"

    return _LOGIN.sub(hidden, text, count=1)
