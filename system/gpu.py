"""Tells whether PyTorch would leave this machine's NVIDIA GPU idle."""

import runpy
import shutil
from importlib.util import find_spec
from pathlib import Path


def unused_gpu_warning() -> str:
    """Reads PyTorch's version file alone, since importing it takes seconds."""
    if not shutil.which("nvidia-smi") or not (spec := find_spec("torch")) or not spec.origin:
        return ""
    build = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    if build.get("cuda") or build.get("hip"):
        return ""
    return (
        "This PyTorch was built without CUDA, as PyPI's is for Windows, so it trains on the CPU. "
        "To use your NVIDIA GPU, install the build that pytorch.org/get-started names."
    )
