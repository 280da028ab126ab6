"""Each way that a script can fail, in a real child process."""

import sys

import pytest
from support.playing import Witness, is_running, play, start_kumite, wait_until, write_script
from support.tally_game import Tally

from kumite.errors import AgentError
from kumite.replays.record import Ending
from kumite.replays.store import Store

CRASH, TIMEOUT, ILLEGAL = Ending.FORFEIT_CRASH, Ending.FORFEIT_TIMEOUT, Ending.FORFEIT_ILLEGAL

# The failing statement is on line 5, and runs at the third decision.
FAILING = """
    import ctypes, os, sys, time
    def act(observation):
        if observation["own"]["points"] < 12:
            return "none", "A"
        {}
        return 0, 0
"""


@pytest.mark.medium
@pytest.mark.parametrize(
    ("statement", "ending", "detail"),
    [
        ("1 / 0", CRASH, "bot.py, line 5: ZeroDivisionError: division by zero"),
        ("observation['helth']", CRASH, "bot.py, line 5: KeyError: 'helth'"),
        ("act(observation)", CRASH, "RecursionError"),
        ("raise KeyboardInterrupt", CRASH, "bot.py, line 5: KeyboardInterrupt"),
        ("raise OSError('\\x1b[31m\\udc80\\n')", CRASH, "bot.py, line 5: OSError: \ufffd"),
        ("input()", CRASH, "bot.py, line 5: EOFError"),
        ("sys.exit(0)", CRASH, "bot.py, line 5: The script exited (SystemExit: 0)"),
        ("os._exit(7)", CRASH, "The script's process exited with code 7"),
        ("os.abort()", CRASH, "bot.py, line 5: The script's process "),
        ("while True: pass", TIMEOUT, "bot.py, line 5: No action within 1 s"),
        ("time.sleep(60)", TIMEOUT, "bot.py, line 5: No action within 1 s"),
        ("9**9**9**9", TIMEOUT, "No action within 1 s"),
        ("while True: print('spam')", ILLEGAL, "Printed more than 100 KB for one decision"),
        ("print('x' * 10**7, file=sys.stderr)", ILLEGAL, "Printed more than 100 KB"),
        ("while True: os.write(1, b'x' * 999)", ILLEGAL, "Printed more than 100 KB"),
        ("return None", ILLEGAL, "bot.py, line 5: None is not an action. Every path"),
        ("return 99, 0", ILLEGAL, "bot.py, line 5: (99, 0) is not an action"),
        ("return -1, 0", ILLEGAL, "(-1, 0) is not an action"),
        ("return 1.5, 0", ILLEGAL, "(1.5, 0) is not an action"),
        ("return 'sideways', 'A'", ILLEGAL, "Moves: 0 none, 1 left"),
        ("return [0] * 10**6", ILLEGAL, "is not an action"),
        ("return act", ILLEGAL, "is not an action"),
    ],
)
def test_a_failing_script_forfeits(tmp_path, statement, ending, detail):
    script = write_script(tmp_path, FAILING.format(statement))
    witness = Witness()
    with Store() as store:
        record = play(
            "idle", script, store, Tally(), witness, timeout=1 if ending is TIMEOUT else 30
        )
        result = record.result
        assert (result.ending, result.winner, result.frames) == (ending, 0, 12)
        assert detail in result.detail and "by forfeit" in record.summary
        assert witness.lines[-1][:3] == (11, 1, "error") and detail in witness.lines[-1].text
        assert store.replay(record.id).lines == witness.lines and len(witness.lines) < 2000
        stats = {agent.name: agent for agent in store.stats()}
    assert (stats["idle"].wins, stats["idle"].forfeit_wins, stats["bot"].forfeit_losses) == (
        0,
        1,
        1,
    )


def test_a_steady_stream_of_prints_is_a_flood_in_the_end(tmp_path):
    script = write_script(tmp_path, FAILING.format("print('x' * 90_000)"))
    result = play(script, "idle", game=Tally(6000)).result
    assert result.ending is ILLEGAL and "10 MB in one match" in result.detail


def test_an_error_in_a_helper_names_the_helpers_line(tmp_path):
    write_script(tmp_path, "import json\ndef think():\n    json.loads('{')", "parts/brain.py")
    script = write_script(tmp_path, "from parts.brain import think\ndef act(o):\n    think()")
    witness = Witness()
    result = play(script, "idle", game=Tally(), witness=witness).result
    assert "brain.py, line 3: JSONDecodeError" in result.detail
    report = "\n".join(witness.texts("error"))
    assert 'bot.py", line 3, in act' in report and "host.py" not in report


