"""Where the installed app's three programs start. Each knows its job by its name.

`kumite` is the command, `kumite-app` is what the desktop starts, with no console, and
`kumite-python` stands in for Python in child processes.
"""

import ctypes
import os
import runpy
import sys
from pathlib import Path

_PYTHON_SWITCHES = ("-B", "-E", "-I", "-P", "-S", "-s", "-u")


def restore_environment() -> None:
    """Other programs, such as MAME or a browser, must not load the app's libraries."""
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
            os.environ["LD_LIBRARY_PATH"] = original
    if sys.platform == "win32":
        # A child inherits the folder that PyInstaller has set, but not one that is added.
        os.add_dll_directory(sys.prefix)
        ctypes.windll.kernel32.SetDllDirectoryW(None)
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]  # so that a child of ours sets its libraries up afresh
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)


def act_as_python(arguments: list[str]) -> None:
    switches = set()
    while arguments and arguments[0] in _PYTHON_SWITCHES:
        switches.add(arguments.pop(0))
    if not arguments or (
        arguments[0].startswith("-") and arguments[:-1][:1] not in (["-m"], ["-c"])
    ):
        sys.exit("Usage: kumite-python (FILE | -m MODULE | -c CODE) [ARGUMENT]...")
    if not switches & {"-E", "-I"}:
        sys.path[:0] = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    if "-u" in switches or os.environ.get("PYTHONUNBUFFERED"):
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(line_buffering=True, write_through=True)  # type: ignore[union-attr]
    first, *rest = arguments
    if not switches & {"-I", "-P"}:
        sys.path.insert(
            0, str(Path.cwd() if first in ("-m", "-c") else Path(first).resolve().parent)
        )
    if first == "-m":
        sys.argv = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first == "-c":
        sys.argv = ["-c", *rest[1:]]
        exec(compile(rest[0], "<string>", "exec"), {"__name__": "__main__"})
    else:
        sys.argv = arguments
        runpy.run_path(first, run_name="__main__")


def main() -> None:
    restore_environment()
    program = Path(sys.executable).resolve().stem.casefold()
    if program == "kumite-python":
        import multiprocessing
        import site

        multiprocessing.freeze_support()  # a user's script may start workers
        site.setquit()  # or call `exit`
        try:
            act_as_python(sys.argv[1:])
        except Exception:  # without PyInstaller's own last line, which would hide the error's
            sys.excepthook(*sys.exc_info())
            sys.exit(1)
    elif program == "kumite-app":
        from kumite.gui.launch import run_from_desktop

        sys.exit(run_from_desktop(sys.argv[1:]))
    else:
        from kumite.__main__ import main as command

        command()


if __name__ == "__main__":
    main()
