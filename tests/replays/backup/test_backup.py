"""Backups of a whole home folder, and their way back."""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
import tomllib
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from support.playing import KUMITE, play, wait_until, write_script
from support.tally_game import Tally
from support.tournaments import PUNCHER, committed, enter, finish, outcome, run

from kumite.agents.library import adding, library
from kumite.agents.library.backup_notes import backup_note, restore_note
from kumite.cli.main import main
from kumite.errors import KumiteError
from kumite.matches.tournaments.standings import standings_of
from kumite.replays.backup import restoring
from kumite.replays.backup.relocation import relocate
from kumite.replays.backup.restoring import restore
from kumite.replays.backup.saving import back_up
from kumite.replays.storage.claims import WriterLock
from kumite.replays.store import Store
from kumite.replays.verify import verify

TESTS = Path(__file__).parents[2]
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != "kumite.db-lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def shelved(name):
    with library.staging() as staged:
        write_script(staged, PUNCHER, "agent.py")
        return library.install(staged, {"name": name})


@pytest.fixture
def backup(home, tmp_path):
    """Of a home with one match and one agent, which then gains another of each."""
    with Store() as store:
        play("idle", "idle", store, Tally(6))
        shelved("first")
        back_up(tmp_path / "my backup")
        play("idle", "idle", store, Tally(6))
        shelved("second")
    return tmp_path / "my backup"


def move_to_another_home(home, tmp_path, monkeypatch):
    shutil.rmtree(home)
    monkeypatch.setenv("KUMITE_HOME", str(tmp_path / "new home"))
    return tmp_path / "new home"


