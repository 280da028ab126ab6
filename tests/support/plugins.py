"""Packages that a test installs, for this process and for its children."""

import importlib
import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from kumite.system.plugins import plugins

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"


@pytest.fixture
def install_package(tmp_path, monkeypatch):
    """Gives `install_package(package, {group: {name: target}}, module=source, ...)`."""
    site = tmp_path / "site-packages"
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)

    def install(package, groups, **modules):
        info = site / f"{package.replace('-', '_')}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        lines = []
        for group, targets in groups.items():
            lines += [f"[{group}]", *(f"{name} = {target}" for name, target in targets.items())]
        (info / "entry_points.txt").write_text("\n".join(lines))
        for name, source in modules.items():
            (site / f"{name}.py").write_text(source, encoding="utf-8")
        monkeypatch.syspath_prepend(site)  # which empties the import system's caches
        plugins.cache_clear()
        return site

    yield install
    for module in site.glob("*.py"):
        sys.modules.pop(module.stem, None)
    plugins.cache_clear()


@pytest.fixture
def example_plugin(install_package):
    """Installs examples/plugin, with the entry points of its own pyproject.toml."""
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    site = install_package(project["name"], project["entry-points"])
    shutil.copytree(EXAMPLE / "kumite_footsies", site / "kumite_footsies")
    importlib.invalidate_caches()
