from importlib.util import find_spec

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication
from support import require
from support.imitation import play_as_a_person, share_holding
from support.player import WAIT_MS, click, press, release, skip_intro, tap
from support.playing import play

from kumite.engine.pad import DOWN, RIGHT, button
from kumite.gui.replays.learn_dialog import LearnDialog
from kumite.training.config import TrainingConfig
from kumite.training.runs import RunState

CONTROL = Qt.KeyboardModifier.ControlModifier
LONG_MS = 600_000


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    require(find_spec("minari"), "The train extra")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))


def learn_from_all(qtbot, window, count):
    library = window.open_page("Replays").library
    qtbot.waitUntil(lambda: len(library.table.items) == count, timeout=WAIT_MS)
    library.table.view.selectAll()
    tap(window, "L", CONTROL)
    return library.findChild(LearnDialog)


def test_chosen_matches_become_a_dataset(qtbot, window):
    import minari

    play_as_a_person(window.context.store(), [RIGHT], max_frames=400)
    play("brawler", "idle", window.context.store(), max_frames=400)
    dialog = learn_from_all(qtbot, window, 2)
    players = [dialog.player.itemText(place) for place in range(dialog.player.count())]
    assert players == ["You", "Agent: brawler", "Agent: idle", "Both seats"]
    dialog.name.setText("<b>no</b>")
    dialog.write_button.click()
    qtbot.waitUntil(lambda: "letters, digits" in dialog.banner.text(), timeout=WAIT_MS)
    qtbot.waitUntil(dialog.write_button.isEnabled)
    dialog.name.setText("my walk")
    dialog.write_button.click()
    qtbot.waitUntil(lambda: bool(dialog.notice.text()), timeout=WAIT_MS)
    assert dialog.notice.text() == "Wrote kumite/my-walk-v0: 50 steps from 1 replay."
    dialog.notice.button.click()
    (episode,) = eval(QGuiApplication.clipboard().text(), {"minari": minari})
    assert episode.actions.tolist() == [[5, 0]] * 50
    dialog.reject()


def test_a_ghost_with_no_play_says_what_to_do(qtbot, window):
    page = window.open_page("Train")
    assert window.isActiveWindow(), [w for w in QApplication.topLevelWidgets() if w.isVisible()]
    tap(window, "G", CONTROL)
    qtbot.waitUntil(lambda: "Play a few matches" in page.form.banner.text(), timeout=WAIT_MS)


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("page_title", ["Train", "Replays"])
def test_one_click_trains_a_ghost(qtbot, window, page_title):
    play_as_a_person(window.context.store(), [RIGHT] * 30 + [DOWN] * 30, max_frames=900)
    if page_title == "Train":
        click(window.open_page("Train").ghost_button)
    else:
        learn_from_all(qtbot, window, 1).train_button.click()
    detail = window.open_page("Train").detail
    qtbot.waitUntil(lambda: bool(detail.snapshot), timeout=WAIT_MS)
    qtbot.waitUntil(lambda: detail.snapshot.state is not RunState.RUNNING, timeout=LONG_MS)
    assert detail.status.text() == "In your library as ghost", detail.banner.text()
    assert detail.win_rate.title.text() == "Accuracy"
    assert share_holding("ghost", RIGHT) > 0.2 < share_holding("ghost", DOWN)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_keys_pressed_in_its_seat_move_a_running_policy_toward_them(qtbot, window):
    page, sweep = window.open_page("Train"), DOWN | button(5)
    table = {"name": "pupil", "threads": 1, "checkpoint_seconds": 3, "network": {"hidden": [64]}}
    page.start(TrainingConfig.checked(table | {"ppo": {"envs": 32, "rollout": 32}}))
    correct = page.detail.correcting.button
    qtbot.waitUntil(lambda: correct.isVisible() and correct.isEnabled(), timeout=LONG_MS)
    run = page.detail.run
    click(correct)
    qtbot.waitUntil(lambda: not page.isVisible(), timeout=WAIT_MS)
    fight = skip_intro(qtbot, window.open_page("Play").fight)
    pupil = fight.match.request.players[0]

    def let_play(frames):
        until = fight.viewer.scene.frame + frames
        qtbot.waitUntil(lambda: fight.viewer.scene.frame > until, timeout=WAIT_MS)

    for _ in range(2):
        let_play(60)
        tap(window, "1")
        assert fight.match.people == {0}
        press(window, "S")
        press(window, "H")
        let_play(150)
        release(window, "S")
        release(window, "H")
        tap(window, "1")
    fight.pause()
    before = share_holding(pupil, sweep)
    with qtbot.waitSignal(fight.ended, timeout=WAIT_MS):
        fight.leave()
    qtbot.waitUntil(lambda: run.points()[-1].get("correction_accuracy", 0) > 0.8, timeout=LONG_MS)
    window.open_page("Train")
    qtbot.waitUntil(lambda: "corrections" in page.detail.status.text(), timeout=WAIT_MS)
    click(page.detail.go_button)
    qtbot.waitUntil(lambda: run.state() is RunState.STOPPED, timeout=LONG_MS)
    after = share_holding("pupil", sweep)
    print(f"It held the keys for {before:.0%} of its own frames before, and {after:.0%} after.")
    assert after > max(2 * before, 0.1)