def test_one_taken_while_a_tournament_writes_restores_whole(home, tmp_path, monkeypatch):
    with Store() as store:
        enter(store, "cpu:2", "cpu:5", "cpu:7", pairs=1000)
    command = [*KUMITE, "tournament", "resume", "1", "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as tournament:
        try:
            before, waits = wait_until(lambda: committed(home)), []

            def let_it_write(stage, done):
                if stage == "Copying the matches" and len(waits) < 3:
                    waits.append(so_far := committed(home))
                    wait_until(lambda: committed(home) > so_far)

            monkeypatch.setattr("kumite.replays.backup.saving._PAGES_AT_ONCE", 8)
            back_up(tmp_path / "backup", let_it_write)
            with Store() as store:
                original = outcome(standings_of(store, 1))
        finally:
            tournament.kill()
    monkeypatch.setenv("KUMITE_HOME", str(tmp_path / "new home"))
    assert restore(tmp_path / "backup").kept is None and len(waits) == 3
    with Store() as store:
        results = outcome(standings_of(store, 1))
        assert before <= len(results) == store.count() <= waits[0]
        assert results.items() < original.items()
        assert all(verify(store, record.id).ok for record in store.matches())
        assert sum(each.wins + each.losses + each.draws for each in store.stats()) == 2 * len(
            results
        )


@pytest.mark.medium
def test_in_another_home_agents_keep_their_records_and_tournaments_resume(
    home, tmp_path, monkeypatch
):
    inner = write_script(home / "bots", PUNCHER + "# another\n", "inner.py")
    shelved("own")
    adding.add(str(inner), {"name": "pointer"})
    (home / "settings.json").write_text(json.dumps({"scripts": [str(inner), "/else/b.py"]}))
    with Store() as store:
        checksum = play("own", "pointer", store).result.checksum
        enter(store, "own", "cpu:1")
    back_up(tmp_path / "backup")
    new = move_to_another_home(home, tmp_path, monkeypatch)
    restore(tmp_path / "backup")
    with Store() as store:
        assert play("own", "pointer", store).result.checksum == checksum
        assert store.record(1).players == store.record(2).players
        assert outcome(finish(store, 1)) == outcome(run(store, "own", "cpu:1"))
        assert {each.name for each in store.stats()} == {"own", "pointer", "cpu:1"}
    scripts = json.loads((new / "settings.json").read_text())["scripts"]
    assert scripts == [str(new / "bots" / "inner.py"), "/else/b.py"]


def test_all_that_the_first_version_stored_comes_back(home, tmp_path, monkeypatch):
    shutil.copytree(TESTS / "samples/1", home, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(TESTS / "training/formats/run-1", home / "training" / "first")
    shutil.copy(TESTS / "gui/formats/settings-1.json", home / "settings.json")
    (home / "hub").mkdir(0o700)
    with closing(sqlite3.connect(home / "hub/hub.db")) as hub:
        hub.executescript((TESTS / "hub/formats/hub-1.sql").read_text("utf-8"))
        hub_rows = list(hub.iterdump())
    files = files_in(home)
    for name in ("kumite.db", "hub/matches.db"):
        shutil.copy(TESTS / "replays/formats/store-1-file-1/kumite.db", home / name)
    write_script(home, "no user's", "logs/kumite.log")
    back_up(tmp_path / "backup")
    with Store() as store:
        records = store.matches()
    new = move_to_another_home(home, tmp_path, monkeypatch)
    restore(tmp_path / "backup")
    del files["hub/hub.db"]
    assert files_in(new).items() >= files.items() and not (new / "logs").exists()
    with Store() as store, Store(new / "hub/matches.db") as of_hub:
        assert store.matches() == of_hub.matches() == records != []
    with closing(sqlite3.connect(new / "hub/hub.db")) as hub:
        assert list(hub.iterdump()) == hub_rows
    assert sys.platform == "win32" or (new / "hub").stat().st_mode & 0o777 == 0o700


def test_what_was_there_is_kept_and_is_a_whole_home(backup, home, monkeypatch, capsys):
    before = files_in(home)
    with pytest.raises(SystemExit, match="0"):
        main(["restore", str(backup)])
    (kept,) = home.glob("before-restore-*")
    assert str(kept) in capsys.readouterr().out and files_in(kept) == before
    with Store() as store:
        assert (store.count(), [each.name for each in library.entries()]) == (1, ["first"])
    assert restore(backup).kept != kept and files_in(kept) == before


def test_it_replaces_a_damaged_store(backup, home):
    (home / "kumite.db").write_bytes(b"garbage" * 999)
    assert (restore(backup).kept / "kumite.db").read_bytes() == b"garbage" * 999
    with Store() as store:
        assert store.count() == 1


def test_a_damaged_backup_is_refused_or_was_damaged_where_it_does_not_matter(backup, home):
    whole, dice, before = backup.read_bytes(), random.Random(1), files_in(home)
    expected = restoring.UnpackedBackup(backup, lambda *_: None)
    with expected:
        right = files_in(expected._folder)
    for number in range(150):
        data, at = bytearray(whole), dice.randrange(-900, 900)
        data[at] ^= 1 << dice.randrange(8)
        backup.write_bytes(data if number % 5 else whole[: dice.randrange(len(whole))])
        try:
            with restoring.UnpackedBackup(backup, lambda *_: None) as unpacked:
                assert files_in(unpacked._folder) == right
        except KumiteError as error:
            assert "Nothing was changed" in str(error)
    assert files_in(home) == before


def rewritten(backup, changes):
    with zipfile.ZipFile(backup) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members |= {name: change(members.get(name)) for name, change in changes.items()}
    with zipfile.ZipFile(backup, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def described(**keys):
    return lambda old: json.dumps(json.loads(old) | keys)


def one_more(old):
    return described(members=json.loads(old)["members"] + 1)(old)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"backup.json": described(format=2, members="many")}, "newer Kumite"),
        ({"home/kumite.db": lambda old: old[:60] + bytes([0, 0, 0, 99]) + old[64:]}, "newer"),
        ({"home/kumite.db": lambda old: old[:8192] + bytes(len(old) - 8192)}, "is damaged"),
        ({"backup.json": one_more}, "damaged"),
        ({"backup.json": lambda old: b"[]"}, "damaged"),
        ({"backup.json": one_more, "home/../outside": lambda _: b""}, "damaged"),
    ],
)
def test_a_wrong_backup_changes_nothing(backup, home, changes, words):
    before = files_in(home)
    rewritten(backup, changes)
    with pytest.raises(KumiteError, match=words):
        restore(backup)
    assert files_in(home) == before


