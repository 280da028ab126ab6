"""The list of agents, and all that can be done with the chosen one."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from kumite.agents.copies.export import export
from kumite.agents.files.downloads import missing_sources
from kumite.agents.files.source import AgentSource
from kumite.agents.files.variables import secret_names
from kumite.agents.library import adding, library, package
from kumite.gui import theme
from kumite.gui.agents.details import KIND_TITLES, AgentDetails
from kumite.gui.agents.forms import AddForm, NewForm, RemoveForm, RenameForm, SetUpForm
from kumite.gui.context import Context
from kumite.gui.widgets.basics import action, button
from kumite.gui.widgets.files import ask_where_to_save, open_on_desktop
from kumite.gui.widgets.form_dialog import FormDialog
from kumite.gui.widgets.layouts import row
from kumite.gui.widgets.table import Column, EmptyState, SearchTable, from_list
from kumite.gui.widgets.task import Task
from kumite.matches.agent_check import AgentCheck
from kumite.matches.request import MatchRequest
from kumite.matches.roster import AgentListing, roster

_COLUMNS = (
    Column("Name", lambda agent: agent.name),
    Column("Kind", lambda agent: KIND_TITLES.get(agent.kind, "Not ready"), 96, theme.MUTED),
    Column("Games", lambda agent: ", ".join(agent.games) or "any", 90, theme.MUTED),
    Column("Owner", lambda agent: agent.owner, 96, theme.MUTED),
    Column("Version", lambda agent: agent.version[:8], 96, theme.MUTED),
    Column("W-D-L", lambda agent: agent.record_text, 110),
)
_Findings = list[tuple[str, str]]


def _words(agent: AgentListing) -> str:
    kind = KIND_TITLES.get(agent.kind, "")
    return " ".join((agent.name, kind, agent.owner, agent.description, *agent.games))


class AgentLibraryView(QWidget):
    exploit_wanted = Signal(str, str)  # an agent's name, and a game's id
    _logged = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._wanted = ""  # the name to choose once the list has loaded
        self._job: Task | None = None
        self._findings: tuple[str, _Findings] = ("", [])  # of the agent of this name
        self.form: FormDialog | None = None
        nothing = EmptyState("robot", "No agents", "Add a file or an image, or drop one here.")
        fetch = from_list(lambda: roster(context.store()), _words)
        self.table = SearchTable(_COLUMNS, fetch, nothing, "Search agents")
        self.table.loaded.connect(self._choose_wanted)
        self.table.opened.connect(lambda _: self.fight())
        self.table.view.selectionModel().currentChanged.connect(self._show_choice)
        self.buttons: dict[str, QPushButton] = {}
        self.table.bar.addWidget(self._button("New…", "Ctrl+N", self.new))
        self.table.bar.addWidget(self._button("Add…", "Ctrl+O", self.add, "primary"))
        grid = QGridLayout()
        grid.setSpacing(8)
        commands = (
            ("Fight it", "Ctrl+Return", self.fight),
            ("Test", "Ctrl+T", self.test),
            ("Exploits…", "Ctrl+Shift+E", self.exploit),
            ("Build", "Ctrl+B", self.build),
            ("Export…", "Ctrl+E", self._choose_export),
            ("Files", "Ctrl+Shift+O", self._show_files),
            ("Set up…", "Ctrl+U", self.set_up),
            ("Rename…", "F2", self.rename),
            ("Remove…", "Delete", self.remove),
        )
        for place, command in enumerate(commands):
            grid.addWidget(self._button(*command), *divmod(place, 3))
        self.details = AgentDetails(grid)
        self._logged.connect(self.details.add_line)
        self.setLayout(row(self.table, self.details))
        self.setFocusProxy(self.table.view)
        self._show_choice()

    @property
    def busy(self) -> bool:
        return self._job is not None

    def reload(self, *_: object) -> None:
        self.table.reload()

    def add(self, spec: str = "") -> FormDialog:
        return self._open(AddForm(self, spec), self._show_added)

    def new(self) -> None:
        self._open(NewForm(self), self._show_added)

    def rename(self) -> None:
        self._open(RenameForm(self, self._entry()), self._choose)

    def remove(self) -> None:
        self._open(RemoveForm(self, self._entry()), self._tell_where_kept)

    def set_up(self) -> None:
        self._open(SetUpForm(self, self._entry().usable()), self.reload)

    def fight(self) -> None:
        if self.buttons["Fight it"].isEnabled():
            players = "human", self.table.current().name
            self._context.match_wanted.emit(MatchRequest(players, self._game()))

    def exploit(self) -> None:
        self.exploit_wanted.emit(self.table.current().name, self._game())

    def test(self) -> None:
        name = self.table.current().name

        def work(task: Task) -> _Findings:
            found = AgentCheck(name, progress=task.report).run()
            for line in found.printed:
                self._logged.emit(line)
            return found.facts()

        self._run(work, "Testing")

    def build(self) -> None:
        entry = self._entry()

        def work(task: Task) -> _Findings:
            from kumite.agents.copies.building import build_entry

            def report(line: str, done: float) -> None:
                task.report("Building its image", done)
                self._logged.emit(line)

            built = build_entry(entry, report)
            return [("Result", f"Built. In the sandbox it plays as {built.name}")]

        self._run(work, "Building its image")

    def export(self, path: Path) -> None:
        source = self._entry().usable()
        self._run(
            lambda task: [("Result", f"Wrote {export(source, path, task.report)}")], "Exporting"
        )

    def _choose_export(self) -> None:
        name = self._entry().folder.name.rpartition("-")[0] + package.SUFFIX
        ask_where_to_save(self, "Export the agent", name, self.export)

    def _show_files(self) -> None:
        open_on_desktop(adding.folder_of(self._entry()))

    def _button(
        self, text: str, keys: str, on_use: Callable[[], object], role: str = ""
    ) -> QPushButton:
        self.buttons[text] = made = button(text, on_use, role)
        made.setToolTip(action(self, text, keys, made.click).toolTip())
        return made

    def _game(self) -> str:
        games: tuple[str, ...] = self.table.current().games
        game = self._context.settings.game
        return game if game in games or not games else games[0]

    def _entry(self) -> library.LibraryEntry:
        entry: library.LibraryEntry = self.table.current().entry
        return entry

    def _open(self, form: FormDialog, on_success: Callable[..., object]) -> FormDialog:
        self.form = form
        form.succeeded.connect(on_success)
        form.open()
        return form

    def _show_added(self, entry: library.LibraryEntry) -> None:
        self._choose(entry)
        if entry.source and _needs_setting_up(entry.source):
            self._open(SetUpForm(self, entry.source), self.reload)

    def _choose(self, entry: library.LibraryEntry) -> None:
        self._wanted = entry.name
        self.table.search.clear()
        self.reload()

    def _tell_where_kept(self, folder: Path | None) -> None:
        if folder is not None:
            self.details.show_log([f"The removed agent's files are in {folder}"])
        self.reload()

    def _run(self, work: Callable[[Task], _Findings], stage: str) -> None:
        name = self.table.current().name
        self._findings = (name, [])
        self.details.banner.clear()
        self.details.show_log([])
        self._job = Task(work).start(self._take_findings, self.details.banner.report, self._end_job)
        self.details.progress.follow(self._job, stage)
        self._show_choice()

    def _take_findings(self, findings: _Findings) -> None:
        self._findings = (self._findings[0], findings)

    def _end_job(self) -> None:
        self._job = None
        self._show_choice()
        if self.isVisible():
            self.reload()

    def _choose_wanted(self) -> None:
        names = [agent.name for agent in self.table.items]
        if self._wanted in names:
            self.table.view.selectRow(names.index(self._wanted))
        self._wanted = ""
        self._show_choice()

    def _show_choice(self, *_: object) -> None:
        agent: AgentListing | None = self.table.current()
        self.details.setEnabled(agent is not None)
        entry = agent.entry if agent else None
        source = entry.source if entry else None
        ready = agent is not None and not agent.problem and not self.busy
        allowed = {
            "Fight it": ready,
            "Test": ready,
            "Exploits…": ready,
            "Build": ready and source is not None and source.has_file,
            "Export…": ready and source is not None,
            "Files": entry is not None,
            "Set up…": source is not None and _needs_setting_up(source),
            "Rename…": entry is not None and not self.busy,
            "Remove…": entry is not None and not self.busy,
        }
        for text, enabled in allowed.items():
            self.buttons[text].setEnabled(enabled)
        if agent is not None:
            subject, findings = self._findings
            self.details.show_agent(agent, findings if subject == agent.name else [])
            if subject not in ("", agent.name) and not self.busy:
                self._findings = ("", [])
                self.details.banner.clear()
                self.details.show_log([])


def _needs_setting_up(source: AgentSource) -> bool:
    return bool(missing_sources(source) or secret_names(source))
