"""The list of agents, and all that can be done with the chosen one."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QMenu, QPushButton, QWidget

from kumite.agents.copies.export import export
from kumite.agents.files.downloads import missing_sources
from kumite.agents.files.source import AgentSource
from kumite.agents.files.variables import secret_names
from kumite.agents.library import adding, library, package
from kumite.engine.cpu import cpu_name
from kumite.gui import theme
from kumite.gui.agents.details import KIND_TITLES, AgentDetails
from kumite.gui.agents.forms import AddForm, NewForm, RemoveForm, RenameForm, SetUpForm
from kumite.gui.agents.gallery import AgentGallery
from kumite.gui.context import Context
from kumite.gui.icons import icon
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import action, button, line_edit
from kumite.gui.widgets.files import ask_where_to_save, open_on_desktop
from kumite.gui.widgets.form_dialog import FormDialog
from kumite.gui.widgets.layouts import Grow, Stack, column, row
from kumite.gui.widgets.table import EmptyState
from kumite.gui.widgets.task import LatestTask, Task
from kumite.matches.agent_check import AgentCheck
from kumite.matches.form import usual_leaderboards
from kumite.matches.ratings.rating import Rating
from kumite.matches.request import MatchRequest
from kumite.matches.roster import AgentListing, roster

_Findings = list[tuple[str, str]]


def _words(agent: AgentListing) -> str:
    kind = KIND_TITLES.get(agent.kind, "")
    return " ".join((agent.name, kind, agent.owner, agent.description, *agent.games)).casefold()


class AgentLibraryView(QWidget):
    exploit_wanted = Signal(str, str)  # an agent's name, and a game's id
    _logged = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._agents: list[AgentListing] = []
        self._wanted = ""  # the name to choose once the list has loaded
        self._job: Task | None = None
        self._findings: tuple[str, _Findings] = ("", [])  # of the agent of this name
        self._listing, self._rating = LatestTask(), LatestTask()
        self.form: FormDialog | None = None
        self.banner, self.gallery = Banner(), AgentGallery()
        self.search = line_edit("Search", "Search agents")
        self.search.setClearButtonEnabled(True)
        self.search.addAction(icon("search", theme.MUTED), QLineEdit.ActionPosition.LeadingPosition)
        self._no_match = EmptyState("search", "Nothing found", "Try a wider search.")
        self._results = Stack(self.gallery, self._no_match)
        self.commands: dict[str, QAction] = {}
        self.buttons: dict[str, QPushButton] = {}
        self._arrange()
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self.gallery.setFocus)
        self.gallery.chosen.connect(self._show_choice)
        self.gallery.activated.connect(self.commands["Fight"].trigger)
        self.gallery.button_clicked.connect(lambda title: self.commands[title].trigger())
        self._logged.connect(self.details.add_line)
        self.setFocusProxy(self.gallery)
        self._show_choice()

    def _arrange(self) -> None:
        action(self, "Search", "Ctrl+F", self.search.setFocus)
        bar = row(
            Grow(self.search),
            self._button("From a template…", "Ctrl+Shift+N", self.new),
            self._button("Add…", "Ctrl+O", self.add),
            self._button("New bot", "Ctrl+N", lambda: self.edit(""), "primary"),
            gap=8,
        )
        first = row(
            self._button("Fight", "Ctrl+Return", self.fight),
            self._button("Watch", "Ctrl+W", self.watch),
            self._button("Edit", "Ctrl+E", lambda: self.edit(self.gallery.current().name)),
            gap=8,
        )
        more = QPushButton("More…")
        more.setMenu(menu := QMenu(more))
        for text, keys, on_use in (
            ("Rename…", "F2", self.rename),
            ("Show its files", "Ctrl+Shift+O", self._show_files),
            ("Set up…", "Ctrl+U", self.set_up),
            ("Build a container", "Ctrl+B", self.build),
            ("Export…", "Ctrl+Shift+S", self._choose_export),
            ("Remove…", "Delete", self.remove),
        ):
            self.commands[text] = action(self, text, keys, on_use)
            menu.addAction(self.commands[text])
        test = self._button("Test", "Ctrl+T", self.test)
        second = row(test, self._button("Exploits…", "Ctrl+Shift+E", self.exploit), more, gap=8)
        self.details = AgentDetails(column(first, second, gap=8))
        self.setLayout(row(Grow(column(bar, self.banner, Grow(self._results))), self.details))

    @property
    def busy(self) -> bool:
        return self._job is not None

    def reload(self, *_: object) -> None:
        context, game = self._context, self._context.settings.game
        self._listing.run(
            lambda _: roster(context.store(), game), self._show_agents, self.banner.report
        )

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
        players = "human", self.gallery.current().name
        self._context.match_wanted.emit(MatchRequest(players, self._game()))

    def watch(self) -> None:
        """It meets the middle level of the game's CPU, if there is one."""
        agent: AgentListing = self.gallery.current()
        levels = agent.game.cpu_levels if agent.game else ()
        players = agent.name, cpu_name(levels[(len(levels) - 1) // 2]) if levels else "random"
        cpu_is_first = agent.game is not None and agent.game.cpu_seats == (0,)
        request = MatchRequest(players[::-1] if cpu_is_first else players, self._game())
        self._context.match_wanted.emit(request)

    def edit(self, name: str) -> None:
        self._context.edit_wanted.emit(name, None)

    def choose(self, name: str) -> None:
        self._wanted = name
        self.search.clear()
        self.reload()

    def exploit(self) -> None:
        self.exploit_wanted.emit(self.gallery.current().name, self._game())

    def test(self) -> None:
        name = self.gallery.current().name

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
        self.commands[text] = command = action(self, text, keys, on_use)
        self.buttons[text] = made = button(text, command.trigger, role)
        made.setToolTip(command.toolTip())
        command.enabledChanged.connect(made.setEnabled)
        return made

    def _game(self) -> str:
        agent: AgentListing = self.gallery.current()
        return agent.game.id if agent.game else (*agent.games, self._context.settings.game)[0]

    def _entry(self) -> library.LibraryEntry:
        entry: library.LibraryEntry = self.gallery.current().entry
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
        self.choose(entry.name)

    def _tell_where_kept(self, folder: Path | None) -> None:
        if folder is not None:
            self.details.show_log([f"The removed agent's files are in {folder}"])
        self.reload()

    def _run(self, work: Callable[[Task], _Findings], stage: str) -> None:
        name = self.gallery.current().name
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

    def _show_agents(self, agents: list[AgentListing]) -> None:
        def ratings(_: Task) -> dict[tuple[str, str], Rating]:
            boards = usual_leaderboards(self._context.store())
            return {(game, row.agent.source): row.rating for game in boards for row in boards[game]}

        self._agents = agents
        self.banner.clear()
        self._filter()
        self._wanted = ""
        self._rating.run(ratings, self._show_ratings, self.banner.report)  # which takes longer

    def _show_ratings(self, ratings: dict[tuple[str, str], Rating]) -> None:
        self.gallery.ratings = ratings
        self.gallery.viewport().update()
        self._show_choice()

    def _filter(self) -> None:
        words, chosen = self.search.text().casefold().split(), self.gallery.current()
        wanted = self._wanted or (chosen.name if chosen else "")
        found = [agent for agent in self._agents if all(word in _words(agent) for word in words)]
        self.gallery.show_items(found, lambda agent: agent.name == wanted)
        self._results.setCurrentWidget(self.gallery if found or not words else self._no_match)

    def _show_choice(self, *_: object) -> None:
        agent: AgentListing | None = self.gallery.current()
        self.details.setEnabled(agent is not None)
        entry = agent.entry if agent else None
        source = entry.source if entry else None
        playable = agent is not None and not agent.problem
        ready = playable and not self.busy
        allowed = {
            "Fight": playable,
            "Watch": playable,
            "Edit": agent is not None and agent.is_script,
            "Test": ready,
            "Exploits…": ready,
            "Build a container": ready and source is not None and source.has_file,
            "Export…": ready and source is not None,
            "Show its files": entry is not None,
            "Set up…": source is not None and _needs_setting_up(source),
            "Rename…": entry is not None and not self.busy,
            "Remove…": entry is not None and not self.busy,
        }
        for text, enabled in allowed.items():
            self.commands[text].setEnabled(enabled)
        if agent is not None:
            subject, findings = self._findings
            rating = self.gallery.rating_of(agent)
            self.details.show_agent(agent, rating, findings if subject == agent.name else [])
            if subject not in ("", agent.name) and not self.busy:
                self._findings = ("", [])
                self.details.banner.clear()
                self.details.show_log([])


def _needs_setting_up(source: AgentSource) -> bool:
    return bool(missing_sources(source) or secret_names(source))
