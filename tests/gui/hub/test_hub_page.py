"""The Hub page, against a real hub whose one match was played beforehand."""

import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from support.agents import use_memory_keyring
from support.hubs import Server
from support.playing import play, write_script
from support.results import HTML

from kumite.gui.studio.takeover import TakeoverDialog
from kumite.hub.client import login
from kumite.hub.client.connection import Hub
from kumite.matches.branch import BranchPoint
from kumite.replays.store import Store

LONG = {"timeout": 120_000}

pytestmark = pytest.mark.shared_server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """As a hostile hub could, it names a script on this machine as one player's source."""
    folder = tmp_path_factory.mktemp("hub")
    server = Server(folder, name=HTML, cpu_levels=[], upload_mb=1)
    server.ran = folder / "ran"
    code = f"open({str(server.ran)!r}, 'w')\ndef act(observation):\n    return 0, 0\n"
    server.script = write_script(folder, code, "trap.py")
    with Store(server.registry.files.store_path) as store:
        play(server.script, "cpu:8", store)
    server.ran.unlink()
    with server:
        yield server


@pytest.fixture
def ring(monkeypatch):
    return use_memory_keyring(monkeypatch)


def fill_in(qtbot, form, **fields):
    for name, text in fields.items():
        getattr(form, name).setText(text)
    qtbot.keyClick(form.focusWidget() or form, Qt.Key.Key_Return)


def test_logging_in_submitting_and_reading_the_log(server, ring, window, qtbot, tmp_path):
    page, token = window.open_page("Hub"), server.registry.new_token("ann")
    form = page.log_in()
    fill_in(qtbot, form, address=server.address, token="kumite_wrong")
    qtbot.waitUntil(lambda: "wrong, or has been revoked" in form.banner.text(), **LONG)
    assert login.saved_hub() is None
    fill_in(qtbot, form, token=token)
    qtbot.waitUntil(lambda: f"{HTML}  ·  as ann" in page.where.text(), **LONG)
    assert list(ring.kept.values()) == [token]

    form = page.submit()
    fill_in(qtbot, form, spec="brawler")
    qtbot.waitUntil(lambda: "is built in" in form.banner.text(), **LONG)
    (broken := tmp_path / "broken.tar").write_bytes(b"no image" * 100)
    fill_in(qtbot, form, spec=str(broken), name=HTML)
    qtbot.waitUntil(lambda: [e.name for e in page.entries.table.items] == [HTML], **LONG)
    server.wait_for(page.entries.table.items[0].id, "rejected")
    page.refresh()
    qtbot.waitUntil(lambda: "image is damaged" in page.entries.log.toPlainText(), **LONG)
    assert page.entries.table.current().state == "rejected"

    page.log_out()
    qtbot.waitUntil(lambda: page.hub is None, **LONG)
    assert (ring.kept, page.entries.log.toPlainText()) == ({}, "")


def test_a_hubs_match_opens_in_the_studio_and_its_source_is_never_run(server, window, qtbot):
    login.remember(Hub(server.address))
    page = window.open_page("Hub")
    board, matches = page.leaderboard.table, page.matches.table
    qtbot.waitUntil(lambda: [row.agent for row in board.items] == ["cpu:8", "trap"], **LONG)
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: bool(matches.items), **LONG)
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: not page.isVisible(), **LONG)
    qtbot.waitUntil(window.open_page("Replays").player.isVisible, **LONG)

    replay = window.context.store().replay(1)
    source = replay.record.players[0].source
    assert replay.record.imported and source.endswith(server.script.name)
    dialog = TakeoverDialog(window.context, BranchPoint(replay, 10), (), window)
    offered = {seat.itemData(n) for seat in dialog.seats for n in range(seat.count())}
    assert "brawler" in offered and not {source, str(server.script)} & offered
    assert not server.ran.exists()


def test_a_revoked_token_and_a_hub_that_is_gone_are_explained(server, ring, open_window, qtbot):
    login.remember(server.entrant("eve"))
    server.registry.revoke("eve")
    page = open_window().open_page("Hub")
    qtbot.waitUntil(lambda: "revoked" in page.notice.text(), **LONG)
    qtbot.waitUntil(lambda: bool(page.leaderboard.table.items), **LONG)
    login.remember(Hub(f"{server.address}/nowhere"))
    page = open_window().open_page("Hub")
    qtbot.waitUntil(lambda: "does not answer as a hub" in page.banner.text(), **LONG)


@pytest.mark.medium
def test_the_client_needs_no_extra():
    modules = "kumite.gui.hub.page, kumite.cli.main, kumite.hub.playlist, kumite.hub.registry"
    code = f"import sys, {modules}; assert not {{'starlette', 'uvicorn'}} & {{*sys.modules}}"
    subprocess.run([sys.executable, "-c", code], check=True)
