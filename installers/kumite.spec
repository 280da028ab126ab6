# The PyInstaller description for all three systems. Run it through build.py.

import os
import py_compile
import sys
import sysconfig
from importlib import metadata
from importlib.util import cache_from_source, find_spec
from pathlib import Path

import sdl2dll
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

import kumite
from installers.common import HERE, VERSION, WORK
from installers.licences import bundled_distributions
from installers.macos import INFO_PLIST
from installers.windows import version_resource
from kumite.system.compile_cache import SHIPPED

PACKAGE = Path(kumite.__file__).parent
UNUSED_STANDARD = {
    *("antigravity", "this", "idlelib", "tkinter", "_tkinter", "turtle", "turtledemo", "test"),
    *("ensurepip", "venv", "lib2to3", "distutils", "pydoc_data", "readline", "curses", "_curses"),
    *("_curses_panel", "dbm", "_dbm", "_gdbm", "nis", "crypt", "_crypt"),
}
# Users' scripts and Kumite's libraries load parts of these by name, so they go in whole.
WHOLE = ("numpy", "gymnasium", "pettingzoo.utils", "keyring", "google.protobuf", "av")
UNUSED_FILES = (
    *("Qt/translations", "PySide6/translations", "opengl32sw", "opencv_videoio_ffmpeg"),
    *("libqgtk3", "qpdf", "Qt6Pdf", "QtPdf", "virtualkeyboard", "VirtualKeyboard", "Qt6Qml"),
    *("Qt6Quick", "QtQml", "QtQuick", "eglfs", "EglFS", "EglFs", "egldevice", "qvnc", "linuxfb"),
    *("plugins/generic", "plugins/tls", "plugins/networkinformation", "libonnxruntime.so"),
    *("zstandard/_cffi", "tbbpool", "omppool"),
)


def own_files():
    """As sources: they key the compile cache, and go into images and to agents' own Pythons."""
    for path in PACKAGE.rglob("*"):
        name = path.relative_to(PACKAGE.parent)
        if path.is_file() and "__pycache__" not in name.parts:
            yield path, name


def own_modules():
    for _, name in own_files():
        if name.suffix == ".py" and "resources" not in name.parts:
            yield ".".join(name.with_suffix("").parts).removesuffix(".__init__")


def own_data():
    for path, name in own_files():
        if name.suffix != ".py" or "resources" in name.parts:
            yield str(path), str(name.parent)
        else:  # the install folder is read-only, so bytecode is made now
            cached = Path(cache_from_source(name))
            unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
            target = str(WORK / "bytecode" / cached)
            py_compile.compile(path, target, str(name), True, invalidation_mode=unchecked)
            yield target, str(cached.parent)


def standard_modules():
    folder = Path(sysconfig.get_path("stdlib"))
    for name in sys.stdlib_module_names - UNUSED_STANDARD:
        if find_spec(name):
            yield name
        for path in (folder / name).rglob("[!_]*.py"):
            parts = path.relative_to(folder).with_suffix("").parts
            if "test" not in parts:
                yield ".".join(parts)


def foreign_modules():
    """All that is installed here and that the base install does not require: the extras, say."""
    bundled = {"kumite", *(each.name for each in bundled_distributions())}
    for module, owners in metadata.packages_distributions().items():
        if module.isidentifier() and module not in sys.stdlib_module_names:
            if bundled.isdisjoint(owners):
                yield module


def is_no_test(module):
    return not {"tests", "f2py", "distutils", "_pyinstaller", "conftest"} & set(module.split("."))


hidden = [*own_modules(), *standard_modules()]
for package in WHOLE:
    hidden += collect_submodules(package, is_no_test, on_error="ignore")
data = [*own_data(), (str(WORK / "LICENCES.txt"), "."), (str(WORK / "cache/compiled"), SHIPPED.name)]
# PettingZoo reads the sources of its own games as it is imported.
data += collect_data_files("pettingzoo", include_py_files=True, includes=["**/*.py"])
for distribution in (metadata.distribution("kumite"), *bundled_distributions()):
    data += copy_metadata(distribution.name)

SDL = Path(sdl2dll.get_dllpath())
sdl = [  # SDL alone, without its image, font and music libraries
    (str(path), str(Path("sdl2dll/dll") / path.relative_to(SDL).parent))
    for pattern in ("libSDL2-2.0.so", "SDL2.dll", "SDL2.framework/Versions/A/SDL2")
    for path in SDL.glob(pattern)
]

analysis = Analysis(
    [str(HERE / "entry.py")],
    hiddenimports=hidden,
    binaries=sdl,
    datas=data,
    excludes=[*UNUSED_STANDARD, *foreign_modules()],
    module_collection_mode={"kumite": "py"},
    noarchive=True,  # or each of the three programs would carry every module
)
if sys.platform == "linux":
    # Graphics, fonts and the C++ library must match the system. Python's own needs come along.
    needs = ("ssl", "crypto", "sqlite3", "ffi", "lzma", "bz2", "expat", "mpdec", "uuid")
    analysis.exclude_system_libraries([f"lib{name}.so*" for name in needs])


def used(files):
    return [
        (name, source, kind)
        for name, source, kind in files
        if not any(part in Path(name).as_posix() for part in UNUSED_FILES)
        and not name.endswith("direct_url.json")  # it names the folder of the build
    ]


archive = PYZ(analysis.pure)


def program(name, console, *options):
    return EXE(
        archive,
        analysis.scripts,
        [(option, None, "OPTION") for option in ("X utf8", *options)],
        exclude_binaries=True,
        name=name,
        console=console,
        icon=str(WORK / "kumite.ico") if sys.platform == "win32" else None,
        version=version_resource(name) if sys.platform == "win32" else None,
        codesign_identity=os.environ.get("MACOS_SIGNING_IDENTITY") or None,
        entitlements_file=str(HERE / "macos" / "entitlements.plist"),
    )


folder = COLLECT(
    program("kumite-app", False),
    program("kumite", True),
    # PyInstaller's Python ignores PYTHONHASHSEED, and a script must play the same every time.
    program("kumite-python", True, "hash_seed=0"),
    used(analysis.binaries),
    used(analysis.datas),
    name="kumite",
)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Kumite.app",
        icon=str(WORK / "kumite.icns"),
        bundle_identifier="app.kumite.Kumite",
        version=VERSION,
        info_plist=INFO_PLIST,
    )
