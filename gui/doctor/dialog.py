"""Shows the checks of this machine, the worst first."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QGridLayout, QWidget

from kumite.gui import theme
from kumite.gui.doctor.checks import HealthCheck, run_checks
from kumite.gui.doctor.report import bug_report
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.files import ask_where_to_save
from kumite.gui.widgets.layouts import STRETCH, Grow, column, empty, frame, row, scroll_area
from kumite.gui.widgets.messages import for_window
from kumite.gui.widgets.task import Task
from kumite.gui.widgets.task_dialog import TaskDialog
from kumite.system.files import write_whole
from kumite.system.words import counted

_STATUSES = {
    "problem": ("Problem", theme.DANGER),
    "note": ("Note", theme.STAR),
    "ok": ("OK", theme.GOOD),
}
_ABOUT = (
    "A note is about something that Kumite can do without. The report is for attaching to a bug. "
    "It leaves out keys, passwords and your user name, and is sent to nobody."
)


class DoctorDialog(TaskDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Check this machine")
        self.report = ""
        self.summary = label("Check this machine", "title")
        self._findings = column()
        self._again = button("Check again", self.check)
        self.copy_button = button("Copy the report", self._copy)
        self._save = button("Save the report…", self._ask_where)
        close = button("Close", self.reject, default=True)
        head = column(self.summary, label(_ABOUT, "muted", wrap=True), gap=2)
        listed = frame(column(scroll_area(self._findings, "Checks"), margin=(16, 12, 6, 12)))
        news = self.banner, self.notice, self._progress
        buttons = row(self._again, STRETCH, self.copy_button, self._save, close)
        self.setLayout(column(head, Grow(listed), *news, buttons, gap=16, margin=24))
        self.resize(940, 600)
        self.check()

    def check(self) -> None:
        def work(task: Task) -> tuple[list[HealthCheck], str]:
            findings = run_checks(task.report)
            return findings, bug_report(findings)

        self.begin(work, "Checking", self._show)

    def save(self, path: Path) -> None:
        report, saved = self.report, f"Saved the report as {path}."
        self.begin(lambda _: write_whole(path, report), "Saving", lambda _: self.notice.tell(saved))

    def show_buttons(self) -> None:
        self._again.setEnabled(not self.busy)
        for each in (self.copy_button, self._save):
            each.setEnabled(bool(self.report) and not self.busy)

    def _show(self, outcome: tuple[list[HealthCheck], str]) -> None:
        findings, self.report = outcome
        problems = sum(each.status == "problem" for each in findings)
        self.summary.setText(f"{counted(problems, 'problem') if problems else 'No problems'} found")
        grid = QGridLayout()
        grid.setHorizontalSpacing(20)
        grid.setVerticalSpacing(10)
        grid.setColumnStretch(2, 1)
        worst_first = sorted(findings, key=lambda each: [*_STATUSES].index(each.status))
        for place, finding in enumerate(worst_first):
            word, colour = _STATUSES[finding.status]
            role = "muted" if finding.status == "ok" else ""
            message = label(for_window(finding.message), role, wrap=True)
            message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            for at, part in enumerate((label(word, colour=colour), label(finding.name), message)):
                part.setAlignment(Qt.AlignmentFlag.AlignTop)
                grid.addWidget(part, place, at)
        empty(self._findings)
        self._findings.addLayout(column(grid, STRETCH, margin=(0, 0, 10, 0)))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.report)
        self.notice.tell("Copied the report.")

    def _ask_where(self) -> None:
        ask_where_to_save(self, "Save the report", "kumite-report.txt", self.save)
