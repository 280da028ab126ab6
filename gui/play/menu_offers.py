"""What the menu of a live match says and offers: when it is paused, stuck or over."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from kumite.engine.spec import Mode
from kumite.gui.context import Context
from kumite.gui.play.live_match import LiveMatch
from kumite.gui.play.menu import Choice, Offer
from kumite.gui.play.results import continue_note, result_texts
from kumite.gui.viewer.scene import Scene
from kumite.replays.record import MatchHeader

Command = Callable[[], object]


def seat_command(match: LiveMatch, seat: int) -> str:
    return f"{'Give back' if seat in match.people else 'Take'} P{seat + 1}"


class MenuOffers(NamedTuple):
    context: Context
    resume: Command
    rematch: Command
    leave: Command
    change_hands: Callable[[int], object]

    def paused(self, match: LiveMatch, note: str, more: list[Choice]) -> Offer:
        seats: list[Choice] = [
            (seat_command(match, seat), partial(self.change_hands, seat))
            for seat in filter(match.can_change_hands, (0, 1))
        ]
        again = "Rematch" if match.is_stored and match.request.mode == Mode.VERSUS else "Start over"
        choices: list[Choice] = [("Resume", self.resume), *seats, *more, (again, self.rematch)]
        return Offer("Paused", note, [*choices, self.exit(match)])

    def to_save_start(self, match: LiveMatch, save: Command, back: Command) -> Offer:
        assert match.header is not None
        choices = [("Save this start", save), ("Back", back)]
        return Offer("Start matches from here?", _start_note(match.header), choices)

    def to_continue(self, match: LiveMatch, last: Scene | None) -> Offer:
        choices = [("Continue", self.resume), ("Give up", match.give_up)]
        return Offer("Continue?", continue_note(match, last), choices, beside=True)

    def unsaved(self, match: LiveMatch, last: Scene | None) -> Offer:
        note = "This match is not saved yet. Kumite keeps trying for as long as it is open."
        choices = [self.exit(match), ("Do not save it", match.give_up_saving)]
        return Offer(result_texts(match, last).title, note, choices, beside=True)

    def result(self, match: LiveMatch, last: Scene | None, climbs_rivals: bool) -> Offer:
        record, point = match.record, match.request.branch
        if record is None or record.result is None:
            choices = [("Try again", self.rematch), self.exit(match)]
            return Offer("The match could not start", "Nothing was recorded.", choices)
        choices = [("Play again" if match.request.mode == Mode.ARCADE else "Rematch", self.rematch)]
        if climbs_rivals and record.result.winner == 0:
            choices.insert(0, ("Next rival", self.leave))
        else:
            choices.append(self.exit(match))
        if match.has_replay:
            frame = point.frame - 1 if point else 0
            watch = partial(self.context.replay_wanted.emit, record.id, frame)
            choices.insert(1, ("Watch the replay", watch))
        title, note, seat = result_texts(match, last)
        return Offer(title, note, choices, seat, beside=True)

    def exit(self, match: LiveMatch) -> Choice:
        point = match.request.branch
        if point is None or (original := point.replay.record.id) is None:
            return "Change fighters", self.leave

        def go_back() -> None:
            self.leave()
            self.context.replay_wanted.emit(original, point.frame - 1)

        return "Back to the original", go_back


def _start_note(header: MatchHeader) -> str:
    """Says what "Start matches from here" would change."""
    spec, seats = header.spec, header.setup.seats
    which = "matches without the CPU" if spec.cpu_seats else "all matches"
    for index, seat in enumerate(seats):
        if seat.cpu:
            which = f"matches with the CPU in P{index + 1}"
    note = f"In {spec.title}, {which} will start at this moment, in training too."
    if spec.has("character") or len(spec.cpu_levels) > 1:
        note += " They will have these fighters and settings."
    if spec.rated:
        note += " The game will be unrated until you verify it on the Games page."
    return note
