"""Practice in the window: the match, and the panel that works its dummy and its trials."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLabel, QWidget

from kumite.agents.spec import AgentSpec
from kumite.engine.spec import ComboTrial
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.looks import agent_title
from kumite.gui.play.figures import FigureTile
from kumite.gui.play.lineup import PRACTICE_OPTION
from kumite.gui.play.live_match import LiveMatch
from kumite.gui.viewer.move_list import move_line
from kumite.gui.viewer.scene import Scene
from kumite.gui.widgets.basics import button, drop_down, label, offer, select
from kumite.gui.widgets.dialog import Fields
from kumite.gui.widgets.layouts import STRETCH, Grow, column, empty, row
from kumite.matches.practice.dummy import LONGEST_RECORDING, Behaviour, Blocking, PracticeDummy
from kumite.matches.practice.positions import Position
from kumite.matches.practice.session import PracticeSession, has_practice_tools
from kumite.matches.resolve import ResolvedRequest
from kumite.matches.runner import Runner
from kumite.replays.analysis.meter import meter_of

_BEHAVIOURS = {Behaviour.STAND: "Stands", Behaviour.CROUCH: "Crouches", Behaviour.JUMP: "Jumps"}
_BLOCKINGS = {
    Blocking.NEVER: "Never",
    Blocking.AFTER_FIRST_HIT: "After the first hit",
    Blocking.ALWAYS: "Always",
    Blocking.AT_RANDOM: "At random",
}
_POSITIONS = {
    Position.MIDDLE: "Mid-stage",
    Position.CLOSE: "Mid-stage, close",
    Position.SWAPPED: "Sides swapped",
    Position.DUMMY_CORNERED: "Dummy in the corner",
    Position.PLAYER_CORNERED: "You in the corner",
}
_NO_TRIAL = -1
_TICK = "\N{CHECK MARK}"


class PracticeMatch(LiveMatch):
    """In a game that lacks what a session needs, it is a plain match in the game's own practice."""

    session: PracticeSession | None = None
    trials: Sequence[ComboTrial] = ()

    def works(self, seat: int) -> bool:
        """Tells whether the session plays this seat in place of its agent."""
        dummy = self.session.dummy if self.session else None
        return bool(dummy and dummy.seat == seat and dummy.behaviour is not Behaviour.FIGHT)

    def can_change_hands(self, seat: int) -> bool:
        is_dummy = self.session is not None and seat == self.session.dummy.seat
        return not is_dummy and super().can_change_hands(seat)

    def _new_runner(self, request: ResolvedRequest) -> Runner:
        spec, (first, second) = self._game.spec, map(AgentSpec.parse, request.players)
        if not has_practice_tools(spec) or (first.is_person and second.is_person):
            return super()._new_runner(request)
        dummy = PracticeDummy(0 if second.is_person or first.is_cpu else 1, request.seed)
        if not (first, second)[dummy.seat].is_cpu:
            dummy.behaviour = Behaviour.FIGHT
        for option in spec.options:
            # The game's own dummy gives way, and only says how this one begins.
            if option.name == PRACTICE_OPTION and Behaviour.FIGHT in option.choices:
                if (place := request.options.get(option.name)) in range(len(option.choices)):
                    _begin_as(dummy, option.choices[place or 0])
                fights = {option.name: option.choices.index(Behaviour.FIGHT)}
                request = replace(request, options=request.options | fights)
        session = PracticeSession(dummy)
        runner = Runner(request, [session, self], None, self._game)
        session.attach(runner, self._game)
        self.is_stored, self.trials, self.session = False, request.entry.trials(), session
        return runner

    def _seat_person(self, seat: int) -> None:
        super()._seat_person(seat)
        if self.session:
            self.session.seat_person(partial(self.controls.read, seat))


def _begin_as(dummy: PracticeDummy, choice: str) -> None:
    if choice in tuple(Behaviour):
        dummy.behaviour = Behaviour(choice)
    else:
        dummy.blocking = Blocking.ALWAYS


