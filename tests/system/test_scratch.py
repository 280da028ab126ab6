import subprocess
import sys

import pytest

from kumite.cli.main import main
from kumite.system.scratch import scratch_folder

HOLDER = """
import sys
from pathlib import Path
from kumite.system.scratch import scratch_folder
with scratch_folder(Path(sys.argv[1])) as folder:
    (folder / "big").write_text("data")
    print(folder.name, flush=True)
    input()
"""


def test_a_killed_process_s_folder_is_cleared_and_a_living_one_s_is_kept(tmp_path):
    command = [sys.executable, "-c", HOLDER, tmp_path]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as holder:
        held = tmp_path / holder.stdout.readline().strip()
        with scratch_folder(tmp_path) as own, scratch_folder(tmp_path):
            assert (held / "big").exists() and own.is_dir()
        holder.kill()
    with scratch_folder(tmp_path):
        assert not held.exists()
    assert not list(tmp_path.iterdir())


KILLED = """
import os, sys
from pathlib import Path
from kumite.system.files import replacing
from kumite.system.scratch import scratch_folder
with scratch_folder(Path(sys.argv[1])), scratch_folder(), replacing(Path(sys.argv[2]) / "new"):
    os._exit(1)
"""


def run(*arguments):
    with pytest.raises(SystemExit):
        main(list(arguments))


def test_the_next_command_clears_what_a_killed_one_left(home, tmp_path, monkeypatch):
    folders = home / "agents", home / "training", tmp_path / "temporary"
    for folder in folders:
        folder.mkdir(parents=True)
    monkeypatch.setenv("TMPDIR", str(folders[2]))
    monkeypatch.setattr("tempfile.tempdir", None)
    subprocess.run([sys.executable, "-c", KILLED, *folders[:2]], check=False)
    assert all(any(folder.iterdir()) for folder in folders)
    run("replay", "list")
    assert not any(any(folder.iterdir()) for folder in folders)
