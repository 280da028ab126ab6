"""The files that belong to a model: an ONNX model's weights, and VecNormalize's statistics."""

import mmap
import re
from collections.abc import Iterator
from pathlib import Path

from kumite.agents.files.formats import is_lfs_pointer

# How protobuf writes the `location` entry of a tensor's external data, up to its value's length.
_LOCATION = re.compile(rb"\n\x08location\x12([\x80-\xff]?)([\x00-\x7f])")
_LOOP = b"\x22\x04Loop"  # a node's `op_type`
_STATISTICS_WORD = re.compile(r"(vec|env)?[\W_]?norm(ali[sz]e|ali[sz]ation)?|stats|[\W_]")


def onnx_weights(model: Path) -> list[Path]:
    """Searches the bytes, since the `onnx` package comes only with the `train` extra."""
    with _mapped(model) as data:
        names = {data[start:stop] for start, stop in _locations(data)}
    paths = (model.parent / name.decode(errors="replace") for name in names if b"\0" not in name)
    return sorted(path for path in paths if ".." not in path.parts and path.is_file())


def onnx_may_loop(model: Path) -> bool:
    """Tells whether one run of it could go on for ever."""
    with _mapped(model) as data:
        return data.find(_LOOP) >= 0


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        if not path.stat().st_size:  # an empty file cannot be mapped
            return mmap.mmap(-1, 1)
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _locations(data: mmap.mmap) -> Iterator[tuple[int, int]]:
    for found in _LOCATION.finditer(data):
        low, high = found.groups()
        length = (low[0] & 0x7F) + 128 * high[0] if low else high[0]
        yield found.end(), found.end() + length


def vecnormalize_files(model: Path) -> list[Path]:
    """Lists the statistics that could be a Stable-Baselines3 model's. Several are ambiguous.

    They are named after the model, as `CheckpointCallback` does it, or lie in a folder of its
    name, as in RL Zoo, or lie beside it and are named after no other model.
    """
    own_folder = model.with_suffix("")
    if own_folder.is_dir() and (found := _statistics_in(own_folder)):
        return found
    beside = _statistics_in(model.parent)
    if named := [path for path in beside if _model_name(path) == _model_name(model)]:
        return named
    others = {_model_name(path) for path in model.parent.glob("*.zip")}
    return [path for path in beside if _model_name(path) not in others]


def _model_name(path: Path) -> str:
    return _STATISTICS_WORD.sub("", path.stem.casefold())


def _statistics_in(folder: Path) -> list[Path]:
    paths = (path for path in folder.iterdir() if path.suffix in (".pkl", ".pickle", ""))
    return sorted(path for path in paths if path.is_file() and _holds_statistics(path))


def _holds_statistics(path: Path) -> bool:
    """A pickle names its class first, so it need not be loaded."""
    if "norm" in path.name.casefold() and is_lfs_pointer(path):  # so that it is named as one
        return True
    with path.open("rb") as file:
        start = file.read(200)
    return start.startswith(b"\x80") and b"VecNormalize" in start
