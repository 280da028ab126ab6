"""Checks what would otherwise make Qt abort without a useful word: its libraries and a display."""

import ctypes
import os
import sys
from typing import NamedTuple

from kumite.errors import KumiteError

# What Qt's wheel leaves to the system: each library, with its Debian and its Fedora package.
_ALWAYS = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_FOR_X11 = {
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}
_FOR_WAYLAND = {
    "libwayland-client.so.0": ("libwayland-client0", "libwayland-client"),
    "libwayland-cursor.so.0": ("libwayland-cursor0", "libwayland-cursor"),
}
_WITHOUT_A_WINDOW = "Matches also run without a window: try `kumite match cpu:3 random`."


class Display(NamedTuple):
    name: str
    passed_over: str = ""  # why the one that Qt prefers cannot be used


def debian_packages() -> set[str]:
    return {debian for debian, _ in (_ALWAYS | _FOR_X11 | _FOR_WAYLAND).values()}


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_libraries(needed: dict[str, tuple[str, str]] = _ALWAYS) -> str:
    """Returns words that follow "needs", with the commands that install them, or nothing."""
    missing = {name: packages for name, packages in needed.items() if not _loads(name)}
    if not missing:
        return ""
    debian, fedora = (" ".join(sorted(set(n))) for n in zip(*missing.values(), strict=True))
    return (
        f"system libraries that are missing: {', '.join(missing)}.\n"
        f"  Debian, Ubuntu: sudo apt install {debian}\n"
        f"  Fedora: sudo dnf install {fedora}"
    )


def _x11_problem() -> str:
    if not (display := os.environ.get("DISPLAY")):
        return (
            "There is no display to open a window on: DISPLAY is not set. "
            "Start Kumite from a desktop, or connect with `ssh -X`."
        )
    if advice := missing_libraries(_ALWAYS | _FOR_X11):
        return f"The window needs {advice}"
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    fix = "Check DISPLAY, or start Kumite from a desktop."
    return f"The display {display} does not answer. {fix}" if failed else ""


def _wayland_problem() -> str:
    if advice := missing_libraries(_ALWAYS | _FOR_WAYLAND):
        return f"On Wayland, the window needs {advice}"
    if "WAYLAND_SOCKET" in os.environ:  # a connection that is open already, and is for Qt alone
        return ""
    wayland = ctypes.CDLL("libwayland-client.so.0")
    wayland.wl_display_connect.restype = ctypes.c_void_p
    if not (connection := wayland.wl_display_connect(None)):
        return (
            "No Wayland compositor answers. Check WAYLAND_DISPLAY and XDG_RUNTIME_DIR, or start "
            "Kumite from a desktop."
        )
    wayland.wl_display_disconnect(ctypes.c_void_p(connection))
    return ""


def _other_problem() -> str:
    return (advice := missing_libraries()) and f"The window needs {advice}"


def _platforms() -> list[str]:
    """Qt's platforms, in the order in which it tries them."""
    if chosen := os.environ.get("QT_QPA_PLATFORM", "").strip(";"):
        return [each.partition(":")[0].lower() for each in chosen.split(";") if each]
    if os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland":
        return ["wayland", "xcb"]
    return ["xcb"]


def check_system() -> Display:
    """Returns where the window will open, or raises `KumiteError` with the fix."""
    if not sys.platform.startswith("linux"):
        return Display("the desktop")
    known = {"xcb": ("X11", _x11_problem), "wayland": ("Wayland", _wayland_problem)}
    first_problem = ""
    for platform in _platforms():
        name, check = known.get(platform.partition("-")[0], (platform, _other_problem))
        if not (problem := check()):
            return Display(name, first_problem)
        first_problem = first_problem or problem
    raise KumiteError(f"{first_problem}\n{_WITHOUT_A_WINDOW}")
