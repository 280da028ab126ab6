"""As much of Windows as Wine can stand in for. Qt does not start there."""

import json
import sys

import pytest
from support.installing import ROOT, Wine, run, windows_path

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3000)]

LISTING = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\Kumite"
BEYOND_WINE = (
    "committed_stubs",  # packages unpacked from Linux get no .exe launchers
    # Wine 8 does not say which process owns a socket.
    "listens_on_loopback_alone",
    "connection_that_has_closed",
    # These send 64 MB. Wine 8 reports a partial send, as Windows never does, and gRPC aborts.
    "calls_out_of_order_or_malformed",
)


@pytest.fixture(scope="module")
def wine():
    return Wine()


def test_two_scripts_play_the_same_match_as_on_linux(wine, tmp_path):
    rival = tmp_path / "Zoë's bot.py"
    rival.write_text("import random\ndef act(_):\n    return random.randrange(9), 1\n")
    scripts = (ROOT / "examples" / "bots" / "footsies.py", rival)
    match = ("-m", "kumite", "match", "--seed", "7", "--timeout", "60", "--json")
    linux = json.loads(run(sys.executable, *match, *scripts))
    windows = json.loads(wine.run(wine.python, *match, *map(windows_path, scripts)))
    assert linux["ending"] in ("knockout", "time")
    assert windows["checksum"] == linux["checksum"] and windows["players"] == linux["players"]


def test_the_path_is_edited_and_put_back(wine):
    def path_after(verb):
        script = windows_path(ROOT / "installers" / "windows" / "user_path.py")
        wine.run(wine.python, script, verb, r"C:\My apps\Kumite")
        return wine.run("reg", "query", r"HKCU\Environment", "/v", "Path").split("_SZ")[1].strip()

    long_path = ";".join(rf"%ROOT%\{number}" for number in range(200))
    value = ("/v", "Path", "/t", "REG_SZ", "/d", long_path, "/f")
    wine.run("reg", "add", r"HKCU\Environment", *value)
    assert path_after("add") == path_after("add") == long_path + r";C:\My apps\Kumite"
    assert path_after("remove") == long_path
    wine.run("reg", "delete", r"HKCU\Environment", "/v", "Path", "/f")


def test_the_installer_installs_and_removes_the_app_but_not_the_data(wine, tmp_path, monkeypatch):
    """Around a few small files, since only Windows can freeze the app for Windows."""
    monkeypatch.syspath_prepend(ROOT)
    from installers.common import icon_ico
    from installers.windows import compile_installer

    app, icon, setup = tmp_path / "app", tmp_path / "kumite.ico", tmp_path / "kumite-setup.exe"
    (app / "_internal").mkdir(parents=True)
    for name in ("kumite.exe", "kumite-app.exe", "LICENCES.txt", "_internal/library.dll"):
        (app / name).touch()
    icon.write_bytes(icon_ico())
    compile_installer(app, icon, setup)
    compile_installer(app, icon, setup, "-XTarget amd64-unicode")  # this Wine has no 32 bits

    wine.run(setup, "/S")
    [folder] = wine.drive.glob("users/*/AppData/Local/Programs/Kumite")
    [shortcut] = wine.drive.glob("users/*/AppData/**/Kumite.lnk")
    data = folder.parents[1] / "kumite" / "kept.txt"
    data.parent.mkdir(exist_ok=True)
    data.touch()
    (folder / "_internal" / "older.dll").touch()
    wine.run(setup, "/S")
    assert [path.name for path in (folder / "_internal").iterdir()] == ["library.dll"]
    opener = wine.run("reg", "query", r"HKCU\Software\Classes\Kumite.Replay\shell\open\command")
    assert r'Kumite\kumite-app.exe" "%1"' in opener

    wine.run(folder / "uninstall.exe", "/S")
    run("wineserver", "--wait", env=wine.environment)
    assert not folder.exists() and not shortcut.exists() and data.exists()
    assert "Kumite" not in wine.run("reg", "query", LISTING.removesuffix(r"\Kumite"))


@pytest.mark.timeout(7200)
def test_the_quick_tests_pass(wine):
    """Those that need Docker, an emulator or PyTorch skip themselves."""
    options = ("-q", "-nlogical", "-p", "no:pytest-qt", "-p", "no:cacheprovider", "--tb=short")
    options += ("--ignore=tests/gui", "-m", "not (medium or slow or qt)")
    options += ("-k", f"not ({' or '.join(BEYOND_WINE)})")
    print(wine.run(wine.python, "-m", "pytest", *options, cwd=ROOT))
