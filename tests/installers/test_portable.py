"""The frozen app does what the Python package does."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from support.agents import agent_folder, linear_policy
from support.boxing import EMULATORS, install_boxing
from support.images import use_images
from support.installing import ROOT, run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

BOTS = ROOT / "examples" / "bots"


@pytest.fixture(scope="module")
def app(downloads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("portable") / "Zoë's apps"
    folder.mkdir()
    run("tar", "-C", folder, "-xf", downloads["archive"])
    yield folder / "kumite"
    run("rm", "-r", folder)


def assert_plays_as_the_package(app, *arguments):
    frozen, package = (
        json.loads(run(*kumite, "match", *arguments, "--seed", "5", "--json"))
        for kumite in ([app / "kumite"], [sys.executable, "-m", "kumite"])
    )
    assert frozen["ending"] in ("knockout", "time", "draw")
    assert frozen["checksum"] == package["checksum"]


def test_the_smoke_test_passes(app):
    print(run("xvfb-run", "-a", app / "kumite-python", ROOT / "installers" / "smoke.py", app))


def test_a_script_has_the_standard_library_and_the_same_hashes(app, tmp_path):
    script = tmp_path / "bot.py"
    script.write_text(
        "import fractions, statistics, xml.dom.minidom, concurrent.futures, unittest.mock\n"
        "import numpy.fft, cv2\n"
        "def act(observation):\n"
        "    return hash(str(observation['timer'])) % 9, 1\n"
    )
    assert_plays_as_the_package(app, script, "cpu:3")


def test_a_program_with_its_own_loop_plays(app, tmp_path):
    run(app / "kumite", "agent", "init", tmp_path / "mine", "--template", "program")
    assert_plays_as_the_package(app, tmp_path / "mine", "cpu:3")


def test_an_onnx_policy_plays(app, tmp_path):
    view = {"frame_shape": False, "role_relative": True, "flatten": True}
    policy = linear_policy(tmp_path / "p.onnx", np.ones((1, 19)), np.zeros(19), view, "timer")
    assert_plays_as_the_package(app, policy, "cpu:3")


@pytest.mark.parametrize("emulator", EMULATORS)
def test_an_emulated_game_plays(app, monkeypatch, home, emulator):
    install_boxing(monkeypatch, emulator)
    (home / "cores").mkdir()  # the app carries no core
    package = Path(find_spec("stable_retro").origin).parent
    shutil.copy(next(package.rglob("stella_libretro.so")), home / "cores")
    assert_plays_as_the_package(app, BOTS / "boxer.py", "idle", "--game", "boxing")


def test_an_engine_in_a_container_plays(app, monkeypatch):
    use_images(monkeypatch)
    assert_plays_as_the_package(app, "brawler", "cpu:3", "--engine", "docker")


def test_it_has_all_that_the_engine_image_is_built_from(app):
    code = (
        "from kumite.engine.containers.images import engine_files as files;"
        "print(sorted(files()), files()['requirements/requirements.txt'])"
    )
    assert run(app / "kumite-python", "-c", code) == run(sys.executable, "-c", code)


def test_other_programs_do_not_inherit_its_libraries(app):
    assert str(app) not in run(app / "kumite-python", "-c", "import os; os.system('env')")


def test_a_model_that_needs_an_extra_says_how_to_get_it(app, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as model:
        model.writestr("data", "{}")
    agent_folder(tmp_path, model="model.zip", view={"flatten": True})
    command = [app / "kumite", "match", tmp_path, "idle"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "`train` extra" in done.stderr


def test_it_adds_itself_to_the_menu_and_takes_itself_away(app, tmp_path):
    user = tmp_path / "user"
    environment = os.environ | {"HOME": str(user), "XDG_DATA_HOME": ""}
    entry, command = user / ".local/share/applications/kumite.desktop", user / ".local/bin/kumite"
    run(app / "add-to-menu", env=environment)
    run("desktop-file-validate", entry)
    assert f'Exec="{app}/kumite-app" %F' in entry.read_text()
    assert run(command, "--version").startswith("kumite ")
    run(app / "add-to-menu", "--remove", env=environment)
    assert not entry.exists() and not command.exists()
