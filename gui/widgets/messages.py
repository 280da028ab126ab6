"""Fits the messages that the commands also print to the window."""

import re

# A message names the window's way first, and gives the command in brackets.
_COMMAND_TOO = re.compile(r" \(`kumite [^`\n]*`\)")
_CODE = re.compile(r"`([^`\n]+)`")


def for_window(message: str) -> str:
    """Leaves out a command in brackets, and puts quotes for backticks."""
    return _CODE.sub(r"“\1”", _COMMAND_TOO.sub("", message))
