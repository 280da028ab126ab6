import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from kumite.errors import UsageError
from kumite.gui import theme
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import button, label, tooltip
from kumite.gui.widgets.task import Task, TaskProgress
from kumite.gui.widgets.value_list import ValueLine, ValueList

pytestmark = pytest.mark.usefixtures("app")


def test_a_task_works_off_the_window_thread_and_answers_on_it(qtbot):
    answers = []
    task = Task(lambda task: threading.current_thread())
    task.succeeded.connect(lambda worker: answers.extend((worker, threading.current_thread())))
    qtbot.waitSignal(task.start().ended).wait()
    assert answers[0] is not answers[1] is threading.main_thread()


@pytest.mark.parametrize(
    ("error", "words"),
    [(UsageError("Choose another."), "Choose another."), (KeyError("x"), "Unexpected error")],
)
def test_a_failed_task_is_put_in_words(qtbot, error, words):
    def fail(task):
        raise error

    task = Task(fail)
    with qtbot.waitSignal(task.failed) as failure:
        task.start()
    assert failure.args[0].startswith(words)


def test_a_cancelled_task_hides_its_progress_and_discards_a_late_result(qtbot):
    go_on, kept, discarded = threading.Event(), [], []

    def work(task):
        task.report("Half way", 0.5)
        go_on.wait()
        return "late"

    progress, task = TaskProgress(), Task(work, discarded.append)
    qtbot.addWidget(progress)
    task.succeeded.connect(kept.append)
    progress.follow(task.start(), "Starting")
    qtbot.waitUntil(lambda: progress.stage() == "Half way")
    progress.cancel_button.click()
    assert not progress.isVisible()
    with qtbot.waitSignal(task.ended):
        go_on.set()
    assert (kept, discarded) == ([], ["late"])


def test_text_stays_text():
    assert label("<b>bot</b>").textFormat() == Qt.TextFormat.PlainText
    assert "<b>" not in tooltip("<b>bot</b>")
    assert button("R&D", print).shortcut().isEmpty()


def test_a_banner_keeps_both_ends_of_a_long_error(qtbot):
    banner = Banner()
    qtbot.addWidget(banner)
    banner.report("\n".join(map(str, range(500))))
    lines = banner.text().splitlines()
    assert (lines[0], lines[-1], len(lines)) == ("0", "499", 8)
    banner.clear()
    assert banner.isHidden()


def test_enter_offers_the_links_of_a_painted_list(app, qtbot):
    qtbot.addWidget(values := ValueList("Events", 40))
    values.show_lines([ValueLine("No link"), ValueLine("A hit", ("12",), target=12)])
    values.show()
    qtbot.keyClick(values, Qt.Key.Key_Return)
    menu = QApplication.activePopupWidget()
    assert [each.text() for each in menu.actions()] == ["A hit 12"]
    with qtbot.waitSignal(values.chosen) as chosen:
        qtbot.keyClick(menu, Qt.Key.Key_Return)
    assert chosen.args == [12]


def test_only_a_winning_rate_is_green():
    colours = [theme.rate_colour(rate) for rate in (None, 0, 0.5, 0.9)]
    assert colours == [theme.TEXT, theme.BEHIND, theme.TEXT, theme.GOOD]
