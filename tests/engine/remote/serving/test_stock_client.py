"""DIAMBRA's own client, unmodified, against Kumite's engine."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import support
from support.engines import KUMITE
from support.stock import stock_environment, stock_python

AGENT = Path(support.__file__).with_name("stock_agent.py")

_COMPARE = """
import sys
from kumite.engine.remote.diambra import wire_pb2 as ours
sys.path.append(sys.argv[1])
from diambra.engine import interface_pb2 as theirs

def repeats(field):  # each of these is in only some versions of protobuf
    return field.is_repeated if hasattr(field, "is_repeated") else field.label == 3

def outline(enums, messages):
    found = {enum.name: {value.name: value.number for value in enum.values} for enum in enums}
    for message in messages:
        found[message.name] = outline(message.enum_types, message.nested_types), {
            f.name: (f.number, f.type, repeats(f), (f.message_type or f.enum_type or f).name)
            for f in message.fields
        }
    return found

ours, theirs = (
    outline(each.enum_types_by_name.values(), each.message_types_by_name.values())
    for each in (ours.DESCRIPTOR, theirs.DESCRIPTOR)
)
del theirs["ErrorMessage"]  # no method uses it
assert ours == theirs and len(ours) > 10
"""


def test_both_packages_load_in_one_process_and_have_the_same_messages():
    [packages] = stock_python().parents[1].glob("lib/*/site-packages")
    subprocess.run([sys.executable, "-c", _COMPARE, packages], check=True)


def run_agent(*flags, game, players):
    command = [*KUMITE, "run", *flags, stock_python(), AGENT, game, str(players)]
    return subprocess.run(
        command, env=stock_environment(), capture_output=True, text=True, check=False
    )


@pytest.mark.medium
@pytest.mark.parametrize(("game", "players"), [("sfiii3n", 1), ("doapp", 2), ("tektagt", 1)])
def test_it_finishes_an_episode_with_its_own_wrappers(game, players):
    done = run_agent("--stand-in", game=game, players=players)
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout.splitlines()[-1])
    assert (summary["frame"], summary["done"], summary["first_side"]) == ([64, 64, 4], True, 1)
    assert summary["rounds"] >= 2
    assert summary["reward"] != 0
    assert f"Dojo stands in for {game}" in done.stderr


@pytest.mark.medium
def test_with_no_rom_and_no_stand_in_the_user_learns_why():
    done = run_agent(game="sfiii3n", players=1)
    assert done.returncode == 1
    assert "[engine 0]" in done.stderr
    assert "--stand-in" in done.stderr
