import csv
import json
import os
import subprocess

import av
import numpy as np
import pytest
from PIL import Image
from support.playing import KUMITE, play
from support.stored import add_match

from kumite.replays.playback import Playback
from kumite.replays.store import Store


@pytest.fixture
def picture():
    """Of the last frame of match 1."""
    with Store() as store:
        play("brawler", "cpu:3", store, max_frames=300)
        with Playback(store.replay(1)) as playback:
            return playback.frame(299).picture


@pytest.mark.qt
def test_overlays_are_drawn_with_no_display(picture, tmp_path):
    bare = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "QT_QPA_PLATFORM"}
    command = [*KUMITE, "replay", "export", "1", tmp_path / "a.mp4", "--frames", "270-"]
    subprocess.run(command, env=bare, check=True)
    with av.open(str(tmp_path / "a.mp4")) as container:
        frames = [each.to_ndarray(format="rgb24") for each in container.decode(video=0)]
        assert len(frames) == 30 and len(container.streams.audio) == 1
    (height, width, _), band = frames[-1].shape, frames[-1][-50:].astype(int)
    assert height > 448 and width > 768
    for seat_colour in ((0x4C, 0xB8, 0xFF), (0xFF, 0x9F, 0x43)):
        assert (np.abs(band - seat_colour).max(axis=2) < 30).sum() > 100  # its stick


def test_export_then_import_elsewhere(kumite, picture, tmp_path, monkeypatch):
    kumite("replay", "export", 1, tmp_path / "a.png", "--no-overlays", "--scale", 1)
    assert np.array_equal(Image.open(tmp_path / "a.png"), picture)
    path = tmp_path / "m [b].kumite"
    written = json.loads(kumite("replay", "export", 1, path, "--json").out)
    assert written == {"id": 1, "file": str(path), "bytes": path.stat().st_size}
    original = json.loads(kumite("replay", "list", "--json").out)[0]
    monkeypatch.setenv("KUMITE_HOME", str(tmp_path / "elsewhere"))
    printed = kumite("replay", "import", tmp_path / "a.png", path, "--json", code=1)
    assert json.loads(printed.out) == original | {"new": True} and "neither" in printed.err
    assert "Already here as match 1" in kumite("replay", "import", path).out
    kumite("replay", "verify", 1)


def test_wrong_usage_is_explained(kumite, picture, tmp_path):
    for name, more, words in (
        ("a.mov", (), "Valid: .mp4, .gif, .png, .kumite"),
        ("a.gif", ("--frames", "soon"), "such as 600-900"),
        ("a.gif", ("--frames", "20-10"), "frames 0 to 299"),
        ("a.png", ("--frame", "300"), "frames 0 to 299"),
    ):
        command = ("replay", "export", 1, tmp_path / name, "--no-overlays", *more)
        assert words in kumite(*command, code=2).err
    assert "Did you mean 'opponent'" in kumite("stats", "--by", "oponent", code=2).err


def test_stats_split_and_go_to_a_spreadsheet(kumite, tmp_path):
    with Store() as store:
        for winner in (0, 0, 0, 1):
            add_match(store, "=[b]x", "b", winner)
    assert "=[b]x  b         3     1       0      75%       30 to 95%" in (
        kumite("stats", "--by", "Opponent").out
    )
    kumite("stats", "--by", "side", "--csv", tmp_path / "s.csv")
    with (tmp_path / "s.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["agent"], row["side"], row["win_rate"]) for row in csv.DictReader(file)]
    assert rows == [("'=[b]x", "P1", "0.75"), ("b", "P2", "0.25")]
