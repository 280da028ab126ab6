import json
import math
import shutil
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.playing import Witness, play, start_kumite, wait_until, write_script
from support.tally_game import Tally

from kumite.errors import StoreError
from kumite.replays import recorder
from kumite.replays.record import Ending, Outcome
from kumite.replays.storage import schema
from kumite.replays.store import NoSuchReplay, Store
from kumite.replays.verify import verify


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def path():
    """A closed store with one match."""
    with Store() as store:
        play("cpu:2", "cpu:7", store)
    return store.path


def test_listing_searching_and_stats(tmp_path):
    bot = write_script(tmp_path, "def act(o):\n    return 0, 1", "Éclair 100%'.py")
    with Store() as store:
        for players in ((bot, "idle"), ("idle", "idle"), ("idle", "cpu:1"), (bot, "cpu:1")):
            play(*players, store, Tally(12))

        def ids(*arguments, **keywords):
            return [record.id for record in store.matches(*arguments, **keywords)]

        assert (ids(), ids(2, 1), store.count("IDLE")) == ([4, 3, 2, 1], [3, 2], 3)
        assert (ids(search="éCLAIR cpu"), ids(search="%'"), ids(search="_")) == ([4], [4, 1], [])
        assert (ids(search="draw"), ids(search="3")) == ([2], [3])
        assert [(s.name, s.wins, s.losses, s.draws, s.win_rate) for s in store.stats()] == [
            ("Éclair 100%'", 2, 0, 0, 1.0),
            ("cpu:1", 1, 1, 0, 0.5),
            ("idle", 0, 2, 2, 0.0),
        ]
        assert store.stats("dojo") == []
        assert ids(search=store.stats()[1].matches([Outcome.WIN])) == [3]
        for missing in (5, -1, 10**30):
            with pytest.raises(NoSuchReplay):
                store.replay(missing)


def test_two_scripts_of_one_name_are_not_pooled(tmp_path):
    old = write_script(tmp_path, "act = lambda o: (0, 0)", "old/bot.py")
    new = write_script(tmp_path, "act = lambda o: (0, 1)", "new/bot.py")
    with Store() as store:
        play(old, new, store, Tally(6))
        assert [(s.name, s.wins) for s in store.stats()] == [("bot (new)", 1), ("bot (old)", 0)]


def test_saving_often_gives_the_same_replay(monkeypatch):
    with Store() as store:
        once = store.replay(play("random", "cpu:1", store, Tally()).id)
        monkeypatch.setattr(recorder, "SAVE_SECONDS", 0)
        monkeypatch.setattr(recorder, "CHUNK_FRAMES", 60)
        often = store.replay(play("random", "cpu:1", store, Tally()).id)
    assert often.rows.tobytes() == once.rows.tobytes()
    assert list(often.snapshots) == list(once.snapshots)


def test_a_killed_match_reopens_as_aborted_and_a_live_one_is_left_alone(path, tmp_path):
    slow = write_script(tmp_path, "import time\ndef act(o):\n    time.sleep(0.1)\n    return 5, 1")
    with start_kumite("match", slow, "idle") as app:
        try:
            wait_until(lambda: sql(path, "SELECT 1 FROM chunks WHERE match_id = 2"))
            with Store() as store:
                assert store.matches()[0].summary == "In progress"
                assert "still being played" in verify(store, 2).message
        finally:
            app.kill()
    with Store() as store:
        result = store.record(2).result
        assert result.ending is Ending.ABORTED and result.frames == len(store.replay(2)) > 100
        assert verify(store, 1).ok and verify(store, 2).ok
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert not list(path.parent.glob("*-writers/*"))


def test_a_match_of_this_process_is_left_alone_too():
    seen = []

    def look(runner):
        with Store() as other:
            seen.append(other.record(1).result)

    with Store() as store:
        play("idle", "idle", store, Tally(10), Witness(at={3: look}))
    assert seen == [None]


@pytest.mark.medium
def test_two_processes_write_at_once_and_a_kill_loses_no_reported_match():
    arguments = ("match", "cpu:3", "cpu:4", "--count", 10**6, "--seed", 5, "--json")
    with start_kumite(*arguments) as first, start_kumite(*arguments) as second:
        try:
            reports = [
                [json.loads(app.stdout.readline()) for _ in range(30)] for app in (first, second)
            ]
            assert first.poll() is None and second.poll() is None
        finally:
            first.kill()
            second.kill()
    assert [each["checksum"] for each in reports[0]] == [each["checksum"] for each in reports[1]]
    assert len({each["id"] for each in reports[0] + reports[1]}) == 60
    with Store() as store:
        assert all(record.result for record in store.matches())
        for report in reports[0] + reports[1]:
            assert store.record(report["id"]).result.checksum == report["checksum"]
            assert verify(store, report["id"]).ok
    assert sql(store.path, "PRAGMA integrity_check") == [("ok",)]


def test_many_first_starts_at_once(home):
    def start(seed):
        with Store() as store:
            return play("random", "idle", store, Tally(6), seed=seed).id

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(start, range(8))) == list(range(1, 9))


