"""Where the window stood and which page it showed, kept from one start to the next."""

from contextlib import suppress

from pydantic import BaseModel, ValidationError
from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QWidget

from kumite.home import home

_FILE = "window.json"


class _Placement(BaseModel):
    version: int = 1
    geometry: str = ""  # Qt's own record, which copes with a screen that has gone
    page: str = ""


def restore(window: QWidget) -> str | None:
    """Returns the page's title, which may be none that exists, or None on a first start."""
    try:
        stored = _Placement.model_validate_json((home() / _FILE).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        return ""
    window.restoreGeometry(QByteArray.fromBase64(stored.geometry.encode()))
    # Full screen hides the side bar, which nobody expects of an app that has just started.
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
    return stored.page


def remember(window: QWidget, page: str) -> None:
    geometry = bytes(window.saveGeometry().toBase64().data()).decode()
    with suppress(OSError):
        (home() / _FILE).write_bytes(
            _Placement(geometry=geometry, page=page).model_dump_json().encode()
        )
