"""Takes entries from the queue to the leaderboard. All that it knows can be read from the disk."""

import logging
import math
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kumite.agents.files.manifest import MANIFEST, read_manifest, write_manifest
from kumite.errors import KumiteError
from kumite.hub.competition import Competition
from kumite.hub.matches.checking import EntryCheck, check, clear_away
from kumite.hub.matches.ladder import Ladder, Meeting
from kumite.hub.matches.redaction import play_privately
from kumite.hub.matches.shares import TimeShares
from kumite.hub.messages import EntryState, HubEntry
from kumite.hub.registry import Registry, source_of
from kumite.matches.executors import Done, Executor, open_executor
from kumite.matches.site.tables import Cells
from kumite.matches.tournaments.director import ATTEMPTS
from kumite.matches.tournaments.playing import WORK
from kumite.replays.store import Store
from kumite.system.containers.images import engine_image
from kumite.system.scratch import clear_leftovers

log = logging.getLogger("kumite.hub")

_POLL_SECONDS = 0.2
_FIRST_RETRY, _LONGEST_RETRY = 5.0, 900.0  # seconds, before what has failed is tried again
_UNCHECKABLE = "The hub failed to check it. Ask the organiser, whose log has the cause."


class _MatchKey(NamedTuple):
    game: str
    meeting: Meeting


class _Task(NamedTuple):
    """A check or a match that is under way."""

    entries: list[HubEntry]
    started: float


