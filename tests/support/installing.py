"""A bare Debian, and Windows' Python under Wine, for the installers' tests."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import kumite
from support.images import alone

ROOT = Path(__file__).parents[2]
BARE = "kumite-test-bare:1"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, check=False, **options)
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, output[-30_000:] + done.stderr.decode(errors="replace")[-3000:]
    return output


def bare_image():
    """Debian at its smallest: no Python, and none of the libraries that a window needs."""
    with alone("bare"):
        if not run("docker", "images", "-q", BARE):
            with tempfile.TemporaryDirectory() as folder:
                root = Path(folder)
                run("debootstrap", "--variant=minbase", "bookworm", root)
                for unwanted in ("var/cache/apt/archives", "usr/share/doc", "usr/share/locale"):
                    shutil.rmtree(root / unwanted)
                root.chmod(0o755)
                with subprocess.Popen(
                    ["tar", "-C", root, "-c", "."], stdout=subprocess.PIPE
                ) as tar:
                    run("docker", "import", "-", BARE, stdin=tar.stdout)
    return BARE


class Wine:
    """conda-forge's Windows Python, with the lock's packages and this Kumite, under Wine."""

    def __init__(self):
        with alone("wine") as folder:
            self.python = folder / "python" / "python.exe"
            self.drive = folder / "prefix" / "drive_c"
            self.environment = {
                **{k: v for k, v in os.environ.items() if not k.startswith(("KUMITE", "PYT"))},
                "WINEPREFIX": str(folder / "prefix"),
                "WINEDEBUG": "-all",
                "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe=",
                "WINEPATH": ";".join(
                    windows_path(self.python.parent / each) for each in ("", "Library/bin")
                ),
                "PYTEST_ADDOPTS": "-n0",
                "LC_ALL": "C.UTF-8",
                "CI": "false",  # there is no Docker or MAME for Windows here
            }
            if not self.python.exists():
                where = ("-p", self.python.parent, "--platform", "win-64", "-c", "conda-forge")
                run("micromamba", "create", "-y", *where, "python=3.11")
                shutil.rmtree(self.python.parent / "lib", ignore_errors=True)  # it would hide Lib
            if not (folder / "prefix").exists():
                self.run("winecfg", "-v", "win10")
            self._add_random_library(folder)
            self._install(folder)

    def run(self, *command, **options):
        # Windows' Python cannot start with Unix's /dev/null or a file for a stream.
        return run("wine", *command, env=self.environment, input=b"", **options)

    def _add_random_library(self, folder):
        """Rust, and so pydantic, needs one function of Windows that Wine 8 has by an older name."""
        exports = folder / "bcryptprimitives.def"
        exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        library = self.drive / "windows/system32/bcryptprimitives.dll"
        if not library.exists():
            run("ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, exports)

    def _give_sockets_an_owner(self, module):
        """Wine 8 names no socket's process. It has one user, so each process is given them all."""
        code = module.read_text().replace("(kind, _pid=self.pid)", "(kind)")
        module.unlink()  # it is a link into uv's cache
        module.write_text(code)

    def _install(self, folder):
        packages, wanted = self.python.parent / "Lib" / "site-packages", folder / "wanted.txt"
        run("uv", "export", "--frozen", "--no-emit-project", "--extra=hub", "-o", wanted, cwd=ROOT)
        target = ("--python-platform=windows", "--python-version=3.11", "--target", packages)
        run("uv", "pip", "install", "--no-deps", *target, "-r", wanted)
        self._give_sockets_an_owner(packages / "psutil" / "_pswindows.py")
        shutil.rmtree(packages / "kumite", ignore_errors=True)
        shutil.copytree(Path(kumite.__file__).parent, packages / "kumite")
        about = next(Path(pytest.__file__).parents[1].glob("kumite-*.dist-info"))
        shutil.copytree(about, packages / about.name, dirs_exist_ok=True)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")
