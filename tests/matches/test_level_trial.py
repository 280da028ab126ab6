"""A bot's run up the CPU levels, and the comparison of two edits."""

import numpy as np
import pytest
from support.playing import play, write_script

from kumite.errors import UsageError
from kumite.games.dojo.spec import dojo_spec
from kumite.matches.level_trial import BotFailed, LevelTrial, TrialHistory, compare, run_trial
from kumite.system.progress import no_progress

IDLE = "def act(observation): return 'none', 'none'"


def trial_of(results, version=""):
    return LevelTrial(version=version, won={1: tuple(map(bool, results))})


@pytest.mark.parametrize(("gain", "shared"), [(0, 0), (0, 0.9), (0.1, 0), (0.03, 0.97), (0.3, 0.5)])
def test_the_interval_holds_the_true_change_95_times_in_100(gain, shared):
    """`shared` is the part of the seeds on which both edits have the same luck."""
    random, chances = np.random.default_rng(0), np.linspace(0, 0.7, 8).repeat(16)
    held = 0
    for _ in range(1000):
        luck, other, same = random.random((3, len(chances)))
        new = np.where(same < shared, luck, other) < chances + gain
        found = compare(trial_of(new), trial_of(luck < chances))
        held += found.low <= gain <= found.high
    assert held >= 945


def test_only_a_clear_change_is_called_better_or_worse():
    old = trial_of([1] * 40 + [0] * 88)
    assert compare(trial_of([1] * 42 + [0] * 86), old).sign == 0
    assert compare(trial_of([1] * 55 + [0] * 73), old).sign == 1
    assert compare(trial_of([0] * 128), old).sign == -1
    assert compare(old, old).low < 0 < compare(old, old).high


def test_the_history_keeps_the_last_other_edit():
    history = TrialHistory("bot", "dojo", "1")
    for version in "abcc":
        history.add(trial_of([1], version))
    assert [each.version for each in TrialHistory("bot", "dojo", "1").read()] == ["c", "b"]
    assert TrialHistory("bot", "dojo", "2").read() == []


@pytest.mark.medium
def test_every_level_is_played_and_a_forfeit_can_be_played_again(tmp_path):
    bot = str(write_script(tmp_path, IDLE))
    trial = run_trial(bot, "dojo", no_progress, matches_a_level=1)
    assert trial.won == dict.fromkeys(dojo_spec().cpu_levels, (False,))
    write_script(tmp_path, "def act(o):\n    return 0, 0 // (o['own']['health'] > 50)")
    with pytest.raises(BotFailed, match="line 2") as failure:
        run_trial(bot, "dojo", no_progress)
    again = failure.value.request
    assert play(*again.players, seed=again.seed).result.detail == str(failure.value)


@pytest.mark.medium
def test_two_edits_are_never_mixed_in_one_trial(tmp_path):
    def edit(*_):
        write_script(tmp_path, IDLE + "\nx = 1")

    with pytest.raises(UsageError, match="changed during"):
        run_trial(str(write_script(tmp_path, IDLE)), "dojo", no_progress, edit)
