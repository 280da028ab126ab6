"""Images for tests, made without a registry, once for each machine.

`uv run python tests/support/images.py` makes them ahead of the tests. The base needs root,
debootstrap and Debian's packages.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from kumite.system import home
from kumite.system.containers import images
from kumite.system.containers.daemon import NoDocker, docker_client

BASE = "kumite-test-base:1"
_PACKAGES = ("python3", "python3-pip", "python-is-python3", "mame")


@contextmanager
def alone(name):
    """Tests run in several processes, and only one of them is to make each thing."""
    folder = home.cache() / "tests"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{name}.lock").open("w") as lock:
        if sys.platform != "win32":  # where nothing is made
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder / name


def digest(*parts):
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


@cache
def has_docker():
    if sys.platform != "linux":  # the base image is made with debootstrap
        return False
    try:
        docker_client().close()
    except NoDocker:
        return False
    return True


def _has(name):
    with closing(docker_client()) as client:
        return images.has_image(client, name)


def base_image():
    """Debian with Python 3.11, pip and MAME."""
    with alone("base"):
        if not _has(BASE):
            with tempfile.TemporaryDirectory() as root:
                _run("debootstrap", "--variant=minbase", "bookworm", root)
                install = ("apt-get", "install", "-y", "--no-install-recommends")
                _run(
                    "chroot", root, *install, "-o", "Dpkg::Options::=--force-unsafe-io", *_PACKAGES
                )
                import_base(Path(root))
    return BASE


def import_base(root):
    for unwanted in ("var/cache/apt", "var/lib/apt/lists", "usr/share/doc", "usr/share/locale"):
        shutil.rmtree(root / unwanted, ignore_errors=True)
    (root / "usr/lib/python3.11/EXTERNALLY-MANAGED").unlink()
    path = "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    root.chmod(0o755)
    with subprocess.Popen(["tar", "-C", root, "-c", "."], stdout=subprocess.PIPE) as tar:
        subprocess.run(["docker", "import", "-c", path, "-", BASE], stdin=tar.stdout, check=True)


def wheels(*requirements, python="3.11"):
    """A folder with the wheels of these and all that they need; by default, the engine's."""
    requirements = requirements or images.engine_requirements()
    with alone(f"wheels-{Path(python).name}-{digest(*map(str.encode, requirements))}") as folder:
        if not folder.exists():
            unfinished = folder.with_suffix(".part")
            # pip chooses what a package needs by the Python that it runs on.
            pip = ("uvx", "--python", python, "pip", "download", "--quiet", "--only-binary=:all:")
            glibc = [f"--platform=manylinux_2_{n}_{os.uname().machine}" for n in range(5, 37)]
            glibc.append(f"--platform=manylinux2014_{os.uname().machine}")
            _run(*pip, *glibc, "-d", unfinished, *requirements)
            unfinished.rename(folder)
    return folder


@cache
def engine_image():
    """The engine's image, of the sources as they are now."""
    if older := os.environ.get("KUMITE_TEST_ENGINE"):  # spares a build while working
        return older
    files = images.engine_files()
    contents = (each if isinstance(each, bytes) else each.read_bytes() for each in files.values())
    tag = f"kumite-test-engine:{digest(BASE.encode(), *map(str.encode, files), *contents)}"
    if not _has(tag):
        base, folder = base_image(), wheels()
        with alone("engine"), closing(docker_client()) as client:
            if not _has(tag):
                images.build_engine_image(
                    client, lambda line, *_: print(line, file=sys.stderr), base, folder, tag
                )
    return tag


def use_images(monkeypatch):
    """Points Kumite at the tests' images, and skips or fails a test that has no Docker."""
    from support import require
    from support.leaks import watch_containers

    require(has_docker(), "Docker")
    require(_has(BASE) or (os.geteuid() == 0 and shutil.which("debootstrap")), "debootstrap")
    monkeypatch.setenv("KUMITE_BASE_IMAGE", base_image())
    monkeypatch.setenv("KUMITE_ENGINE_IMAGE", engine_image())
    watch_containers(monkeypatch)


def _run(*command):
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(command, check=True, env=environment, stdout=sys.stderr)


if __name__ == "__main__":
    print(engine_image())
