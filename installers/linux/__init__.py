"""The .deb and the portable archive."""

import os
import platform
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from installers.common import SUMMARY, VERSION, icon_png, run
from kumite.gui.display import debian_packages

_HERE = Path(__file__).parent
# Not every library: strip can break one that a wheel's repair tool has renamed.
_WITH_SYMBOLS = (
    *("libpython*", "python3*/lib-dynload/*.so", "zstandard/*.so", "av/**/*.so"),
    *("llvmlite/binding/*.so", "cryptography/**/*.so", "grpc/**/*.so"),
)
_LIBRARIES = (
    *("libstdc++6", "zlib1g", "libfreetype6", "libxcb-glx0", "libxcb-shm0", "libxcb-xkb1"),
    *("libwayland-egl1", "fonts-dejavu-core", "libgssapi-krb5-2"),
)


def pack(frozen: Path, dist: Path) -> Iterator[Path]:
    app = frozen / "kumite"
    shutil.copy(app / "_internal" / "LICENCES.txt", app)
    (app / "kumite.png").write_bytes(icon_png(256))
    for name in ("kumite.desktop", "kumite.xml", "add-to-menu"):
        shutil.copy(_HERE / name, app)
    run("strip", *(path for name in _WITH_SYMBOLS for path in app.glob(f"_internal/{name}")))
    run("chmod", "-R", "u=rwX,go=rX", app)
    if shutil.which("dpkg-deb"):
        yield pack_deb(app, dist)
    archive = dist / f"kumite-{VERSION}-linux-{platform.machine()}.tar.zst"
    run(
        "tar",
        "--owner=0",
        "--group=0",
        "-I",
        "zstd -9 --long",
        "-C",
        frozen,
        "-cf",
        archive,
        app.name,
    )
    yield archive


def pack_deb(app: Path, dist: Path) -> Path:
    root = app.with_name("deb")
    shutil.rmtree(root, ignore_errors=True)
    portable_only = shutil.ignore_patterns("add-to-menu")
    shutil.copytree(app, root / "opt/kumite", True, portable_only, os.link)
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    size = sum(path.lstat().st_size for path in app.rglob("*"))
    files = {
        "DEBIAN/control": _control(architecture, size).encode(),
        "usr/share/applications/kumite.desktop": (_HERE / "kumite.desktop").read_bytes(),
        "usr/share/mime/packages/kumite.xml": (_HERE / "kumite.xml").read_bytes(),
        "usr/share/doc/kumite/copyright": (app / "LICENCES.txt").read_bytes(),
        **{f"usr/share/icons/hicolor/{n}x{n}/apps/kumite.png": icon_png(n) for n in (32, 64, 256)},
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/kumite").symlink_to("/opt/kumite/kumite")
    run("chmod", "-R", "u=rwX,go=rX", root)
    package = dist / f"kumite_{VERSION}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Zzstd", "-z9", "--build", root, package)
    return package


def _control(architecture: str, size: int) -> str:
    depends = [f"libc6 (>= {platform.libc_ver()[1]})", *sorted({*debian_packages(), *_LIBRARIES})]
    return f"""\
Package: kumite
Version: {VERSION}
Architecture: {architecture}
Maintainer: {os.environ.get("KUMITE_MAINTAINER") or "The Kumite project"}
Installed-Size: {size // 1024}
Depends: {", ".join(depends)}
Recommends: ca-certificates, libpulse0, libudev1, shared-mime-info, xdg-utils
Suggests: docker.io, mame
Section: games
Priority: optional
Description: {SUMMARY.rstrip(".")}
 A desktop app and a command that play, show, record and rank agents
 in the built-in fighting game and in emulated ones.
"""
