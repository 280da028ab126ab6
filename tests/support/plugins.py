"""Packages that a test installs, for this process and for its children."""

import os
import sys

import pytest

from kumite.system.plugins import plugins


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

    yield install
    for module in site.glob("*.py"):
        sys.modules.pop(module.stem, None)
    plugins.cache_clear()
