"""What users' code relies on. Add lines to public_surface.txt, but never change or remove one."""

import inspect
import subprocess
import sys
import tomllib
from enum import Enum
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import kumite
from kumite.envs.gym_envs import GameEnv
from kumite.envs.parallel import TwoPlayerParallelEnv

PROMISED = Path(__file__).with_name("public_surface.txt")


def parameters(name, function):
    """One line each, with its place if it may be given by position."""
    yield f"{name}()"
    given = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for place, each in enumerate(each for each in given if each.name != "self"):
        how = place if each.kind is each.POSITIONAL_OR_KEYWORD else each.kind.description
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"{name}({how}: {each.name}{default})"


def methods(label, kind):
    for name, method in vars(kind).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            yield from parameters(f"{label}.{name}", method)


def surface():
    for name in kumite.__all__:
        thing = getattr(kumite, name)
        if name.endswith(("Settings", "SettingsMultiAgent")):
            yield from (f"{name}.{key} = {value!r}" for key, value in vars(thing()).items())
        elif isinstance(thing, type) and issubclass(thing, Enum):
            yield from (f"{name}.{member.name} = {member.value}" for member in thing)
        elif inspect.isabstract(thing):
            yield from methods(name, thing)
            if "__init__" in vars(thing):
                yield from parameters(name, thing)
        else:
            yield from parameters(name, thing)
    yield from parameters("Field.choice", kumite.Field.choice)
    yield from parameters("GameSpec.bit", kumite.GameSpec.bit)
    yield from methods("env", GameEnv)
    yield from methods("parallel", TwoPlayerParallelEnv)
    for name, kind in vars(kumite.errors).items():
        if isinstance(kind, type) and issubclass(kind, Exception):
            yield f"errors.{name} < {', '.join(base.__name__ for base in kind.__bases__)}"


def test_the_public_surface_is_the_promised_one():
    promised, found = set(PROMISED.read_text(encoding="utf-8").splitlines()), set(surface())
    assert not promised - found, "These would break users' code."
    assert not found - promised, f"Add these to {PROMISED.name}, if they are meant to be public."


def test_the_version_is_the_projects():
    project = tomllib.loads((PROMISED.parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
    assert kumite.__version__ == project["project"]["version"]


def test_the_errors_can_be_named_before_anything_else_is_used():
    subprocess.run([sys.executable, "-c", "import kumite; kumite.errors.UsageError"], check=True)


def test_the_private_names_that_stored_things_hold_are_still_there():
    assert find_spec("kumite.agents.seat.play")  # the command of agents' images
    assert callable(resolve_name("kumite.envs.making:make_registered"))  # in Minari datasets
