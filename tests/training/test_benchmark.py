"""`kumite benchmark` is frozen, even-handed and repeatable."""

import json
from collections import Counter

import pytest
from support.playing import write_script

from kumite.agents.catalog import find_source
from kumite.agents.copies.export import export
from kumite.agents.library import adding
from kumite.cli.main import main
from kumite.errors import UsageError
from kumite.system.progress import no_progress
from kumite.training.benchmark import running
from kumite.training.benchmark.result import BenchmarkResult
from kumite.training.benchmark.suite import read_suite

SUITE = read_suite()


@pytest.fixture
def small_suite(monkeypatch):
    champions = {"rival-ren": SUITE.champions["rival-ren"]}
    changes = {"levels": [1], "champions": champions, "matches": 32, "exploit_steps": 20_000}
    monkeypatch.setattr(running, "read_suite", lambda: SUITE.model_copy(update=changes))


def played(agent, opponent, delay=0):
    return running._play(SUITE, agent, opponent, delay, 32, progress=no_progress)


def test_the_suite_names_these_rules_and_these_champions():
    """If this fails, raise the suite's version, and measure the baselines again."""
    SUITE.refuse_changed_parts()
    assert played("cpu:4", "cpu:5").wins == 7


def test_other_rules_are_refused():
    with pytest.raises(UsageError, match="needs version 1 of Dojo's rules"):
        SUITE.model_copy(update={"rules_version": "1"}).refuse_changed_parts()


def test_another_champion_is_refused():
    with pytest.raises(UsageError, match="sensei is not the champion"):
        SUITE.model_copy(update={"champions": {"sensei": "0" * 16}}).refuse_changed_parts()


@pytest.mark.medium
@pytest.mark.parametrize(
    ("agent", "opponent", "kinds"), [("student", "cpu:1", 32), ("rival-gorm", "sensei", 8)]
)
def test_every_pair_of_characters_plays_equally_from_both_seats(agent, opponent, kinds):
    table = played(agent, opponent).table()
    counts = Counter(zip(table["character"], table["opp_character"], table["seat"], strict=True))
    assert list(counts.values()) == [32 // kinds] * kinds


def test_the_delayed_track_slows_the_agent_alone():
    assert played("sensei", "student", 15).wins < 16 < played("sensei", "student").wins


@pytest.mark.slow
def test_the_json_names_every_version_and_repeats(small_suite, tmp_path, capsys):
    copy = adding.add(str(export(find_source("student"), tmp_path / "a.kumite-agent")), {})
    results = []
    for arguments in (["student", "--jobs", "1"], [copy.name, "--no-exploits"]):
        with pytest.raises(SystemExit):
            main(["benchmark", *arguments, "--json"])
        results.append(json.loads(capsys.readouterr().out))
    whole, part = results
    assert whole["opponents"] == part["opponents"]
    assert whole["agent_version"] == SUITE.champions["student"]
    assert [each["version"] for each in whole["opponents"]] == ["2", SUITE.champions["rival-ren"]]
    assert whole["wins"] == whole["cpu"]["wins"] + whole["champions"]["wins"]
    assert whole["cpu"]["interval"][0] < whole["cpu"]["win_rate"] > 0.8
    assert whole["exploitability"] == whole["best_attack"]["win_rate"]
    assert (whole["standard"], part["standard"], part["exploitability"]) == (True, False, None)


@pytest.mark.medium
def test_the_command_prints_a_table(small_suite, capsys):
    with pytest.raises(SystemExit):
        main(["benchmark", "cpu:8", "--no-exploits", "--jobs", "1", "--table", "Markdown"])
    assert "| cpu:1 | 100.0% |" in (printed := capsys.readouterr().out)
    assert "not the standard" in printed


@pytest.mark.medium
def test_a_script_that_fails_loses_and_says_why(tmp_path):
    script = write_script(tmp_path, "def act(observation):\n    return 1 / 0\n")
    result = running._play(SUITE, str(script), "cpu:1", 0, 2, progress=no_progress)
    assert result.losses == 2 and "ZeroDivisionError" in result.forfeits[0]


def test_a_name_stays_text_in_both_tables():
    results = {"cpu:1": (each := played("cpu:2", "cpu:1"))} | dict.fromkeys(SUITE.champions, each)
    result = BenchmarkResult(SUITE, r"a_b & \c|50%", "", "instant", 32, results, None)
    assert r"\caption{a\_b \& \textbackslash{}c\textbar{}50\% in" in result.latex()
    assert result.markdown().startswith(r"a\_b \& \\c\|50% in")
    assert f"| cpu:1 | {each.win_rate:.1%} |" in result.markdown()


@pytest.mark.parametrize(
    ("agent", "arguments", "message"),
    [
        ("human", {}, "A person"),
        ("cpu:3", {"track": "delayed"}, "its own reaction time"),
        ("idle", {"track": "delay"}, "delayed"),
        ("idle", {"matches": 200}, "a multiple of 32"),
    ],
)
def test_what_cannot_be_measured_is_refused(agent, arguments, message):
    with pytest.raises(UsageError, match=message):
        running.benchmark(agent, **arguments)
