"""The Agents page."""

from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent

from kumite.agents.library import adding
from kumite.gui import theme
from kumite.gui.agents.exploits import ExploitView
from kumite.gui.agents.library import AgentLibraryView
from kumite.gui.context import Context, Page
from kumite.gui.widgets.basics import label
from kumite.gui.widgets.layouts import Grow, Stack, column, container, row
from kumite.gui.widgets.tabs import TabBar
from kumite.gui.widgets.task import LatestTask, Task

if TYPE_CHECKING:
    from kumite.gui.engines.panel import EnginesPanel
    from kumite.gui.workshop.bot import Bot
    from kumite.gui.workshop.view import Workshop
    from kumite.matches.drill import Drill


class AgentsPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.workshop: Workshop | None = None
        self.tabs = TabBar(("Library", "Containers"))
        self._opening = LatestTask()
        self._parts = Stack()
        heading = row(label("Agents", "title"), Grow(self.tabs), gap=24)
        self._overview = container(column(heading, self._parts, margin=theme.MARGIN))
        self._views = Stack(self._overview)
        self.setLayout(column(self._views))
        # A widget is styled anew whenever a parent of it moves, so the large one comes last.
        self.library = AgentLibraryView(context)
        self._parts.addWidget(self.library)
        self.tabs.opened.connect(self._open_part)
        self.library.exploit_wanted.connect(self._open_exploits)
        context.matches_changed.connect(self._refresh)
        self._show_library()

    @cached_property
    def engines(self) -> "EnginesPanel":
        from kumite.gui.engines.panel import EnginesPanel

        self._parts.addWidget(panel := EnginesPanel(self.context))
        return panel

    @cached_property
    def exploits(self) -> ExploitView:
        self._parts.addWidget(view := ExploitView(self.context, self._show_library))
        return view

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def edit(self, agent: str, drill: "Drill | None" = None) -> None:
        """Opens a script agent in the workshop. An empty name makes a new one."""
        game = drill.replay.header.spec.id if drill else self.context.settings.game
        self._find_bot(agent, game, drill)

    def take_file(self, path: Path) -> None:
        self._show_library()
        self.library.add(str(path))  # it is only shown, since it can name code to run

    def work_in_progress(self) -> str:
        exploits, engines = vars(self).get("exploits"), vars(self).get("engines")
        work = (
            "An agent is being tested, built or exported." if self.library.busy else "",
            f"{exploits.agent} is being attacked." if exploits and exploits.busy else "",
            self.workshop.work_in_progress() if self.workshop else "",
            engines.work_in_progress() if engines else "",
        )
        return "\n".join(filter(None, work))

    def shut_down(self) -> None:
        if self.workshop is not None:
            self.workshop.shut_down()
        if "engines" in vars(self):
            self.engines.shut_down()

    def _find_bot(self, agent: str, game: str, drill: "Drill | None" = None) -> None:
        if self._opening.running:  # so that a double click makes one bot
            return

        def find(task: Task) -> "Bot":
            import_module("kumite.gui.workshop.view")  # too slow for the window's thread
            from kumite.gui.workshop.bot import find_bot

            return find_bot(agent or adding.new_bot().name, game)

        self._opening.run(find, lambda bot: self._open_bot(bot, drill), self.context.problem)

    def _open_bot(self, bot: "Bot", drill: "Drill | None") -> None:
        from kumite.gui.workshop.view import Workshop

        if self.workshop is None:
            self.workshop = Workshop(self.context)
            self.workshop.game_chosen.connect(self._find_bot)
            self.workshop.left.connect(self._leave_workshop)
            self._views.addWidget(self.workshop)
        if self.workshop.open_bot(bot) and drill is not None:
            self.workshop.drill(drill)
        self._views.switch_to(self.workshop)

    def _leave_workshop(self) -> None:
        assert self.workshop is not None and self.workshop.bot is not None
        self._show_library()
        self.library.choose(self.workshop.bot.source.name)

    def _show_library(self) -> None:
        self._views.switch_to(self._overview)
        self.tabs.open("Library")

    def _open_part(self, place: int) -> None:
        self._parts.switch_to(self.engines if place else self.library)
        self._refresh()

    def _open_exploits(self, agent: str, game: str) -> None:
        self.exploits.show_agent(agent, game)
        self._parts.switch_to(self.exploits)

    def _refresh(self) -> None:
        if self.library.isVisible():
            self.library.reload()
