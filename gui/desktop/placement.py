"""Keeps the window's position and open page from one start to the next."""

from contextlib import suppress

from pydantic import BaseModel, ValidationError
from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QWidget

from kumite.errors import KumiteError
from kumite.system.files import write_whole
from kumite.system.home import home

_FILE = "window.json"
_VERSION = 1


class _Placement(BaseModel):
    version: int = _VERSION
    geometry: str = ""  # Qt's own record, which copes with a screen that has gone
    page: str = ""


def restore(window: QWidget) -> str | None:
    """Restores the position. Returns the last page's title, or None on a first start."""
    if (stored := _stored()) is None:
        return None
    if stored.version > _VERSION:
        return ""
    window.restoreGeometry(QByteArray.fromBase64(stored.geometry.encode()))
    # Full screen hides the side bar, which nobody expects of an app that has just started.
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
    return stored.page


def remember(window: QWidget, page: str) -> None:
    geometry = bytes(window.saveGeometry().toBase64().data()).decode()
    if (_stored() or _Placement()).version <= _VERSION:
        with suppress(KumiteError):
            text = _Placement(geometry=geometry, page=page).model_dump_json()
            write_whole(home() / _FILE, text, durable=False)


def _stored() -> _Placement | None:
    try:
        return _Placement.model_validate_json((home() / _FILE).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        return _Placement()
