import av
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog
from support.beeper import Beeper
from support.player import WAIT_MS, click, tap
from support.playing import play
from support.stored import add_match

from kumite.gui.replays.export_dialog import ExportDialog
from kumite.gui.replays.library.dialogs import CleanUpDialog, TagDialog
from kumite.gui.widgets import table
from kumite.gui.widgets.basics import select
from kumite.replays.sharing.exporting import Export, export
from kumite.replays.store import Store

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def store(window):
    return window.context.store()


@pytest.fixture
def library(qtbot, window, store):
    for name, days in (("bob", 50), ("<b>cy</b>", 40), ("ann", 0)):
        add_match(store, name, "idle", days_ago=days)
    library = window.open_page("Replays").library
    shows(qtbot, library, [3, 2, 1])
    return library


def shows(qtbot, library, expected, field="id"):
    qtbot.waitUntil(lambda: [getattr(each, field) for each in library.table.items] == expected)


def choose(choices, text):
    choices.setCurrentIndex(choices.findText(text))
    choices.activated.emit(choices.currentIndex())


def drop(window, *paths):
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(path) for path in paths])
    how = Qt.DropAction.CopyAction, files, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), *how))


def test_star_tag_filter_and_sort(qtbot, window, library):
    view = library.table.view
    star = view.visualRect(view.model().index(2, 0)).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=star)
    shows(qtbot, library, [False, False, True], "starred")
    tap(window, "Up", Qt.KeyboardModifier.ShiftModifier)
    tap(window, "T")
    dialog = library.findChild(TagDialog)
    QTest.keyClicks(dialog.text, "Close, <i>x\r")
    shows(qtbot, library, [(), ("<i>x", "close"), ("<i>x", "close")], "tags")
    assert [each.id for each in library.table.selected()] == [2, 1]
    qtbot.waitUntil(lambda: library.table.kind.findText("Tag: close") > 0)
    for text, expected in (("Tag: close", [2, 1]), ("Starred", [1]), ("All matches", [3, 2, 1])):
        choose(library.table.kind, text)
        shows(qtbot, library, expected)
    for expected in ([2, 3, 1], [1, 3, 2]):
        view.horizontalHeader().sectionClicked.emit(4)
        shows(qtbot, library, expected)


def test_typing_in_the_search_box_stars_and_deletes_nothing(qtbot, window, library, store):
    tap(window, "F", CONTROL)
    for key in ("S", "T", "Delete"):
        tap(window, key)
    shows(qtbot, library, [])
    assert library.table.search.text() == "st" and not library.findChild(TagDialog)
    assert [each.starred for each in store.matches()] == [False] * 3


def test_delete_undo_and_restore(qtbot, window, library):
    tap(window, "Down")
    tap(window, "Delete")
    shows(qtbot, library, [3, 1])
    assert library.notice.text() == "Deleted match 2." and library.table.current().id == 1
    tap(window, "A", CONTROL)
    tap(window, "Delete")
    shows(qtbot, library, [])
    tap(window, "Z", CONTROL)
    shows(qtbot, library, [3, 1])
    choose(library.table.kind, "Deleted")
    shows(qtbot, library, [2])
    library.delete.trigger()
    shows(qtbot, library, [])
    choose(library.table.kind, "All matches")
    shows(qtbot, library, [3, 2, 1])


def test_a_change_far_down_the_list_keeps_the_place(qtbot, window, store, monkeypatch):
    monkeypatch.setattr(table, "PAGE_ROWS", 20)
    for _ in range(50):
        add_match(store, "a", "b")
    library = window.open_page("Replays").library
    view = library.table.view
    qtbot.waitUntil(lambda: view.scrollToBottom() or len(library.table.items) == 50)
    for _ in range(45):
        tap(window, "Down")
    place = view.verticalScrollBar().value()
    tap(window, "S")
    shows(qtbot, library, [row == 45 for row in range(50)], "starred")
    assert view.verticalScrollBar().value() == place > 20 and library.table.current().starred


def test_the_clean_up_says_what_it_takes_and_spares_the_starred(qtbot, window, library, store):
    tap(window, "PageDown")
    tap(window, "S")
    shows(qtbot, library, [False, False, True], "starred")
    library.clean_up.trigger()
    dialog = library.findChild(CleanUpDialog)
    qtbot.waitUntil(lambda: "the frames of 1 match," in dialog.preview.text())
    dialog.keep_results.setChecked(False)
    qtbot.waitUntil(lambda: "removes 1 match," in dialog.preview.text())
    dialog.go.click()
    shows(qtbot, library, [3, 1])
    assert library.notice.text().startswith("Freed")


def test_dropped_files_are_imported_and_a_lone_one_opens(qtbot, window, tmp_path):
    with Store(tmp_path / "other.db") as other:
        for name in ("a", "b"):
            replay = other.replay(play("random", "idle", other, Beeper(30)).id)
            export(other, replay, Export(tmp_path / f"{name}.kumite"))
    (tmp_path / "cut.kumite").write_bytes((tmp_path / "a.kumite").read_bytes()[:99])
    drop(window, *(tmp_path / f"{name}.kumite" for name in ("a", "cut", "b", "a")))
    page = window.open_page("Replays")
    shows(qtbot, page.library, [2, 1])
    qtbot.waitUntil(lambda: page.library.notice.text() == "Imported 2 matches; 1 already here")
    assert "cut off" in page.banner.text()
    drop(window, tmp_path / "b.kumite")
    qtbot.waitUntil(lambda: page.player.viewer.scene is not None, timeout=WAIT_MS)
    assert page.player.isVisible() and page.player.viewer.scene.picture.shape == (48, 64, 3)


@pytest.mark.medium
def test_the_export_dialog_writes_each_format(qtbot, window, store, tmp_path):
    play("brawler", "cpu:3", store, max_frames=200)
    library = window.open_page("Replays").library
    shows(qtbot, library, [1])
    tap(window, "E", CONTROL)
    qtbot.waitUntil(lambda: library.findChild(ExportDialog) is not None)
    dialog = library.findChild(ExportDialog)
    dialog.first.setValue(170)
    for suffix in (".mp4", ".gif", ".png", ".kumite"):
        select(dialog.format, suffix)
        dialog.overlays.setChecked(suffix != ".png")
        click(dialog.export_button)
        (asking,) = (each for each in dialog.findChildren(QFileDialog) if each.isVisible())
        asking.fileSelected.emit(str(tmp_path / "v1.5"))
        asking.reject()
        qtbot.waitUntil(
            lambda suffix=suffix: f"v1.5{suffix}" in dialog.notice.text(), timeout=WAIT_MS
        )
        qtbot.waitUntil(dialog.export_button.isEnabled)
    with av.open(str(tmp_path / "v1.5.mp4")) as video:
        assert video.streams.video[0].frames == 30 and video.streams.video[0].width > 768
    assert Image.open(tmp_path / "v1.5.png").size == (768, 448)
    dialog.write(tmp_path / "nowhere" / "a.kumite")
    qtbot.waitUntil(lambda: "Cannot write" in dialog.banner.text())
    select(dialog.format, ".mp4")
    dialog.first.setValue(0)
    dialog.write(tmp_path / "cancelled.mp4")
    dialog.reject()
    window.close()
    assert not [*tmp_path.glob("cancelled*"), *tmp_path.glob(".*part")]
