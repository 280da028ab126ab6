"""Makes Ctrl-C, a closed terminal and a request to terminate end a command in good order."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import NoReturn

INTERRUPTED = 130
_AGAIN_SECONDS = 0.05

_heard: list[int] = []


def run_interruptibly(command: Callable[[], None]) -> None:
    """Runs a process's command. After a signal, a failure exits with 128 plus its number."""
    _listen(signal.SIGINT, interrupt)
    for name in ("SIGHUP", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name):
            _listen(getattr(signal, name), _act_as_ctrl_c)
    sys.unraisablehook = _raise_again
    try:
        try:
            command()
        finally:  # all that is left is Python's own shutdown, which would print a traceback
            _listen(signal.SIGINT, _exit_at_once)
    except SystemExit as stop:
        if not (_heard and stop.code in (1, INTERRUPTED)):
            raise
    except KeyboardInterrupt:
        _heard.append(signal.SIGINT)
    except BaseException:
        if not _heard:  # imports and the compiler turn an interrupt into errors of their own
            raise
    else:
        return
    sys.exit(128 + _heard[0])


def _listen(number: int, handler: Callable[[int, FrameType | None], None]) -> None:
    if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup, or in a background job
        signal.signal(number, handler)


class _Interrupt(KeyboardInterrupt):
    def __del__(self) -> None:
        """Some libraries swallow every error, above all while they are imported."""
        catcher = self.__traceback__ and self.__traceback__.tb_frame.f_globals.get("__name__", "")
        if catcher and (catcher == __name__ or not catcher.startswith("kumite.")):
            _interrupt_again()


def interrupt(number: int = signal.SIGINT, frame: FrameType | None = None) -> NoReturn:
    """Raises a `KeyboardInterrupt` that comes again unless Kumite's own code is what catches it."""
    _heard.append(number)
    raise _Interrupt


def _interrupt_again() -> None:
    if signal.getsignal(signal.SIGINT) is not _exit_at_once and not sys.is_finalizing():
        timer = threading.Timer(_AGAIN_SECONDS, _thread.interrupt_main)
        timer.daemon = True
        timer.start()


def _act_as_ctrl_c(number: int, frame: FrameType | None) -> None:
    """A closing terminal sends its signal twice, but a second SIGTERM means it."""
    signal.signal(number, signal.SIG_DFL if number == signal.SIGTERM else lambda *_: None)
    _heard.append(number)
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else interrupt)(signal.SIGINT, frame)


def _raise_again(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops an interrupt that lands in a finaliser or in a callback from compiled code."""
    if issubclass(unraisable.exc_type, KeyboardInterrupt):
        assert unraisable.exc_value is not None
        unraisable.exc_value.__traceback__ = None  # or it would come again twice
        _interrupt_again()
    elif not _heard:  # objects that an interrupt left half made fail in their finalisers
        sys.__unraisablehook__(unraisable)


def _exit_at_once(number: int, frame: FrameType | None) -> None:
    with suppress(OSError, ValueError, RuntimeError):
        sys.stdout.flush()
    os._exit(INTERRUPTED)
