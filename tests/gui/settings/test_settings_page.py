import json
from pathlib import Path

import pytest
from support.player import begin, click, hold_still, next_frame, settle, tap

from kumite.engine import pad
from kumite.gui.settings.page import Slot
from kumite.gui.settings_file import Settings, SettingsFile


@pytest.fixture
def path(home):
    home.mkdir(exist_ok=True)
    return home / "settings.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_saved_by_any_editor_reads_and_keeps_unknown_keys(path, encoding):
    path.write_bytes('{\r\n"volume": 12,\r\n"later": "Zoë"\r\n}\r\n'.encode(encoding))
    file = SettingsFile()
    assert (file.values.volume, file.problem, file.save()) == (12, "", "")
    assert json.loads(path.read_bytes())["later"] == "Zoë"


@pytest.mark.parametrize(
    "content", [b"", b'{"volume": 1', b"[]", b"\xff\xfe\x00", b"[" * 99_999], ids=len
)
def test_a_damaged_file_is_set_aside_once(path, content):
    path.write_bytes(content)
    file = SettingsFile()
    assert file.values == Settings() and "damaged" in file.problem
    assert path.with_name("settings.damaged.json").read_bytes() == content
    assert SettingsFile().problem == ""


def test_a_file_in_utf16_is_to_be_saved_as_utf8(path):
    path.write_text('{"volume": 12}', encoding="utf-16")
    assert "Save it as UTF-8" in SettingsFile().problem


def test_a_wrong_value_costs_only_itself(path):
    path.write_text('{"volume": 900, "muted": true, "keys": [["W"], []]}')
    file = SettingsFile()
    assert file.values == Settings(muted=True) and "keys, volume" in file.problem


def test_a_newer_file_is_used_and_never_written(path):
    path.write_text(content := '{"version": 99, "volume": 5, "keys": "another form"}')
    file = SettingsFile()
    file.save()
    assert file.values.volume == 5 and "newer" in file.problem
    assert path.read_text() == content


def test_the_first_versions_file_still_reads(path):
    path.write_bytes(
        sample := (Path(__file__).parents[1] / "formats" / "settings-1.json").read_bytes()
    )
    file = SettingsFile()
    assert (file.problem, file.values.model_extra) == ("", {})
    assert file.values.model_dump(mode="json").items() >= json.loads(sample).items()


def test_a_failed_save_is_reported(path):
    file = SettingsFile()
    path.mkdir()
    assert "Cannot save" in file.save()
    assert list(path.parent.iterdir()) == [path]


def test_the_window_opens_on_damaged_settings_and_says_so(path, open_window):
    path.write_text("{")
    assert "settings.damaged.json" in open_window().banner.text()


@pytest.mark.medium
def test_rebinding_swaps_refuses_shortcuts_and_lasts(qtbot, open_window):
    window = open_window()
    page = window.open_page("Settings")
    settle(window)
    click(page.slots[Slot("keys", 0, 4)])
    tap(window, "F11")
    assert "shortcuts" in page.advice.text() and not window.isFullScreen()
    tap(window, "U")
    assert page.slots[Slot("keys", 1, 4)].text() == "R"
    page.sliders["Music"].setValue(15)
    window.close()

    window = open_window()
    assert window.context.settings.track_volumes["music"] == 15
    fight = begin(qtbot, window.open_page("Play"), "human", "human")
    hold_still(qtbot, fight)
    tap(window, "U")
    scene = next_frame(qtbot, fight)
    assert scene.row["pad"].tolist() == [pad.button(0), 0] and scene.seats[0].keys[4] == "U"