class PracticePanel(QWidget):
    used = Signal()

    _session: PracticeSession

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._trials: list[ComboTrial] = []
        self._shown_trial: ComboTrial | None = None
        self._ticks: list[QLabel] = []
        self.damage, self.hits = FigureTile("Damage"), FigureTile("Hits")
        self.advantage = FigureTile("Advantage")
        self.advantage.setToolTip("By how many frames you can act first, after the last blow")
        fields = Fields(gap=theme.GAP)
        fields.setVerticalSpacing(6)
        self.behaviour = self._field(
            fields, "Dummy", lambda value: self._session.behave(Behaviour(value))
        )
        self.blocking = self._field(fields, "Blocks", self._choose_blocking)
        self.position = self._field(
            fields, "Start at", lambda value: self._session.reset(Position(value))
        )
        self.trial = self._field(fields, "Trial", self._choose_trial)
        self._fields = fields
        self.reset_button = button("Reset (F8)", self._command(PracticeSession.reset))
        self.save_button = button("Save position", self._command(PracticeSession.save_position))
        self.record_button = button("", self._command(PracticeSession.toggle_recording))
        self._steps = column(gap=6)
        self.status = label(role="muted", wrap=True)
        buttons = column(
            row(Grow(self.reset_button), Grow(self.save_button), gap=6), self.record_button, gap=6
        )
        figures = row(self.damage, self.hits, self.advantage)
        parts = label("Practice", "title"), figures, fields, buttons, self._steps, self.status
        self.setLayout(column(*parts, STRETCH, gap=14))

    def show_match(self, match: PracticeMatch, scene: Scene) -> None:
        assert match.session is not None
        self._session = session = match.session
        dummy, character = session.dummy, scene.label("character", 1 - session.dummy.seat)
        self._trials = [trial for trial in match.trials if trial.character == character]
        self._keep_cleared(scene.spec.id)
        self._show_figures(scene)
        behaviours = dict(_BEHAVIOURS)
        if dummy.recording:
            behaviours[Behaviour.PLAY_BACK] = "Plays the recording"
        behaviours[Behaviour.FIGHT] = f"Fights as {agent_title(match.request.players[dummy.seat])}"
        _show(
            self.behaviour, {each.value: t for each, t in behaviours.items()}, dummy.behaviour.value
        )
        saved = {Position.SAVED: "Your saved position"} if session.saved_position else {}
        positions = {each.value: title for each, title in (_POSITIONS | saved).items()}
        _show(self.position, positions, session.position.value)
        _show(
            self.blocking, {each.value: t for each, t in _BLOCKINGS.items()}, dummy.blocking.value
        )
        self.blocking.setEnabled(dummy.behaviour is not Behaviour.FIGHT)
        self.record_button.setEnabled(bool(match.people))
        verb = "Stop and play back" if session.is_recording else "Record the dummy"
        self.record_button.setText(f"{verb} (F7)")
        self._show_trials(scene.spec.id)
        self.status.setText(self._status(scene))

    def _field(self, fields: Fields, title: str, choose: Callable[..., object]) -> QComboBox:
        choices = drop_down(title, shrinks=True)
        choices.activated.connect(self._command(lambda _: choose(choices.currentData())))
        fields.add(title, choices)
        return choices

    def _command(self, command: Callable[[PracticeSession], object]) -> Callable[[], None]:
        def run() -> None:
            command(self._session)
            self.used.emit()

        return run

    def _choose_blocking(self, value: str) -> None:
        self._session.dummy.blocking = Blocking(value)

    def _choose_trial(self, place: int) -> None:
        self._session.begin_trial(None if place == _NO_TRIAL else self._trials[place])

    def _show_figures(self, scene: Scene) -> None:
        combo, ahead = self._session.combo, meter_of(scene.spec, scene.rows).advantage
        self.damage.show_value(str(combo.damage))
        self.hits.show_value(str(len(combo.moves)))
        if ahead is None:
            self.advantage.show_value("\N{EN DASH}")
        else:
            signed = f"{ahead if self._session.dummy.seat else -ahead:+}"
            self.advantage.show_value(signed.replace("-", "\N{MINUS SIGN}"))

    def _keep_cleared(self, game: str) -> None:
        kept = self._context.settings.cleared_trials
        if new := {_key(game, trial) for trial in self._session.cleared}.difference(kept):
            kept.extend(sorted(new))
            self._context.save_settings()

    def _show_trials(self, game: str) -> None:
        trial, kept = self._session.trial, self._context.settings.cleared_trials
        titles = {
            place: f"{place + 1}. {each.title} {_TICK if _key(game, each) in kept else ''}".strip()
            for place, each in enumerate(self._trials)
        }
        chosen = self._trials.index(trial) if trial in self._trials else _NO_TRIAL
        _show(self.trial, {_NO_TRIAL: "None"} | titles, chosen)
        self._fields.setRowVisible(self.trial, bool(titles))
        if trial != self._shown_trial:
            self._shown_trial, self._ticks = trial, []
            empty(self._steps)
            for step in trial.steps if trial else ():
                self._ticks.append(tick := label(role="heading", colour=theme.GOOD))
                tick.setFixedSize(18, 22)
                self._steps.addLayout(row(tick, Grow(move_line(step.hint)), gap=4))
        done = self._session.combo.steps_done(trial) if trial else 0
        for place, tick in enumerate(self._ticks):
            tick.setText(_TICK if place < done else "")

    def _status(self, scene: Scene) -> str:
        session = self._session
        if session.is_recording:
            left = (LONGEST_RECORDING - len(session.dummy.recording)) / scene.spec.frame_rate
            return f"Recording: your controls now move the dummy.\nSeconds left: {left:.0f}"
        if session.trial in session.cleared:
            return "Cleared! Choose the next trial when you are ready."
        if session.trial:
            return "Land these as one combo. The arrows are for facing right."
        return ""


def _key(game: str, trial: ComboTrial) -> str:
    return f"{game}/{trial.character}/{trial.title}"


def _show(choices: QComboBox, titles: dict[str, str] | dict[int, str], chosen: object) -> None:
    if not choices.view().isVisible():  # an open list stays as it is
        offer(choices, titles)
        select(choices, chosen)
