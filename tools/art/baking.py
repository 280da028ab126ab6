"""Packs sprites into indexed sheets, and keeps their index."""

import json
import struct
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "resources" / "dojo" / "sheets"
_SHEET_WIDTH = 1024

Pixels = NDArray[np.uint8]


class Sprite(NamedTuple):
    """Palette indices or RGBA, and where its corner is from the point that it is placed by."""

    pixels: Pixels
    left: int = 0
    top: int = 0

    def trimmed(self) -> "Sprite":
        ys, xs = np.nonzero(self.pixels if self.pixels.ndim == 2 else self.pixels[..., 3])
        if not len(ys):
            return Sprite(self.pixels[:0, :0])
        inside = self.pixels[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1]
        return Sprite(inside, self.left + int(xs.min()), self.top + int(ys.min()))


Groups = Mapping[int, Sequence[Sprite | None]]


def bake(name: str, groups: Groups, palettes: Sequence[Pixels] = ()) -> None:
    """Writes a sheet: of indices if it is given palettes, or else of RGBA sprites."""
    trimmed = {id(each): each.trimmed() for run in groups.values() for each in run if each}
    places: dict[int, list[int]] = {}
    x = y = bottom = 0
    for key, sprite in sorted(trimmed.items(), key=lambda item: -len(item[1].pixels)):
        height, width = sprite.pixels.shape[:2]
        if x + width > _SHEET_WIDTH:
            x, y = 0, bottom
        places[key] = [x, y, width, height, sprite.left, sprite.top]
        x, bottom = x + width, max(bottom, y + height)
    sheet = np.zeros((bottom, _SHEET_WIDTH) if palettes else (bottom, _SHEET_WIDTH, 4), np.uint8)
    for key, (x, y, width, height, _, _) in places.items():
        sheet[y : y + height, x : x + width] = trimmed[key].pixels
    if not palettes:
        sheet, palette = _indexed(sheet)
        palettes = [palette]
    _write_png(FOLDER / f"{name}.png", sheet, palettes[0])
    entry = {
        "palettes": [palette.tobytes().hex() for palette in palettes],
        "groups": {
            int(group): [number for sprite in run for number in places.get(id(sprite), [0] * 6)]
            for group, run in groups.items()
        },
    }
    update_index("sheets", dict(sorted((_index()["sheets"] | {name: entry}).items())))


def _index() -> dict[str, Any]:
    path = FOLDER / "index.json"
    return json.loads(path.read_bytes()) if path.exists() else {"sheets": {}, "scenery": []}


def update_index(key: str, value: object) -> None:
    text = json.dumps(_index() | {key: value}, separators=(",", ":"))
    (FOLDER / "index.json").write_bytes(text.encode() + b"\n")


def _indexed(sheet: Pixels) -> tuple[Pixels, Pixels]:
    """See-through colours are kept exactly; the others share what is left of the palette."""
    sheet = sheet * (sheet[..., 3:] > 0)
    solid = sheet[..., 3] == 255
    clear, clear_indices = np.unique(sheet[~solid].view(np.uint32), return_inverse=True)
    strip = Image.fromarray(sheet[solid][None, :, :3])
    reduced = strip.quantize(256 - len(clear), Image.Quantize.MAXCOVERAGE, kmeans=1)
    colours = np.array(reduced.getpalette("RGBA"), np.uint8).reshape(-1, 4)
    palette = np.concatenate([clear.view(np.uint8).reshape(-1, 4), colours, np.zeros((256, 4))])
    indices = np.zeros(solid.shape, np.uint8)
    indices[~solid] = clear_indices.ravel()
    indices[solid] = np.asarray(reduced)[0] + len(clear)
    return indices, palette[:256].astype(np.uint8)


def _write_png(path: Path, indices: Pixels, palette: Pixels) -> None:
    """With no line filters, which is all that the game's reader takes."""
    height, width = indices.shape
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0),
        b"PLTE": palette[:, :3].tobytes(),
        b"tRNS": palette[:, 3].tobytes(),
        b"IDAT": zlib.compress(np.pad(indices, ((0, 0), (1, 0))).tobytes(), 7),
        b"IEND": b"",
    }
    body = b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks.items()
    )
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + body)
