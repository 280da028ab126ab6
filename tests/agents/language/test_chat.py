import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from support.agents import use_memory_keyring
from support.chat import HANG_UP, Late, Raw, chat_server, completion

from kumite.agents.language import chat
from kumite.agents.language.chat import Chat, ChatError, OutOfCalls, retry_after
from kumite.agents.language.endpoint import Endpoint, keys_of

HELLO = [{"role": "user", "content": "Hello"}]
KEY = "sk-very-secret-1234"


@pytest.fixture(autouse=True)
def ring(monkeypatch):
    monkeypatch.setattr(chat, "FIRST_WAIT_SECONDS", 0.001)
    return use_memory_keyring(monkeypatch)


def chat_with(server, notes=None, **keys):
    endpoint = Endpoint(address=server.address, model="m", **keys)
    return Chat(endpoint, 10, (notes if notes is not None else []).append)


def test_a_call_sends_only_what_was_set_and_a_key_only_to_its_own_address():
    with chat_server(m=["<think>hm</think> Hi"]) as one, chat_server(m=["Hi"]) as other:
        chat_with(one).endpoint.keep_key(KEY)
        assert chat_with(one).ask(HELLO, 7) == ("Hi", False)
        chat_with(other, temperature=0.5, max_tokens=3).ask(HELLO, 7)
    usual = {"model": "m", "messages": HELLO, "path": "/v1/chat/completions"}
    assert one.requests == [usual | {"max_tokens": 7, "key": f"Bearer {KEY}"}]
    assert other.requests == [usual | {"max_tokens": 3, "temperature": 0.5, "key": None}]


@pytest.mark.parametrize(
    ("setback", "note"),
    [
        (Raw(429, {"error": {"message": "Slow down"}}), "answered 429 (Slow down)"),
        (Raw(503), "answered 503."),
        (Raw(200, b"<html>Sign in</html>"), "no chat completion (<html>Sign in"),
        (Raw(200, {"choices": []}), "no chat completion"),
        (Raw(200, completion(7)), "no chat completion"),
        (Raw(200, b" " * 2**22), "more than 2 MB"),
        (HANG_UP, "broke off"),
        (Late(60), "no answer within 2 s"),
        (Late(0.05, drips=True), "no answer within 2 s"),
    ],
    ids=range(9),
)
def test_a_passing_fault_is_tried_again(setback, note):
    with chat_server(m=[setback, "Hi"]) as server:
        talk = chat_with(server, notes := [], timeout=2 if isinstance(setback, Late) else 60)
        assert talk.ask(HELLO, 7).text == "Hi"
    assert (talk.calls, talk.tokens) == (2, 10)
    assert note in notes[0]


def test_a_reasoning_model_that_refuses_at_its_limit_is_only_cut_off():
    words = "Could not finish the message because max_tokens or model output limit was reached."
    with chat_server(m=[Raw(400, {"error": {"message": words}})]) as server:
        assert chat_with(server).ask(HELLO, 16) == ("", True)
    assert len(server.requests) == 1


def test_waits_follow_retry_after_or_else_double(monkeypatch):
    monkeypatch.setattr(chat, "FIRST_WAIT_SECONDS", 1)
    with chat_server(m=[Raw(429, headers={"Retry-After": "17"}), Raw(500)]) as server:
        talk, waits = chat_with(server), []
        monkeypatch.setattr(talk._stopped, "wait", waits.append)
        with pytest.raises(ChatError, match="last of 4 tries"):
            talk.ask(HELLO, 7)
    assert len(server.requests) == 4
    assert waits[0] == 17 and 2 <= waits[1] <= 2.6 and 4 <= waits[2] <= 5.2


def test_retry_after_in_each_form():
    assert 25 < retry_after(formatdate(time.time() + 60, usegmt=True)) <= 60
    assert retry_after("Wed, 21 Oct 2015 07:28:00 GMT") == 0
    assert [retry_after(text) for text in ("15", "", "-1", "nan")] == [15, None, None, None]


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (
            Raw(401, {"error": {"message": f"Bad key {KEY}"}}),
            r"Bad key \*\*\*.*agent secret llm:m@",
        ),
        (Raw(404), "ends in /v1"),
        (Raw(400, {"error": "Too long"}), "Too long"),
        (Raw(429, {"error": {"code": "insufficient_quota", "message": "Pay"}}), "Pay"),
        (Raw(429, headers={"Retry-After": "3600"}), "wait of 3600 s"),
        (Raw(302, headers={"Location": "/elsewhere"}), "follows no redirect"),
    ],
)
def test_a_lasting_fault_costs_one_call_and_never_shows_the_key(refusal, words, monkeypatch):
    with chat_server(m=[refusal]) as server:
        talk = chat_with(server)
        monkeypatch.setenv(talk.endpoint.key_variable, f"{KEY}\r\n")
        with pytest.raises(ChatError, match=words) as raised:
            talk.ask(HELLO, 7)
    assert [request["key"] for request in server.requests] == [f"Bearer {KEY}"]
    assert KEY not in str(raised.value)


def test_retries_count_towards_the_cap():
    with chat_server(m=["Hi", Raw(500)]) as server:
        talk = chat_with(server, calls=3)
        talk.ask(HELLO, 7)
        for _ in range(2):
            with pytest.raises(OutOfCalls, match="all of its 3 calls"):
                talk.ask(HELLO, 7)
    assert len(server.requests) == 3


def test_a_server_that_wants_the_newer_name_for_the_limit_gets_it():
    with chat_server(m=[Raw(400, {"error": "Use 'max_completion_tokens'"}), "Hi"]) as server:
        chat_with(server).ask(HELLO, 7)
    assert server.requests[1]["max_completion_tokens"] == 7
    assert "max_tokens" not in server.requests[1]


@pytest.mark.parametrize(
    "address",
    [
        *("", "localhost:80", "ftp://a", "http://", "http://a:x", "http://a b", "http://a..b"),
        f"https://me:{KEY}@a/v1",
        f"https://a/v1?key={KEY}",
    ],
)
def test_a_bad_address_is_refused(address):
    with pytest.raises(ValidationError) as raised:
        Endpoint(address=address, model="m")
    assert KEY not in raised.value.errors()[0]["msg"]


def test_a_spec_and_the_variable_for_its_key():
    endpoint = Endpoint(**keys_of("me@home/big:7b@https://API.example.com/v1/chat/completions"))
    assert (endpoint.model, endpoint.address) == ("me@home/big:7b", "https://API.example.com/v1")
    assert endpoint.key_variable == "KUMITE_KEY_API_EXAMPLE_COM"
    alike = ("https://a.b.test", "https://a-b.test", "https://a_b.test", "http://a.b.test")
    alike += ("https://a.b.test:444", "http://a.b.test:443", "https://http.a.b.test")
    assert len({Endpoint(address=each, model="m").key_variable for each in alike}) == len(alike)


@pytest.mark.medium
@given(st.text())
def test_any_retry_after_is_a_wait_or_nothing(header):
    assert (retry_after(header) or 0) >= 0
