import shutil
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel
from support.arcade import install_brawl
from support.boxing import boxing_rom, install_boxing
from support.player import WAIT_MS, click, press, release, settle, skip_intro, tap

from kumite.engine.registry import find_game
from kumite.games.emulated.gamefiles.catalog import game_file
from kumite.games.emulated.mapping.search import Change
from kumite.games.emulated.roms import scan
from kumite.games.emulated.roms.inspection import FileInspection
from kumite.gui.games import thumbnails
from kumite.gui.widgets.confirm_dialog import ConfirmDialog

CTRL = Qt.KeyboardModifier.ControlModifier


def settled(qtbot, page, game_id):
    """Chooses the game once the page has listed it, and returns what its card says."""

    def is_listed():
        return not page.busy and any(game.id == game_id for game in page.gallery.games)

    qtbot.waitUntil(is_listed)
    page.gallery.show_items(page.gallery.games, lambda game: game.id == game_id)
    qtbot.waitUntil(lambda: not page._describing.running)
    settle(page.window())
    return "\n".join(each.text() for each in page.card.findChildren(QLabel) if each.isVisible())


def test_a_dropped_rom_makes_its_game_ready_to_play(qtbot, window, tmp_path):
    page = window.open_page("Games")
    assert "No ROM folder holds the cartridge boxing.a26" in settled(qtbot, page, "boxing")
    assert not page.card.play.isEnabled()
    (tmp_path / "roms").mkdir()
    (tmp_path / "roms" / "umk3.zip").write_text("<html>")
    window.open_file(shutil.copy(boxing_rom(), tmp_path / "roms" / "ring & rope.bin"))
    qtbot.waitUntil(lambda: not page.busy)
    assert page.gallery.current().id == "boxing"
    assert "umk3.zip is not an archive" in settled(qtbot, page, "umk3")
    assert "Found in ring & rope.bin." in settled(qtbot, page, "boxing")
    click(page.card.play)
    assert (window.context.settings.game, page.isVisible()) == ("boxing", False)