def limit_pages(store, pages):
    """SQLite then fails exactly as it does on a full disk."""
    with store.file.writing() as database:
        database.execute(f"PRAGMA max_page_count = {pages}")


def test_a_full_disk_is_explained_and_earlier_matches_stay_whole(path):
    witness = Witness(at={0: lambda runner: limit_pages(store, 1)})
    with Store() as store:
        with pytest.raises(StoreError, match=r"Match 2 could not be saved.*the disk is full"):
            play("random", "random", store, witness=witness)
        assert witness.records[0].result.ending.fought
    with Store() as store:
        assert verify(store, 1).ok and store.record(2).result.ending is Ending.ABORTED


def test_a_disk_that_is_full_for_a_while_loses_nothing(path, monkeypatch):
    def fail_a_save(runner):
        limit_pages(store, 1)
        wait_until(lambda: runner._recorder.save_soon() or runner._recorder.trouble)

    monkeypatch.setattr(recorder, "SAVE_SECONDS", math.inf)
    monkeypatch.setattr(recorder, "CHUNK_FRAMES", 300)
    witness = Witness(at={1000: fail_a_save, 1001: lambda runner: limit_pages(store, 10**6)})
    with Store() as store:
        record = play("random", "random", store, witness=witness)
        assert "the disk is full" in witness.texts("error")[0]
        assert record.result.ending.fought and verify(store, record.id).ok


@pytest.mark.medium
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit a file's size")
def test_when_the_system_refuses_to_write_the_command_says_so(path):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    with start_kumite("match", "cpu:3", "cpu:3", "--count", 99, preexec_fn=limit_files) as app:
        out, err = app.communicate()
    assert app.returncode == 1 and "the disk is full" in err and "Traceback" not in err
    with Store() as store:
        assert all(verify(store, record.id).ok for record in store.matches())
        fought = [record for record in store.matches() if record.result.ending.fought]
        assert len(fought) == 1 + len(out.splitlines()) > 1


def newer(path):
    sql(path, "PRAGMA user_version = 99")


def foreign(path):
    path.unlink()
    sql(path, "CREATE TABLE recipes (name)")


def overwritten(path):
    path.write_bytes(b"not a database " * 999)


def cut_off(path):
    path.write_bytes(path.read_bytes()[:9000])


def scrambled(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (newer, "newer Kumite"),
        (foreign, "not a Kumite database"),
        (overwritten, "is damaged"),
        (cut_off, "is damaged"),
        (scrambled, "is damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(path, spoil, words):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=words), Store() as store:
        play("idle", "idle", store, Tally(1))
    assert path.read_bytes() == before


def test_a_migration_is_backed_up_and_all_or_nothing(path, monkeypatch):
    released, step = schema.MIGRATIONS, "ALTER TABLE matches ADD COLUMN added_later"
    monkeypatch.setattr(schema, "MIGRATIONS", (*released, (step, "NONSENSE")))
    with pytest.raises(StoreError):
        Store()
    assert sql(path, "PRAGMA user_version") == [(len(released),)]
    monkeypatch.setattr(schema, "MIGRATIONS", (*released, (step,)))
    with Store() as store:
        assert verify(store, 1).ok
    assert sql(path, "SELECT added_later FROM matches") == [(None,)]
    backup = path.with_name(f"kumite.db.v{len(released)}.backup")
    assert sql(backup, "SELECT count(*), user_version FROM matches, pragma_user_version") == [
        (1, len(released))
    ]


@pytest.mark.parametrize(
    "statement", ["SELEC 1", "SELECT x FROM y", "INSERT INTO tags VALUES (9, '')"]
)
def test_a_wrong_query_is_not_blamed_on_the_file(path, statement):
    with (
        Store() as store,
        pytest.raises(StoreError, match="fault in Kumite") as failure,
        store.file.writing() as database,
    ):
        database.execute(statement)
    assert "damaged" not in str(failure.value) and "disk" not in str(failure.value)


def stopped_in_mid_play(stop):
    """Returns the exit code, and the ids that the command reported."""
    with start_kumite("match", "cpu:3", "cpu:4", "--count", 10**6, "--json") as app:
        lines = [app.stdout.readline() for _ in range(25)]
        stop(app)
    return app.returncode, [json.loads(line)["id"] for line in lines]


@pytest.mark.medium
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_closed_terminal_leaves_every_match_in_the_one_file(path, tmp_path, name):
    number = getattr(signal, name)
    code, ids = stopped_in_mid_play(lambda app: (app.send_signal(number), app.communicate()))
    with Store(shutil.copyfile(path, tmp_path / "copy.db")) as copy:
        assert code == 128 + number and all(copy.record(n).result.ending.fought for n in ids)


@pytest.mark.medium
def test_the_log_of_a_killed_process_does_not_damage_a_file_that_is_put_back(path):
    old = path.read_bytes()
    with Store() as store:
        for seed in range(30):
            play("cpu:2", "cpu:7", store, seed=seed)
    stopped_in_mid_play(lambda app: app.kill())
    path.write_bytes(old)
    with Store() as store:
        assert store.count() == 1 and verify(store, 1).ok
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert len(list(path.parent.glob("kumite.db-wal.stale-*"))) == 1
