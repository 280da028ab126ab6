"""Takes the paths of this machine out of text that is meant for other people."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from kumite.system.home import home_path

_HIDDEN = "…"
_ROOT = r"(?:/|[A-Za-z]:[\\/]+|\\{2,})"
_WORD = r"""[^\s\\/"'<>|:,;()\[\]{}]+"""
_NAME = rf"{_WORD}(?:'{_WORD})?"
# Between quotes a folder can have any name. Elsewhere, it has a few words at most.
_QUOTED_FOLDERS = re.compile(
    rf"""(?<="){_ROOT}[^"\s][^"\n]*[\\/](?=[^"\n]*")|(?<='){_ROOT}[^'\s][^'\n]*[\\/](?=[^'\n]*')"""
)
_FOLDERS = re.compile(
    rf"(?:file://|(?<![\w/\\.)\]~{_HIDDEN}])){_ROOT}(?:{_NAME}(?: {_NAME}){{0,3}}[\\/]+)+"
)


def absolute_path(text: str) -> PurePath | None:
    """Reads an absolute path of any system, since a match may have been imported from one."""
    paths = PurePosixPath(text), PureWindowsPath(text)
    return next((path for path in paths if path.is_absolute()), None)


def path_remover(sources: Iterable[str] = ()) -> Callable[[str], str]:
    """Returns a function that turns `/home/ann/bots/rush.py` into `…/rush.py`, wherever it stands.

    The folders of the agents' `sources` and of the user are found whatever their names.
    """
    folders = {str(path.parent) for path in filter(None, map(absolute_path, sources))}
    for folder in (os.path.expanduser("~"), home_path(), tempfile.gettempdir(), sys.prefix):  # noqa: PTH111
        folders |= {str(Path(folder).absolute()), str(Path(folder).resolve())}
    spellings = {
        spelling
        for folder in folders
        if len(PureWindowsPath(folder).parts) > 1
        for spelling in (folder, repr(folder)[1:-1], folder.replace("\\", "/"))
    }
    known = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    within = rf"(?:[\\/]+{_NAME}(?: {_NAME}){{0,3}}(?=[\\/]))*"
    known_folders = re.compile(rf"(?<![\w.])(?:{known})(?![\w-]){within}")

    def remove(text: str) -> str:
        text = _QUOTED_FOLDERS.sub(f"{_HIDDEN}/", text)
        return _FOLDERS.sub(f"{_HIDDEN}/", known_folders.sub(_HIDDEN, text))

    return remove
