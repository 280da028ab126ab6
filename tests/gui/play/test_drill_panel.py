import numpy as np
from support.player import click, hurry, press, settle
from support.playing import play as play_match

from kumite.engine.rows import Struck
from kumite.matches.drill import Drill


def test_a_drill_repeats_until_it_is_passed_and_stores_nothing(qtbot, window, play):
    store = window.context.store()
    replay = store.replay(play_match("sentinel", "idle", store).id)
    hits = np.flatnonzero(replay.rows["struck"][:, 1] == Struck.HIT)[:2].tolist()
    window.context.drill_wanted.emit(Drill(replay, 1, hits, "You were hit.", "Block."))
    fight, panel = play.fight, play.fight.drill_panel
    qtbot.waitUntil(fight.countdown.isVisible)
    fight.resume()
    hurry(qtbot, fight)
    qtbot.waitUntil(lambda: fight.match.moment == 1 and "Last try failed" in panel.verdict.text())
    assert len(fight.match.attempts) > 2 and panel.passed.value.text().startswith("0 of ")
    press(window, "S")
    press(window, "D")
    qtbot.waitUntil(lambda: not panel.passed.value.text().startswith("0 of "))
    settle(window)
    with qtbot.waitSignal(window.context.replay_wanted):
        click(panel.end_button)
    assert fight.match is None and store.count() == 1


def test_a_moment_that_is_skipped_is_not_counted(qtbot, window, play):
    store = window.context.store()
    replay = store.replay(play_match("sentinel", "idle", store).id)
    hits = np.flatnonzero(replay.rows["struck"][:, 1] == Struck.HIT)[:3].tolist()
    window.context.drill_wanted.emit(Drill(replay, 1, hits))
    fight = play.fight
    qtbot.waitUntil(fight.countdown.isVisible)
    settle(window)
    click(fight.drill_panel.skip_button)
    qtbot.waitUntil(lambda: fight.match.moment == 1)
    assert not fight.match.attempts
