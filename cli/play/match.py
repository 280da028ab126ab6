"""`kumite match`."""

from typing import Annotated

import typer

from kumite.cli.options import DelayOption, Game, JsonFlag, Timeout
from kumite.errors import UsageError
from kumite.matches.request import DECISION_TIMEOUT, MatchRequest, fresh_seed

_AGENT = (
    "A name from `kumite agent list`, human, cpu:LEVEL, a .py, .onnx or .zip file, an agent's "
    "folder, docker:IMAGE or llm:MODEL@ADDRESS."
)
_Characters = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Drawn by the seed if not given. Repeat it for a team."),
]


def match(
    p1: Annotated[str, typer.Argument(metavar="P1", help=_AGENT)],
    p2: Annotated[str, typer.Argument(metavar="P2", help="The same choices.")],
    *,
    game: Game = "dojo",
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Random if not given; +1 for each next match.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, metavar="N", help="Matches to play.")] = 1,
    p1_character: _Characters = None,
    p2_character: _Characters = None,
    engine: Annotated[
        str,
        typer.Option(metavar="KIND", help="inprocess, process, docker, diambra or HOST:PORT."),
    ] = "inprocess",
    timeout: Timeout = DECISION_TIMEOUT,
    delay: DelayOption = "0",
    max_frames: Annotated[
        int | None, typer.Option(metavar="N", help="Abort a match once it is this long.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show it in the window.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Play matches between two agents, and store them.

    With `--json`, each match prints one line as it ends. It has `id`, `game`, `rules_version`,
    `conditions`, `seed`, `started` (ISO 8601, in UTC), `players`, `characters`, `versions`,
    `winner` (0, 1 or null), `ending`, `detail` (the cause of a forfeit or an error), `frames`,
    `checksum`, `clock` and `rated`.
    """
    from kumite.agents.seat.delay import parse_delay
    from kumite.cli.play import terminal
    from kumite.engine.remote.launchers.choices import checked_engine
    from kumite.engine.setup import MAX_SEED

    first_seed = fresh_seed() if seed is None else seed
    if not 0 <= first_seed <= MAX_SEED - count + 1:
        raise UsageError(f"The seed must be from 0 to {MAX_SEED - count + 1}, not {first_seed}.")
    first = MatchRequest(
        (p1, p2),
        game,
        first_seed,
        (tuple(p1_character or ()), tuple(p2_character or ())),
        engine=checked_engine(engine),
        watched=watch,
        timeout=timeout,
        delay=parse_delay(delay),
        max_frames=max_frames,
    )
    raise typer.Exit(terminal.play(first, count, as_json))
