from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.playing import write_script
from support.tournaments import PUNCHER

from kumite.errors import KumiteError, UsageError
from kumite.matches.tournaments.file import read_tournament
from kumite.matches.tournaments.registration import create
from kumite.matches.tournaments.repository import TournamentRepository
from kumite.replays.store import Store

CLEAN = """name = "Coupe d'été"
format = "round_robin"
seed = 7
start_timeout = 9
entrants = ["cpu:3", "bots/my bot.py", { agent = "bots/other.py", owner = "Zoë" }]
"""
TWO = 'entrants = ["cpu:1", "cpu:2"]\n'


@pytest.fixture
def path(tmp_path):
    for name in ("my bot.py", "other.py"):
        write_script(tmp_path / "Zoë's cup" / "bots", PUNCHER, name)
    return tmp_path / "Zoë's cup" / "Cup.TOML"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("format", "Format").replace("round_robin", " Round Robin").encode(),
        CLEAN.replace("start_timeout", "Start-Timeout").replace("agent =", "AGENT =").encode(),
        CLEAN.replace('"bots/my bot.py"', "'bots\\my bot.py'").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(path, saved):
    path.write_bytes(CLEAN.encode())
    rules, entries = clean = read_tournament(path)
    assert (rules.name, rules.seed, rules.start_timeout) == ("Coupe d'été", 7, 9)
    assert (Path(entries[1].agent), entries[2].owner) == (path.parent / "bots/my bot.py", "Zoë")
    path.write_bytes(saved)
    assert read_tournament(path) == clean


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TWO + "pairz = 3", "line 2: pairz: Unknown key 'pairz'. Did you mean 'pairs'?"),
        (TWO + '\nPairs = "3"', "line 3: pairs: it must be a valid integer, not '3'"),
        (TWO + "timeout = nan", "line 2: timeout: it must be a finite number"),
        (TWO + 'format = "swiss"', "line 2: format: Unknown format 'swiss'"),
        (TWO + 'game = "dojoo"', "line 2: game: Unknown game 'dojoo'. Did you mean 'dojo'?"),
        (TWO + "margin = 5", "line 2: margin: it is only for the format comparison"),
        (TWO + "version = 2", "line 2: version: this file is from a newer Kumite"),
        (TWO + "seed = 1\nSeed = 2", "seed: it is set twice"),
        (TWO + "name = \u201cCup\u201d", "line 2, column 8). Use straight quotes"),
        ('format = "arcade"\nruns = 0', "line 2: runs: it must be greater than or equal to 1"),
        ('entrants = ["C:\\Users\\bot.py"]', "write / in place of \\"),
        ('entrants = ["cpu:1", "bots\\bot.py"]', "in line 1, a backslash"),
        ('entrants = ["cpu:1", "gone.py"]', "line 1: entrants: number 2: There is no agent at"),
        ('entrants = ["cpu:1", "cpu:99"]', "number 2: Unknown Dojo CPU level 99"),
        ('entrants = ["cpu:1", "human"]', "number 2: A tournament is for agents"),
        ('entrants = ["cpu:1", "CPU:1"]', "entrants: cpu:1 is entered twice"),
        ('entrants = ["cpu:1"]', "entrants: the format round_robin needs 2 or more, not 1"),
        ('[[entrants]]\nagent = "idle"\npairs = 2', "pairs: move it above the first [[entrants]]"),
        ("", "entrants: it must be a list"),
    ],
)
def test_a_fault_is_named_by_its_line_or_key_and_leaves_nothing(path, text, words):
    path.write_text(text, encoding="utf-8")
    with Store() as store:
        with pytest.raises(UsageError) as caught:
            create(store, *read_tournament(path))
        assert words in str(caught.value)
        assert TournamentRepository(store).tournaments() == []


@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text(max_size=4))
def test_a_mangled_file_loads_or_is_explained(path, place, cut, typed):
    path.write_text(CLEAN[:place] + typed + CLEAN[place + cut :], encoding="utf-8")
    with suppress(KumiteError):
        assert read_tournament(path)[0].pairs == 10


@pytest.mark.medium
def test_the_examples_can_be_entered():
    examples = list((Path(__file__).parents[3] / "examples" / "tournaments").glob("*.toml"))
    with Store() as store:
        for example in examples:
            create(store, *read_tournament(example))
        formats = {each.rules.format for each in TournamentRepository(store).tournaments()}
    assert formats == {"round_robin", "gauntlet", "knockout"}
