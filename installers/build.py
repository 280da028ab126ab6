"""Builds this system's installer into dist/. It needs uv, and on Windows NSIS."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main() -> int:
    uv = shutil.which("uv")
    if uv is None:
        sys.exit("The build needs uv: run `pip install uv` first.")
    shutil.rmtree(ROOT / "build" / "lib", ignore_errors=True)  # it may hold deleted modules
    # In an environment of its own, so that no development package can end up in the app.
    environment = os.environ | {"UV_PROJECT_ENVIRONMENT": str(ROOT / "build/installers/venv")}
    environment.pop("VIRTUAL_ENV", None)
    options = ["--locked", "--exact", "--no-dev", "--group=installers", "--no-editable"]
    command = [uv, "run", *options, "--reinstall-package=kumite", "python", "-m", "installers.pack"]
    return subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
