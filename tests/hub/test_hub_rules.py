"""The organiser's file, quotas, and who meets whom. None of this needs a server."""

import sqlite3
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.hubs import packed
from support.tournaments import run

from kumite.errors import StoreError, UsageError
from kumite.hub.admission import admit
from kumite.hub.client.connection import Hub, address_of
from kumite.hub.competition import Competition, read_competition
from kumite.hub.matches.ladder import Ladder
from kumite.hub.messages import Refusal
from kumite.hub.registry import Registry, Submission
from kumite.matches.tournaments.repository import PlayedFixture, TournamentRepository
from kumite.matches.tournaments.state import FixtureResult
from kumite.replays.record import Ending
from kumite.replays.store import Store

EXAMPLE = Path(__file__).parents[2] / "examples" / "hub.toml"
DRAW = PlayedFixture(FixtureResult(Ending.DRAW, None, ""), None)


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "my hüb.toml").write_bytes(text.encode(encoding))
    return read_competition(path)


def accept(registry, owner, name, version=None, **keys):
    if owner not in (entrant.name for entrant in registry.entrants()):
        registry.new_token(owner)
    registry.files.uploads.mkdir(exist_ok=True)
    (upload := registry.files.uploads / "new.part").touch()
    candidate = Submission(name, "script", version or str(len(registry.entries())), ["dojo"])
    return registry.accept(owner, candidate, upload, Competition(**keys))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_example_reads_however_it_was_saved(tmp_path, encoding):
    text = EXAMPLE.read_text().replace("\n", "\r\n").replace("upload_mb", "Upload-MB")
    found = read(tmp_path, text.replace('["dojo"]', '" Dojo"'), encoding)
    assert found == read_competition(EXAMPLE)
    assert (found.deadline, found.upload_mb) == (datetime(2030, 5, 31, 18, tzinfo=UTC), 1024)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2030-05-31", datetime(2030, 5, 31, 23, 59, 59)),
        ('"2030-05-31"', datetime(2030, 5, 31, 23, 59, 59)),
        ('"2030-05-31 18:00"', datetime(2030, 5, 31, 18)),
        ("2030-05-31T20:00:00+02:00", datetime(2030, 5, 31, 18, tzinfo=UTC)),
    ],
)
def test_deadlines(tmp_path, written, meant):
    assert read(tmp_path, f"deadline = {written}").deadline == meant.astimezone()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("format = 2\nnew_key = 1", "Upgrade Kumite"),
        ("", "toml: it is empty"),
        ("\nentrys = 3", "line 2: entrys.*Did you mean 'entries'"),
        ('games = ["dojoo"]', "Did you mean 'dojo'"),
        ('deadline = "05/06/2030"', "a day or a time"),
        ("deadline = 18:00:00", "a day or a time"),
        ("cpu_levels = [9]", "no level 9"),
        ("upload_mb = 0", "greater than or equal to 1"),
        ("timeout = 9\nthinking_time = 8", "longer than thinking_time"),
        ("most_matches = 2", "at least ranked_after"),
    ],
)
def test_a_fault_in_the_file_is_named(tmp_path, text, words):
    with pytest.raises(UsageError, match=words):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" localhost:8000/ ", "http://localhost:8000"),
        ("[::1]:80", "http://[::1]:80"),
        ("Hub.Example.org", "https://hub.example.org"),
        ("HTTPS://x.org/Cup/enter.html", "https://x.org/Cup"),
        ("http://x.org/api/v1/", "http://x.org"),
    ],
)
def test_addresses(typed, meant):
    assert address_of(typed) == meant
    assert bool(Hub(meant).warning) == (meant == "http://x.org")


@given(st.text())
def test_any_address_is_taken_or_explained(typed):
    try:
        assert address_of(typed).startswith("http")
    except UsageError as error:
        assert "is not a hub's address" in str(error)


@given(place=st.integers(0, 10**6), byte=st.integers(0, 255))
def test_a_damaged_upload_is_taken_or_refused(tmp_path, place, byte):
    data = bytearray(packed(name="bot"))
    data[place % len(data)] = byte
    (path := tmp_path / "upload").write_bytes(data)
    try:
        assert admit(path, Competition()).name == "bot"
    except Refusal as refusal:
        assert refusal.status in (413, 422)


