"""Asks where to save."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget

_recent_folder: list[Path] = []


def ask_where_to_save(
    parent: QWidget, title: str, name: str, then: Callable[[Path], object]
) -> None:
    """The chosen file ends like `name`, and the user has agreed to replace one that is there."""
    suffix = Path(name).suffix
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    folder = next(
        each for each in (*_recent_folder, Path(documents), Path.home(), Path()) if each.is_dir()
    )

    def chosen(text: str) -> None:
        path = Path(text)
        _recent_folder[:] = [path.parent]
        if path.suffix.casefold() == suffix:
            then(path)
        elif (completed := Path(text + suffix)).exists():
            ask_where_to_save(parent, title, completed.name, then)
        else:
            then(completed)

    dialog = QFileDialog(parent, title, str(folder / name), f"{suffix[1:].upper()} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix[1:])
    dialog.fileSelected.connect(chosen)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
