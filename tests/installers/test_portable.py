"""The frozen app does what the Python package does."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import av
import numpy as np
import pytest
from support.agents import agent_folder, linear_policy
from support.boxing import EMULATORS, install_boxing
from support.images import use_images
from support.installing import ROOT, run
from support.wayland import on_wayland

import kumite

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

BOTS = ROOT / "examples" / "bots"
EXTRAS = {
    *("torch", "stable_baselines3", "tensorboard", "minari", "h5py", "ray"),
    *("fastapi", "starlette", "uvicorn", "anyio", "h11"),
}


@pytest.fixture(scope="module")
def app(downloads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("portable") / "Zoë's apps"
    folder.mkdir()
    run("tar", "-C", folder, "-xf", downloads["archive"])
    yield folder / "kumite"
    run("rm", "-r", folder)


def assert_plays_as_the_package(app, *arguments):
    frozen, package = (
        json.loads(run(*program, "match", *arguments, "--seed", "5", "--json"))
        for program in ([app / "kumite"], [sys.executable, "-m", "kumite"])
    )
    assert frozen["ending"] in ("knockout", "time", "draw")
    assert frozen["checksum"] == package["checksum"]


def test_the_smoke_test_passes(app):
    print(run("xvfb-run", "-a", app / "kumite-python", ROOT / "installers" / "smoke.py", app))


def test_it_opens_on_wayland(app):
    with on_wayland(app / "kumite-app", keyboard=False) as window:
        window.wait_for(r'set_app_id\("kumite"\)', r"wl_surface.\d+\.attach\(wl_buffer")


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
        "from kumite.system.containers.images import engine_files as files;"
        "print(sorted(files()), files()['requirements/requirements.txt'])"
    )
    assert run(app / "kumite-python", "-c", code) == run(sys.executable, "-c", code)


def test_it_has_every_module_and_resource_and_no_extra(app):
    """What does not load must be what an extra would bring."""
    code = """if True:
        import importlib, json, pathlib, kumite
        root, missing = pathlib.Path(kumite.__file__).parent, set()
        paths = sorted(p.relative_to(root) for p in root.rglob("*") if p.is_file())
        for path in paths:
            if path.suffix == ".py" and path.parts[0] != "resources" and path.stem[0] != "_":
                try:
                    importlib.import_module(".".join(("kumite", *path.with_suffix("").parts)))
                except ModuleNotFoundError as error:
                    missing.add(error.name)
        print(json.dumps([[str(p) for p in paths if p.suffix != ".pyc"], sorted(missing)]))
    """
    files, missing = json.loads(run(app / "kumite-python", "-c", code))
    package = Path(kumite.__file__).parent
    own = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
    manual = {name for name in files if name.startswith("resources/manual/")}
    assert "resources/manual/index.html" in manual
    assert set(files) - manual == {str(path.relative_to(package)) for path in own}
    assert set(missing) <= EXTRAS
    assert not EXTRAS & {path.name for path in (app / "_internal").iterdir()}


def test_a_tournament_runs_in_workers_and_is_broadcast(app, tmp_path):
    entrants = ["cpu:3", "brawler", str(BOTS / "footsies.py")]
    cup = tmp_path / "cup.toml"
    cup.write_text(f"pairs = 1\nseed = 5\nentrants = {json.dumps(entrants)}\n")
    frozen, package = (
        json.loads(run(*program, "tournament", "run", cup, "--jobs=2", "--json"))
        for program in ([app / "kumite"], [sys.executable, "-m", "kumite"])
    )
    assert len(frozen["matches"]) == 6 and frozen["standings"] == package["standings"]
    show = tmp_path / "show.mp4"
    run(app / "kumite", "broadcast", "replays", "1", "--to", show, "--quality=360p")
    with av.open(show) as video:
        assert [stream.codec_context.name for stream in video.streams] == ["h264", "aac"]
        assert video.duration / av.time_base > 5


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
