"""Asks for files and folders, and shows them. No dialog here blocks its caller."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QStandardPaths, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

_recent_folder: list[Path] = []


def open_on_desktop(path: Path) -> bool:
    return QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))


def ask_for_file(
    parent: QWidget, title: str, kinds: str, then: Callable[[Path], object], start: str = ""
) -> None:
    dialog = QFileDialog(parent, title, start, kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    _open(dialog, then)


def ask_for_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    _open(dialog, then)


def ask_where_to_save(
    parent: QWidget, title: str, name: str, then: Callable[[Path], object]
) -> None:
    """The chosen file ends like `name`, and the user has agreed to replace one that is there."""
    suffix = Path(name).suffix
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    folder = next(
        each for each in (*_recent_folder, Path(documents), Path.home(), Path()) if each.is_dir()
    )

    def chosen(path: Path) -> None:
        _recent_folder[:] = [path.parent]
        if path.suffix.casefold() == suffix:
            then(path)
        elif (completed := Path(f"{path}{suffix}")).exists():
            ask_where_to_save(parent, title, completed.name, then)
        else:
            then(completed)

    dialog = QFileDialog(parent, title, str(folder / name), f"{suffix[1:].upper()} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix[1:])
    _open(dialog, chosen)


def _open(dialog: QFileDialog, then: Callable[[Path], object]) -> None:
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
