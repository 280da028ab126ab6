import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel
from support.playing import play
from support.results import HTML, TITLE
from support.rtmp import Decoded, RtmpServer, seconds_received
from support.tournaments import run

from kumite.gui.broadcast.dialog import SERVER
from kumite.matches.broadcast import destination

PATIENCE = 120_000


@pytest.fixture
def page(window):
    return window.open_page("Tournaments")


@pytest.fixture
def opened(page, qtbot):
    page.open_tournament(run(page.context.store(), "cpu:8", "idle", name=TITLE).tournament.id)
    qtbot.waitUntil(lambda: page.detail.standings is not None, timeout=PATIENCE)
    return page


def shows_as_text(widget, text):
    labels = [each for each in widget.findChildren(QLabel) if text in each.text()]
    return labels and all(each.textFormat() == Qt.TextFormat.PlainText for each in labels)


def test_an_achievement_opens_at_its_frame(window, page, qtbot):
    store = page.context.store()
    match = play("cpu:8", "idle", store)
    with store.file.writing() as database:
        database.execute("UPDATE players SET name = ? WHERE kind = 'cpu'", [HTML])
    page.tabs.open("Achievements")
    panel = page.achievements
    qtbot.waitUntil(lambda: len(panel.awards.items) > 1, timeout=PATIENCE)
    panel.goals.view.selectRow([goal.id for goal in panel.goals.items].index("flawless"))
    qtbot.waitUntil(lambda: len(panel.awards.items) == 1, timeout=PATIENCE)
    (award,) = panel.awards.items
    cell = panel.awards.view.model().index(0, 0)
    assert cell.data() == HTML and "<img" not in cell.data(Qt.ItemDataRole.ToolTipRole)
    with qtbot.waitSignal(page.context.replay_wanted) as wanted:
        qtbot.keyClick(panel.awards.view, Qt.Key.Key_Return)
    assert wanted.args == [match.id, award.frame]
    qtbot.waitUntil(window.open_page("Replays").player.isVisible, timeout=PATIENCE)


def test_results_are_exported_and_a_full_folder_is_refused(opened, qtbot, tmp_path):
    dialog = opened.sharing.export_open()
    assert shows_as_text(dialog, TITLE)
    dialog.videos.setValue(0)
    dialog.write(tmp_path)
    qtbot.waitUntil(lambda: "other files" in dialog.banner.text(), timeout=PATIENCE)
    dialog.write(tmp_path / "site")
    qtbot.waitUntil(lambda: dialog.notice.text() == "Saved site", timeout=PATIENCE)
    assert json.loads((tmp_path / "site/results.json").read_text())["title"] == TITLE
    dialog.format.setCurrentText("Matches (CSV)")
    dialog.write(tmp_path / "a.csv")
    qtbot.waitUntil(lambda: dialog.notice.text() == "Saved a.csv", timeout=PATIENCE)
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "site/matches.csv").read_bytes()


@pytest.mark.medium
def test_a_broadcast_goes_on_behind_its_closed_dialog(opened, qtbot, tmp_path, monkeypatch):
    kept = []
    monkeypatch.setattr(destination.keyring, "keep_secret", lambda *secret: kept.append(secret[1]))
    opened.sharing.broadcast_button.click()
    dialog = opened.sharing.broadcast
    assert shows_as_text(dialog, TITLE)
    dialog.kind.setCurrentText(SERVER)
    dialog.start_button.click()
    assert "looks like" in dialog.banner.text() and not dialog.on_air

    server = RtmpServer(tmp_path).start()
    try:
        dialog.address.setText(server.address)
        dialog.key.setText("hush")
        dialog.quality.setCurrentIndex(0)
        dialog.start_button.click()
        qtbot.waitUntil(lambda: not dialog.preview.pixmap().isNull(), timeout=PATIENCE)
        dialog.reject()
        assert "broadcast" in opened.work_in_progress()
        qtbot.waitUntil(
            lambda: qtbot.wait(200) or seconds_received(server.recording("hush")) > 2,
            timeout=PATIENCE,
        )
        dialog.start_button.click()
        qtbot.waitUntil(lambda: not dialog.on_air, timeout=PATIENCE)
    finally:
        server.kill()
    assert Decoded(server.recording("hush")).size == (640, 360)
    assert "Live on" in dialog.log.toPlainText() and "hush" not in dialog.log.toPlainText()
    assert kept == ["hush"] and not dialog.banner.text() and not opened.work_in_progress()
