"""Makes the committed stubs of every .proto file: `uv run python tools/stubs.py`."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("agents", "engine")
_HEADER = "# Made by tools/stubs.py. Do not edit.\n# ruff: noqa\n# fmt: off\n"
_MARKS = re.compile(r"  # noqa: Y\d+")  # for another linter; ruff objects to them
# protoc demands a runtime as new as itself. These messages work on any that pyproject.toml allows.
_VERSION_CHECK = re.compile(
    r"^from google\.protobuf import runtime_version .*\n|^_runtime_version\.Validate[^)]*\)\n",
    re.MULTILINE,
)


def protos() -> list[Path]:
    return sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.proto"))


def generate(scratch: Path) -> dict[Path, str]:
    """The text of each stub, by where it belongs."""
    plugin = shutil.which("protoc-gen-mypy", path=sysconfig.get_path("scripts"))  # or its .exe
    options = [f"--proto_path=kumite={ROOT}", f"--plugin=protoc-gen-mypy={plugin}"]
    outputs = [f"--python_out={scratch}", f"--mypy_out=quiet:{scratch}"]
    compiler = [sys.executable, "-m", "grpc_tools.protoc"]
    subprocess.run([*compiler, *options, *outputs, *map(str, protos())], check=True)
    made = scratch / "kumite"
    return {
        ROOT / path.relative_to(made): _tidied(path.read_text(encoding="utf-8"))
        for path in made.rglob("*_pb2.py*")
    }


def _tidied(stub: str) -> str:
    return _HEADER + _VERSION_CHECK.sub("", _MARKS.sub("", stub))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for place, text in generate(Path(folder)).items():
            place.write_text(text, encoding="utf-8", newline="\n")