@pytest.mark.medium
@pytest.mark.parametrize("second", ["1 / 0", "time.sleep(60)"])
def test_when_both_fail_nobody_wins(tmp_path, second):
    first = write_script(tmp_path, FAILING.format("return None"), "first.py")
    second = write_script(tmp_path, FAILING.format(second), "second.py")
    with Store() as store:
        record = play(first, second, store, Tally(), timeout=1)
        assert [(agent.forfeit_losses, agent.draws) for agent in store.stats()] == [(1, 0)] * 2
    assert (record.result.ending, record.result.winner) == (ILLEGAL, None)
    assert "P1 first.py" in record.result.detail and "P2 second.py" in record.result.detail


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def act(o):\n    return (", "bot.py, line 2: SyntaxError"),
        ("\nimport no_such_thing", "bot.py, line 1: ModuleNotFoundError"),
        ("def action(o): pass", "has no function named act"),
        ("", "has no function named act"),
        ("def act(): pass", "must take one argument"),
        ("async def act(o): pass", "must not be async"),
        ("import sys\nsys.exit('no weights')\nact = id", "bot.py, line 2: The script exited"),
        ("import os\nos._exit(3)", "exited with code 3"),
        ("while True: print(1)", "Printed more than 1000 KB while loading"),
        ("act = id".encode("utf-16-le").decode(), "bot.py is not UTF-8 text. Save it as UTF-8"),
        ("VIEW = {'step_ration': 1}\ndef act(o): pass", "Did you mean 'step_ratio'"),
        ("VIEW = {'sound': True}\ndef act(o): pass", "Tally has no sound"),
        ("VIEW = 3\ndef act(o): pass", "must be a table"),
        ("VIEW = {(1, 2): 3}\ndef act(o): pass", "Cannot load"),
    ],
)
def test_a_script_that_cannot_be_loaded_stores_no_loss(tmp_path, code, words):
    with Store() as store:
        with pytest.raises(AgentError, match=words):
            play("idle", write_script(tmp_path, code), store, Tally())
        assert store.count() == 0


def test_loading_has_a_deadline_of_its_own(tmp_path):
    slow = write_script(tmp_path, "import time\ntime.sleep(1.2)\nact = lambda o: (0, 1)")
    assert play(slow, "idle", game=Tally(6), timeout=1).result.ending is Ending.TIME
    with pytest.raises(AgentError, match=r"Still loading after 0\.5 s"):
        play(slow, "idle", game=Tally(6), start_timeout=0.5)


WITH_A_CHILD = """
    import os, pathlib, subprocess, sys
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
    def act(observation):
        pathlib.Path("pids.tmp").write_text(f"{{os.getpid()}} {{child.pid}}")
        os.replace("pids.tmp", "pids")
        {}
"""


def assert_gone(folder):
    pids = [int(pid) for pid in (folder / "pids").read_text().split()]
    wait_until(lambda: not any(map(is_running, pids)), seconds=60)


@pytest.mark.parametrize("statement", ["return 0, 0", "os._exit(1)"])
def test_no_process_outlives_the_match(tmp_path, statement):
    play(write_script(tmp_path, WITH_A_CHILD.format(statement)), "idle", game=Tally(6))
    assert_gone(tmp_path)


@pytest.mark.medium
def test_no_process_outlives_a_killed_app_even_when_stuck_in_compiled_code(tmp_path):
    script = write_script(tmp_path, WITH_A_CHILD.format("9**9**9**9"))
    with start_kumite("match", script, "idle", "--timeout", 100) as app:
        wait_until((tmp_path / "pids").exists)
        app.kill()
    assert_gone(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_a_forked_child_that_holds_the_pipe_does_not_hide_a_crash(tmp_path):
    script = write_script(tmp_path, FAILING.format("os._exit(5) if os.fork() else time.sleep(60)"))
    assert "exited with code 5" in play(script, "idle", game=Tally(), timeout=60).result.detail


DETACHING = """
    import os, pathlib, subprocess, sys
    SLEEP = [sys.executable, "-c", "import time; time.sleep(300)"]
    APART = dict(start_new_session=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    child = subprocess.Popen(SLEEP, env={{}} if sys.platform == "linux" else None, **APART)
    starter = f"import subprocess; print(subprocess.Popen({{SLEEP}}, **{{APART}}).pid)"
    orphan = int(subprocess.check_output([sys.executable, "-c", starter]))
    def act(observation):
        pathlib.Path("pids.tmp").write_text(f"{{child.pid}} {{orphan}}")
        os.replace("pids.tmp", "pids")
        {}
"""


@pytest.mark.medium
@pytest.mark.parametrize("statement", ["return 0, 0", "os._exit(1)"])
def test_detached_and_orphaned_processes_end_with_the_match(tmp_path, statement):
    play(write_script(tmp_path, DETACHING.format(statement)), "idle", game=Tally(6))
    assert_gone(tmp_path)


def test_detached_and_orphaned_processes_end_with_a_killed_app(tmp_path):
    script = write_script(tmp_path, DETACHING.format("9**9**9**9"))
    with start_kumite("match", script, "idle", "--timeout", 100) as app:
        wait_until((tmp_path / "pids").exists)
        app.kill()
    assert_gone(tmp_path)


@pytest.mark.parametrize("seconds", [0.05, 100])
def test_an_agent_forfeits_once_its_thinking_time_is_used_up(tmp_path, seconds):
    bot = write_script(tmp_path, f"import time\nact = lambda o: time.sleep({seconds}) or (0, 0)")
    result = play(bot, "idle", game=Tally(6000), timeout=200, thinking_time=0.3).result
    assert (result.ending, result.winner) == (Ending.FORFEIT_TIMEOUT, 1)
    assert "used up the 0.3 s" in result.detail and result.frames <= 6 * 6


@pytest.mark.parametrize(
    ("lookup", "end"),
    [
        (
            "o['opp']['helth']",
            'has ["opp"]["health"] and ["own"]["health"].',
        ),
        ("o['own']['distance']", """'distance'. The observation has ["distance"]."""),
        ("{}['qqq']", "KeyError: 'qqq'"),
    ],
)
def test_a_missed_key_is_shown_where_the_observation_has_it(tmp_path, lookup, end):
    script = write_script(tmp_path, f"def act(o):\n    {lookup}")
    assert play(script, "idle").result.detail.endswith(end)
