"""Boxing against a second emulator and its own picture, and emulators that fail."""

import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import ale_py
import numpy as np
import psutil
import pytest
from support.boxing import EMULATORS, boxing_rom, install_boxing
from support.playing import is_running, wait_until

from kumite.engine.registry import find_game, open_game, reopen_game
from kumite.engine.rows import Finish, Phase
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.view import SCRIPT_VIEW, View
from kumite.errors import EngineError
from kumite.games.emulated import child
from kumite.games.emulated.libretro import cores
from kumite.games.emulated.mame import program

BOXER = Path(__file__).parents[3] / "examples" / "bots" / "boxer.py"


@pytest.fixture(params=EMULATORS)
def game(request, monkeypatch):
    install_boxing(monkeypatch, request.param)
    with open_game("boxing") as game:
        game.reset(Setup())
        yield game


def box(game, seat):
    """The example agent against a seat that does nothing. Yields after every decision."""
    act, view = runpy.run_path(BOXER)["act"], View(game.spec, SCRIPT_VIEW, seat)
    view.start(game.state(), game, 0)
    while game.state()["phase"] != Phase.OVER:
        if view.due:
            view.act(act(view.observe()))
        view.take(game.advance((0, view.pad) if seat else (view.pad, 0), view.frames_ahead), game)
        yield game.state()


@pytest.mark.medium
@pytest.mark.parametrize("seat", [0, 1])
def test_an_agent_that_walks_in_and_punches_beats_an_idle_one(game, seat):
    *_, last = box(game, seat)
    assert (last["winner"], last["finish"]) == (seat, Finish.KNOCKOUT)
    assert (last["points"][seat], last["points"][1 - seat]) == (100, 0)


def glyphs(picture):
    """The ink of the two scores and of the clock, whatever the emulator's palette."""
    parts = (picture[4:13, 16:80], picture[4:13, 80:144], picture[16:25, 40:120])
    return [(part != part[0, 0]).any(axis=2).tobytes() for part in parts]


def test_the_fields_agree_with_ale_and_with_the_picture(game):
    """Given the same bytes of RAM, ALE must report the same score and draw the same digits."""
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    ale = ale_py.ALEInterface()
    ale.loadROM(str(boxing_rom()))
    game.reset(Setup(seed=1, seats=(SeatSetup(), SeatSetup(cpu=1))))
    ales_lead, compared, previous = 0, set(), game.state()
    for row, _ in zip(box(game, 0), range(250), strict=False):
        steady = all((row[name] == previous[name]).all() for name in ("points", "timer"))
        previous, memory, picture = row, game.memory(), game.picture()
        for address in (*range(0x10, 0x14), *range(0x20, 0x24)):
            ale.setRAM(address, memory[address])
        ales_lead += ale.act(0) + ale.act(0)
        if not steady or bytes(ale.getRAM()[0x10:0x14]) != memory[0x10:0x14]:
            continue
        assert ales_lead == row["points"][0] - row["points"][1]
        assert glyphs(picture) == glyphs(ale.getScreenRGB())
        compared.add((int(row["timer"]), *row["points"].tolist()))
        ring = picture[36:177, 24:136].astype(int)
        for seat, ink in enumerate((ring.min(axis=2) > 200, ring.max(axis=2) < 20)):
            rows, columns = np.nonzero(ink)
            assert abs((rows.min() + rows.max()) / 2 - row["y"][seat] - 25) <= 5, "a punch knocks 4"
            assert abs(np.median(columns) - row["x"][seat] + 14) <= 8
    assert all(len(set(values)) > 4 for values in zip(*compared, strict=True))
    assert min(compared)[0] in (94, 95), "1,500 frames are 25 seconds"


@pytest.mark.skipif(sys.platform != "linux", reason="writes through /proc")
def test_a_dead_emulator_is_an_engine_error_with_its_last_output(game):
    Path(f"/proc/{game.machine.child.process.pid}/fd/2").write_text("its last words\n")
    game.machine.child.process.kill()
    for _ in range(2):
        with pytest.raises(EngineError, match=r"stopped with exit code[\s\S]*its last words"):
            game.advance((0, 0), 1)
    assert not game.machine.child.folder.exists()


