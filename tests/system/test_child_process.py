import io
import os
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from support.playing import is_running, wait_until

from kumite.system.child_process import ChildProcess
from kumite.system.framing import read_messages, write_message
from kumite.system.stopwatch import Watchdog

ECHO = """
import os, sys
from kumite.system.framing import read_messages, take_standard_streams, write_message
requests, replies = take_standard_streams()
for message in read_messages(requests):
    assert sys.stdin.read() == ""
    os.write(1, b"noise\\n")
    write_message(replies, message[::-1])
"""
# It starts a process that never reads its input, and says which.
PARENT = """
import subprocess, sys, time
waiting = [sys.executable, "-c", "import time; time.sleep(300)"]
print(subprocess.Popen(waiting, start_new_session={detached}).pid, flush=True)
time.sleep(300)
"""
APP = """
import sys, time
from kumite.system.child_process import ChildProcess
child = ChildProcess([sys.executable, "-c", {code!r}], **{options!r})
print(child.pid, child.stdout.readline().decode(), flush=True)
time.sleep(300)
"""
not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="a job object is the guard")


def python(code, **options):
    return ChildProcess([sys.executable, "-c", code], **options)


def test_messages_pass_whatever_the_child_prints_or_reads():
    with closing(python(ECHO, stderr=subprocess.PIPE, grace=60)) as child:
        child.follow(child.stderr, len)
        for message in (b"", b"ab\r\n\x1a", os.urandom(2**20)):
            child.send(message)
            assert child.receive() == message[::-1]
        assert child.exit_code() is None
    assert child.exit_code() == 0
    assert child.log.quoted() == " Its last output:" + "\n  noise" * 3


def test_a_message_that_is_cut_off_or_too_long_is_none():
    stream = io.BytesIO()
    for message in (b"one", b"three"):
        write_message(stream, message)
    assert list(read_messages(io.BytesIO(stream.getvalue()[:-1]))) == [b"one"]
    with pytest.raises(ValueError, match="5 bytes"):
        list(read_messages(io.BytesIO(stream.getvalue()), longest=4))
    with closing(python("pass")) as child, pytest.raises(EOFError):
        child.receive()


@pytest.mark.parametrize("detached", [False, True])
def test_closing_ends_a_stuck_child_and_what_it_started(detached):
    with closing(python(PARENT.format(detached=detached), grace=0.1, untrusted=detached)) as child:
        grandchild = int(child.stdout.readline())
    assert child.exit_code() is not None
    wait_until(lambda: not is_running(grandchild))


@pytest.mark.parametrize("detached", [False, True])
def test_a_killed_parent_leaves_nothing_running(detached):
    options = {"grace": 0.1, "untrusted": detached}
    app = APP.format(code=PARENT.format(detached=detached), options=options)
    with subprocess.Popen([sys.executable, "-c", app], stdout=subprocess.PIPE) as process:
        family = [int(pid) for pid in process.stdout.readline().split()]
        process.kill()
    assert len(family) == 2
    wait_until(lambda: not any(map(is_running, family)))


def test_an_agent_that_is_ended_takes_its_own_agents_along():
    app = APP.format(code=PARENT.format(detached=True), options={"untrusted": True})
    with closing(python(app, untrusted=True)) as child:
        family = [int(pid) for pid in child.stdout.readline().split()]
    assert len(family) == 2
    wait_until(lambda: not any(map(is_running, family)))


@not_on_windows
def test_the_child_of_a_killed_parent_has_its_grace(tmp_path):
    saved = tmp_path / "saved"
    code = "import sys, time; print(flush=True); sys.stdin.read(); time.sleep(0.3)\n"
    code += f"open({str(saved)!r}, 'w')"
    app = APP.format(code=code, options={"grace": 60})
    with subprocess.Popen([sys.executable, "-c", app], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
    wait_until(saved.exists)


def test_a_watchdog_gives_up_only_on_a_wait_that_has_not_ended():
    gave_up = threading.Event()
    with closing(Watchdog(gave_up.set)) as late, closing(Watchdog(gave_up.set)) as in_time:
        in_time.start(0.1)
        in_time.stop()
        late.start(0.5)
        assert gave_up.wait(60)
        assert (late.expired, in_time.expired) == (True, False)
