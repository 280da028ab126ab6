"""Where a broadcast goes, and how good its picture is."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from kumite.errors import UsageError, unknown
from kumite.system import keyring
from kumite.system.files import expanded

KEY_VARIABLE = "KUMITE_STREAM_KEY"
PRESETS = {
    "Twitch": "rtmps://ingest.global-contribute.live-video.net:443/app",
    "YouTube": "rtmps://a.rtmps.youtube.com:443/live2",
}
FILE_FORMATS = {".mp4": "mp4", ".mkv": "matroska", ".flv": "flv"}

_ADDRESS_HINT = "An address looks like rtmp://host/live or rtmps://host:443/live."


class Quality(NamedTuple):
    width: int
    height: int
    frame_rate: int
    kilobits: int  # of video, a second


QUALITIES = {
    "360p": Quality(640, 360, 30, 1000),
    "720p": Quality(1280, 720, 30, 3000),
    "720p60": Quality(1280, 720, 60, 4500),
    "1080p60": Quality(1920, 1080, 60, 6000),
}
USUAL_QUALITY = "720p"


def quality_named(name: str) -> Quality:
    if name.casefold() not in QUALITIES:
        raise unknown("quality", name, QUALITIES)
    return QUALITIES[name.casefold()]


@dataclass(frozen=True)
class Destination:
    label: str  # safe to show and to log
    format: str  # FFmpeg's name for it
    target: str = field(repr=False)  # a path, or an address with its key
    live: bool = False


def server_of(text: str) -> str | None:
    """Returns the address of a preset or a server, or None for what can only be a file."""
    text = text.strip()
    for name, address in PRESETS.items():
        if text.casefold() == name.casefold():
            return address
    if "://" not in text:
        return None
    # No error quotes the text: a key may have been pasted into it.
    try:
        parts = urlsplit(text)
        whole = bool(parts.hostname) and parts.port != 0 and bool(parts.path.strip("/"))
    except ValueError:
        whole = False
    if not whole or re.search(r"\s", text) or parts.scheme not in ("rtmp", "rtmps"):
        raise UsageError(f"That is not the address of an RTMP server. {_ADDRESS_HINT}")
    return parts.scheme + text[len(parts.scheme) :].rstrip("/")


def destination_of(text: str, key: str = "") -> Destination:
    """Takes a preset, an address or a file. With no `key`, a server's stored one is used."""
    server = server_of(text)
    if server is None:
        return _file(expanded(text.strip()))
    label = _label(server)
    key = _checked(key or keyring.find_secret(_secret_name(server), KEY_VARIABLE) or "")
    if not key and "/" not in urlsplit(server).path.strip("/"):
        where = label.casefold() if label in PRESETS else "ADDRESS"
        raise UsageError(
            f"There is no stream key for {label}. Enter it in the Broadcast dialog "
            f"(`kumite broadcast key {where}`), or set {KEY_VARIABLE}."
        )
    return Destination(label, "flv", f"{server}/{key}" if key else server, live=True)


def keep_key(text: str, key: str) -> None:
    """Each server has its own, so no key is ever sent to another."""
    name, key = _secret_name(required_server(text)), _checked(key)
    if not key:
        raise UsageError("The stream key is empty. Copy it from the service's dashboard.")
    keyring.keep_secret(name, key, KEY_VARIABLE)


def forget_key(text: str) -> bool:
    return keyring.forget_secret(_secret_name(required_server(text)))


def required_server(text: str) -> str:
    if server := server_of(text):
        return server
    raise UsageError(f"Name twitch, youtube or an RTMP server. {_ADDRESS_HINT}")


def _checked(key: str) -> str:
    if not re.fullmatch(r"[!-~]*", key.strip()):
        raise UsageError("A stream key has no spaces or accents. Copy it again.")
    return key.strip()


def _secret_name(server: str) -> str:
    return f"stream key for {server}"


def _label(server: str) -> str:
    """Leaves out the password and the path, either of which may be a secret."""
    parts = urlsplit(server)
    plain = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return next((name for name, address in PRESETS.items() if address == server), plain)


def _file(path: Path) -> Destination:
    form = FILE_FORMATS.get(path.suffix.casefold())
    if form is None:
        raise UsageError(
            "A broadcast goes to twitch, youtube, an RTMP server, or a file that ends in "
            f"{', '.join(FILE_FORMATS)}. {_ADDRESS_HINT}"
        )
    if path.exists():
        raise UsageError(f"{path} exists already. Choose another name, or move it away.")
    if not path.absolute().parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Make it, or choose another.")
    return Destination(str(path), form, str(path.absolute()))
