"""From a request to what a match needs. Whatever is wrong shows here, before anything is stored."""

from collections.abc import Callable, Sequence

from kumite.agents.controller import Controller
from kumite.agents.controllers.base import UserAgent
from kumite.agents.copies.proof import doubt_about_files, find_files
from kumite.agents.copies.rehearsal import RehearsalSetup
from kumite.engine.game import Game
from kumite.engine.registry import find_game, open_game
from kumite.engine.remote.launchers.opening import open_on
from kumite.engine.setup import SeatSetup, Setup, check_setup
from kumite.engine.spec import GameSpec, Mode
from kumite.errors import unknown
from kumite.matches.request import MatchRequest
from kumite.replays.record import MatchHeader, Player


def open_for(
    request: MatchRequest, on_stage: Callable[[str], None], check: Callable[[], None] = lambda: None
) -> Game:
    """The request's game, on the request's engine. `check` may raise to give up."""
    agents = sum(not player.strip().casefold().startswith("cpu:") for player in request.players)
    return open_on(request.engine, request.game, agents, on_stage, check)


def setup_for(request: MatchRequest, spec: GameSpec, controllers: Sequence[Controller]) -> Setup:
    if request.mode not in spec.modes:
        raise unknown(f"{spec.title} mode", request.mode, spec.modes)
    first, second = (
        SeatSetup(controller.cpu_level, tuple(characters) or controller.characters_in(spec), outfit)
        for controller, characters, outfit in zip(
            controllers, request.characters, request.outfits, strict=True
        )
    )
    setup = Setup(
        request.seed,
        (first, second),
        Mode(request.mode),
        request.continues,
        request.swapped,
        request.options,
    )
    check_setup(spec, setup)
    return setup


def header_for(game: Game, setup: Setup, controllers: Sequence[Controller]) -> MatchHeader:
    """For a game that has just been reset."""
    spec, row = game.spec, game.state()
    first, second = (
        Player(
            controller.name,
            controller.kind,
            controller.source,
            controller.version,
            controller.settings.to_json() if controller.settings else {},
            _character(game, setup, seat),
        )
        for seat, controller in enumerate(controllers)
    )
    return MatchHeader(spec, setup, (first, second), row)


def check_files(
    request: MatchRequest,
    controller: Controller,
    on_stage: Callable[[str], None],
    check: Callable[[], None],
) -> str:
    """Returns what the user is to be told before the match. `check` may raise to give up."""
    if not isinstance(controller, UserAgent):
        return ""
    source = controller.made_of
    if doubt_about_files(source) is None and not find_game(request.game).problem:
        on_stage(f"Finding the files that {source.name} opens")
        with open_game(request.game) as game:
            find_files(source, RehearsalSetup(game, request.timeout, request.start_timeout, check))
    if doubt := doubt_about_files(source):
        return (
            f"Kumite cannot be sure which files {source.file.name} opens, so its version may stay "
            f"the same when one of them changes. {doubt}"
        )
    return source.idle_keys()


def _character(game: Game, setup: Setup, seat: int) -> str:
    spec = game.spec
    indices = [spec.character_index(name) for name in setup.seats[seat].characters]
    if not indices and spec.has("character"):
        indices = game.state()["character"][seat : seat + 1].ravel().tolist()
    return ", ".join(spec.characters[i].name for i in indices if 0 <= i < len(spec.characters))
