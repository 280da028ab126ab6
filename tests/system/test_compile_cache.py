"""A small function stands in for Dojo's, which take many seconds to compile."""

import os
import platform
import random
import subprocess
import sys

import pytest

from kumite.system import compile_cache, compiled


@compiled.compiled
def add(first, second):
    return first + second


def double(number):
    return add(number, number)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KUMITE_CACHE", str(tmp_path))
    return tmp_path / "compiled"


def comes_from_the_cache(argument=21):
    function = compiled.compiled_entry(double)
    assert function(argument) == 2 * argument
    return bool(function.stats.cache_hits)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:512] + bytes(512) + data[1024:],
        lambda data: random.Random(1).randbytes(len(data)),
    ],
    ids=["empty", "cut off", "zeroed", "random"],
)
def test_a_damaged_file_is_compiled_again(folder, spoil):
    assert not comes_from_the_cache() and comes_from_the_cache()
    (file,) = folder.glob("*/*")
    file.write_bytes(spoil(file.read_bytes()))
    assert not comes_from_the_cache() and comes_from_the_cache()


def test_the_code_for_one_signature_is_never_run_for_another(folder):
    assert not comes_from_the_cache(21) and not comes_from_the_cache(1.25)
    first, second = folder.glob("*/*")
    contents = first.read_bytes(), second.read_bytes()
    first.write_bytes(contents[1])
    second.write_bytes(contents[0])
    assert not comes_from_the_cache(21) and not comes_from_the_cache(1.25)


def test_only_other_versions_that_have_long_been_unused_are_cleared(folder):
    module = "kumite.games.dojo.step"
    own, in_use = f"{module}-{compile_cache._sources_key(module)}", f"{module}-0123"
    for name in (own, in_use, f"{module}-4567", "89abcdef"):
        (folder / name).mkdir(parents=True)
        if name != in_use:
            os.utime(folder / name, (0, 0))
    compile_cache._clear_old_versions.cache_clear()
    comes_from_the_cache()
    assert {each.name for each in folder.iterdir() if "test" not in each.name} == {own, in_use}


def test_shipped_code_runs_only_if_it_was_made_for_any_cpu(tmp_path, monkeypatch):
    (tmp_path / "small.py").write_text("def triple(number):\n    return 3 * number\n")
    monkeypatch.syspath_prepend(tmp_path)
    from small import triple

    def is_shipped_with(cpu):
        code = "import small, kumite.system.compiled as c; c.compiled_entry(small.triple)(1)"
        settings = {"NUMBA_CPU_NAME": cpu, "KUMITE_CACHE": str(tmp_path / f"for {cpu}")}
        subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | settings, check=True
        )
        monkeypatch.setattr(compile_cache, "SHIPPED", tmp_path / f"for {cpu}" / "compiled")
        function = compiled.compiled_entry(triple)
        assert function(14) == 42
        return bool(function.stats.cache_hits)

    monkeypatch.setenv("KUMITE_CACHE", str(tmp_path / "small.py" / "not a folder"))
    assert is_shipped_with("generic")
    assert not is_shipped_with(
        "apple-m1" if platform.machine() in ("arm64", "aarch64") else "x86-64-v2"
    )


def test_progress_is_reported_while_it_compiles_and_not_from_the_cache(tmp_path, monkeypatch):
    (tmp_path / "sums.py").write_text(
        "from kumite.system.compiled import compiled\n"
        "one, two = compiled(lambda: 1), compiled(lambda: 2)\n"
        "def total(): return one() + two()\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    from sums import total

    for expected in ([0.5, 1, 1], []):
        shares = []
        with compiled.watch_compiler(shares.append):
            assert compiled.compiled_entry(total)() == 3
        assert shares == expected
