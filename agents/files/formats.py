"""Names a file that is not what its name says, with the fix."""

import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

EXPORT_FIX = "Load it into its module, and save that with kumite.export_agent(module, env, path)."
WEIGHTS_SUFFIXES = (".pt", ".pth", ".ckpt", ".safetensors", ".pkl")

_LFS_START = b"version https://git-lfs.github.com/spec/"
_LFS = "a Git LFS pointer. Run `git lfs pull` in its repository to get the real file."
_CHECKPOINT = f"a PyTorch checkpoint, which holds no settings. {EXPORT_FIX}"
_TORCH_MAGIC = b"\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19"  # starts PyTorch's files from before 1.6
_SB3 = "a Stable-Baselines3 model"
_ONNX = "an ONNX model"
_EXPORT = "an exported agent"
_PICKLE = "a Python pickle"
_PROMISED = {".zip": _SB3, ".onnx": _ONNX, ".kumite-agent": _EXPORT}
_ARCHIVES = (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!", b"\xfd7zXZ", b"BZh")
CUT_OFF = "cut off or damaged. Download or copy it again."


def misnamed(path: Path) -> str:
    """Returns what is wrong with a model or a file beside it, or an empty string."""
    start = _start_of(path)
    promised = _PROMISED.get(path.suffix.casefold())
    if start is None:  # whoever opens it reports that
        return ""
    if promised is None:
        return f"{path.name} is {_LFS}" if start.startswith(_LFS_START) else ""
    found = _identified(path, start)
    if found in ("", promised):
        return ""
    if found == _PICKLE:
        fix = "Save a Stable-Baselines3 model with model.save, or use kumite.export_agent."
        found = f"{found}. {fix}"
    elif suffix := next((end for end, kind in _PROMISED.items() if kind == found), ""):
        found = f"{found}. Rename it to {path.stem}{suffix}."
    return f"{path.name} is not {promised}: it is {found}"


def what_it_is(path: Path) -> str:
    """Returns words to follow "it is", or an empty string for a file of no known kind."""
    return _identified(path, _start_of(path) or b"")


def is_lfs_pointer(path: Path) -> bool:
    return (_start_of(path) or b"").startswith(_LFS_START)


def lfs_note(paths: Iterable[Path]) -> str:
    """Returns a line about the first pointer among these files, or an empty string."""
    return next((f"\n{path.name} is {_LFS}" for path in sorted(paths) if is_lfs_pointer(path)), "")


def _start_of(path: Path) -> bytes | None:
    with suppress(OSError), path.open("rb") as file:
        return file.read(512)
    return None


def _identified(path: Path, start: bytes) -> str:
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if not start:
        return "empty. Download or copy it again."
    if start.startswith(_LFS_START):
        return _LFS
    if text.startswith((b"<!doctype", b"<html", b"<head", b"<?xml", b"<!--")):
        return "a web page. Download the file itself, by the page's raw or download link."
    if text.startswith((b"{", b"404", b"not found", b"entry not found")) and start.isascii():
        return "text, such as a server's error message. Check its address, and download it again."
    if start.startswith(b"PK"):
        return _identified_zip(path)
    if start.startswith(b"\x80") and start[1:2] in (b"\x02", b"\x03", b"\x04", b"\x05"):
        return _CHECKPOINT if _TORCH_MAGIC in start else _PICKLE
    if start[8:10] == b'{"':
        return f"a safetensors file, which holds only weights. {EXPORT_FIX}"
    if start.startswith(_ARCHIVES):
        return "a compressed archive. Unpack it, and give the model that it holds."
    return _ONNX if start.startswith(b"\x08") else ""  # the first field is its format's version


def _identified_zip(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, ValueError, OSError):
        return f"a zip file that is {CUT_OFF}"
    if "data" in names:
        return _SB3
    if "agent.toml" in names:
        return _EXPORT
    if any(name.endswith("/data.pkl") for name in names):
        return _CHECKPOINT
    if any(name.endswith("/policy.pth") for name in names):
        return "one that was zipped again inside a folder. Zip the folder's files, not the folder."
    return "a zip of other files. Unpack it, and give the model or the folder that it holds."
