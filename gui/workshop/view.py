"""The workshop: it puts the code, the fight and the panels together."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLabel, QSplitter, QWidget

from kumite.agents.controllers.script import default_view
from kumite.engine.cpu import cpu_name
from kumite.engine.view import Actions
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.viewer.console import OutputConsole
from kumite.gui.widgets.basics import ShortLabel, button, drop_down, label, offer, select, tooltip
from kumite.gui.widgets.layouts import Grow, Stack, column, frame, row
from kumite.gui.widgets.portraits import portrait
from kumite.gui.widgets.tabs import TabBar
from kumite.gui.workshop.bot import Bot
from kumite.gui.workshop.coach_panel import BotCoachPanel
from kumite.gui.workshop.code_pane import CodePane
from kumite.gui.workshop.completion import Vocabulary
from kumite.gui.workshop.decision_panel import DecisionPanel
from kumite.gui.workshop.fight_pane import FightPane
from kumite.gui.workshop.levels_panel import LevelsPanel
from kumite.gui.workshop.sparring import line_in
from kumite.matches.drill import Drill
from kumite.matches.request import MatchRequest
from kumite.replays.analysis.eye import Decision, settings_of
from kumite.replays.replay import Replay

_FACE = 36
_NAME_WIDTH = 300
_HEIGHTS = [400, 244]  # of the code and the fight, and of the panels


class Workshop(QWidget):
    left = Signal()
    game_chosen = Signal(str, str)  # the bot, and the id of the game that it is to play

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.bot: Bot | None = None
        self._waits_to_be_shown = False  # before it fights again
        self._code_fought = ""
        self._shown_decision: Decision | None = None
        self.code, self.ring = CodePane(), FightPane()
        self.coach, self.decision = BotCoachPanel(context), DecisionPanel()
        self.levels, self.console = LevelsPanel(), OutputConsole()
        panels = {
            "Coach": self.coach,
            "Decision": self.decision,
            "Levels": self.levels,
            "Console": self.console,
        }
        self.tabs, self._panels = TabBar(panels), Stack(*panels.values())
        self._face, self._name, self.state = QLabel(), label(role="title"), ShortLabel()
        self.games = drop_down("Game", width=180, shrinks=True)
        self.outcome = label(role="heading")
        self.next_button = button("", self._take_next_step)
        self.test_button = button("Test all levels", self._test, keys="Ctrl+T")
        self.save_button = button("Save and fight", self.code.save, "primary", keys="Ctrl+S")
        self._arrange(button("Back to agents", self._leave))
        self._connect()

    def _arrange(self, back: QWidget) -> None:
        names = (self._face, self._name, Grow(self.state))
        heading = row(back, *names, self.games, self.test_button, self.save_button, gap=10)
        bar = row(Grow(self.tabs), self.outcome, self.next_button)
        upper, both = QSplitter(), QSplitter(Qt.Orientation.Vertical)
        lower = frame(column(bar, Grow(self._panels), gap=6, margin=10))
        for splitter, parts in ((upper, (self.code, self.ring)), (both, (upper, lower))):
            splitter.setChildrenCollapsible(False)
            splitter.setHandleWidth(10)
            splitter.setStyleSheet("QSplitter::handle { background: transparent; }")
            for part in parts:
                splitter.addWidget(part)
        upper.setSizes([620, 520])
        both.setSizes(_HEIGHTS)
        both.setStretchFactor(0, 1)
        self.setLayout(column(heading, Grow(both), gap=10, margin=(16, 12, 16, 12)))
        self.setFocusProxy(self.code)

    def _connect(self) -> None:
        self.tabs.opened.connect(self._panels.setCurrentIndex)
        self.games.activated.connect(self._choose_game)
        self.code.edited.connect(self._show_state)
        self.code.file_changed.connect(self._take_new_code)
        self.ring.chosen.connect(self._end_drill)
        self.ring.refreshed.connect(self._refresh)
        self.ring.finished.connect(self._finish)
        self.ring.failed.connect(self._show_error)
        self.coach.drill_wanted.connect(self.drill)
        self.levels.bot_failed.connect(self._show_failed_match)

    def open_bot(self, bot: Bot) -> bool:
        """The bot that is open already keeps its text, its undo steps and its opponent.

        Returns False if that one must stay open, because its edit is nowhere else.
        """
        if not self.code.keep_draft():
            return False
        name, old = bot.source.name, self.bot
        self._name.setText(
            self._name.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _NAME_WIDTH)
        )
        character = next(iter(bot.source.manifest.characters), "")
        self._face.setPixmap(portrait(bot.game, name, _FACE, character))
        offer(self.games, bot.games)
        select(self.games, bot.game.id)
        self.games.setVisible(len(bot.games) > 1)
        self.ring.offer_opponents(bot.opponents, bot.game.cpu_levels)
        if old is not None and old.identity == bot.identity:
            self.bot = old._replace(source=bot.source)  # it may have been renamed
            return True
        self.bot = None
        self.ring.clear()
        self.coach.forget()
        self.levels.show_bot(bot.source.spec, bot.game)
        self.test_button.setVisible(bool(bot.game.cpu_levels))
        self.tabs.buttons["Levels"].setVisible(bool(bot.game.cpu_levels))
        self.code.editor.vocabulary = Vocabulary(bot.game, default_view(bot.game))
        if old is not None and old.file.path == bot.file.path:
            bot = bot._replace(file=old.file)
        else:
            self.code.open_file(bot.file)
        self.state.setToolTip(tooltip(str(bot.file.path)))
        self.ring.set_up(bot.first_fight(), bot.seat)
        self.bot, self._code_fought = bot, bot.file.base
        self.tabs.open("Coach")
        self._fight()
        return True

    def drill(self, drill: Drill) -> None:
        """From now on, every save plays the drill's moments in place of a whole fight."""
        self.coach.begin_drill(drill)
        self.tabs.open("Coach")
        self._fight()
        self.code.setFocus()

    def work_in_progress(self) -> str:
        if not self.code.keep_draft():
            return "The bot's unsaved edit could not be stored."
        return "A bot is being tested on every level." if self.levels.busy else ""

    def shut_down(self) -> None:
        self.code.keep_draft()
        self.ring.stop()

    def showEvent(self, event: QShowEvent) -> None:
        self.code.follow_file()
        if self._waits_to_be_shown:
            self._fight()

    def hideEvent(self, event: QHideEvent) -> None:
        self.code.keep_draft()
        self.ring.hold()

    def _choose_game(self, _place: int) -> None:
        assert self.bot is not None
        self.game_chosen.emit(self.bot.source.spec, self.games.currentData())

    def _leave(self) -> None:
        self._waits_to_be_shown = self.ring.running
        self.ring.stop()
        self.left.emit()

    def _take_new_code(self) -> None:
        if self.bot is None:
            return
        if self.bot.file.base != self._code_fought:
            self._code_fought = self.bot.file.base
            self.levels.note_edit()
        self._fight()

    def _test(self) -> None:
        if self.code.is_edited:
            self.code.save()
        if not self.code.is_edited and not self.levels.busy:
            self.tabs.open("Levels")
            self.levels.start()

    def _end_drill(self) -> None:
        self.coach.end_drill()
        self._fight()

    def _show_failed_match(self, request: MatchRequest) -> None:
        assert self.bot is not None
        self.ring.set_up(request, request.players.index(self.bot.source.spec))
        self._end_drill()
        if self.ring.fight is not None:
            self.ring.fight.hurry()

    def _fight(self) -> None:
        self._waits_to_be_shown = not self.isVisible()
        if self._waits_to_be_shown:
            self.ring.stop()
            return
        self._shown_decision = None
        self.code.show_error("", 0)
        self.console.clear()
        self.decision.clear()
        self.coach.begin_fight()
        self._show_outcome("")
        self._play()

    def _play(self) -> None:
        assert self.bot is not None
        if drill := self.coach.drill:
            self.ring.play(
                drill.request(len(self.coach.attempts), self.bot.source.spec), drill.seat
            )
        else:
            self.ring.play(self.ring.request, self.ring.seat)

    def _finish(self, replay: Replay) -> None:
        fight, result = self.ring.fight, replay.record.result
        assert fight is not None and result is not None
        is_drill = self.coach.drill is not None
        if not result.ending.fought and not (
            is_drill and result.frames == fight.request.max_frames
        ):
            self._show_error(result.detail.removeprefix(f"P{fight.seat + 1} "))
        elif is_drill:
            if self.coach.judge(replay):
                self._play()
                if fight.hurried and self.ring.fight is not None:
                    self.ring.fight.hurry()
        else:
            verb = {fight.seat: "Won against", None: "Drew with"}.get(result.winner, "Lost to")
            ink = {fight.seat: theme.GOOD, None: theme.TEXT}.get(result.winner, theme.DANGER)
            level = replay.header.players[1 - fight.seat].cpu_level
            goes_up = (
                result.winner == fight.seat and level and level + 1 in replay.header.spec.cpu_levels
            )
            opponent = self.ring.opponents.currentText()[:40]
            self._show_outcome(f"{verb} {opponent}", ink, level + 1 if goes_up else 0)
            self.coach.review(replay, fight.seat)
            if not (self.levels.busy or self.tabs.current == "Levels"):
                self.tabs.open("Coach")

    def _show_outcome(self, text: str, ink: str = theme.TEXT, next_level: int = 0) -> None:
        self.outcome.setText(text)
        self.outcome.setStyleSheet(f"color: {ink}")
        step = None
        if self.coach.drill:
            step = "End the drill", self._end_drill
        elif next_level:
            step = f"Fight level {next_level}", partial(self.ring.meet, cpu_name(next_level))
        self.next_button.setVisible(step is not None)
        if step:
            self.next_button.setText(step[0])
            self._next_step: Callable[[], None] = step[1]

    def _take_next_step(self) -> None:
        self._next_step()
        self.code.setFocus()

    def _show_error(self, message: str) -> None:
        assert self.bot is not None and self.ring.fight is not None
        errors, script = [*self.ring.fight.errors], self.bot.file.path
        own = f"Cannot load {self.bot.source.name}: "
        if message.startswith(own):
            errors.append(message := message.removeprefix(own))
        self.code.show_error(message, line_in(script, errors))

    def _show_state(self) -> None:
        if file := self.code.file:
            self.state.setText(
                f"{file.path.name}, {'not saved yet' if file.is_edited else 'saved'}"
            )

    def _refresh(self) -> None:
        if (fight := self.ring.fight) is None or self.bot is None:
            return
        if fight.lines:
            self.console.add([fight.lines.popleft() for _ in range(len(fight.lines))])
        if not (fight.paused and self.ring.running):
            if self._shown_decision is not None:
                self._shown_decision = None
                self.code.editor.mark(0)
                self.decision.clear()
            return
        recent = fight.decisions.copy()
        if recent and fight.header and recent[-1][0] is not self._shown_decision:
            (now, origin), settings = recent[-1], settings_of(fight.header, fight.seat)
            assert settings is not None
            if self._shown_decision is None and self.isVisible():
                self.tabs.open("Decision")
            self._shown_decision = now
            line = line_in(self.bot.file.path, [origin])
            actions = Actions(fight.header.spec, settings)
            self.decision.show_decision(now, recent[0][0], line, settings, actions)
            self.code.editor.mark(0 if self.code.is_edited else line, theme.SEATS[0])
