"""Plays one fixture within a worker, through the ordinary runner and into a store of its own."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kumite.engine.cpu import CPU
from kumite.engine.game import Game
from kumite.engine.registry import open_game
from kumite.engine.rows import Flag
from kumite.engine.spec import GameSpec, Mode
from kumite.errors import EngineError
from kumite.matches.achievements.rules import unlocks_in_packed
from kumite.matches.executors import Folder
from kumite.matches.ratings.arcade import arcade_score, reward_bounds
from kumite.matches.ratings.scale import arcade_levels
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.matches.tournaments.frozen_copies import refuse_missing_file, working_copy
from kumite.matches.tournaments.repository import PackedMatch, PlayedFixture, TournamentRepository
from kumite.matches.tournaments.rules import TournamentRules
from kumite.matches.tournaments.state import LADDER, Entrant, Fixture, FixtureResult, Tournament
from kumite.replays.record import MatchHeader, MatchRecord, Outcome
from kumite.replays.replay import Replay
from kumite.replays.store import Store

WORK = "playing"  # within the tournament's folder: a store for each worker


class MatchJob(NamedTuple):
    folder: Folder
    rules: TournamentRules
    rules_version: str
    seed: int
    seats: tuple[tuple[int, Entrant], ...]  # with their numbers
    swapped: bool
    thinking_time: float | None = None


def _seed_of(rules: TournamentRules, fixture: Fixture) -> int:
    """Both matches of a pair share a seed. In the arcade, all entrants get the same ladders."""
    meeting = "" if fixture.second == LADDER else f"{fixture.first} {fixture.second}"
    digest = hashlib.sha256(f"{rules.seed} {meeting} {fixture.pair}".encode()).digest()
    return int.from_bytes(digest[:8]) % 1_000_000_000


def job_for(tournament: Tournament, spec: GameSpec, fixture: Fixture, folder: Folder) -> MatchJob:
    """The seed draws for seats, so two agents who swap seats swap everything else too.

    A CPU that has only one seat keeps it, and then the draws are swapped instead.
    """
    rules = tournament.rules

    def entrant(number: int) -> Entrant:
        if number != LADDER:
            return tournament.entrants[number]
        return Entrant.cpu(arcade_levels(spec)[rules.difficulty])

    first, second = ((number, entrant(number)) for number in fixture[:2])
    possible = [
        seats
        for seats in ((first, second), (second, first))
        if all(each.kind != CPU or seat in spec.cpu_seats for seat, (_, each) in enumerate(seats))
    ]
    seats, swapped = possible[-1 if fixture.leg else 0], fixture.leg == 1 and len(possible) == 1
    return MatchJob(
        folder, rules, tournament.rules_version, _seed_of(rules, fixture), seats, swapped
    )


def request_for(job: MatchJob) -> MatchRequest:
    folder, rules = job.folder(), job.rules
    numbers, entrants = zip(*job.seats, strict=True)
    first, second = (str(folder / each.frozen) if each.frozen else each.source for each in entrants)
    return MatchRequest(
        (first, second),
        rules.game,
        job.seed,
        mode=Mode.ARCADE if LADDER in numbers else Mode.VERSUS,
        swapped=job.swapped,
        timeout=rules.timeout,
        start_timeout=rules.start_timeout,
        thinking_time=job.thinking_time,
        must_load=False,
        delay=rules.delay if isinstance(rules.delay, int) else [rules.delay[n] for n in numbers],
    )


def _from_working_copies(job: MatchJob) -> MatchRequest:
    request, work = request_for(job), job.folder() / WORK
    first, second = (
        str(working_copy(entrant, Path(agent), work)) if entrant.frozen else agent
        for agent, (_, entrant) in zip(request.players, job.seats, strict=True)
    )
    return replace(request, players=(first, second))


def play(job: MatchJob) -> PlayedFixture:
    """Whatever is no agent's fault is raised, so that the match is played again."""
    request = _from_working_copies(job)
    numbers = [number for number, _ in job.seats]
    with _CACHE.open_for(job.folder(), request.game) as (game, store):
        if not game.spec.has_rules(job.rules_version):
            raise EngineError(f"A worker has another version of {game.spec.title}'s rules.")
        runner = Runner(request, store=store, game=game)
        record = runner.run()
        assert record.result is not None and record.id is not None
        ending, winner = record.result.ending, record.result.winner
        if not ending.counts:
            raise EngineError(record.result.detail or record.summary)
        for seat, (_, entrant) in enumerate(job.seats):
            if record.result.outcome(seat) is Outcome.FORFEIT_LOSS:
                refuse_missing_file(entrant, record.result.detail)
        victor = None if winner is None else numbers[winner]
        result = FixtureResult(
            ending, victor, record.result.checksum, record.result.detail, p1=numbers[0]
        )
        replay = store.replay(record.id) if LADDER in numbers or not ending.fought else None
        result = _scored(result, job, game.spec, replay)
        absent = replay is not None and _failed_before_acting(replay)
        return PlayedFixture(result, _packed_match(store, record, runner.header, job), absent)


def _failed_before_acting(replay: Replay) -> bool:
    """An image, or a script that loads its model on first use, fails only when it is asked."""
    result = replay.record.result
    assert result is not None
    failed = (seat for seat in (0, 1) if result.outcome(seat) is Outcome.FORFEIT_LOSS)
    return any(not replay.seat_summary(seat).decisions for seat in failed)


def _scored(
    result: FixtureResult, job: MatchJob, spec: GameSpec, replay: Replay | None
) -> FixtureResult:
    """A forfeited run gets the lowest score, or crashing would be a way to keep one's gains."""
    numbers = [number for number, _ in job.seats]
    if LADDER not in numbers:
        return result
    bounds, levels = reward_bounds(spec), arcade_levels(spec)
    reward, stages = bounds[0], 0
    if replay is not None and result.ending.fought:
        reward = int(replay.rows["reward"].sum()) * (-1 if numbers[0] == LADDER else 1)
        stages = int(np.count_nonzero(replay.rows["flags"] & Flag.STAGE_DONE))
    score = arcade_score(reward, bounds, levels[job.rules.difficulty], levels["easy"])
    return result._replace(score=score, stages=stages)


def _packed_match(
    store: Store, record: MatchRecord, header: MatchHeader, job: MatchJob
) -> PackedMatch:
    """Its players go by the agents that were entered, not by their frozen copies."""
    packed, snapshots = TournamentRepository(store).take_out_match()
    first, second = (
        replace(player, kind=entrant.kind, source=entrant.source)
        for player, (_, entrant) in zip(record.players, job.seats, strict=True)
    )
    record = replace(record, players=(first, second))
    return PackedMatch(record, header, packed, snapshots, unlocks_in_packed(record, header, packed))


class _WorkerCache:
    """The game and the store stay open from one match to the next, until something fails."""

    def __init__(self) -> None:
        self._held = ExitStack()
        self._opened: tuple[Game, Store]
        self._key: tuple[Path, str] | None = None

    @contextmanager
    def open_for(self, folder: Path, game: str) -> Iterator[tuple[Game, Store]]:
        key, self._key = self._key, None
        if key != (folder, game) or not self._opened[1].path.exists():
            self._held.close()
            (folder / WORK).mkdir(parents=True, exist_ok=True)
            path = folder / WORK / f"{os.getpid()}.db"
            store = self._held.enter_context(Store(path, durable=False))
            TournamentRepository(store).take_out_match()  # an earlier worker may have left one
            self._opened = self._held.enter_context(open_game(game)), store
        yield self._opened
        self._key = folder, game


_CACHE = _WorkerCache()
