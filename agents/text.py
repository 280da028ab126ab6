"""Makes what an agent or its maker wrote safe to show."""

import re
from collections.abc import Iterable

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Makes one line, with nothing that a terminal would obey or UTF-8 would refuse."""
    return _UNPRINTABLE.sub("\ufffd", _COLOUR_CODE.sub("", text).replace("\n", " "))


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "***")
    return text


def slug(name: str) -> str:
    """Returns a short form of the name that is safe for a folder or an image."""
    return "-".join(re.findall("[a-z0-9]+", name.casefold()))[:40] or "agent"
