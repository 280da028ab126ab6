"""Makes a tournament, and enters agents in one."""

import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from kumite.agents.seat.delay import refuse_for_the_cpu
from kumite.engine.cpu import CPU
from kumite.engine.registry import find_game
from kumite.engine.spec import GameSpec
from kumite.errors import EngineError, KumiteError, StoreError, UsageError
from kumite.matches.tournaments.frozen_copies import freeze_all, game_for
from kumite.matches.tournaments.repository import TournamentRepository
from kumite.matches.tournaments.rules import TournamentEntry, TournamentFormat, TournamentRules
from kumite.matches.tournaments.state import Entrant, Tournament
from kumite.replays.store import Store
from kumite.system.files import replace_durably, sync_tree
from kumite.system.progress import Progress, no_progress
from kumite.system.scratch import scratch_folder

_MOST_MATCHES = 2_000_000
_PATIENCE_SECONDS = 0.5


def create(
    store: Store,
    rules: TournamentRules,
    entries: Sequence[TournamentEntry],
    progress: Progress = no_progress,
) -> int:
    """Freezes the entrants, and returns the new tournament's id. Nothing is played yet."""
    spec, uid = game_for(rules), uuid.uuid4().hex
    if problem := find_game(rules.game).problem:
        raise EngineError(problem)
    folder = TournamentRepository(store).folder_of(uid)
    with _writing_in(folder.parent), scratch_folder(folder.parent) as scratch:
        draft = scratch / uid
        draft.mkdir()
        entrants = freeze_all(entries, rules, draft, 0, progress)
        if entrants and not any(entrant.challenger for entrant in entrants):
            entrants[0] = entrants[0]._replace(challenger=True)
        _check(rules, spec, entrants, len(entrants))
        replace_durably(draft, folder)
    try:
        return TournamentRepository(store).begin(uid, rules, spec.version, entrants)
    except StoreError:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def add_entrants(
    store: Store,
    tournament_id: int,
    entries: Sequence[TournamentEntry],
    progress: Progress = no_progress,
) -> None:
    """The results so far stay, and the next run plays only the pairings that are missing."""
    with locked(store, tournament_id) as tournament:
        rules, old = tournament.rules, tournament.entrants
        if rules.format in (TournamentFormat.KNOCKOUT, TournamentFormat.COMPARISON):
            raise UsageError(f"Nobody can join a {rules.format} once it is drawn. Start another.")
        spec = unchanged_game(tournament)
        folder = TournamentRepository(store).folder_of(tournament.uid)
        new = freeze_all(entries, rules, folder, len(old), progress)
        _check(rules, spec, [*old, *new], len(new))
        with _writing_in(folder):
            sync_tree(folder)
        TournamentRepository(store).enter(tournament, new)


@contextmanager
def locked(store: Store, tournament_id: int) -> Iterator[Tournament]:
    """Yields the tournament, which nobody else can run or change meanwhile."""
    repository = TournamentRepository(store)
    claim = repository.claim_of(repository.tournament(tournament_id))
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not claim.take():  # another may only be looking whether it runs
        if time.monotonic() > deadline:
            raise KumiteError(f"Tournament {tournament_id} is running elsewhere. Pause it there.")
        time.sleep(0.02)
    try:
        yield repository.tournament(tournament_id)
    finally:
        claim.release()


def state_of(store: Store, tournament: Tournament) -> Literal["finished", "running", "paused"]:
    if tournament.finished:
        return "finished"
    return "running" if TournamentRepository(store).claim_of(tournament).is_held() else "paused"


def unchanged_game(tournament: Tournament) -> GameSpec:
    spec = game_for(tournament.rules)
    if not spec.has_rules(tournament.rules_version):
        raise KumiteError(
            f"{spec.title}'s rules have changed since this tournament began (from version "
            f"{tournament.rules_version} to {spec.version}), and results under two versions are "
            "never pooled. Its results so far are kept. Start another."
        )
    return spec


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise KumiteError(f"Cannot write in {folder}: {error.strerror}.") from error


def _check(rules: TournamentRules, spec: GameSpec, entrants: Sequence[Entrant], new: int) -> None:
    count, cpus = len(entrants), sum(entrant.kind == CPU for entrant in entrants)
    least = 1 if rules.format is TournamentFormat.ARCADE else 2
    if count < least or (rules.format is TournamentFormat.COMPARISON and count > least):
        amount = f"{least}{'' if rules.format is TournamentFormat.COMPARISON else ' or more'}"
        raise UsageError(f"entrants: the format {rules.format} needs {amount}, not {count}.")
    has_two_delays = isinstance(rules.delay, list)  # then an agent may meet itself
    for number in () if has_two_delays else range(count - new, count):
        # An agent with files may have been edited since, so it can join again as a new version.
        rivals = entrants[count - new if entrants[number].frozen else 0 : number]
        if any(rival.source == entrants[number].source for rival in rivals):
            raise UsageError(f"entrants: {entrants[number].name} is entered twice.")
    if rules.format is TournamentFormat.GAUNTLET and all(each.challenger for each in entrants):
        raise UsageError("entrants: a gauntlet needs one or more who are not a challenger.")
    if rules.format is TournamentFormat.ARCADE and cpus:
        raise UsageError("entrants: the CPU cannot climb its own ladder.")
    if has_two_delays:
        if count != 2 or rules.format is TournamentFormat.ARCADE:
            raise UsageError("delay: a pair is for two entrants who meet. Give one number.")
        refuse_for_the_cpu(rules.delay, [entrant.kind == CPU for entrant in entrants])
    if cpus > 1 and len(spec.cpu_seats) < 2:
        raise UsageError(f"entrants: {spec.title}'s CPU cannot play itself. Enter one level.")
    meetings = count * (count - 1) // 2 if rules.format is TournamentFormat.ROUND_ROBIN else count
    if 2 * rules.pairs * meetings > _MOST_MATCHES:
        raise UsageError(f"pairs: that makes more than {_MOST_MATCHES:,} matches. Ask for fewer.")
