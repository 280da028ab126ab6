"""What the three systems' builds share."""

import struct
import subprocess
from importlib import metadata
from pathlib import Path

import cv2

from kumite.resources import RESOURCES

HERE = Path(__file__).resolve().parent
WORK = HERE.parent / "build" / "installers"
DIST = HERE.parent / "dist"
VERSION = metadata.version("kumite")
SUMMARY = metadata.metadata("kumite")["Summary"]


def run(*command: object) -> None:
    """Leaves the arguments out of its error, since one may be a password."""
    if code := subprocess.run([str(part) for part in command], check=False).returncode:
        raise SystemExit(f"{command[0]} failed with exit code {code}.")


def icon_png(size: int) -> bytes:
    picture = cv2.imread(str(RESOURCES / "icons" / "app.png"), cv2.IMREAD_UNCHANGED)
    assert picture is not None
    method = cv2.INTER_AREA if size < len(picture) else cv2.INTER_NEAREST  # it is pixel art
    scaled = cv2.resize(picture, (size, size), interpolation=method)
    return cv2.imencode(".png", scaled)[1].tobytes()


def icon_ico() -> bytes:
    pictures = {size: icon_png(size) for size in (16, 32, 48, 256)}
    index, offset = struct.pack("<3H", 0, 1, len(pictures)), 6 + 16 * len(pictures)
    for size, png in pictures.items():
        index += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(png), offset)
        offset += len(png)
    return index + b"".join(pictures.values())


def icon_icns() -> bytes:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return kind + struct.pack(">I", 8 + len(content)) + content

    sizes = {b"ic11": 32, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}
    return chunk(b"icns", b"".join(chunk(kind, icon_png(size)) for kind, size in sizes.items()))
