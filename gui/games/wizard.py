"""The wizard that maps a game: find its numbers, look them over, check them and save."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from kumite.engine.pad import DIRECTIONS
from kumite.engine.spec import Capability
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.listing import GameListing
from kumite.games.emulated.mapping.finder import Finder
from kumite.games.emulated.mapping.mapper import Mapper, NoFightFound, NoScoreFound
from kumite.games.emulated.mapping.marks import MarkKind
from kumite.games.emulated.mapping.proposal import Proposal
from kumite.games.emulated.mapping.verify import MapVerdict
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.devices.controls import Controls, GamepadEvent
from kumite.gui.games.screen import MappingScreen
from kumite.gui.games.search_panel import SearchPanel
from kumite.gui.games.session import Glance, MappingThread
from kumite.gui.games.wizard_panels import (
    IntroPanel,
    MapResultPanel,
    MarkPanel,
    Panel,
    PlayPanel,
    ReviewPanel,
    WorkPanel,
)
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import ShortLabel, button, label
from kumite.gui.widgets.files import ask_for_file, open_on_desktop
from kumite.gui.widgets.layouts import STRETCH, Grow, Stack, column, frame, row
from kumite.gui.widgets.task import Cancelled, TaskProgress

_STEPS = ("1  Find", "2  Look", "3  Check")
_PANEL_WIDTH, _SEARCH_WIDTH = 380, 470
_UNSAVED = "What you found is not saved yet. Save it, or go back again to drop it."
_SHOW_THE_WAY = (
    "Start one yourself: choose two players, often with Select or in the game's own menu, and "
    'begin the game. Then press "The fight has begun", and Kumite goes on from there.'
)
_BY_HAND = "Search RAM by hand"


class MapWizard(QWidget):
    closed = Signal()

    def __init__(self, context: Context, listing: GameListing) -> None:
        super().__init__()
        self._file, self._written = listing.file, listing.file.path
        self._verdict = MapVerdict(False, [])
        self._is_marking = False  # whether a person marks the fight that they play to
        self._has_unsaved_map = self._was_paused = False
        self._controls = Controls(context.settings)
        self._controls.seat_people((0, 1))
        self.game = MappingThread(listing, self._controls)
        self.view = MappingScreen(listing.file.screen.aspect, self._controls)
        self.banner, self._starting = Banner(), TaskProgress()
        self._make_panels(context, listing.spec.can(Capability.SNAPSHOTS))
        self.panel: Panel = self.intro
        self._before_work: Panel = self.intro
        self.setLayout(self._arrange())
        self.setFocusProxy(self.view)
        self._connect()
        self._go(self.intro)
        self._starting.follow(self.game.task, f"Starting {listing.file.title}")
        self.game.task.start()

    @property
    def unsaved(self) -> bool:
        return self._has_unsaved_map or self.search.unwritten

    def _make_panels(self, context: Context, has_snapshots: bool) -> None:
        keys = [_keys_in_words(self._file, seat, context.settings.keys[seat]) for seat in (0, 1)]
        again = self._start_over
        self.intro = IntroPanel(
            has_snapshots, self._experiment, self._play_and_mark, self._ask_for_cheats
        )
        self.work = WorkPanel(self.game.cancel_order)
        self.play = PlayPanel(keys, self._begin_fight, again)
        self.mark = MarkPanel(keys, self._correlate, again)
        self.review = ReviewPanel(self._swap, self._verify, again)
        self.result = MapResultPanel(self._watch_fight, self._save, self._reveal, self.leave)
        self.search = SearchPanel(self.game)
        self._side = Stack(
            self.intro, self.work, self.play, self.mark, self.review, self.result, self.search
        )

    def _arrange(self) -> QVBoxLayout:
        back = button("Back to games", self.leave, keys="Esc")
        self._pause = button("Pause", self.toggle_pause, keys="Space")
        self._rewind = button("Restart the fight", self._back_to_fight, keys="F4")
        self._steps = [label(title) for title in _STEPS]
        self.by_hand = button(_BY_HAND, self._toggle_search)
        name = ShortLabel()
        name.setText(self._file.title)
        heading = row(
            back,
            label("Map this game", "title"),
            Grow(name),
            row(*self._steps, gap=18, margin=(0, 0, 12, 0)),
            self.by_hand,
        )
        self._switches = row(gap=6)
        tools = (self._pause, self._rewind)
        self._transport = frame(row(*tools, self._switches, STRETCH, gap=6, margin=8))
        body = row(Grow(column(Grow(self.view), self._transport)), self._side)
        return column(heading, self.banner, self._starting, Grow(body), margin=theme.MARGIN)

    def _connect(self) -> None:
        self.mark.marked.connect(self._add_mark)
        self.review.chosen.connect(self._choose)
        self.review.points.valueChanged.connect(partial(setattr, self.view, "points_to_win"))
        self.search.used.connect(self.view.setFocus)
        self.search.used.connect(self.banner.clear)
        self.search.complained.connect(self.banner.report)
        self.game.glanced.connect(self._show)
        self.game.progressed.connect(self.work.show_progress)
        self.game.refused.connect(self._show_refusal)
        self.game.task.failed.connect(self._show_failure)
        self._starting.cancelled.connect(self.closed)

    def toggle_pause(self) -> None:
        self.game.paused = paused = not self.game.paused
        self._pause.setText("Resume" if paused else "Pause")

    def leave(self) -> None:
        if self.unsaved and self.game.task.running and self.banner.text() != _UNSAVED:
            self.banner.report(_UNSAVED)
            return
        self.game.task.cancel()
        self.closed.emit()

    def take_gamepad(self, event: GamepadEvent) -> bool:
        if event.kind == "pressed":
            self._controls.press_gamepad((event.gamepad, event.name), event.seat, event.name)
        elif event.kind == "released":
            self._controls.release((event.gamepad, event.name))
        return True

    def hideEvent(self, event: QHideEvent) -> None:
        self._was_paused, self.game.paused = self.game.paused, True

    def showEvent(self, event: QShowEvent) -> None:
        self.game.paused = self._was_paused

    def _go(self, panel: Panel, by_hand: bool = False) -> None:
        self.panel = panel
        self._side.setCurrentWidget(self.search if by_hand else panel)
        self._side.setFixedWidth(_SEARCH_WIDTH if by_hand else _PANEL_WIDTH)
        self.game.shows_search = by_hand
        self.game.shows_proposal = panel in (self.review, self.result)
        self.by_hand.setText("Back to the wizard" if by_hand else _BY_HAND)
        self.by_hand.setEnabled(panel not in (self.work, self.mark))
        self._transport.setEnabled(panel is not self.work)
        self._pause.setEnabled(panel is not self.work)
        self._rewind.setEnabled(by_hand or panel is self.review)
        for index, step in enumerate(self._steps):
            step.setVisible(not by_hand)
            step.setFont(theme.font(bold=index == panel.step))
            step.setStyleSheet(f"color: {theme.TEXT if index == panel.step else theme.FAINT}")
        self.banner.clear()
        self.view.setFocus()

    def _begin_work(self, step: int, heading: str, text: str = "") -> None:
        if self.panel is not self.work:
            self._before_work = self.panel
        self.work.begin(step, heading, text)
        self._go(self.work)

    def _toggle_search(self) -> None:
        if self.game.shows_search and self.search.has_written:
            self.search.has_written = False
            self._start_over()  # since the proposal was for the game file as it was
        else:
            self._go(self.panel, by_hand=not self.game.shows_search)

    def _start_over(self) -> None:
        self._has_unsaved_map = False
        self.game.order(Mapper.start_over)
        self._go(self.intro)

    def _ask_for_cheats(self) -> None:
        ask_for_file(self, "A MAME cheat file", "Cheat files (*.xml *.7z *.zip)", self.use_cheats)

    def use_cheats(self, path: Path) -> None:
        def show(_: object) -> None:
            self.intro.hints.setText(f"Kumite will take hints from {path.name}.")
            self._go(self.intro)

        self._begin_work(0, "Reading the cheat file", "The whole collection takes a while.")
        self.game.order(lambda mapper: mapper.use_cheats(path), show)

    def _experiment(self) -> None:
        text = "One player attacks while the other stands, and Kumite sees which numbers change."
        self._begin_work(0, "Kumite is playing", text)
        self.game.order(Mapper.experiment, lambda _: self._watch_fight())

    def _play_and_mark(self) -> None:
        self._ask_to_play("", is_marking=True)

    def _ask_to_play(self, reason: str, is_marking: bool) -> None:
        self._is_marking = is_marking
        self.play.reason.setText(reason)
        self.play.reason.setVisible(bool(reason))
        self.game.order(Mapper.start_over)
        self._go(self.play)

    def _begin_fight(self) -> None:
        if self._is_marking:
            self.mark.show_events([MarkKind.BEGAN])
            self._go(self.mark)
            self._add_mark(MarkKind.BEGAN)
        else:
            self.game.order(Mapper.start_here)
            self._experiment()

    def _add_mark(self, event: MarkKind) -> None:
        def mark(mapper: Mapper) -> list[MarkKind]:
            mapper.mark(event)
            return [each.event for each in mapper.marks]

        self._has_unsaved_map = True
        self.game.order(mark, self.mark.show_events)
        self.view.setFocus()

    def _correlate(self) -> None:
        self._begin_work(0, "Finding the numbers", "Kumite compares your marks with what changed.")
        self.game.order(Mapper.correlate, lambda _: self._watch_fight())

    def _watch_fight(self) -> None:
        def show(proposal: Proposal) -> None:
            self._show_proposal(proposal)
            self.game.demonstrate()

        self._has_unsaved_map = True
        self._begin_work(1, "Going to the fight's start")
        self._before_work = self.review
        self.game.order(lambda mapper: mapper.proposal, self.review.show_proposal)
        self.game.order(_at_the_start, show)

    def _show_proposal(self, proposal: Proposal) -> None:
        self.review.show_proposal(proposal)
        self._go(self.review)

    def _back_to_fight(self) -> None:
        if self.game.shows_search:
            self.game.order_finder(Finder.back_to_start)
        else:
            self._keep_rules()
            self._watch_fight()

    def _keep_rules(self) -> None:
        rounds, points = self.review.rounds.value(), self.review.points.value()

        def keep(mapper: Mapper) -> None:
            mapper.proposal.rounds_to_win = rounds
            if mapper.proposal.chosen["score"].field == "points":
                mapper.proposal.points_to_win = points

        self.game.order(keep)

    def _choose(self, role: str, number: int) -> None:
        def choose(mapper: Mapper) -> Proposal:
            mapper.choose(role, number)
            return mapper.proposal

        self._keep_rules()
        if role == "score":
            self._begin_work(1, "Trying that guess")
            self.game.order(choose, lambda _: self._watch_fight())
        else:
            self.game.order(choose, self._show_proposal)

    def _swap(self) -> None:
        self._begin_work(1, "Swapping the players")
        self.game.order(Mapper.swap_seats, lambda _: self._watch_fight())

    def _verify(self) -> None:
        points = self.review.points.value() if self.review.points.isVisible() else None

        def verify(mapper: Mapper) -> MapVerdict:
            if points is not None:
                mapper.set_points_to_win(points)
            return mapper.verify()

        self._keep_rules()
        text = "Kumite plays whole rounds out of sight, and sees that each number does its job."
        self._begin_work(2, "Checking the map", text)
        self.game.order(verify, self._show_verdict)

    def _show_verdict(self, verdict: MapVerdict) -> None:
        self._verdict = verdict
        if verdict.passed:
            self._save()
            return
        text = "Nothing is saved yet. Matches by a map that fails are not rated."
        self.result.show_result("The check failed", text, verdict.checks, is_saved=False)
        self._go(self.result)

    def _save(self) -> None:
        verdict = self._verdict

        def save(mapper: Mapper) -> tuple[Path, str]:
            words = " ".join((mapper.proposal.in_words(), *mapper.proposal.notes))
            return mapper.write(verdict.passed).path, words

        def show(saved: tuple[Path, str]) -> None:
            self._written, words = saved
            self._has_unsaved_map = False
            heading = (
                f"{self._file.title} is ready and rated" if verdict.passed else "Saved, unrated"
            )
            text = f"{words} Anyone with the same ROM can use your file, {self._written.name}."
            self.result.show_result(heading, text, verdict.checks, is_saved=True)
            self._go(self.result)

        self.game.order(save, show)

    def _reveal(self) -> None:
        if not open_on_desktop(self._written.parent):
            self.banner.report(f"No program opened the folder. The file is {self._written}.")

    def _show_refusal(self, error: Exception) -> None:
        is_experiment = self.panel is self.work and self._before_work in (self.intro, self.play)
        if is_experiment and isinstance(error, NoFightFound):
            self._ask_to_play(f"{error} {_SHOW_THE_WAY}", is_marking=False)
        elif is_experiment and isinstance(error, NoScoreFound):
            self._ask_to_play(f"{error} Play a round yourself, and mark it.", is_marking=True)
        else:
            if is_experiment:
                self._start_over()
            elif self.panel is self.work:
                self._go(self._before_work)
            if not isinstance(error, Cancelled):
                self.banner.report(str(error))

    def _show_failure(self, problem: str) -> None:
        """The game has ended, so all that is left to do is to go back."""
        self.banner.report(problem)
        self.work.show_progress("", 0)
        for part in (self._side, self._transport, self.by_hand):
            part.setEnabled(False)

    def _show(self, glance: Glance) -> None:
        if self.view.glance is None:
            self._starting.stop_following()
            for name in glance.switches:
                title = name.capitalize().replace("1", " 1").replace("2", " 2")
                self._switches.addWidget(button(title, partial(self.game.tap, name)))
        self.view.show_glance(glance)
        if glance.search:
            self.search.show_glance(glance.search)


def _at_the_start(mapper: Mapper) -> Proposal:
    assert mapper.start
    mapper.session.go_to(mapper.start)
    return mapper.proposal


def _keys_in_words(file: GameFile, seat: int, keys: list[str]) -> str:
    moves = " ".join(keys[: len(DIRECTIONS)])
    buttons = zip(file.buttons, keys[len(DIRECTIONS) :], strict=False)
    return "; ".join([f"P{seat + 1} moves with {moves}", *(f"{b} is {key}" for b, key in buttons)])
