"""`kumite train`, in real processes."""

import signal
import subprocess
import sys

import psutil
import pytest
from support.playing import KUMITE, is_running, start_kumite, wait_until
from support.training import require_training, small_config

from kumite.training.runs import RunState, all_runs


@pytest.fixture
def config(tmp_path):
    require_training()
    path = tmp_path / "my run.toml"
    path.write_text(small_config(checkpoint_seconds=0.3).changed(steps=None, name=None).text())
    return path


def kumite(*arguments):
    command = [*KUMITE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.medium
@pytest.mark.skipif(sys.platform == "win32", reason="It sends Ctrl-C as a signal")
def test_a_killed_run_resumes_and_a_stopped_one_keeps_its_agent(config):
    command = ("train", config, "--name", "Zoë's bot")
    with start_kumite(*command) as first:
        run = wait_until(all_runs)[0]
        wait_until(lambda: len(run.checkpoints()) > 2)
        assert run.state() is RunState.RUNNING
        assert "already training" in kumite("train", "--resume", run.name).stderr
        children = psutil.Process(first.pid).children(recursive=True)
        first.kill()
    wait_until(lambda: not any(is_running(child.pid) for child in children))
    wait_until(lambda: run.state() is RunState.STOPPED)  # its lock outlasts its main thread
    assert run.agents() == []
    saved = int(run.checkpoints()[-1].name)
    kept = [point for point in run.points() if point["steps"] <= saved]

    with start_kumite(*command) as second:
        wait_until(lambda: int(run.checkpoints()[-1].name) > saved)
        second.send_signal(signal.SIGINT)
        printed, _ = second.communicate(timeout=120)
    assert second.returncode == 130
    assert f"Resuming Zoë's bot at {saved:,} steps" in printed
    points = run.points()
    assert points[: len(kept)] == kept
    steps = [point["steps"] for point in points]
    assert steps == sorted(set(steps)) and not any(each % 256 for each in steps)
    assert int(run.checkpoints()[-1].name) == points[-1]["steps"]
    assert len(all_runs()) == 1 and len(run.checkpoints()) <= 11

    (agent,) = run.agents()
    stopped = (agent.folder / "policy.onnx").read_bytes()
    assert kumite("train", "--resume", "zoë's BOT", "--minutes", 0.01).returncode == 0
    assert (run.state(), run.agents()) == (RunState.FINISHED, [agent])
    assert (agent.folder / "policy.onnx").read_bytes() != stopped
    assert "finished" in kumite("train", "--list").stdout
    again = kumite(*command)
    assert again.returncode == 2 and "--resume" in again.stderr

    without_torch = (
        "import sys; sys.modules['torch'] = None; from kumite.cli.main import main; "
        f"main(['match', {agent.name!r}, 'idle', '--max-frames', '300', '--json'])"
    )
    assert '"frames": 300' in subprocess.check_output(
        [sys.executable, "-c", without_torch], text=True
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--minutes", "-1"], "greater than 0"),
        (["missing.toml"], "Cannot read missing.toml"),
        (["--resume", "nobody"], "Unknown training run"),
        (["quick", "--resume", "nobody"], "give only --minutes"),
    ],
)
def test_wrong_usage_is_explained(arguments, said):
    done = kumite("train", *arguments)
    assert (done.returncode, said in done.stderr, "Traceback" in done.stderr) == (2, True, False)
