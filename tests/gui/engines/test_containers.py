"""The Containers panel, with real Docker."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from PySide6.QtWidgets import QLabel
from support.agents import agent_folder, containers
from support.images import use_images
from support.player import click, settle
from support.playing import runner_for

from kumite.agents.library import adding
from kumite.gui.widgets.confirm_dialog import ConfirmDialog
from kumite.replays.record import Ending
from kumite.system.containers import images
from kumite.system.containers.daemon import docker_client
from kumite.system.containers.logs import add_to_log, read_log, remove_log
from kumite.system.containers.state import image_state

BOT = "print('<b>hello</b>', flush=True)\ndef act(observation): return 0, 0"


def open_panel(window):
    page = window.open_page("Agents")
    settle(window)
    click(page.tabs.buttons["Containers"])
    return page.engines


@pytest.mark.medium
@pytest.mark.timeout(900)
def test_a_matchs_containers_are_listed_and_stop_asks_first(qtbot, monkeypatch, window, tmp_path):
    use_images(monkeypatch)
    command = [
        "sh",
        "-c",
        'echo "$0" >/tmp/a.py; python3 -m kumite.agents.seat.play /tmp/a.py',
        BOT,
    ]
    adding.add(
        str(agent_folder(tmp_path / "rush", image=images.engine_image(), command=command)), {}
    )
    limits = {"timeout": 120, "start_timeout": 600}
    runner = runner_for("rush", "idle", speed=1, engine="docker", watched=True, **limits)
    panel = open_panel(window)
    with ThreadPoolExecutor() as pool:
        match = pool.submit(runner.run)
        try:
            qtbot.waitUntil(lambda: runner.frames_played > 0 or match.done())
            qtbot.waitUntil(lambda: [bool(s.warning) for s in panel.table.items] == [True] * 3)
            qtbot.waitUntil(lambda: bool(panel.table.items[2].log))
            engine, link, agent = panel.table.items
            assert {each.container for each in panel.table.items} == {c["Id"] for c in containers()}
            assert (link.title, agent.title, agent.state) == ("Link to rush", "rush", "Running")
            assert min(
                engine.memory, agent.memory
            ) > link.memory > 2**20 and "Opened Dojo" in "".join(engine.log)
            panel.table.view.selectRow(2)
            qtbot.waitUntil(lambda: "<b>hello</b>" in panel.log.toPlainText())
            click(panel.stop_button)
            question = panel.findChild(ConfirmDialog)
            assert any("forfeit" in each.text() for each in question.findChildren(QLabel))
            assert len(containers()) == 3
            question.yes.click()
            qtbot.waitUntil(match.done)
        finally:
            runner.abort()
    assert (match.result().result.ending, match.result().result.winner) == (Ending.FORFEIT_CRASH, 1)
    qtbot.waitUntil(lambda: not panel.table.items)
    assert read_log(agent.container) == ()


@pytest.mark.medium
def test_an_image_from_other_sources_or_another_version_is_flagged(qtbot, monkeypatch, window):
    use_images(monkeypatch)
    name = f"kumite-test-{uuid.uuid4().hex}"
    with closing(docker_client()) as client:
        for tag, digest in (("now", images.sources_digest()), ("old", "other")):
            recipe = {"Dockerfile": f"FROM scratch\nENV NAME={name}".encode()}
            images.build_image(
                client, recipe, f"{name}:{tag}", {}, labels={images.SOURCES_LABEL: digest}
            )
        try:
            for tag, is_outdated in (("now", False), ("next", True), ("old", True)):
                monkeypatch.setenv("KUMITE_ENGINE_IMAGE", f"{name}:{tag}")
                assert image_state().is_outdated == is_outdated
            panel = open_panel(window)
            qtbot.waitUntil(lambda: "older than this Kumite" in panel.image_note.text())
            assert panel.build_button.text() == "Rebuild image"
        finally:
            for tag in ("now", "old"):
                client.api.remove_image(f"{name}:{tag}")


def test_a_log_keeps_its_newest_lines_and_stays_small():
    name = uuid.uuid4().hex
    for number in range(300):
        add_to_log(name, [f"{number:1000}"])
    lines = read_log(name)
    remove_log(name)
    assert len(lines) < 100 and [int(line) for line in lines[-2:]] == [298, 299]
