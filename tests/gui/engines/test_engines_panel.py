"""The Engines panel, the window that watches an engine, and the Play page's choice of one."""

from contextlib import closing

import psutil
import pytest
from support.engines import RawClient, gone
from support.images import use_images, wheels
from support.player import WAIT_MS, click

from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.launchers import instances
from kumite.engine.remote.launchers.connecting import start_engine
from kumite.engine.remote.launchers.engine import EngineConfig
from kumite.gui.engines.panel import EnginesPanel
from kumite.gui.engines.spectator import SpectatorWindow
from kumite.gui.widgets.confirm_dialog import ConfirmDialog
from kumite.gui.widgets.task import end_tasks
from kumite.replays.record import Ending
from kumite.system.containers.daemon import docker_client


@pytest.fixture
def panel(window):
    panel = EnginesPanel(window.context)
    panel.show()
    yield panel
    panel.shut_down()
    panel.close()
    assert end_tasks(10)


@pytest.fixture
def engine(nothing_left_running):
    with start_engine("process", EngineConfig("<b>a test</b>")) as engine:
        engine.wait_ready()
        yield engine


def state(panel):
    return [(status.engine.address, status.state) for status in panel.table.items if status.engine]


@pytest.mark.medium
def test_an_engine_is_listed_watched_and_stopped(qtbot, engine, panel):
    qtbot.waitUntil(lambda: state(panel) == [(engine.address, "Idle")], timeout=WAIT_MS)
    assert "Ready for any game" in panel.log.toPlainText()
    process = psutil.Process(panel.table.current().engine.pid)
    click(panel.watch_button)
    watcher = panel.findChild(SpectatorWindow)
    with closing(RawClient(engine.address)) as raw:
        raw.init()
        raw.reset((wire.P1,), difficulty=1)

        def shown():
            if raw.step((5, 0)).info.game_states[wire.episode_done]:
                raw.reset((wire.P1,), difficulty=1)
            return watcher.viewer.scene is not None and "frames/s" in state(panel)[0][1]

        qtbot.waitUntil(shown, timeout=WAIT_MS)
    assert [seat.name for seat in watcher.viewer.scene.seats] == ["Agent", "CPU level 1"]
    assert "Opened Dojo" in panel.log.toPlainText()
    assert panel.table.current().memory > 2**20
    panel.stop()
    if question := panel.findChild(ConfirmDialog):  # its game may be open still
        question.accept()
    qtbot.waitUntil(lambda: gone(process) and bool(watcher.banner.text()), timeout=WAIT_MS)
    assert "has stopped" in watcher.banner.text()
    qtbot.waitUntil(lambda: state(panel) == [], timeout=WAIT_MS)


@pytest.mark.medium
def test_an_attached_engine_is_offered_for_matches_until_it_is_forgotten(
    qtbot, engine, panel, play
):
    panel.address.setText("nonsense")
    panel.attach()
    assert "HOST:PORT" in panel.banner.text()
    address = engine.address.replace("127.0.0.1", "localhost")
    panel.address.setText(address)
    panel.attach()
    qtbot.waitUntil(lambda: (address, "Idle") in state(panel), timeout=WAIT_MS)
    play.lobby.lineup.choose_engine(address)
    assert play.lobby.lineup.request().engine == address
    panel.table.view.selectRow(1)
    click(panel.forget_button)
    assert play.lobby.lineup.request().engine == "inprocess"


@pytest.mark.slow
def test_the_image_is_built_with_its_log(qtbot, monkeypatch, request, tmp_path):
    use_images(monkeypatch)
    name = f"kumite-test-panel:{tmp_path.parent.name}"
    monkeypatch.setenv("KUMITE_ENGINE_IMAGE", name)
    monkeypatch.setenv("KUMITE_WHEELS", str(wheels()))
    panel = request.getfixturevalue("panel")
    qtbot.waitUntil(lambda: "not built yet" in panel.image_note.text(), timeout=WAIT_MS)
    click(panel.build_button)
    assert panel.progress.isVisible()
    assert panel.work_in_progress()
    qtbot.waitUntil(lambda: "is built" in panel.image_note.text(), timeout=240_000)
    with closing(docker_client()) as docker:
        docker.api.remove_image(name)
    assert "Step 1/" in panel.log.toPlainText()


@pytest.mark.medium
def test_a_match_runs_on_the_chosen_engine_and_stopping_that_ends_it(qtbot, play):
    choices = play.lobby.engines
    choices.setCurrentIndex(choices.findData("process"))
    choices.activated.emit(choices.currentIndex())
    click(play.lobby.start_button)
    qtbot.waitUntil(lambda: play.fight.viewer.scene is not None, timeout=WAIT_MS)
    instances.stop(*instances.running())
    qtbot.waitUntil(lambda: play.fight.match.record is not None, timeout=WAIT_MS)
    assert play.fight.match.record.result.ending is Ending.ENGINE_ERROR
    qtbot.waitUntil(lambda: not instances.running(), timeout=WAIT_MS)
