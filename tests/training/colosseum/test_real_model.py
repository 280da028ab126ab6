"""Against llama.cpp's server. Run it with `-m slow -s` to see what the model achieves."""

import pytest
import tomlkit
from support.agents import agent_folder
from support.images import use_images
from support.llama import MODEL, llama_server
from support.playing import Witness, play

from kumite.agents.language.endpoint import Endpoint
from kumite.errors import AgentError
from kumite.training.colosseum.contest import run_contest
from kumite.training.colosseum.file import read_contest

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]
KEY = "a-key-for-this-test"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama") / "server.log", KEY) as address:
        yield address


@pytest.fixture
def model(address, monkeypatch):
    keys = {"address": address, "model": MODEL, "temperature": 0, "timeout": 600}
    monkeypatch.setenv(Endpoint(**keys).key_variable, KEY)
    return keys


def test_the_server_s_refusal_of_a_wrong_key_is_explained(model, monkeypatch):
    monkeypatch.setenv(Endpoint(**model).key_variable, "another-key")
    with pytest.raises(AgentError, match=r"answered 401 \(Invalid API Key\).*agent secret"):
        play(Endpoint(**model).spec, "idle")


def test_it_plays(model, tmp_path):
    agent = agent_folder(tmp_path / "smol", llm=model | {"max_tokens": 40, "calls": 6})
    witness = Witness()
    record = play(agent, "cpu:1", witness=witness, timeout=600, start_timeout=600)
    print(*(line.text for line in witness.lines), record.summary, sep="\n")
    assert record.result.ending.fought or "held no plan" in record.result.detail
    *answers, account = witness.texts()
    assert len(answers) >= 5 and "(nothing)" not in answers
    assert int(account.split()[-2].replace(",", "")) > 500 * len(answers)  # the server's own count


def test_it_writes_for_the_colosseum(model, tmp_path, monkeypatch):
    use_images(monkeypatch)
    table = {"rounds": 2, "seed": 1, "models": [model | {"max_tokens": 160}]}
    (file := tmp_path / "small.toml").write_text(tomlkit.dumps(table), encoding="utf-8")
    (outcome,) = run_contest(read_contest(file), print)
    transcript = outcome.transcript.read_text(encoding="utf-8")
    print(transcript)
    assert outcome.calls == 3 and outcome.tokens > 3000
    assert len(outcome.rounds) == 2 and not any(r.startswith("stopped") for r in outcome.rounds)
    assert "## Round 2: the model\n\n    " in transcript
    assert bool(outcome.agent) == any("against cpu:3" in each for each in outcome.rounds)