@pytest.mark.medium
def test_any_rom_gets_a_picture_from_the_game_and_can_be_searched_for(
    qtbot, window, home, monkeypatch
):
    monkeypatch.setattr(thumbnails, "_path_of", lambda game: home / f"{game.id}.png")
    (home / "roms").mkdir()
    shutil.copy(boxing_rom().with_name("seaquest.bin"), home / "roms")
    (home / "roms" / "notes.txt").write_text("hello")
    page = window.open_page("Games")
    assert "Plays; needs a map" in settled(qtbot, page, "seaquest")
    assert "no ROM: 1 file." in page.folders.note.text()
    page.search.setText("SEA atari")
    [game] = page.gallery.games
    qtbot.waitUntil(lambda: page.thumbnails.get(game) is not None)
    sea = page.thumbnails.get(game).toImage().pixelColor(thumbnails.WIDTH // 2, 130)
    assert sea.blue() > 100 > sea.red() and (home / "seaquest.png").exists()


@pytest.mark.medium
def test_a_long_scan_leaves_the_window_running_and_can_be_cancelled(
    qtbot, window, tmp_path, monkeypatch
):
    (tmp_path / "many").mkdir()
    for number in range(10_000):
        (tmp_path / "many" / f"{number}.bin").touch()
    page = window.open_page("Games")
    settled(qtbot, page, "boxing")
    seen, go_on = [], threading.Event()

    def inspect(*given):
        seen.append(threading.current_thread())
        if len(seen) == 5000:
            go_on.wait(WAIT_MS / 1000)
        return FileInspection(given[0])

    monkeypatch.setattr(scan, "inspect", inspect)
    window.open_file(tmp_path / "many")
    qtbot.waitUntil(
        lambda: len(seen) == 5000 and " files" in page.progress.stage(), timeout=WAIT_MS
    )
    click(page.progress.cancel_button)
    go_on.set()
    qtbot.waitUntil(lambda: not page.busy, timeout=WAIT_MS)
    assert (len(seen), threading.main_thread() in seen) == (5000, False)
    assert tmp_path / "many" not in page.inventory.library.removable


@pytest.mark.medium
def test_verify_shows_each_check_and_the_new_status(qtbot, window, monkeypatch):
    install_brawl(monkeypatch)
    page = window.open_page("Games")
    assert "Matches are unrated" in settled(qtbot, page, "brawl")
    click(page.card.verify)
    text = settled(qtbot, page, "brawl")
    assert "health: It falls when hits land: from 40 to 0." in text
    assert "its matches are rated" in text


@pytest.mark.medium
def test_a_faulty_game_file_is_shown_with_its_fix_and_can_be_removed(qtbot, window, home):
    (home / "games").mkdir(parents=True, exist_ok=True)
    (home / "games" / "mine.toml").write_text('extends = "boxing"\ntitel = "<b>Mine</b>"')
    page = window.open_page("Games")
    assert "titel: Unknown key 'titel'. Did you mean 'title'?" in settled(qtbot, page, "mine")
    click(page.card.remove)
    click(page.findChild(ConfirmDialog).yes)
    qtbot.waitUntil(lambda: "mine" not in [game.id for game in page.gallery.games])


@pytest.mark.medium
def test_a_search_by_hand_finds_positions_by_key_presses_and_writes_them(qtbot, window):
    install_boxing()
    page = window.open_page("Games")
    settled(qtbot, page, "boxing")
    tap(window, "R", CTRL)
    qtbot.waitUntil(lambda: page.wizard is not None)
    wizard, frames = page.wizard, []
    click(wizard.by_hand)
    panel = wizard.search
    wizard.game.glanced.connect(frames.append)

    def wait(count):
        start = len(frames)
        qtbot.waitUntil(lambda: len(frames) >= start + count, timeout=WAIT_MS)

    for switch in ("select", "reset"):
        wait(15)
        wizard.game.tap(switch)
    wait(15)
    for seat, (start, key, change) in enumerate(((30, "D", Change.UP), (109, "Left", Change.DOWN))):
        panel.start_over()
        panel.equals.setText(str(start))
        panel.equals.returnPressed.emit()
        wait(3)
        press(window, key)
        wait(5)
        release(window, key)
        wait(3)
        click(panel.changes[change])
        wait(3)
        assert panel.table.item(0, 0).text() == f"0x{0xA0 + seat:X}"
        panel.meanings.setCurrentIndex(panel.meanings.findText(f"P{seat + 1} x"))
        panel.highest.setText("200")
        click(panel.use)
    tap(window, "Escape")
    assert "not saved yet" in wizard.banner.text()
    assert "not saved yet" in page.work_in_progress()
    tap(window, "S", CTRL)
    qtbot.waitUntil(lambda: panel.note.text().startswith("Wrote"), timeout=WAIT_MS)
    assert game_file("boxing").fields["x"].address == (0xA0, 0xA1)
    assert (find_game("boxing").spec.field("x").high, find_game("boxing").spec.rated) == (
        200,
        False,
    )
    tap(window, "Escape")
    assert "Matches are unrated" in settled(qtbot, page, "boxing")


@pytest.mark.medium
def test_a_plugged_in_game_is_listed_and_played_and_a_faulty_one_is_named(
    qtbot, example_plugin, install_package, window
):
    install_package("faulty", {"kumite.games": {"bad": "absent:Game"}})
    page = window.open_page("Games")
    assert "from the package kumite-footsies" in settled(qtbot, page, "footsies")
    assert "'bad' of the package faulty failed to load" in page.banner.text()
    assert not page.card.verify.isVisible()
    click(page.card.play)
    play = window.open_page("Play")
    qtbot.waitUntil(lambda: play.lobby.games.currentText() == "Footsies", timeout=WAIT_MS)
    click(play.lobby.start_button)
    assert skip_intro(qtbot, play.fight).viewer.scene.label("character", 1) == "Crane"
