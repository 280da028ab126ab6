"""Finds the manual's site and serves it on loopback, since its search needs a server."""

import subprocess
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler
from importlib.util import find_spec
from pathlib import Path
from socketserver import ThreadingTCPServer

from kumite.errors import KumiteError
from kumite.resources import RESOURCES
from kumite.system.child_process import ChildProcess
from kumite.system.processes import module_command

_POLL_SECONDS = 0.1


def manual_folder(check: Callable[[], object]) -> Path:
    """Returns the site that a wheel or an installer carries, or builds it in a clone.

    `check` is called during a build, and may raise to stop it.
    """
    if (RESOURCES / "manual").is_dir():
        return RESOURCES / "manual"
    above = Path(__file__).resolve().parents
    clone = next((folder for folder in above if (folder / "mkdocs.yml").is_file()), None)
    if clone is None or not find_spec("mkdocs"):
        raise KumiteError(
            "This copy of Kumite has no manual, and cannot build one. In a clone, start it with "
            "`uv run kumite`. Otherwise, install Kumite again."
        )
    command = module_command("mkdocs", "build", "--quiet")
    with closing(
        ChildProcess(command, folder=clone, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    ) as build:
        reader = build.follow(build.stderr, lambda _: None)
        while (code := build.exit_code(_POLL_SECONDS)) is None:
            check()
        reader.join()
        if code:
            raise KumiteError(f"The manual could not be built.{build.log.quoted()}")
    return clone / "build" / "manual"


class _Handler(SimpleHTTPRequestHandler):
    # Windows takes these from its registry, where they are often wrong.
    extensions_map = {".js": "text/javascript", ".css": "text/css"}  # noqa: RUF012

    def handle(self) -> None:
        with suppress(ConnectionError):  # the reader has gone on to another page
            super().handle()

    def log_message(self, *_: object) -> None:
        """The app may have no standard error."""


class _Server(ThreadingTCPServer):
    daemon_threads = True  # a browser keeps spare connections open
    request_queue_size = 64


class ManualServer:
    """`address` is empty until `serve` is called."""

    def __init__(self) -> None:
        self.address = ""

    def serve(self, folder: Path) -> None:
        self._server = _Server(("127.0.0.1", 0), partial(_Handler, directory=str(folder)))
        self._thread = threading.Thread(
            target=self._server.serve_forever, args=(_POLL_SECONDS,), name="manual", daemon=True
        )
        self._thread.start()
        self.address = f"http://127.0.0.1:{self._server.server_address[1]}/"

    def close(self) -> None:
        if self.address:
            self.address = ""
            self._server.shutdown()
            self._server.server_close()
            self._thread.join()
