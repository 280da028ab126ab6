"""From a request to what a match needs. Whatever is wrong shows here, before anything is stored."""

from collections.abc import Callable, Sequence

from kumite.agents.controller import Controller
from kumite.engine.game import Game
from kumite.engine.launchers.choices import open_on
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
        SeatSetup(controller.cpu_level, tuple(characters) or _wished(spec, controller), outfit)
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


def _wished(spec: GameSpec, controller: Controller) -> tuple[str, ...]:
    """An agent may play several games, so the names that this one lacks are passed over."""
    roster = {character.name.casefold() for character in spec.characters if character.selectable}
    known = tuple(name for name in controller.characters if name.casefold() in roster)
    return known[: spec.characters_per_seat]


def _character(game: Game, setup: Setup, seat: int) -> str:
    spec = game.spec
    indices = [spec.character_index(name) for name in setup.seats[seat].characters]
    if not indices and spec.has("character"):
        indices = game.state()["character"][seat : seat + 1].ravel().tolist()
    return ", ".join(spec.characters[i].name for i in indices if 0 <= i < len(spec.characters))
