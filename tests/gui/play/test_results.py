import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QPushButton
from support.player import begin, click, hurry, settle, tap, wait_for_menu

from kumite.engine.rows import Phase
from kumite.matches.request import MatchRequest

SHORT = {"rounds_to_win": 1, "round_seconds": 5}


def place_of(widget):
    return QRect(widget.mapToGlobal(QPoint()), widget.size())


def advice_button(play, text):
    buttons = play.fight.result_panel.advice.findChildren(QPushButton)
    return next(each for each in buttons if each.text() == text and each.isVisible())


@pytest.mark.parametrize("seat", [0, 1])
def test_a_loss_leaves_the_winner_in_view_and_leads_to_advice_and_a_drill(
    qtbot, window, play, seat
):
    fight = begin(qtbot, play, *("human", "cpu:8")[:: -1 if seat else 1])
    hurry(qtbot, fight)
    menu = wait_for_menu(qtbot, fight)
    qtbot.waitUntil(lambda: bool(fight.result_panel.advice.advice))
    settle(window)
    assert menu.title.text() == "CPU level 8 wins"
    assert not place_of(menu).intersects(place_of(fight.viewer))
    first = fight.result_panel.advice.advice[0]
    assert first.moments[0].seat == seat
    click(advice_button(play, "Drill this"))
    qtbot.waitUntil(fight.countdown.isVisible)
    assert fight.match.people == {seat} and fight.drill_panel.isVisible()
    assert fight.viewer.scene.frame == first.moments[0].drill_frame


@pytest.mark.medium
@pytest.mark.parametrize(
    "last_answer", ["Give up", pytest.param("Escape", marks=pytest.mark.slow), "Continue"]
)
def test_a_lost_stage_stays_on_screen_while_a_continue_is_offered(qtbot, window, play, last_answer):
    fight = begin(qtbot, play, "human", "cpu:8", mode="arcade", continues=-2)
    hurry(qtbot, fight)
    for left in ("2 continues", "1 continue"):
        menu = wait_for_menu(qtbot, fight)
        assert menu.title.text() == "Continue?"
        assert menu.note.text() == f"You lost stage 1 of 10. You have {left} left."
        assert fight.viewer.scene.row["phase"] == Phase.ROUND_END
        tap(window, "Period")
        assert menu.isVisible()
        if left == "2 continues":
            tap(window, "Return")
    with qtbot.waitSignal(fight.ended):
        tap(window, "Escape") if last_answer == "Escape" else menu.buttons[last_answer].click()
    used = "2 continues" if last_answer == "Continue" else "1 continue"
    assert (menu.title.text(), menu.note.text()) == (
        "Game over",
        f"Lost stage 1 of 10, with {used}",
    )
    assert list(menu.buttons) == ["Play again", "Watch the replay", "Change fighters"]
    assert not fight.banner.isVisible()


@pytest.mark.medium
def test_a_cleared_ladder_says_so(qtbot, play):
    request = MatchRequest(("cpu:1", "brawler"), seed=1, mode="arcade", continues=1, rules=SHORT)
    play.start(request)
    hurry(qtbot, play.fight)
    menu = wait_for_menu(qtbot, play.fight)
    assert menu.title.text() == "Ladder cleared" and menu.note.text().startswith("All 10 stages")
    assert play.fight.viewer.scene.row["phase"] == Phase.OVER
