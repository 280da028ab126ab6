"""What is reported as done is on the disk first, as strace sees it."""

import re
import shutil
import subprocess
import sys

import pytest
from support import require
from support.playing import KUMITE, write_script

from kumite.replays.store import Store

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="strace is Linux's")


def traced(tmp_path, *command):
    """Each write, sync and rename in order, as the call's name and its file's."""
    require(shutil.which("strace"), "strace")
    calls = "trace=write,pwrite64,fsync,fdatasync,/^rename"
    options = ["-f", "--seccomp-bpf", "-qq", "-y", "-e", calls, "-o", tmp_path / "trace"]
    with (tmp_path / "printed").open("w") as printed:
        subprocess.run(["strace", *options, *command], stdout=printed, check=True)
    trace = (tmp_path / "trace").read_text()
    found = re.findall(
        r'^\d+ +\w*?(write|sync|rename)\w*\((?:AT_\S+ )?\d*[<"](.*?)[>"]', trace, re.M
    )
    return [(call, path.rpartition("/")[2]) for call, path in found]


def assert_synced_before_each_report(calls):
    calls = [each for each in calls if each[1] in ("kumite.db-wal", "printed")]
    reports = [at for at, each in enumerate(calls) if each[1] == "printed"]
    assert reports and ("write", "kumite.db-wal") in calls
    assert all(calls[at - 1] != ("write", "kumite.db-wal") for at in reports)


def test_a_match_is_synced_once_before_it_is_printed(tmp_path):
    Store().close()
    calls = traced(tmp_path, *KUMITE, "match", "cpu:3", "cpu:4", "--count", "10")
    assert_synced_before_each_report(calls)
    assert 10 <= calls.count(("sync", "kumite.db-wal")) < 20


@pytest.mark.medium
def test_a_tournament_syncs_its_results_and_not_its_workers_stores(tmp_path):
    file = write_script(tmp_path, 'pairs = 10\nentrants = ["cpu:3", "cpu:4"]', "cup.toml")
    calls = traced(tmp_path, *KUMITE, "tournament", "run", file, "--jobs", "1")
    assert_synced_before_each_report(calls)
    of_workers = {call for call, name in calls if re.match(r"\d+\.db", name)}
    assert of_workers == {"write"}


def test_a_file_is_synced_before_it_is_renamed_and_its_folder_after(tmp_path):
    code = "import kumite.system.files as f, sys; f.write_whole(f.Path(sys.argv[1], 'new'), 'text')"
    calls = traced(tmp_path, sys.executable, "-B", "-c", code, tmp_path)
    draft = calls[-2][1]
    assert calls[-4:] == [
        ("write", draft),
        ("sync", draft),
        ("rename", draft),
        ("sync", tmp_path.name),
    ]
