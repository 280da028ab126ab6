"""Matches and ratings, as the Python API gives them. `docs/python.md` is the manual."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike, fspath
from typing import TypeAlias

from kumite.agents.catalog import ResolvedAgent, resolve_agent
from kumite.agents.controllers.function import Act, FunctionAgent
from kumite.agents.seat.delay import Delay
from kumite.agents.spec import AgentSpec, SpecForm
from kumite.engine import checks
from kumite.engine.registry import DEFAULT_GAME, playable_game
from kumite.engine.setup import MAX_SEED
from kumite.engine.view.settings import MOST_DELAY
from kumite.errors import UsageError
from kumite.matches.evaluation import Evaluation, evaluate_pair
from kumite.matches.ratings import leaderboard as ranks
from kumite.matches.ratings.boards import find_board
from kumite.matches.ratings.ranking import ranks_json
from kumite.matches.ratings.repository import RatingRepository
from kumite.matches.request import MatchRequest, fresh_seed
from kumite.matches.resolve import ResolvedRequest
from kumite.matches.runner import Runner
from kumite.replays.public import MatchReplay, open_replay
from kumite.replays.store import Store
from kumite.replays.tables import Table, table_of
from kumite.system.progress import Progress, no_progress

Agent: TypeAlias = str | PathLike[str] | Act
Characters: TypeAlias = Sequence[str | Sequence[str] | None]

_MOST_MATCHES = 10**6
_QUIET_SECONDS = 1  # shorter work shows no progress


def evaluate(
    a: Agent,
    b: Agent,
    matches: int = 200,
    game: str = DEFAULT_GAME,
    seed: int = 0,
    delay: Delay = 0,
    *,
    characters: Characters = (None, None),
    progress: bool | Progress = True,
) -> Evaluation:
    """Plays `a` against `b`, with the sides swapped for each seed, and stores nothing.

    `delay` is in frames: one number, or a pair for `a` and `b`. `progress` may be a function
    that takes a text and the fraction that is done.

    >>> result = kumite.evaluate("cpu:8", "random", matches=20)
    >>> result.wins, result.losses, round(result.interval[0], 2)
    (20, 0, 0.84)
    """
    matches = checks.whole("matches", matches, 1, _MOST_MATCHES)
    request = _request(
        a, b, game, checks.whole("seed", seed, 0, MAX_SEED - matches), delay, characters
    )
    with _shown(progress) as report:
        return evaluate_pair(request, matches, report)


def play(
    a: Agent,
    b: Agent,
    seed: int | None = None,
    game: str = DEFAULT_GAME,
    delay: Delay = 0,
    *,
    characters: Characters = (None, None),
) -> MatchReplay:
    """Plays one match with `a` as P1, stores it, and returns its replay.

    >>> def jab(observation):
    ...     return kumite.forward(observation), "LP"
    >>> kumite.play(jab, "idle", seed=0).players
    ('jab', 'idle')
    """
    seed = fresh_seed() if seed is None else checks.whole("seed", seed, 0, MAX_SEED)
    with Store() as store:
        record = Runner(_request(a, b, game, seed, delay, characters), store=store).run()
    assert record.id is not None
    return open_replay(record.id)


def leaderboard(game: str = DEFAULT_GAME, delay: int = 0) -> Table:
    """Returns the ratings from the stored matches, best first, each with its 95% interval.

    >>> _ = kumite.play("brawler", "cpu:2")
    >>> "brawler" in kumite.leaderboard()["agent"]
    True
    """
    wanted = {"delay": str(delay)} if checks.whole("delay", delay, 0, MOST_DELAY) else {}
    with Store() as store:
        board = find_board(RatingRepository(store).boards(), game.casefold(), None, wanted)
        rows = ranks.leaderboard(store, board).agents
    places = ranks_json([row.rank for row in rows])
    lines = (
        (
            row.name,
            place["rank"],
            place["provisional"],
            row.rating.elo,
            row.rating.low,
            row.rating.high,
            row.tally.matches,
        )
        for row, place in zip(rows, places, strict=True)
    )
    return table_of(("agent", "rank", "provisional", "rating", "low", "high", "matches"), lines)


def _request(
    a: Agent, b: Agent, game: str, seed: int, delay: Delay, characters: Characters
) -> ResolvedRequest:
    first, second = agents = _resolved(a), _resolved(b)
    if isinstance(characters, str) or len(characters) != 2:
        raise UsageError(f"characters is a pair for the two agents, not {characters!r}.")
    own, other = ((each,) if isinstance(each, str) else tuple(each or ()) for each in characters)
    entry = playable_game(game)
    request = MatchRequest(
        (first.spec.text, second.spec.text),
        entry.spec.id,
        seed,
        (own, other),
        delay=delay,
        rated=not any(map(_is_function, agents)),  # it has no version to be rated under
    )
    return ResolvedRequest(**vars(request), entry=entry, agents=agents)


def _is_function(agent: ResolvedAgent) -> bool:
    return isinstance(agent.controller(), FunctionAgent)


def _resolved(agent: Agent) -> ResolvedAgent:
    if isinstance(agent, str | PathLike):
        return resolve_agent(fspath(agent))
    if isinstance(source := getattr(agent, "source", None), ResolvedAgent):
        return source
    if not callable(agent):
        raise UsageError(
            f"An agent is a spec such as 'cpu:3', a path or a function, not {agent!r}."
        )
    spec = AgentSpec(FunctionAgent(agent).spec_text, SpecForm.NAME_OR_PATH)
    return ResolvedAgent(spec, partial(FunctionAgent, agent))


@contextmanager
def _shown(progress: bool | Progress) -> Iterator[Progress]:
    """Shows one line that a terminal and a notebook both write over."""
    if not isinstance(progress, bool):
        yield progress
        return
    due, line = time.monotonic() + _QUIET_SECONDS, ""

    def show(stage: str, fraction: float = 0) -> None:
        nonlocal due, line
        if time.monotonic() > due:
            due, line = time.monotonic() + 0.2, f"{stage}: {fraction:4.0%}"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield show if progress else no_progress
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
