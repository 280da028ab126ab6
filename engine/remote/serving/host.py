"""The program of an engine, in a terminal, a child process or a container."""

import argparse
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import Path
from typing import IO

from kumite.engine.remote.transport.addresses import LOOPBACK, TOKEN_VARIABLE
from kumite.errors import KumiteError
from kumite.system.framing import take_standard_streams

MODULE = "kumite.engine.remote.serving.host"
READY = "Listening on "  # and the address, as a line of standard output
_LAST_SECONDS = 4


def serve(
    host: str,
    port: int,
    game: str,
    stand_in: bool,
    real_time: bool,
    while_serving: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Serves until Ctrl-C, a termination signal or a request to stop."""
    from kumite.engine.remote.serving.resolver import GameResolver
    from kumite.engine.remote.serving.server import EngineServer
    from kumite.engine.remote.transport.rpc import log

    console = logging.StreamHandler()
    console.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    resolver, token = GameResolver(game, stand_in), os.environ.get(TOKEN_VARIABLE)
    with suppress(KeyboardInterrupt), ExitStack() as afterwards:
        log.addHandler(console)
        afterwards.callback(log.removeHandler, console)
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        afterwards.callback(signal.signal, signal.SIGTERM, usual)
        if game:
            resolver.open(game).close()  # so that a missing ROM shows now
        with (
            EngineServer(resolver, host, port, real_time, token) as server,
            while_serving(server.address),
        ):
            print(READY + server.address, flush=True)
            log.info("Ready for %s.", game or "any game")
            while not server.stop_wanted.wait(0.5):  # Windows takes no Ctrl-C while waiting
                pass


def _end_with_input(parent_pipe: IO[bytes]) -> None:
    """Whoever started this engine holds its input, so that ends when they do."""
    while os.read(parent_pipe.fileno(), 4096):
        pass
    signal.raise_signal(signal.SIGTERM)
    threading.Event().wait(_LAST_SECONDS)  # the compiler, or a hung game, takes no signal
    os._exit(1)


def main() -> int:
    parser = argparse.ArgumentParser(prog=Path(__file__).stem)
    parser.add_argument("--host", default=LOOPBACK)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--game", default="")
    for flag in ("--stand-in", "--real-time", "--tethered"):
        parser.add_argument(flag, action="store_true")
    asked = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if asked.tethered:
        parent_pipe, _output = take_standard_streams()  # its starter reads standard error too
        threading.Thread(target=_end_with_input, args=(parent_pipe,), daemon=True).start()
    try:
        serve(asked.host, asked.port, asked.game, asked.stand_in, asked.real_time)
    except KumiteError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    os._exit(main())  # a thread that hangs in a game must not keep the process alive
