"""The log file, and the report of an unexpected error. Neither ever leaves the machine."""

import faulthandler
import logging
import platform
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import metadata
from pathlib import Path

from PySide6.QtCore import qInstallMessageHandler, qVersion

from kumite.system.home import log_path
from kumite.system.processes import is_frozen
from kumite.system.redaction import redacted

log = logging.getLogger("kumite")
_MOST_BYTES = 1_000_000


def about() -> str:
    kind = "installed app" if is_frozen() else "Python package"
    return (
        f"Kumite {metadata.version('kumite')} ({kind}), Python {platform.python_version()}, "
        f"Qt {qVersion()}, {platform.system()} {platform.release()} {platform.machine()}"
    )


def report_of(error: BaseException) -> str:
    """Returns a report that is fit to post in public."""
    return redacted(f"{about()}\n\n{''.join(traceback.format_exception(error))}")


@contextmanager
def logging_to_file() -> Iterator[None]:
    """Logs Kumite's records, Qt's warnings, and the stack of a crash in compiled code."""
    with ExitStack() as cleanup:
        console = logging.StreamHandler()
        console.setLevel(logging.ERROR)
        handlers = [console]
        with suppress(OSError):  # a full disk is no reason not to start
            path = log_path()
            path.parent.mkdir(parents=True, exist_ok=True)
            _set_aside_if_long(path)
            file = cleanup.enter_context(path.open("a", encoding="utf-8", errors="replace"))
            handlers.append(logging.StreamHandler(file))
            if not faulthandler.is_enabled():
                faulthandler.enable(file)
                cleanup.callback(faulthandler.disable)
        for handler in handlers:
            handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
            log.addHandler(handler)
            cleanup.callback(log.removeHandler, handler)
        cleanup.callback(log.setLevel, log.level)
        log.setLevel(logging.INFO)
        qInstallMessageHandler(lambda _kind, _where, text: log.warning("Qt: %s", text))
        cleanup.callback(qInstallMessageHandler, None)
        log.info(about())
        yield


def _set_aside_if_long(path: Path) -> None:
    with suppress(OSError):  # on Windows, another Kumite may have it open
        if path.stat().st_size > _MOST_BYTES:
            path.replace(path.with_suffix(".old.log"))
