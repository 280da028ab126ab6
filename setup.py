"""Builds the manual into each wheel. All else about the package is in pyproject.toml."""

import os
import subprocess
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithManual(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:  # it is rebuilt after each edit, so the app builds on demand
            return
        built = Path(self.build_lib).resolve()
        # The reference is read from the package, which exists as one tree only here.
        paths = os.pathsep.join(filter(None, (str(built), os.environ.get("PYTHONPATH"))))
        site = built / "kumite" / "resources" / "manual"
        command = [sys.executable, "-B", "-P", "-m", "mkdocs", "build", "--quiet", "-d", site]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, check=True)


setup(cmdclass={"build_py": BuildWithManual})
