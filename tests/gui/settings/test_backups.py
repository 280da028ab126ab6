import threading
from datetime import datetime

import pytest
from support.playing import play

from kumite.gui.app import restored_window
from kumite.gui.settings import backups
from kumite.replays.backup.saving import back_up
from kumite.replays.store import Store


@pytest.fixture
def backup(qtbot, window, tmp_path):
    """Made in the window, with one match and the volume at 35. Both change afterwards."""
    page, path = window.open_page("Settings"), tmp_path / "a.kumite-backup"
    play("cpu:8", "idle", window.context.store())
    page.sliders["Master"].setValue(35)
    page.backups.back_up(path)
    qtbot.waitUntil(lambda: page.backups.notice.text() == "Saved a.kumite-backup.")
    play("cpu:8", "idle", window.context.store())
    page.sliders["Master"].setValue(80)
    return path


def reopened(qtbot, window, backup):
    window.open_file(backup)
    window.findChild(backups.RestoreDialog).restore_button.click()
    qtbot.waitUntil(window.isHidden)
    window.deleteLater = lambda: None  # the fixture does that
    new = restored_window(window)
    qtbot.addWidget(new)
    return new, new.open_page("Settings").backups


def test_a_backup_is_made_and_restored(qtbot, window, backup):
    new, card = reopened(qtbot, window, backup)
    assert "before-restore-" in card.notice.text() and new.isVisible()
    assert (new.context.store().count(), new.context.settings.volume) == (1, 35)


def test_the_question_says_when_the_backup_was_made_and_what_it_holds(qtbot, window, backup):
    window.open_file(backup)
    question = window.findChild(backups.RestoreDialog)
    qtbot.waitUntil(lambda: question.holds.text() == "1 match, settings")
    made = datetime.fromisoformat(question.made.text())
    assert made.timestamp() == pytest.approx(backup.stat().st_mtime, abs=120)


@pytest.mark.medium
def test_with_another_kumite_open_the_window_comes_back_as_it_was(qtbot, window, backup, home):
    with Store():
        new, card = reopened(qtbot, window, backup)
    assert "Another Kumite" in card.banner.text() and not list(home.glob(".kumite-*"))
    assert (new.context.store().count(), new.context.settings.volume) == (2, 80)


def test_a_damaged_one_is_explained_and_the_window_stays(qtbot, window, backup):
    backup.write_bytes(backup.read_bytes()[:-9])
    window.open_file(backup)
    question = window.findChild(backups.RestoreDialog)
    qtbot.waitUntil(lambda: "Nothing was changed" in question.banner.text())
    question.restore_button.click()
    qtbot.waitUntil(lambda: "Nothing was changed" in question.banner.text())
    assert window.isVisible() and window.to_restore is None


def test_a_backup_shows_its_progress_and_can_be_cancelled(qtbot, window, tmp_path, monkeypatch):
    go_on, card = threading.Event(), window.open_page("Settings").backups

    def slowly(path, report):
        back_up(path, lambda *stage: (report(*stage), go_on.wait()))

    monkeypatch.setattr(backups, "back_up", slowly)
    (tmp_path / "out").mkdir()
    card.back_up(tmp_path / "out" / "a.kumite-backup")
    qtbot.waitUntil(lambda: card.progress.stage() == "Copying the matches")
    card.progress.cancel_button.click()
    go_on.set()
    qtbot.waitUntil(card.backup_button.isEnabled)
    assert not list((tmp_path / "out").iterdir()) and not card.notice.text()
