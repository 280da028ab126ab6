"""A small function stands in for Dojo's, which take most of a minute to compile."""

import os
import random

import pytest

from kumite.system import compiled


def double(number):
    return 2 * number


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
    own, in_use = f"{module}-{compiled._sources_key(module)}", f"{module}-0123"
    for name in (own, in_use, f"{module}-4567", "89abcdef"):
        (folder / name).mkdir(parents=True)
        if name != in_use:
            os.utime(folder / name, (0, 0))
    compiled._clear_old_versions.cache_clear()
    comes_from_the_cache()
    assert {each.name for each in folder.iterdir() if "test" not in each.name} == {own, in_use}
