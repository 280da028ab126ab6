"""The report to attach to a bug."""

import os
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress

from kumite.gui.doctor.checks import HealthCheck
from kumite.system.home import log_path
from kumite.system.redaction import MASK, redacted
from kumite.system.requirements import installed_versions

# The variables whose values are shown. Any other of Kumite's is only said to be set.
_SHOWN = (
    *("KUMITE_HOME", "KUMITE_CACHE", "KUMITE_ROMS", "KUMITE_MAME", "KUMITE_EMULATOR"),
    *("KUMITE_BASE_IMAGE", "KUMITE_ENGINE_IMAGE", "KUMITE_WHEELS", "DOCKER_HOST", "DOCKER_CONTEXT"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP", "QT_QPA_PLATFORM"),
    *("QT_SCALE_FACTOR", "QT_PLUGIN_PATH", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "LANG"),
)
_LOG_LINES = 60


def bug_report(findings: Iterable[HealthCheck]) -> str:
    """Returns text that is fit to post in public."""
    sections = {
        "Checks": (f"[{each.status}] {each.name}: {each.message}" for each in findings),
        "Libraries": (f"{name} {version}" for name, version in installed_versions().items()),
        "Environment": _variables(),
        "The end of the window's log": _log_tail(),
    }
    bodies = {title: redacted("\n".join(lines)) or "Nothing." for title, lines in sections.items()}
    return "\n".join(f"{title}\n{textwrap.indent(body, '  ')}\n" for title, body in bodies.items())


def _variables() -> Iterator[str]:
    for name, value in sorted(os.environ.items()):
        if name in _SHOWN:
            yield f"{name}={value}"
        elif name.startswith(("KUMITE_", "DIAMBRA_")) or name.upper().endswith("_PROXY"):
            yield f"{name}={MASK}"


def _log_tail() -> list[str]:
    """Redacts before it cuts, since a secret may have several lines."""
    with suppress(OSError):
        return redacted(log_path().read_text("utf-8", "replace")).splitlines()[-_LOG_LINES:]
    return []
