"""A hub's videos and its broadcast, of a match that is cut short to keep them quick."""

import os
import subprocess

import pytest
from support.browser import Browser
from support.hubs import Server
from support.playing import KUMITE, play, wait_until
from support.rtmp import Decoded

from kumite.replays.store import Store

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900), pytest.mark.shared_server]

FRAMES = 60


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("hub"), videos_mb=1)
    with Store(server.registry.files.store_path) as store:
        play("brawler", "cpu:8", store, max_frames=FRAMES)
        with store.file.writing() as database:
            database.execute("UPDATE matches SET ending = 'time', winner = 0, rated = 1")
    with server:
        yield server


@pytest.mark.qt
def test_a_video_is_made_when_it_is_played_and_pushes_out_the_oldest(server, tmp_path):
    media = server.registry.files.folder / "media"
    (stale := media / "99.mp4").write_bytes(bytes(2**20))
    os.utime(stale, (0, 0))
    with Browser(tmp_path / "profile") as browser:
        browser.visit(f"{server.address}/matches/1.html")
        assert not (media / "1.mp4").exists()
        browser.value("video = document.querySelector('video'); video.muted = true; video.play()")
        wait_until(lambda: browser.value("video.currentTime > 0.2"), 600)
        assert browser.value("video.duration") == pytest.approx(FRAMES / 60, abs=0.2)
        assert (
            browser.reported("Runtime.exceptionThrown") == browser.reported("Log.entryAdded") == []
        )
    made = (media / "1.mp4").stat().st_ino
    part = server.call("/media/1.mp4", headers={"Range": "bytes=0-99"})
    assert (part.status_code, len(part.content)) == (206, 100)
    assert (media / "1.mp4").stat().st_ino == made and not stale.exists()
    assert server.call("/media/1-1.png").status_code == 404
    assert "no overlays" not in server.said and "Cannot make" not in server.said


def test_a_broadcast_to_a_file(server, tmp_path):
    options = ("--to", tmp_path / "cup.mp4", "--count", "1", "--quality", "360p")
    said = subprocess.check_output([*KUMITE, "broadcast", "hub", *options], env=server.variables)
    assert b"Showing match 1: brawler against cpu:8" in said
    video = Decoded(tmp_path / "cup.mp4")
    assert video.codecs == ["aac", "h264"]
    assert video.times[-1] > 15  # with its cards
