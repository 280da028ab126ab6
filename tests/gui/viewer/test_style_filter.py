import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog
from support.player import WAIT_MS, begin, hold_still, tap
from support.playing import play as play_match
from support.styles import negative_model

from kumite.engine.style import Style
from kumite.gui.settings_file import SettingsFile


def middle(viewer):
    image = viewer.grab().toImage()
    return np.array(image.pixelColor(image.rect().center()).getRgb()[:3])


def wait_for_colour(qtbot, viewer, colour):
    qtbot.waitUntil(lambda: bool(np.abs(middle(viewer) - colour).max() <= 2), timeout=WAIT_MS)


@pytest.mark.medium
def test_a_style_is_chosen_switched_and_remembered_for_replays(qtbot, open_window, tmp_path):
    window, model = open_window(), negative_model(tmp_path / "R&B négatif.onnx")
    fight = begin(qtbot, window.open_page("Play"), "idle", "idle")
    hold_still(qtbot, fight)
    plain = middle(fight.viewer)
    tap(window, "F9")
    dialog = fight.findChild(QFileDialog)
    assert dialog.isVisible() and not fight.style_filter.switch.isChecked()
    dialog.fileSelected.emit(str(model))
    dialog.reject()
    wait_for_colour(qtbot, fight.viewer, 255 - plain)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    for colour in (plain, 255 - plain):
        tap(window, "F9")
        wait_for_colour(qtbot, fight.viewer, colour)
    assert fight.style_filter.switch.text() == "Style: R&&B négatif"
    window.close()

    window = open_window()
    record = play_match("idle", "idle", window.context.store(), max_frames=20)
    window.context.replay_wanted.emit(record.id, 10)
    viewer = window.open_page("Replays").player.viewer
    qtbot.waitUntil(lambda: viewer.scene is not None and viewer.scene.frame == 10, timeout=WAIT_MS)
    qtbot.waitUntil(
        lambda: np.array_equal(viewer.filter(viewer.scene).picture, 255 - viewer.scene.picture),
        timeout=WAIT_MS,
    )
    tap(window, "F9", Qt.KeyboardModifier.ShiftModifier)
    assert window.open_page("Replays").findChild(QFileDialog).selectedFiles() == [str(model)]


def test_a_model_that_hangs_stalls_neither_the_fight_nor_the_window(
    qtbot, play, tmp_path, monkeypatch
):
    go_on, calls, paint = threading.Event(), [], Style.__call__

    def slowly(style, picture):
        calls.append(1)
        go_on.wait()
        return paint(style, picture)

    monkeypatch.setattr(Style, "__call__", slowly)
    fight, frames = begin(qtbot, play, "random", "random"), set()
    fight.style_filter.choose(str(negative_model(tmp_path / "slow.onnx")))
    try:
        qtbot.waitUntil(lambda: bool(calls), timeout=WAIT_MS)
        fight.viewer.painted.connect(lambda scene: frames.add(scene.frame))
        qtbot.waitUntil(lambda: len(frames) > 20, timeout=WAIT_MS)
        hold_still(qtbot, fight)
        assert len(calls) == 1
    finally:
        go_on.set()
    viewer = fight.viewer
    qtbot.waitUntil(
        lambda: np.array_equal(viewer.filter(viewer.scene).picture, 255 - viewer.scene.picture),
        timeout=WAIT_MS,
    )
    viewer.repaint()
    qtbot.waitUntil(lambda: fight.style_filter._task is None)
    assert len(calls) == 2  # it skipped to the newest, and then rested


def test_a_wrong_file_is_explained_in_place_and_forgotten(qtbot, play, tmp_path):
    fight = begin(qtbot, play, "idle", "idle")
    (wrong := tmp_path / "notes.onnx").write_text("hello")
    fight.style_filter.choose(str(wrong))
    qtbot.waitUntil(fight.banner.isVisible, timeout=WAIT_MS)
    assert "notes.onnx will not do as a style" in fight.banner.text()
    assert not fight.style_filter.switch.isChecked() and not SettingsFile().values.style_model
