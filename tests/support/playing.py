"""Plays matches for tests."""

import subprocess
import sys
import textwrap
import time

import psutil

from kumite.matches.listener import Listener
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner

KUMITE = [sys.executable, "-m", "kumite"]


class Witness(Listener):
    """Keeps all that a runner tells, and does what `at` maps a frame's index to."""

    def __init__(self, frames=False, pictures=False, at=None):
        self.wants_frames = frames or pictures or bool(at)
        self.wants_picture = pictures
        self.at = at or {}
        self.decisions = []
        self.stages, self.frames, self.lines, self.records = [], [], [], []

    def on_stage(self, text):
        self.stages.append(text)

    def on_frame(self, frame):
        self.frames.append(frame)
        if frame.index in self.at:
            self.at[frame.index](self.runner)

    def on_decision(self, decision):
        self.decisions.append(decision)

    def on_line(self, line):
        self.lines.append(line)

    def on_finish(self, record):
        self.records.append(record)

    def texts(self, kind="stdout"):
        return [line.text for line in self.lines if line.kind == kind]


def runner_for(p1, p2, store=None, game=None, witness=None, speed=8, **request):
    request = MatchRequest((str(p1), str(p2)), **{"seed": 1} | request)
    runner = Runner(request, [witness] if witness else [], store, game)
    runner.set_speed(speed)
    if witness:
        witness.runner = runner
    return runner


def play(p1, p2, store=None, game=None, witness=None, **request):
    return runner_for(p1, p2, store, game, witness, **request).run()


def write_script(folder, code, name="bot.py"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(code).lstrip("\n"), encoding="utf-8")
    return path


def start_kumite(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*KUMITE, *map(str, arguments)], **pipes | options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def is_resting(runner):
    """Whether it has played every frame that a pause lets through, and waits for a command."""
    return bool(runner._changed._waiters)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
