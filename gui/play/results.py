"""What is said of a finished match, and the panel that shows it with the coach's advice."""

from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from kumite.engine.spec import Mode
from kumite.gui.context import Context
from kumite.gui.looks import agent_title
from kumite.gui.play.live_match import LiveMatch
from kumite.gui.studio.advice_panel import AdvicePanel
from kumite.gui.viewer.scene import Scene
from kumite.gui.widgets.basics import ShortLabel
from kumite.gui.widgets.layouts import Grow, column
from kumite.gui.widgets.task import LatestTask, Task
from kumite.matches.coaching import coach, drill_of
from kumite.replays.analysis.advice import Advice, Moment
from kumite.replays.record import Ending, MatchRecord
from kumite.replays.replay import Replay
from kumite.system.words import counted


class ResultTexts(NamedTuple):
    title: str
    note: str = ""
    seat: int | None = None  # whose colour the title has


def result_texts(match: LiveMatch, last: Scene | None) -> ResultTexts:
    record = match.record
    assert record is not None
    result = record.result
    if result is None or not (result.ending.fought or match.gave_up):
        title = "Forfeit" if result and result.ending.counts else "No result"
        return ResultTexts(title, record.summary)
    if last is not None and last.mode is Mode.ARCADE:
        used = counted(match.continues_used, "continue") if match.continues_used else "no continue"
        if result.winner is not None and record.players[result.winner].kind != "cpu":
            stages = counted(last.spec.stages, "stage")
            return ResultTexts("Ladder cleared", f"All {stages}, with {used}", result.winner)
        return ResultTexts("Game over", f"Lost {_stage(last)}, with {used}")
    if (winner := result.winner) is None:
        return ResultTexts("Draw")
    people = [player.kind == "human" for player in record.players]
    how = "by knockout" if result.ending is Ending.KNOCKOUT else "on time"
    is_you = people[winner] and not people[1 - winner]
    title = "You win" if is_you else f"{_name(record, winner)} wins"
    return ResultTexts(title, f"P{winner + 1}, {how}", winner)


def continue_note(match: LiveMatch, last: Scene | None) -> str:
    lost = f"You lost {_stage(last)}."
    if (allowed := round(-match.request.continues)) <= 0:
        return lost
    return f"{lost} You have {counted(allowed - match.continues_used, 'continue')} left."


def _stage(scene: Scene | None) -> str:
    if scene is None or not scene.spec.has("stage"):
        return "a stage"
    return f"stage {scene.row['stage']} of {scene.spec.stages}"


def _name(record: MatchRecord, seat: int) -> str:
    player = record.players[seat]
    if player.kind == "cpu":
        return agent_title(player.source)
    return f"P{seat + 1}" if player.name == "human" else record.names[seat]


def _seat_to_coach(record: MatchRecord) -> int:
    """A person goes first, then the loser. The CPU of an arcade ladder needs no coach."""
    result, is_ladder = record.result, "mode" in record.scope.departures

    def need(seat: int) -> tuple[bool, bool, bool]:
        kind = record.players[seat].kind
        is_person = kind == "human" or bool(result and result.taken_over[seat])
        return is_person, is_ladder and kind != "cpu", bool(result and result.winner != seat)

    return max((0, 1), key=need)


class ResultPanel(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._coaching = context, LatestTask()
        self._replay: Replay | None = None
        self.menu_place = column()
        self._heading = ShortLabel()
        self.advice = AdvicePanel()
        self.advice.moment_wanted.connect(context.moment_wanted)
        self.advice.drill_wanted.connect(self._drill)
        self.setLayout(column(self.menu_place, self._heading, Grow(self.advice), gap=10))

    def clear(self) -> None:
        self._coaching.cancel()
        self._replay = None
        self._heading.clear()
        self.advice.show_note("")

    def advise_on(self, record: MatchRecord) -> None:
        seat, match_id = _seat_to_coach(record), record.id
        assert match_id is not None

        def work(task: Task) -> tuple[Replay, list[Advice]]:
            replay = self._context.store().replay(match_id)
            return replay, coach(replay, seat, task.report)

        kinds = [player.kind for player in record.players]
        is_you = kinds[seat] == "human" != kinds[1 - seat]
        self._heading.setText(f"What cost {'you' if is_you else _name(record, seat)} most")
        self.advice.show_note("The coach is going over the match…")
        self._coaching.run(work, self._show_advice, self.advice.show_note)

    def _show_advice(self, found: tuple[Replay, list[Advice]]) -> None:
        self._replay, advice = found
        can_drill = bool(advice) and self._replay.shows_pads(advice[0].moments[0].seat)
        self.advice.show_advice(advice, can_drill)

    def _drill(self, moment: Moment) -> None:
        assert self._replay is not None
        self._context.drill_wanted.emit(drill_of(self._replay, self.advice.advice_of(moment)))
