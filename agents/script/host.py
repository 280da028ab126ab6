"""The program in a script's own process. It imports little, so that it starts quickly."""

import faulthandler
import io
import json
import os
import pickle
import reprlib
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from kumite.agents.reports import json_default, take_report
from kumite.agents.script.loading import NotAnAgent, UserCode
from kumite.agents.script.seeding import seed_everything
from kumite.agents.script.tracing import trace_files
from kumite.agents.script.wire import MessageKind
from kumite.agents.specials import set_specials
from kumite.system.framing import read_messages, take_standard_streams, write_message

_PIECE = 500  # bytes; every system writes this much to a pipe in one go
_LOOK_SECONDS = 0.05


class _Unpickler(pickle.Unpickler):
    """Reads NumPy 2's arrays in an agent's own Python, which may have NumPy 1."""

    def find_class(self, module: str, name: str) -> Any:
        if np.__version__.startswith("1."):
            module = module.replace("numpy._core", "numpy.core")
        return super().find_class(module, name)


class _Channel:
    """Takes the standard streams for itself, so nothing that a script does can garble them."""

    def __init__(self) -> None:
        from_app, self._to_app = take_standard_streams()
        self._requests = read_messages(from_app)
        self._lock = threading.RLock()
        self._streams = (
            self._text_stream(MessageKind.STDOUT, 1),
            self._text_stream(MessageKind.STDERR, 2),
        )
        sys.stdout, sys.stderr = self._streams

    def receive(self) -> Any:
        received = next(self._requests, None)
        if received is None:
            os._exit(0)
        return _Unpickler(io.BytesIO(received)).load()

    def send(self, kind: MessageKind, payload: bytes) -> None:
        with self._lock:
            write_message(self._to_app, bytes([kind]) + payload)

    def reply(self, kind: MessageKind, *parts: object) -> None:
        for stream in self._streams:
            with suppress(ValueError):  # the script closed it
                stream.flush()
        self.send(kind, json.dumps(parts, default=json_default).encode())

    def _text_stream(self, kind: MessageKind, descriptor: int) -> io.TextIOWrapper:
        buffered = io.BufferedWriter(_Output(self, kind, descriptor))
        return io.TextIOWrapper(buffered, "utf-8", "backslashreplace", line_buffering=True)


class _Output(io.RawIOBase):
    """Prints travel with the answers, so that each belongs to a known frame."""

    def __init__(self, channel: _Channel, kind: MessageKind, descriptor: int) -> None:
        self._channel, self._kind, self._descriptor = channel, kind, descriptor
        self.name = f"<{kind.name.lower()}>"

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        piece = bytes(data[:_PIECE])
        self._channel.send(self._kind, piece)
        return len(piece)


class ScriptHost:
    def __init__(self) -> None:
        self._channel = _Channel()
        path, arguments, self._seed, main_file, specials = self._channel.receive()
        set_specials(specials)
        trace_files(main_file)
        sys.argv = [path, *arguments]
        self._code = UserCode(Path(path))
        self._busy = True
        self._act_frame: FrameType | None = None
        self._observation: object = None

    def run(self) -> None:
        faulthandler.enable(2, all_threads=False)
        threading.Thread(target=self._report_current_line, daemon=True).start()
        try:
            self._serve()
        except NotAnAgent as error:
            self._channel.reply(MessageKind.FAILED, str(error), "")
        except BaseException as error:
            summary, report = self._code.describe(error)
            hint = _key_hint(error, self._observation)
            self._channel.reply(MessageKind.FAILED, summary + hint, report)
        os._exit(1)  # without waiting for the script's threads

    def _serve(self) -> None:
        seed_everything(self._seed)
        self._code.prepare()
        act, view = self._code.run()
        self._channel.reply(MessageKind.READY, view)
        while True:
            self._busy = False
            self._decide(act, self._channel.receive())

    def _decide(self, act: Callable[[Any], object], observation: object) -> None:
        self._busy, self._observation = True, observation
        started = time.perf_counter()
        if sys.getprofile() is None:
            sys.setprofile(self._note_frame)
        action = act(observation)
        seconds = time.perf_counter() - started
        plain = _plain_action(action)
        shown = reprlib.repr(action) if plain is None else ""
        origin = self._code.place(traceback.walk_stack(self._act_frame)) if self._act_frame else ""
        self._channel.reply(MessageKind.ACTION, plain, shown, seconds, origin, take_report())

    def _note_frame(self, frame: FrameType, event: str, argument: object) -> None:
        """Once `act` has returned, its frame still knows from which line."""
        if event == "call":
            self._act_frame = frame
            sys.setprofile(None)

    def _report_current_line(self) -> None:
        main = threading.main_thread().ident or 0
        while True:
            time.sleep(_LOOK_SECONDS)
            if self._busy and (frame := sys._current_frames().get(main)):
                place = self._code.place(traceback.walk_stack(frame))
                self._channel.send(MessageKind.BUSY_AT, place.encode(errors="replace"))


def _key_hint(error: BaseException, observation: object) -> str:
    """Says where the observation has a key like the one that the script missed."""
    from difflib import get_close_matches

    missed = error.args[0] if isinstance(error, KeyError) and error.args else None
    if not isinstance(missed, str) or not isinstance(observation, dict):
        return ""
    paths: dict[str, list[str]] = {}
    for key, value in observation.items():
        paths.setdefault(str(key), []).append(f'["{key}"]')
        for inner in value if isinstance(value, dict) else ():
            paths.setdefault(str(inner), []).append(f'["{key}"]["{inner}"]')
    nearest = get_close_matches(missed, paths, n=1)
    return f". The observation has {' and '.join(paths[nearest[0]])}." if nearest else ""


def _plain_action(action: Any, nested: bool = False) -> object:
    """Returns the action as numbers and names, or None if it cannot be an action."""
    if hasattr(action, "tolist") and not isinstance(action, type):
        action = action.tolist()
    if isinstance(action, list | tuple) and len(action) <= 8 and not nested:
        parts = [_plain_action(part, nested=True) for part in action]
        return None if None in parts else parts
    if isinstance(action, int) and abs(action) < 2**31:
        return int(action)
    return action if isinstance(action, str) and len(action) < 100 else None


def main() -> None:
    ScriptHost().run()


if __name__ == "__main__":
    main()