def test_quota_names_and_sending_twice():
    registry = Registry()
    wishes = ("Rush", "rush", "cpu:8", "brawler", "", "a\x1b[31m\nb")
    names = [accept(registry, "ann", wish)[0].name for wish in wishes]
    assert names == ["Rush", "rush 2", "agent cpu:8", "brawler 2", "agent", "a b"]
    again, is_new = accept(registry, "ann", "Rush", version="0", entries=6)
    assert (again.id, is_new) == (1, False)
    with pytest.raises(Refusal, match="You have 6 entries"):
        accept(registry, "ann", "more", entries=6)
    registry.judge(2, [], "broken", "")
    assert accept(registry, "ann", "rush", entries=6)[0].name == "rush 2"
    assert accept(registry, "bob", "Rush", version="0")[1]


def test_a_log_keeps_the_check_and_the_newest_matches():
    registry = Registry()
    accept(registry, "ann", "bot")
    registry.judge(1, ["dojo"], "", "check")
    for number in range(15):
        registry.add_to_log(1, str(number))
    assert registry.log(1).split() == ["check", *map(str, range(5, 15))]


def test_a_newer_hubs_file_is_left_untouched():
    with closing(Registry()) as registry:
        path = registry.files.folder / "hub.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="newer Kumite"):
        Registry()
    assert path.read_bytes() == before


def ladder_of(store, entries, **keys):
    ladder = Ladder(store, Competition(cpu_levels=[1, 8], ranked_after=4, **keys), "dojo")
    for entry in entries:
        ladder.enter(entry, f"entries/{entry.id}")
    return ladder


def play_on(ladder, count, standings=(), owner="x"):
    jobs = []
    while len(jobs) < count and (offer := ladder.next_meeting(owner, standings)):
        jobs.append(ladder.job(offer[1], Path))
        ladder.commit(offer[1], DRAW)
    return [(job.seed, *(entrant.name for _, entrant in job.seats)) for job in jobs]


def test_new_entries_go_first_then_uncertain_ones_and_never_against_their_own():
    registry = Registry()
    a, b, twin = (accept(registry, *each)[0] for each in (("x", "a"), ("y", "b"), ("x", "twin")))
    with Store() as store:
        ladder = ladder_of(store, [a, b])
        early = play_on(ladder, 20)
        assert all(
            (first[0], *first[:0:-1]) == second
            for first, second in zip(early[::2], early[1::2], strict=True)
        )
        ladder.enter(twin, "entries/3")
        met = [set(match[1:]) - {"twin"} for match in play_on(ladder, 4)]
        assert met[0] in ({"cpu:1"}, {"cpu:8"}) and met[2:] == [{"b"}, {"b"}]
        rows = [
            {"agent_id": entry.agent_id, "rating": 2800, "margin": margin}
            for entry, margin in ((a, 400), (b, 20), (twin, 20))
        ]
        later = play_on(ladder, 20, rows)
        assert all("a" in match and "twin" not in match for match in later)
        opponents = Counter(name for match in later for name in match[1:])
        assert opponents["cpu:8"] > opponents["cpu:1"]


def test_a_ladder_of_the_first_store_takes_on_the_hubs_time_limit():
    with Store() as store:
        run(store, "cpu:1", "cpu:8")
        with store.file.writing() as database:
            database.execute("UPDATE tournaments SET uid = 'hub dojo 2 0'")  # the same rules
        ladder_of(store, [], timeout=2.0)
        assert [(each.scope.conditions, each.fought) for each in store.stats()] == [
            ("timeout=2", 2)
        ] * 2
        assert len(TournamentRepository(store).tournaments()) == 1
        ladder_of(store, [], timeout=3.0)
        assert len(TournamentRepository(store).tournaments()) == 2
        for seconds, ladders in ((120.0, 2), (30.0, 3)):
            ladder_of(store, [], timeout=3.0, thinking_time=seconds)
            assert len(TournamentRepository(store).tournaments()) == ladders


def test_a_ladder_goes_on_where_it_was_stops_at_its_limit_and_takes_no_result_twice():
    entry = accept(Registry(), "x", "a")[0]
    with Store() as store:
        first = ladder_of(store, [entry], most_matches=6)
        before = play_on(first, 3)
        after = play_on(ladder_of(store, [entry], most_matches=6), 99)
        assert len(after) == 3 and len({*before, *after}) == 6
        assert after[0] == (before[2][0], *before[2][:0:-1])
        with pytest.raises(StoreError):
            play_on(first, 1)
        assert len(play_on(ladder_of(store, [entry], most_matches=6, delay=5), 99)) == 6
