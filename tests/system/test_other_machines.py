"""What differs on machines that the tests do not run on."""

import ctypes
import os
import re
import runpy
import shutil
import sys
import tomllib
from importlib import metadata
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import pytest

from kumite.system import gpu
from kumite.system.requirements import unmet_requirements

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("has_gpu", "cuda", "warns"), [(True, None, True), (True, "13.2", False), (False, None, False)]
)
def test_a_pytorch_without_cuda_is_named_beside_a_gpu(tmp_path, monkeypatch, has_gpu, cuda, warns):
    (tmp_path / "version.py").write_text(f"cuda = {cuda!r}\nhip = None\n")
    spec = ModuleSpec("torch", None, origin=str(tmp_path / "__init__.py"))
    monkeypatch.setattr(gpu, "find_spec", lambda _: spec)
    monkeypatch.setattr(shutil, "which", lambda _: has_gpu)
    assert ("without CUDA" in gpu.unused_gpu_warning()) == warns


def test_on_windows_the_app_keeps_its_dll_folder_from_its_children(monkeypatch):
    entry, calls = runpy.run_path(str(ROOT / "installers" / "entry.py")), []
    kernel = SimpleNamespace(SetDllDirectoryW=calls.append)
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", {})
        patch.setattr(sys, "platform", "win32")
        patch.setattr(os, "add_dll_directory", calls.append, raising=False)
        patch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
        entry["restore_environment"]()
    assert calls == [sys.prefix, None]


def test_the_mac_app_declares_the_system_that_its_wheels_need(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from installers.macos import INFO_PLIST

    needs = []
    for package in tomllib.loads((ROOT / "uv.lock").read_text(encoding="utf-8"))["package"]:
        names = " ".join(wheel["url"] for wheel in package.get("wheels", ()))
        versions = re.findall(r"macosx_(\d+)_(\d+)_(?:arm64|universal2)", names)
        needs.append(min(((int(major), int(minor)) for major, minor in versions), default=(0, 0)))
    assert INFO_PLIST["LSMinimumSystemVersion"] == "{}.{}".format(*max(needs))


def test_a_library_outside_its_range_is_named_with_the_fix(monkeypatch):
    assert unmet_requirements() == []
    wanted = ["numpy<2", "pytest>=1", 'not-installed>=1; extra == "train"']
    monkeypatch.setattr(metadata, "requires", lambda _: wanted)
    (problem,) = unmet_requirements()
    assert problem.endswith('`pip install "numpy<2"`.')
