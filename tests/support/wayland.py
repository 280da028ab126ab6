"""Weston with no screen, and a Kumite on it that has no X11 to fall back on."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support import require
from support.playing import wait_until


class WaylandApp:
    def __init__(self, process, log, x11):
        self.process, self._log, self._x11, self._read = process, log, x11, 0

    def keys(self, *words):
        """Takes xdotool's words."""
        subprocess.run(["xdotool", *words], env=os.environ | {"DISPLAY": self._x11}, check=True)

    def output(self):
        return self._log.read_text(encoding="utf-8", errors="replace")

    def wait_for(self, *patterns):
        """Waits for these messages between the app and the compositor, one after another."""

        def found(pattern):
            assert self.process.poll() is None, self.output()[-3000:]
            return re.compile(pattern).search(self.output(), self._read)

        for pattern in patterns:
            self._read = wait_until(lambda pattern=pattern: found(pattern)).end()


@contextmanager
def on_wayland(*command, keyboard):
    """Weston's headless backend has no keyboard. To have one, it draws on an Xvfb."""
    require(all(map(shutil.which, ("weston", "Xvfb", "xdotool"))), "Weston, Xvfb or xdotool")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*words, **options):
            process = stack.enter_context(subprocess.Popen(words, **options))
            stack.callback(process.terminate)
            return process

        x11, others = "", ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
        if keyboard:
            screen = ("Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-noreset")
            x11 = f":{start(*screen, stdout=subprocess.PIPE, text=True).stdout.readline().strip()}"
        environment = {name: value for name, value in os.environ.items() if name not in others}
        environment["XDG_RUNTIME_DIR"] = folder
        backend = f"--backend={'x11' if keyboard else 'headless'}-backend.so"
        options = ("--use-pixman", "--width=1280", "--height=720", "--no-config", "--socket=test")
        start("weston", backend, *options, env=environment | {"DISPLAY": x11})
        wait_until(Path(folder, "test").exists)
        environment |= {"WAYLAND_DISPLAY": "test", "WAYLAND_DEBUG": "client"}
        with (log := Path(folder, "log")).open("wb") as file:
            yield WaylandApp(start(*command, env=environment, stderr=file), log, x11)