def test_a_hung_emulator_is_stopped(game, monkeypatch):
    monkeypatch.setattr(child, "ANSWER_SECONDS", 0.25)
    psutil.Process(game.machine.child.process.pid).suspend()
    with pytest.raises(EngineError, match=r"did not answer within 0.25 s"):
        game.advance((0, 0), 1)
    assert game.machine.child.process.exit_code() is not None


def test_a_killed_app_leaves_not_even_a_hung_emulator(game):
    script = (
        "from kumite.engine.registry import open_game; game = open_game('boxing');"
        "print(game.machine.child.process.pid, game.machine.child.folder, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as app:
        pid, folder = app.stdout.readline().strip().split(" ", 1)
        emulator = psutil.Process(int(pid))
        emulator.suspend()
        app.kill()
    wait_until(lambda: not is_running(emulator.pid) and not Path(folder).exists())


def test_a_picture_that_came_with_its_frames_is_the_one_that_mame_shows(monkeypatch):
    install_boxing(monkeypatch, "mame")
    with open_game("boxing") as game:
        game.reset(Setup())
        machine, right = game.machine, game.machine.bits["p1.right"]
        first = machine.picture()
        machine.run(right, 20)
        came_along, asked_for = machine.picture(), machine.picture()
        assert np.array_equal(came_along, asked_for) and not np.array_equal(came_along, first)
        machine.run(right, 20)
        game.memory()  # takes the picture's place in the bulk file
        assert np.array_equal(machine.picture(), machine.picture())


@pytest.mark.medium
def test_mame_is_blind_to_the_users_settings(tmp_path, monkeypatch):
    (tmp_path / ".mame").mkdir()
    (tmp_path / ".mame" / "mame.ini").write_text("seconds_to_run 1\nsnapsize 10x10\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    install_boxing(monkeypatch, "mame")
    with open_game("boxing") as game:
        game.reset(Setup())
        assert len(game.advance((0, 0), 100)) == 100
        assert game.machine.picture().shape[1] > 100
    assert [path.name for path in (tmp_path / ".mame").iterdir()] == ["mame.ini"]


def test_a_file_that_is_no_core_is_an_engine_error(home, monkeypatch):
    install_boxing(monkeypatch, "libretro")
    (home / "cores").mkdir()
    for suffix in (".so", ".dll", ".dylib"):
        (home / "cores" / f"stella_libretro{suffix}").write_text("not a library")
    monkeypatch.setattr(cores, "_folders", iter)  # or another core would stand in
    with pytest.raises(EngineError, match=r"The core stella_libretro.\w+ failed"):
        open_game("boxing")


@pytest.mark.parametrize(
    ("system", "step"), [("linux", "apt install"), ("darwin", "brew"), ("win32", "mamedev.org")]
)
def test_a_missing_mame_gets_the_install_steps(monkeypatch, system, step):
    monkeypatch.delenv("KUMITE_MAME", raising=False)
    monkeypatch.setattr(program.shutil, "which", lambda *_: None)
    with monkeypatch.context() as patch, pytest.raises(EngineError, match=step):
        patch.setattr(sys, "platform", system)
        program.find_mame("")
    assert "MAME was not found" in find_game("umk3").problem


@pytest.mark.medium
def test_a_replay_reopens_its_own_emulator_or_says_what_it_needs(game, home, monkeypatch):
    stored = game.spec
    monkeypatch.setenv("KUMITE_EMULATOR", ({*EMULATORS} - {stored.emulation.emulator}).pop())
    with reopen_game(stored) as again:
        assert again.spec == stored
    with pytest.raises(EngineError, match="is another revision"):
        reopen_game(replace(stored, emulation=replace(stored.emulation, rom="0" * 40)))
    (home / "roms" / "boxing.bin").unlink()
    needs = rf"needs Boxing \(ROM 14b9cd91188c\) on {stored.emulation.version}.*No ROM folder"
    with pytest.raises(EngineError, match=needs):
        reopen_game(stored)
