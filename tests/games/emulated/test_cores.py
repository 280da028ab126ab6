"""Debian's cores, a core with a new one's demands, and cores that refuse a ROM or are missing."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import support
from support import arcade, require
from support.cartridges import NES, PROGRAMS

from kumite.engine.registry import open_game, reopen_game
from kumite.engine.setup import Setup
from kumite.errors import EngineError
from kumite.games.emulated.gamefiles.editing import change_game
from kumite.games.emulated.library import find_listing
from kumite.games.emulated.libretro import cores

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these need Linux's cores")


def add_rom(home, data=NES, suffix=".nes"):
    (home / "roms").mkdir(parents=True, exist_ok=True)
    (home / "roms" / f"small{suffix}").write_bytes(data)


def build_core(home, name="fceumm", options=67, refuses=False):
    require(shutil.which("cc"), "A C compiler")
    source = Path(support.__file__).with_name("picky_core.c")
    (home / "cores").mkdir(exist_ok=True)
    flags = ["-shared", "-fPIC", f"-DOPTIONS={options}", f"-DREFUSES={int(refuses)}"]
    subprocess.run(["cc", *flags, "-o", home / "cores" / f"{name}_libretro.so", source], check=True)


@pytest.mark.parametrize(("console", "core"), [("NES", "Nestopia"), ("Game Boy", "Gambatte")])
def test_a_found_cartridge_runs_on_debians_core(home, monkeypatch, console, core):
    monkeypatch.setattr(cores, "package_folder", lambda: None)
    require(any(Path("/usr/lib").glob(f"*/libretro/{core.lower()}_libretro.so")), core)
    data, suffix, address = PROGRAMS[console]
    add_rom(home, data, suffix)
    listing = find_listing("small" if console == "NES" else "small_boy")
    assert listing.program.is_relative_to("/usr/lib")
    with open_game(listing.file.id) as game:
        assert game.spec.emulation.version.startswith(core)
        game.reset(Setup())
        assert len(game.advance((0, 0), 60)) == 60
        assert game.memory()[address - listing.file.ram.start] == 0x5A
        assert game.picture().shape == (game.spec.height, game.spec.width, 3)
        assert len(game.machine.sound(60)) > 30_000
        game.load(game.save())


@pytest.mark.medium
@pytest.mark.parametrize("interface", [53, 54, 67, 68])
def test_a_core_gets_files_and_its_default_option_through_the_newer_interfaces(home, interface):
    add_rom(home)
    build_core(home, options=interface)
    with open_game("small") as game:
        assert game.memory()[:5] == b"bell\0"


def test_a_core_gets_its_own_options_and_its_sound_survives_a_long_run(home):
    add_rom(home)
    build_core(home)
    options = {"fceumm_letter": "c", "nestopia_palette": "raw"}
    change_game(find_listing("small").file, {"libretro": {"options": options}})
    with open_game("small") as game:
        game.reset(Setup())
        assert game.memory()[:4] == b"cell"
        game.advance((0, 0), 5300)  # which goes round the host's buffer
        left, right = game.machine.sound(200).T
    assert len(left) == 200 * 800 and set(np.diff(left)) == {1} and np.array_equal(right, ~left)


@pytest.mark.medium
def test_a_refused_rom_goes_to_the_next_core_and_then_to_mame(home, monkeypatch):
    add_rom(home)
    build_core(home, refuses=True)
    with open_game("small") as game:
        assert game.spec.emulation.version.startswith(("FCEUmm", "Nestopia"))

    monkeypatch.setattr(cores, "_folders", iter)
    (home / "cores" / "mesen_libretro.so").write_text("no library")
    arcade.mame()
    with open_game("small") as game, reopen_game(game.spec) as again:
        assert game.spec.emulation.emulator == again.spec.emulation.emulator == "mame"
        game.reset(Setup())
        game.advance((0, 0), 5)
        assert game.memory()[0x11] == 0x5A
    with pytest.raises(EngineError, match=r"fceumm.*refused the ROM[\s\S]*mesen"):
        open_game("small", "libretro")
    monkeypatch.setenv("KUMITE_MAME", str(home / "absent"))
    with pytest.raises(EngineError, match=r"refused the ROM[\s\S]*MAME could not stand in"):
        open_game("small")


@pytest.mark.parametrize(
    ("system", "processor", "family", "names", "commands"),
    [
        (
            "linux",
            "x86_64",
            "debian",
            ["fceumm", "nestopia"],
            ["libretro-nestopia", "stable-retro"],
        ),
        ("linux", "aarch64", "debian", ["stella"], []),
        ("linux", "x86_64", "fedora", ["mednafen_vb"], []),
        ("darwin", "arm64", "", ["gambatte"], ["stable-retro"]),
        ("win32", "AMD64", "", ["gambatte"], []),
    ],
)
def test_the_advice_on_a_missing_core_fits_the_system(
    home, monkeypatch, system, processor, family, names, commands
):
    with monkeypatch.context() as patch, pytest.raises(EngineError) as raised:
        patch.setattr(cores, "_folders", iter)
        patch.setattr(sys, "platform", system)
        patch.setattr(platform, "machine", lambda: processor)
        patch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "x", "ID_LIKE": family})
        cores.find_core(names, [home])
    advice = str(raised.value)
    assert [command.split()[-1] for command in advice.split("`")[1::2]] == commands
    assert "Core Downloader" in advice and str(home) in advice
