import threading

from PySide6.QtWidgets import QApplication, QLabel, QWidget
from support.player import settle
from support.screen_faults import faults_in

from kumite.gui.doctor import checks
from kumite.gui.doctor.checks import HealthCheck
from kumite.gui.doctor.dialog import DoctorDialog


def test_the_dialog_lists_the_worst_first_and_gives_the_report(app, qtbot, monkeypatch, tmp_path):
    threads = []

    def check():
        threads.append(threading.current_thread())
        yield HealthCheck("Sound", "ok", "All is well.")
        if len(threads) == 1:
            yield HealthCheck("<b>Broken", "problem", "Mend https://ann:sesame@host (`kumite x`).")

    monkeypatch.setattr(checks, "_CHECKS", {"Only": check})
    qtbot.addWidget(parent := QWidget())
    dialog = DoctorDialog(parent)
    dialog.open()
    assert not dialog.copy_button.isEnabled()
    qtbot.waitUntil(lambda: not dialog.busy)
    texts = [each.text() for each in dialog.findChildren(QLabel)]
    assert dialog.summary.text() == "1 problem found" and threading.main_thread() not in threads
    settle(dialog)
    assert not list(faults_in(dialog))
    assert texts.index("<b>Broken") < texts.index("Sound")

    dialog.copy_button.click()
    dialog.save(tmp_path / "report.txt")
    qtbot.waitUntil(lambda: not dialog.busy)
    report = (tmp_path / "report.txt").read_text(encoding="utf-8")
    assert report == QApplication.clipboard().text() and "Mend https://***@host" in report

    dialog.check()
    qtbot.waitUntil(lambda: not dialog.busy)
    assert dialog.summary.text() == "No problems found"
