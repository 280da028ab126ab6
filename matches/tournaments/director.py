"""Runs a tournament: hands out what is left to play, and commits the results as they arrive."""

import math
import shutil
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from kumite.errors import AgentError, EngineError, KumiteError
from kumite.matches.executors import Executor, open_executor
from kumite.matches.tournaments.frozen_copies import game_for
from kumite.matches.tournaments.playing import WORK, job_for, play, request_for
from kumite.matches.tournaments.registration import locked, unchanged_game
from kumite.matches.tournaments.repository import PlayedFixture, TournamentRepository
from kumite.matches.tournaments.rules import TournamentFormat
from kumite.matches.tournaments.schedule import plan_for
from kumite.matches.tournaments.state import Fixture, FixtureResult, Tournament
from kumite.replays.replay import Replay
from kumite.replays.store import Store

OpenExecutor: TypeAlias = Callable[[], AbstractContextManager[Executor]]

ATTEMPTS = 3
_MOST_GIVEN_UP_IN_A_ROW = 5
_POLL_SECONDS = 0.1


class TournamentProgress(NamedTuple):
    played: int
    total: int
    running: tuple[Fixture, ...]
    seconds_left: float | None  # None until the pace is known
    retries: int
    open_ended: bool  # a comparison may stop well before its total

    @property
    def time_left(self) -> str:
        if self.seconds_left is None:
            return ""
        minutes, seconds = divmod(math.ceil(self.seconds_left), 60)
        span = f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min"
        amount = span if minutes >= 2 else f"{60 * minutes + seconds} s"
        return f"{'at most' if self.open_ended else 'about'} {amount} left"

    @property
    def text(self) -> str:
        total = f"at most {self.total:,}" if self.open_ended else f"{self.total:,}"
        count = f"{self.played:,} of {total} matches"
        retried = f"{self.retries} retried" if self.retries else ""
        return ", ".join(filter(None, (count, self.time_left, retried)))


