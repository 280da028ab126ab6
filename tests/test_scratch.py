import subprocess
import sys

from kumite.scratch import scratch_folder

HOLDER = """
import sys
from pathlib import Path
from kumite.scratch import scratch_folder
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
