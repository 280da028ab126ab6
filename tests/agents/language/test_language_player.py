import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.agents import agent_folder, use_memory_keyring
from support.chat import Late, Raw, chat_server
from support.playing import Witness, play
from support.tally_game import Tally
from support.tournaments import enter, finish

from kumite.agents.catalog import controller_for, find_source, offers
from kumite.agents.copies.export import export
from kumite.agents.files.variables import set_secret
from kumite.agents.language import chat
from kumite.agents.language.plans import read_plan
from kumite.agents.library import adding
from kumite.engine.pad import MOVE_NAMES, MOVE_PADS
from kumite.errors import AgentError, UsageError
from kumite.games.dojo.spec import dojo_spec
from kumite.matches.executors import open_executor
from kumite.replays.store import Store

ATTACKS = ("none", "LP", "HP", "LK", "LP+LK")
KEY = "sk-very-secret-1234"


@pytest.fixture(autouse=True)
def ring(monkeypatch):
    monkeypatch.setattr(chat, "FIRST_WAIT_SECONDS", 0.001)
    return use_memory_keyring(monkeypatch)


def spec_of(server):
    return f"llm:m@{server.address}"


@pytest.mark.parametrize(
    ("text", "plan"),
    [
        ("I go in.\nPLAN: forward, down HP", [("forward", 0), ("down", 2)]),
        ("**Plan:** `Down-Forward + hp`, LK + LP.", [("down_forward", 2), ("none", 4)]),
        ("Plan:\n1. jump\n2. none LP\nThat should do it.", [("up", 0), ("none", 1)]),
        ("PLAN: left\nNo, wait. PLAN: right then block", [("right", 0), ("back", 0)]),
        ("forward, back", [("forward", 0), ("back", 0)]),
        ("I would not go forward here.", []),
        ("PLAN: hadouken", []),
        ("PLAN: HP+LK", []),
        ("", []),
    ],
)
def test_a_plan_as_models_write_one(text, plan):
    assert read_plan(text, ATTACKS) == plan


@given(st.lists(st.sampled_from(["PLAN:", ",", " ", "+", "\n", *ATTACKS, "up"]) | st.text()))
def test_any_words_give_steps_that_exist(words):
    assert all(step.attack < len(ATTACKS) for step in read_plan("".join(words), ATTACKS))


@pytest.mark.parametrize("seat", [0, 1])
def test_it_plays_its_plan_from_either_seat_and_its_words_are_stored_without_the_key(seat, home):
    with chat_server(m=["OK", f"Closing in, {KEY}.\nPLAN: forward"]) as server, Store() as store:
        set_secret(find_source(spec_of(server)), "key", KEY)
        players = (spec_of(server), "idle")[:: -1 if seat else 1]
        replay = store.replay(play(*players, store, max_frames=400).id)
    held = set(replay.rows["pad"][:, seat].tolist())
    assert held == {0, MOVE_PADS[MOVE_NAMES.index("left" if seat else "right")]}
    assert {report.text for report in replay.reports} == {"Closing in, ***."}
    assert replay.lines[0].text == "Closing in, ***. PLAN: forward"
    assert len(server.requests) == 1 + -(-len(replay.reports) // 10)
    briefing, *_, state = (message["content"] for message in server.requests[-1]["messages"])
    character = replay.header.players[seat].character
    assert f"side={seat}" in state.splitlines()[2] and f"character={character}" in state
    assert dojo_spec().characters[dojo_spec().character_index(character)].moves[0].name in briefing
    assert server.requests[-1]["key"] == f"Bearer {KEY}"
    assert not [p for p in home.rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]


def test_it_plays_any_game_whose_state_is_known():
    with chat_server(m=["PLAN: A"]) as server:
        assert play(spec_of(server), "idle", game=Tally(120)).result.winner == 0
        with pytest.raises(UsageError, match="shown no picture"):
            controller_for(spec_of(server), Tally(mapped=False).spec)
    assert "having more points" in server.requests[1]["messages"][0]["content"]
    assert server.requests[1]["messages"][1]["content"].startswith("own: points=0\nopp: points=0")


def test_a_model_that_is_slower_than_the_timeout_stands_still_and_does_not_forfeit():
    with chat_server(m=["OK", Late(2.5, "PLAN: A"), "PLAN: A"]) as server, Store() as store:
        record = play(spec_of(server), "idle", store, Tally(120), timeout=1)
        texts = [report.text for report in store.replay(record.id).reports]
    assert (record.result.ending, record.result.winner) == ("time", 0)
    assert (texts[0], texts[-1]) == ("Waiting for the model", "PLAN: A")


def test_useless_answers_are_pointed_out_and_five_in_a_row_forfeit():
    with chat_server(m=["OK", "", "Hm", "PLAN: A", "As a language model..."]) as server:
        result = play(spec_of(server), "idle", game=Tally()).result
    assert (result.ending, result.detail) == (
        "forfeit_illegal",
        "P1 5 answers in a row held no plan.",
    )
    told = ["no plan" in each["messages"][-1]["content"] for each in server.requests[1:]]
    assert told == [False, True, True, False, True, True, True, True]


def test_at_its_cap_it_stands_still(tmp_path):
    with chat_server(m=["PLAN: A"]) as server:
        agent = agent_folder(
            tmp_path / "a", llm={"Address": server.address, "model": "m", "calls": 3}
        )
        record = play(agent, "idle", game=Tally(), witness=(witness := Witness(frames=True)))
    assert len(server.requests) == 3 and record.result.ending == "time"
    assert witness.frames[-1].row["points"][0] == 120
    assert "all of its 3 calls" in witness.texts("stderr")[0]
    assert witness.texts()[-1] == "Used 3 of 3 calls, and 30 tokens."


def test_a_server_that_fails_before_a_match_stores_none_and_within_one_forfeits():
    with chat_server(m=[Raw(401), "OK", Raw(500)]) as server, Store() as store:
        with pytest.raises(AgentError, match=r"401.*KUMITE_KEY_HTTP_127_0_0_1_"):
            play(spec_of(server), "idle", store, Tally())
        assert not store.matches(5)
        assert play(spec_of(server), "idle", store, Tally()).result.ending == "forfeit_crash"
    with pytest.raises(AgentError, match=r"Cannot reach .* that its server runs"):
        play(spec_of(server), "idle", game=Tally())


@pytest.mark.medium
def test_it_goes_into_the_library_an_export_and_a_tournament(tmp_path):
    with chat_server(m=["PLAN: forward LP, forward"]) as server, Store() as store:
        entry = adding.add(spec_of(server), {})
        assert "m" in [offer.spec for offer in offers(dojo_spec(), 0)]
        exported = export(entry.usable(), tmp_path / "talker")
        assert adding.add(str(exported), {}).usable().manifest.llm == entry.usable().manifest.llm
        assert not server.requests
        standings = finish(store, enter(store, spec_of(server), "idle"), open_executor(1))
    assert (standings.rows[0].name, standings.rows[0].tally) == ("m", (2, 0, 0, 0, 0))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"llm": {"model": "m"}}, "llm.address"),
        ({"llm": {"model": "m", "address": "http://a.test", "cals": 1}}, "Did you mean 'calls'"),
        ({"llm": {"model": "m", "address": "http://a.test"}, "image": "x"}, "only one of"),
    ],
)
def test_a_faulty_manifest_is_explained(tmp_path, keys, words):
    with pytest.raises(AgentError, match=words):
        controller_for(str(agent_folder(tmp_path / "a", **keys)))