class Director:
    """`run` blocks, on any thread. `pause` and `progress` are for any other."""

    def __init__(
        self,
        store: Store,
        tournament_id: int,
        executor: OpenExecutor = open_executor,
        on_progress: Callable[[TournamentProgress], None] = lambda _: None,
    ) -> None:
        self.tournament_id = tournament_id
        self.progress: TournamentProgress | None = None
        self._store, self._open_executor, self._on_progress = store, executor, on_progress
        self._repository = TournamentRepository(store)
        self._paused = threading.Event()
        self._running: dict[Fixture, None] = {}
        self._failures: Counter[Fixture] = Counter()
        self._given_up: dict[Fixture, str] = {}
        self._given_up_in_a_row = 0
        self._pace_from: tuple[float, int] | None = None

    def pause(self) -> None:
        """Makes `run` return. Matches in progress are dropped, and begin anew in the next run."""
        self._paused.set()

    def run(self) -> bool:
        """Returns whether the tournament is finished. Raises if a match could not be played."""
        with locked(self._store, self.tournament_id) as tournament:
            self._tournament = tournament
            self._results = self._repository.results(tournament.id)
            self._plan()
            if self._due:
                self._spec = unchanged_game(tournament)
                folder = self._repository.folder_of(tournament.uid)
                folder.mkdir(parents=True, exist_ok=True)
                shutil.rmtree(folder / WORK, ignore_errors=True)
                try:
                    with self._open_executor() as executor:
                        self._folder = executor.share(folder)
                        self._play(executor)
                finally:
                    shutil.rmtree(folder / WORK, ignore_errors=True)
            if self._played == self._total:
                self._repository.finish(tournament.id)
                return True
        if self._given_up and not self._paused.is_set():
            raise EngineError(
                f"A match failed {ATTEMPTS} times, and is charged to nobody: "
                f"{next(iter(self._given_up.values()))}\nThe results so far are kept. Once the "
                f"cause is mended, resume it (`kumite tournament resume {self.tournament_id}`)."
            )
        return False

    def _plan(self) -> None:
        plan = plan_for(self._tournament, self._results)
        left = [fixture for fixture in plan.fixtures if fixture not in self._results]
        self._adaptive, self._total, self._open_ended = plan.adaptive, plan.total, bool(plan.test)
        self._played = len(plan.fixtures) - len(left)
        self._due = deque(f for f in left if f not in self._running and f not in self._given_up)

    def _play(self, executor: Executor) -> None:
        """Results are committed in batches, since each commit waits for the disk."""
        batch: list[tuple[Fixture, PlayedFixture]] = []
        commit_at = 0.0
        self._hand_out(executor)
        while self._running and self._played < self._total and not self._paused.is_set():
            self._report()
            for fixture, played, failure in executor.collect(_POLL_SECONDS):
                del self._running[fixture]
                if failure:
                    self._retry(fixture, failure)
                elif played.absent and self._tournament.rules.format is TournamentFormat.COMPARISON:
                    raise self._no_verdict(played.result)
                else:
                    batch.append((fixture, played))
                    self._given_up_in_a_row = 0
            self._hand_out(executor)  # first, so that no worker waits for the disk
            is_needed = self._open_ended or not self._due  # to know what to play next
            if batch and (is_needed or time.monotonic() >= commit_at):
                self._commit(batch)
                batch, commit_at = [], time.monotonic() + executor.batch_seconds
                self._hand_out(executor)
        if batch:
            self._commit(batch)

    def _commit(self, batch: list[tuple[Fixture, PlayedFixture]]) -> None:
        self._results |= self._repository.commit(self.tournament_id, batch)
        self._played += len(batch)
        self._pace_from = self._pace_from or (time.monotonic(), self._played)
        if self._adaptive:
            self._plan()

    def _no_verdict(self, result: FixtureResult) -> AgentError:
        """Beating an agent that never played says nothing of which is stronger."""
        names = self._tournament.names
        failed = " and ".join(name for number, name in enumerate(names) if number != result.winner)
        return AgentError(
            f"{failed} could not play, so the comparison has no verdict. {result.cause}\n"
            "Mend the agent and compare again. If the cause lies outside its files, mend that and "
            f"resume it (`kumite tournament resume {self.tournament_id}`)."
        )

    def _hand_out(self, executor: Executor) -> None:
        if self._given_up_in_a_row >= _MOST_GIVEN_UP_IN_A_ROW:
            return
        while self._due and len(self._running) < executor.slots:
            fixture = self._due.popleft()
            self._running[fixture] = None
            job = job_for(self._tournament, self._spec, fixture, self._folder)
            executor.submit(fixture, play, job)

    def _retry(self, fixture: Fixture, failure: str) -> None:
        self._failures[fixture] += 1
        if self._failures[fixture] < ATTEMPTS:
            self._due.appendleft(fixture)
        else:
            self._given_up[fixture] = failure
            self._given_up_in_a_row += 1

    def _report(self) -> None:
        left = None
        if self._pace_from and (since := self._played - self._pace_from[1]) > 0:
            left = (time.monotonic() - self._pace_from[0]) / since * (self._total - self._played)
        running, retries = tuple(self._running), self._failures.total()
        self.progress = TournamentProgress(
            self._played, self._total, running, left, retries, self._open_ended
        )
        self._on_progress(self.progress)


def clear_abandoned_matches(store: Store) -> None:
    """Removes the unfinished matches of tournaments that were killed and not resumed."""
    repository = TournamentRepository(store)
    for tournament in repository.tournaments():
        if (work := repository.folder_of(tournament.uid) / WORK).exists():
            with suppress(KumiteError), locked(store, tournament.id):
                shutil.rmtree(work, ignore_errors=True)


def match_so_far(store: Store, tournament: Tournament, fixture: Fixture) -> Replay | None:
    """Returns a match's replay, or what a local worker has saved of one still in progress."""
    repository = TournamentRepository(store)
    if result := repository.results(tournament.id).get(fixture):
        return store.replay(result.match_id) if result.match_id else None
    folder = repository.folder_of(tournament.uid)
    request = request_for(job_for(tournament, game_for(tournament.rules), fixture, lambda: folder))
    wanted = request.seed, request.swapped, [Path(agent).name for agent in request.players]
    for path in (folder / WORK).glob("*.db"):
        # The worker may move on at any moment.
        with suppress(KumiteError), Store(path, durable=False) as own:
            for replay in (own.replay(record.id) for record in own.matches(1) if record.id):
                setup, players = replay.header.setup, replay.header.players
                if (setup.seed, setup.swapped, [Path(p.source).name for p in players]) == wanted:
                    return replace(replay, snapshots={})  # they go with the worker's store
    return None