def test_it_is_refused_while_the_home_is_in_use(backup, home):
    with Store(), pytest.raises(KumiteError, match="Another Kumite has"):
        restore(backup)
    with closing(sqlite3.connect(home / "kumite.db")) as other:
        other.execute("SELECT * FROM matches").fetchall()
        with pytest.raises(KumiteError, match="Another program"):
            restore(backup)
    (home / "training" / "a").mkdir(parents=True)
    (claim := WriterLock(home / "training/a/lock")).take()
    with pytest.raises(KumiteError, match="is training"):
        restore(backup)
    claim.release()
    assert restore(backup).kept


@pytest.mark.parametrize("moves", range(5))
def test_a_restore_that_is_cut_off_is_undone(backup, home, monkeypatch, moves):
    before, done = files_in(home), []

    def move(source, target):
        source.replace(target)
        done.append(source)
        if len(done) == moves + 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(restoring, "replace_patiently", move)
    with pytest.raises(KeyboardInterrupt):
        restore(backup)
    assert files_in(home) == before and not list(home.glob("before-restore-*"))


def test_a_backup_that_fails_leaves_the_earlier_one_and_no_other_file_is_replaced(backup, home):
    earlier, notes = backup.read_bytes(), write_script(backup.parent, "mine", "notes.txt")
    with pytest.raises(ZeroDivisionError):
        back_up(backup, lambda *_: 1 / 0)
    for target in (notes, home / "kumite.db"):
        with pytest.raises(KumiteError, match="not a backup"):
            back_up(target)
    data = (home / "kumite.db").read_bytes()
    (home / "kumite.db").write_bytes(data[:-4096] + b"\xff" * 4096)
    with pytest.raises(KumiteError, match="is damaged"):
        back_up(backup)
    assert (backup.read_bytes(), notes.read_text()) == (earlier, "mine")
    assert not list(backup.parent.glob(".kumite-*"))


def test_agents_that_only_point_to_the_users_files_are_named(tmp_path):
    shelved("own")
    adding.add(str(script := write_script(tmp_path, PUNCHER)), {"name": "pointer"})
    assert backup_note().endswith(": pointer.") and not restore_note()
    script.unlink()
    assert restore_note().endswith(": pointer.")


@needs_links
def test_a_library_that_is_a_link_comes_back_as_files_with_its_records(home, tmp_path, monkeypatch):
    home.mkdir()
    (disk := tmp_path / "other disk").mkdir()
    (home / "agents").symlink_to(disk)
    (shelved("own").folder / "loop").symlink_to(home)
    (home / "nowhere").symlink_to(tmp_path / "missing")
    with Store() as store:
        play("own", "idle", store, Tally(6))
    back_up(tmp_path / "backup")
    shutil.rmtree(disk)
    move_to_another_home(home, tmp_path, monkeypatch)
    restore(tmp_path / "backup")
    with Store() as store:
        assert play("own", "idle", store, Tally(6)).players == store.record(1).players


def test_paths_from_windows_are_moved_too(tmp_path):
    old = r"C:\Users\Ann\AppData\Local\kumite"
    manifest = write_script(tmp_path, f"# Mine\nscript = '{old}\\a\\b.py'", "agents/b/agent.toml")
    relocate(tmp_path, {old: ""}, tmp_path / "new")
    assert manifest.read_text().startswith("# Mine")
    assert tomllib.loads(manifest.read_text()) == {"script": str(tmp_path / "new" / "a" / "b.py")}