class HubScheduler:
    """`run` blocks. `wake` and `stop` are for any other thread."""

    def __init__(
        self,
        registry: Registry,
        store: Store,
        competition: Competition,
        jobs: int,
        standings: Callable[[str], Sequence[Cells]],
        on_result: Callable[[], None],
    ) -> None:
        self._registry, self._competition, self._jobs = registry, competition, jobs
        self._files = registry.files
        self._standings, self._on_result = standings, on_result
        self._ladders = {game: Ladder(store, competition, game) for game in competition.games}
        self._stopped, self._woken = threading.Event(), threading.Event()
        self._entered: dict[str, HubEntry] = {}  # by source
        self._running: dict[_MatchKey | int, _Task] = {}  # a check goes by its entry's id
        self._shares = TimeShares()
        self._failures: Counter[object] = Counter()  # of a match, or of an entry's id
        self._retry_at: dict[object, float] = {}  # and until when
        self._recover()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopped.set()

    def run(self) -> None:
        with open_executor(self._jobs + 1) as executor:  # no check waits for a long match
            self.wake()
            while not self._stopped.is_set():
                try:
                    self._turn(executor)
                except Exception as error:  # such as a full disk, which may pass
                    log.error("%s", error, exc_info=not isinstance(error, KumiteError))
                    self._stopped.wait(_FIRST_RETRY)
                    self.wake()

    def _recover(self) -> None:
        """Clears what a killed hub has left, and takes up its entries."""
        entries = self._registry.entries()
        shutil.rmtree(self._files.folder / WORK, ignore_errors=True)
        self._files.uploads.mkdir(exist_ok=True)
        kept = {self._files.package_of(entry.id) for entry in entries}
        for path in set(self._files.uploads.iterdir()) - kept:
            path.unlink()
        clear_leftovers(self._files.folder / "entries")  # an image on its way to Docker
        for entry in entries:
            if entry.state == EntryState.REJECTED:
                if self._files.package_of(entry.id).exists():
                    clear_away(self._files, entry)
            elif entry.state != EntryState.QUEUED:
                self._renew_engine(entry)
                self._enter(entry)

    def _renew_engine(self, entry: HubEntry) -> None:
        path = self._files.folder_of(entry.id) / MANIFEST
        try:
            if entry.kind != "image" and (old := read_manifest(path)).image != engine_image():
                write_manifest(path, old.given() | {"image": engine_image()})
        except KumiteError as error:
            log.error("Entry %d cannot play. %s", entry.id, error)

    def _turn(self, executor: Executor) -> None:
        for key in [key for key, until in self._retry_at.items() if until < time.monotonic()]:
            del self._retry_at[key]
            self.wake()
        if self._woken.is_set():
            self._woken.clear()
            self._hand_out_check(executor)
            self._hand_out_matches(executor)
        ended = executor.collect(_POLL_SECONDS)
        # First, so that a fault below leaves nothing out for ever.
        tasks = [self._running.pop(done.key) for done in ended]
        for done, task in zip(ended, tasks, strict=True):
            self.wake()
            self._shares.charge(task.entries, time.monotonic() - task.started)
            if isinstance(done.key, _MatchKey):
                self._take_match(done)
            else:
                self._take_verdict(task.entries[0], done)

    def _hand_out_check(self, executor: Executor) -> None:
        if len(self._running) > len(self._running_matches()):
            return
        queued = (entry for entry in self._registry.entries() if entry.state == EntryState.QUEUED)
        if due := [entry for entry in queued if entry.id not in self._retry_at]:
            owner = self._shares.in_turn(entry.owner for entry in due)[0]
            entry = next(entry for entry in due if entry.owner == owner)
            executor.submit(entry.id, check, self._files, self._competition, entry)
            self._running[entry.id] = _Task([entry], time.monotonic())

    def _take_verdict(self, entry: HubEntry, done: Done) -> None:
        verdict: EntryCheck | None = done.value
        if done.failure:
            self._back_off(entry.id, f"The check of entry {entry.id} failed. {done.failure}")
            if self._failures[entry.id] < ATTEMPTS:
                return
            verdict = EntryCheck([], _UNCHECKABLE, _UNCHECKABLE)
        if verdict is None:
            log.error("The sandbox does not work, so entry %d waits. Start Docker.", entry.id)
            self._retry_at[entry.id] = time.monotonic() + _FIRST_RETRY
            return
        self._registry.judge(entry.id, *verdict)
        if verdict.games:
            log.info("Entry %d is checked.", entry.id)
            self._enter(self._registry.entry(entry.id, entry.owner))
        else:
            log.info("Entry %d is rejected.", entry.id)
            clear_away(self._files, entry)

    def _enter(self, entry: HubEntry) -> None:
        place = self._files.folder_of(entry.id).relative_to(self._files.folder)
        for ladder in self._ladders_of(entry):
            ladder.enter(entry, place.as_posix())
        self._entered[source_of(entry.id)] = entry
        if entry.state != EntryState.CHECKED:
            self._note_progress(entry)

    def _ladders_of(self, entry: HubEntry) -> list[Ladder]:
        return [ladder for game, ladder in self._ladders.items() if game in entry.games]

    def _hand_out_matches(self, executor: Executor) -> None:
        while len(self._running_matches()) < self._jobs and (match := self._next_match()):
            job = self._ladders[match.game].job(match.meeting, executor.share(self._files.folder))
            entries = [e for _, each in job.seats if (e := self._entered.get(each.source))]
            for entry in entries:
                self._note_progress(entry)
            versions = {source_of(entry.id): entry.version for entry in entries}
            executor.submit(match, play_privately, job, versions)
            self._running[match] = _Task(entries, time.monotonic())

    def _running_matches(self) -> list[_MatchKey]:
        return [key for key in self._running if isinstance(key, _MatchKey)]

    def _next_match(self) -> _MatchKey | None:
        """Picks a match for the owner whose turn it is, avoiding those who had far more time."""
        playing = [
            entry for match in self._running_matches() for entry in self._running[match].entries
        ]
        owners = self._shares.in_turn((entry.owner for entry in self._entered.values()), playing)
        turns = [(owner, self._shares.ahead_of(owner)) for owner in owners]
        turns += [(owner, set()) for owner, passed_over in turns if passed_over]
        for owner, passed_over in turns:
            if match := self._most_urgent(owner, passed_over):
                self._shares.begin([owner, *(entry.owner for entry in playing)])
                return match
        return None

    def _most_urgent(self, owner: str, passed_over: set[str]) -> _MatchKey | None:
        taken = [
            match for match in (*self._running, *self._retry_at) if isinstance(match, _MatchKey)
        ]
        offers = []
        for game, ladder in self._ladders.items():
            barred = {match.meeting for match in taken if match.game == game}
            if offer := ladder.next_meeting(owner, self._standings(game), barred, passed_over):
                offers.append((offer[0], _MatchKey(game, offer[1])))
        return max(offers)[1] if offers else None

    def _take_match(self, done: Done) -> None:
        match: _MatchKey = done.key
        if done.failure:
            self._back_off(match, f"A match failed, and is charged to nobody. {done.failure}")
            return
        played, printed = done.value
        match_id = self._ladders[match.game].commit(match.meeting, played)
        del self._failures[match]
        self._on_result()
        record = played.match.record
        heading = f"Match {match_id}, {' against '.join(record.names)}: {record.summary}"
        log.info("%s", heading)
        for player, lines in zip(record.players, printed, strict=True):
            if entry := self._entered.get(player.source):
                self._registry.add_to_log(entry.id, "\n".join([heading, *lines]))
                self._note_progress(entry)

    def _note_progress(self, entry: HubEntry) -> None:
        counts = [ladder.matches_of(entry) for ladder in self._ladders_of(entry)]
        ranked = min(counts, default=math.inf) >= self._competition.ranked_after
        self._registry.advance(
            entry.id, EntryState.RANKED if ranked else EntryState.PLAYING, sum(counts)
        )

    def _back_off(self, key: object, why: str) -> None:
        seconds = min(_FIRST_RETRY * 2 ** min(self._failures[key], 10), _LONGEST_RETRY)
        self._failures[key] += 1
        self._retry_at[key] = time.monotonic() + seconds
        log.error("%s", why)
