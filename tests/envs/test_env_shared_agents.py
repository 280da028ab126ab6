"""Opponents that one process, or one forward pass, plays in many matches."""

import os
from contextlib import closing

import numpy as np
import psutil
import pytest
from support.environments import assert_same

import kumite
from kumite import EnvironmentSettings, WrappersSettings
from kumite.agents.models.batch_policy import OnnxBatchPolicy
from kumite.envs.vector.base import slot_of
from kumite.errors import AgentError
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner

DICE = """
import os, random
import numpy as np
from parts import counter
rng = np.random.default_rng()
log = open(f"log-{os.getpid()}-{random.getrandbits(32)}", "w", buffering=1)
def act(observation):
    import late
    counter.calls += 1
    late.calls += 2
    drawn = random.randrange(9) + np.random.randint(9) + int(rng.integers(9))
    action = (drawn + counter.calls) % 9, (late.calls + int(abs(np.random.randn()) * 9)) % 10
    print(observation["timer"], action, file=log)
    return action
"""


def against(opponent, **more):
    return EnvironmentSettings(pixels=False, opponent=opponent, role="P1", **more)


def logs(folder):
    """Takes the logs away, and returns the processes that wrote them and their lines by seed."""
    pids, lines = set(), {}
    for path in folder.glob("log-*"):
        _, pid, drawn = path.name.split("-")
        pids.add(int(pid))
        lines[drawn] = path.read_text().splitlines()
        path.unlink()
    return pids, lines


@pytest.mark.medium
def test_one_process_plays_each_episode_as_the_script_plays_a_match(tmp_path):
    (tmp_path / "parts").mkdir()
    for name in ("parts/counter.py", "late.py"):
        (tmp_path / name).write_text("calls = 0\n")
    script = tmp_path / "dice.py"
    script.write_text(DICE)
    envs = kumite.make_vec("dojo", 2, against(script), workers=0)
    with closing(envs):
        for seed in (10, 12):
            envs.reset(seed=seed)
            for _ in range(40):
                envs.step(np.zeros((2, 2), int))
    pids, in_episodes = logs(tmp_path)
    assert (len(pids), len(in_episodes)) == (1, 4)
    assert not psutil.pid_exists(pids.pop())
    for seed in (11, 12):
        Runner(MatchRequest(("idle", str(script)), seed=seed, max_frames=500)).run()
    in_matches = logs(tmp_path)[1]
    assert len(in_matches) == 2
    for drawn, lines in in_matches.items():
        assert in_episodes[drawn] == lines[:40]


def test_an_edit_counts_from_the_next_episode_and_a_failure_costs_one_reset(tmp_path, capsys):
    script = tmp_path / "bot.py"
    script.write_text("def act(seen):\n    return 1 / 0\n")
    with closing(kumite.make_vec("dojo", 2, against(script), workers=0)) as envs:
        envs.reset()
        with pytest.raises(AgentError, match="line 2: ZeroDivisionError"):
            envs.step(np.zeros((2, 2), int))
        for word in ("one", "two"):
            script.write_text(f"def act(seen):\n    print({word!r})\n    return 0, 0\n")
            envs.reset(), envs.step(np.zeros((2, 2), int))
            assert capsys.readouterr().out.split() == [word, word]


def test_a_script_that_starts_threads_gets_a_process_for_each_episode(tmp_path, capsys):
    script = tmp_path / "busy.py"
    script.write_text(
        "import os, threading\nprint(os.getpid())\n"
        "threading.Thread(target=threading.Event().wait).start()\n"
        "def act(seen):\n    return 0, 0\n"
    )
    with kumite.make("dojo", against(script)) as env:
        env.reset(), env.reset(), env.step((0, 0))
        first, second = map(int, capsys.readouterr().out.split())
        assert first != second != os.getpid()
        assert not psutil.pid_exists(first)


@pytest.mark.medium
@pytest.mark.parametrize("repeats", [1, 2])
def test_a_model_decides_once_for_a_workers_matches_and_plays_as_alone(repeats, monkeypatch):
    sizes, act = [], OnnxBatchPolicy.act

    def counted(policy, observations, matches, randoms):
        sizes.append(len(matches))
        return act(policy, observations, matches, randoms)

    monkeypatch.setattr(OnnxBatchPolicy, "act", counted)
    settings = against("student", max_episode_steps=25, extras=["position"], sound=True)
    wrappers = WrappersSettings(repeat_action=repeats)
    envs = kumite.make_vec("dojo", 3, settings, wrappers, workers=0, autoreset_mode="SameStep")
    with closing(envs), kumite.make("dojo", settings, wrappers) as single:
        envs.reset(seed=0), single.reset(seed=2)
        for _ in range(40):
            observation, _, _, truncated, _ = single.step((0, 0))
            observation = single.reset()[0] if truncated else observation
            assert_same(slot_of(envs.step(np.zeros((3, 2), int))[0], 2), observation)
    assert sizes.count(3) == 40
