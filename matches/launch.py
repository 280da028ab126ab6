"""The second step of a match: its game and agents are started. Nothing is stored yet."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

from kumite.agents.controller import Controller, Forfeit, seat_seed
from kumite.agents.controllers.base import UserAgent
from kumite.agents.copies.dry_run import DryRunSetup
from kumite.agents.copies.verification import doubt_about_files, find_files
from kumite.agents.seat.driver import SeatLimits
from kumite.engine.game import Game
from kumite.engine.remote.launchers.choices import IN_PROCESS
from kumite.engine.setup import Setup
from kumite.errors import AgentError
from kumite.matches.branch import RecordedPlayer, RecordedSeat
from kumite.matches.resolve import ResolvedRequest
from kumite.matches.seat import Seat, player_of
from kumite.matches.specials import OneButtonSpecials
from kumite.replays.frames import ConsoleLine
from kumite.replays.record import MatchHeader
from kumite.system.stopwatch import Stopwatch


class LaunchedMatch(NamedTuple):
    game: Game
    header: MatchHeader
    seats: list[Seat]


@dataclass
class MatchLauncher:
    """`on_stage` and `check` may raise to give up. What it starts is closed by `cleanup`."""

    request: ResolvedRequest
    cleanup: ExitStack
    watch: Stopwatch
    on_stage: Callable[[str], None]
    on_line: Callable[[ConsoleLine], None]
    check: Callable[[], None]
    failed_seat: int | None = None  # whose agent made `launch` raise

    def launch(self, game: Game | None) -> LaunchedMatch:
        request, point = self.request, self.request.branch
        if game is None and (point or request.engine != IN_PROCESS):  # only it knows its spec
            game = self._open_game()
        spec = game.spec if game else request.entry.spec
        controllers = request.controllers(spec)
        setup = request.setup(spec, controllers)
        seats = [self._seat(index, controller) for index, controller in enumerate(controllers)]
        for seat in seats:
            seat.log_error(self._notice_about_files(seat.controller))
        for seat in seats:  # they load while the game does
            self.cleanup.callback(seat.controller.close)
            seat.launch(spec, seat_seed(setup.seed, seat.index, setup.swapped))
        self.on_stage(f"Starting {spec.title}")
        game = game or self._open_game()
        game.reset(setup)
        self.watch.skip()
        began = self.watch.read()
        for seat in seats:
            self._wait_for(seat, began)
        if (chosen := request.setup(spec, controllers)) != setup:  # an agent chose a character
            game.reset(setup := chosen)
        first, second = (player_of(s.controller, _character(game, setup, s.index)) for s in seats)
        header = MatchHeader(game.spec, setup, (first, second), game.state())
        if point:
            self.on_stage(f"Going to frame {point.frame}")
            header = point.header(header)
            point.seek(game, header)
        for seat in seats:
            seat.start(game, setup.seed)
            if request.one_button_specials:
                seat.specials = OneButtonSpecials(game.spec, seat.index)
        self.check()
        return LaunchedMatch(game, header, seats)

    def _open_game(self) -> Game:
        return self.cleanup.enter_context(self.request.open_game(self.on_stage, self.check))

    def _seat(self, index: int, controller: Controller) -> Seat:
        request = self.request
        limits = SeatLimits(
            request.timeout, request.start_timeout, request.thinking_time, request.delays[index]
        )
        seat_class = RecordedSeat if isinstance(controller, RecordedPlayer) else Seat
        return seat_class(controller, index, limits, self.on_line, self.check, self.watch)

    def _wait_for(self, seat: Seat, began: float) -> None:
        try:
            if not seat.controller.wait_ready(0):
                self.on_stage(f"Loading {seat.controller.name}")
            seat.wait_until_loaded(began)
        except AgentError as error:
            seat.relay_prints()
            if isinstance(error.__cause__, Forfeit):
                seat.log_error(error.__cause__.report)
            # An image that fails forfeits within the match. Before that, the fault is Docker's.
            if self.request.must_load or seat.controller.kind == "image":
                self.failed_seat = seat.index
                raise
            seat.failure = Forfeit("timeout" if seat.was_late_to_load else "crash", str(error))

    def _notice_about_files(self, controller: Controller) -> str:
        """Dry-runs a script whose files are not known yet. Returns what to tell the user."""
        if not isinstance(controller, UserAgent):
            return ""
        source, request = controller.source, self.request
        if doubt_about_files(source) is None and not request.entry.problem:
            self.on_stage(f"Finding the files that {source.name} opens")
            with request.entry.open() as game:
                limits = SeatLimits(request.timeout, request.start_timeout)
                find_files(source, DryRunSetup(game, limits, self.check))
        if doubt := doubt_about_files(source):
            return (
                f"Kumite cannot be sure which files {source.file.name} opens, so its version may "
                f"stay the same when one of them changes. {doubt}"
            )
        return source.unused_key_note()


def _character(game: Game, setup: Setup, seat: int) -> str:
    spec = game.spec
    indices = [spec.character_index(name) for name in setup.seats[seat].characters]
    if not indices and spec.has("character"):
        indices = game.state()["character"][seat : seat + 1].ravel().tolist()
    return ", ".join(spec.characters[i].name for i in indices if 0 <= i < len(spec.characters))
