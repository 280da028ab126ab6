"""Ctrl-C at the moments at which Python would print a traceback, or drop it."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest
from support.playing import start_kumite, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it cannot signal one process")

AT_AN_IMPORT = """
    import signal, sys
    from kumite.__main__ import main
    def hook(event, details):
        if event == "import" and details[0] == {!r}:
            signal.raise_signal(signal.SIGINT)
    sys.addaudithook(hook)
    main()
"""
COMMAND = """
    import atexit, ctypes, signal, threading
    from kumite.system.interrupts import run_interruptibly
    def ctrl_c():
        signal.raise_signal(signal.SIGINT)
    class Dying:
        __del__ = lambda self: ctrl_c()
    def disguised():
        try:
            ctrl_c()
        except KeyboardInterrupt:
            raise ImportError("A library's own words") from None
    def swallowed():
        try:
            ctrl_c()
        except BaseException:
            pass
    def dropped(action):
        action()
        while True:
            threading.Event().wait(0.01)
    run_interruptibly(lambda: {})
"""


def outcome(code, *arguments):
    command = [sys.executable, "-c", textwrap.dedent(code), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stderr.strip()


@pytest.mark.medium
@pytest.mark.parametrize("module", ["typer", "numpy", "numba"])
def test_while_a_module_is_imported(module):
    assert outcome(AT_AN_IMPORT.format(module), "match", "idle", "idle") == (130, "")


@pytest.mark.parametrize(
    "moment",
    [
        "disguised()",
        "dropped(Dying)",
        "dropped(swallowed)",
        "dropped(ctypes.CFUNCTYPE(None)(ctrl_c))",
        "atexit.register(ctrl_c)",
    ],
)
def test_where_python_would_hide_it(moment):
    assert outcome(COMMAND.format(moment)) == (130, "")


@pytest.mark.slow
def test_while_the_game_compiles(tmp_path):
    environment = os.environ | {"KUMITE_CACHE": str(tmp_path / "cache")}
    with start_kumite("match", "idle", "idle", env=environment) as app:
        wait_until(lambda: list(tmp_path.glob("cache/compiled/*/*.nbc")))
        app.send_signal(signal.SIGINT)
        errors = app.communicate()[1]
    assert (app.returncode, errors.strip()) == (130, "")
