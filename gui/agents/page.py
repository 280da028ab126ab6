"""The Agents page."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup, QStackedWidget

from kumite.gui import theme
from kumite.gui.agents.exploits import ExploitView
from kumite.gui.agents.library import AgentLibraryView
from kumite.gui.context import Context, Page
from kumite.gui.engines.panel import EnginesPanel
from kumite.gui.widgets.basics import action, button, label
from kumite.gui.widgets.layouts import STRETCH, column, row


class AgentsPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.library, self.engines = AgentLibraryView(context), EnginesPanel(context)
        self._stack = QStackedWidget()
        self._tabs = QButtonGroup(self)
        for title, part in (("Library", self.library), ("Engines", self.engines)):
            tab = button(title, lambda: self._open(self._tabs.checkedId()))
            tab.setCheckable(True)
            tab.setMinimumWidth(96)
            self._tabs.addButton(tab, self._stack.addWidget(part))
        self.exploits = ExploitView(context, lambda: self._open(0))
        self._stack.addWidget(self.exploits)
        self.library.exploit_wanted.connect(self._open_exploits)
        action(self, "Library or engines", "Ctrl+Tab", self._open_the_other)
        heading = row(label("Agents", "title"), STRETCH, *self._tabs.buttons(), gap=6)
        self.setLayout(column(heading, self._stack, margin=theme.MARGIN))
        self._open(0)
        self._stack.currentChanged.connect(lambda _: self._refresh())
        context.matches_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.library.reload()

    def take_file(self, path: Path) -> None:
        self._open(0)
        self.library.add(str(path))  # it is only shown, since it can name code to run

    def work_in_progress(self) -> str:
        if self.library.busy:
            return "An agent is being tested, built or exported."
        if self.exploits.busy:
            return f"{self.exploits.agent} is being attacked."
        return self.engines.work_in_progress()

    def shut_down(self) -> None:
        self.engines.shut_down()

    def _open(self, index: int) -> None:
        self._tabs.button(index).setChecked(True)
        self._stack.setCurrentIndex(index)
        self.setFocusProxy(self.engines if index else self.library)

    def _open_the_other(self) -> None:
        self._open(1 - self._tabs.checkedId())

    def _open_exploits(self, agent: str, game: str) -> None:
        self.exploits.show_agent(agent, game)
        self._stack.setCurrentWidget(self.exploits)
        self.setFocusProxy(self.exploits)
        self.setFocus()

    def _refresh(self) -> None:
        if self.isVisible():
            self.library.reload()
