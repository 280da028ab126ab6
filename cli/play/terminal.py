"""Plays the matches of `kumite match`, and prints their results."""

import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from kumite.cli.output import console_text, match_json, print_json, progress_bar
from kumite.errors import StoreError
from kumite.matches.achievements.awards import BATCH, check_matches
from kumite.matches.listener import Listener
from kumite.matches.request import MatchRequest
from kumite.matches.resolve import ResolvedRequest, resolve
from kumite.matches.runner import Runner
from kumite.replays.frames import ConsoleLine
from kumite.replays.record import Ending, MatchRecord
from kumite.replays.store import Store
from kumite.system.interrupts import INTERRUPTED, interrupt
from kumite.system.progress import Progress, no_progress


class _Terminal(Listener):
    def __init__(self, count: int, as_json: bool) -> None:
        self.records: list[MatchRecord] = []
        self.show: Progress = no_progress
        self._count, self._as_json = count, as_json
        self._unsaved: MatchRecord | None = None

    def on_stage(self, text: str) -> None:
        done = len(self.records)
        place = f", match {done + 1} of {self._count}" if self._count > 1 else ""
        self.show(text + place, done / self._count)

    def on_start(self, header: object) -> None:
        self.on_stage("Playing")

    def on_line(self, line: ConsoleLine) -> None:
        print(console_text(line), file=sys.stderr)

    def on_unsaved(self, record: MatchRecord, error: StoreError) -> bool:
        self._unsaved = record
        return False

    def on_finish(self, record: MatchRecord) -> None:
        if record is self._unsaved:  # what is printed as a result is in the store
            print(f"Not saved: {record.summary}", file=sys.stderr)
            return
        self.records.append(record)
        if self._as_json:
            print_json(match_json(record))
        elif record.result is not None:
            facts = f"seed {record.seed}, {record.result.frames} frames"
            print(f"Match {record.id}: {record.summary} ({facts})", flush=True)
            for line in record.result.detail.splitlines():
                print(f"  {line}")

    def print_total(self) -> None:
        if self._as_json or len(self.records) < 2:
            return
        results = [record.result for record in self.records if record.result]
        first, second = self.records[0].names
        if first == second:
            first, second = f"{first} (P1)", f"{second} (P2)"
        decided = [result for result in results if result.ending.counts]
        wins = Counter(result.winner for result in decided if result.winner is not None)
        draws = sum(result.ending.fought and result.winner is None for result in decided)
        parts = [f"{first} won {wins[0]}", f"{second} won {wins[1]}", f"{draws} drawn"]
        if forfeits := sum(not result.ending.fought for result in decided):
            parts.append(f"{forfeits} of all ended by forfeit")
        if cut_off := len(results) - len(decided):
            parts.append(f"{cut_off} cut off")
        print(f"In all: {', '.join(parts)}")


def play(first: MatchRequest, count: int, as_json: bool) -> int:
    """Plays `count` matches with rising seeds, and returns the exit code."""
    resolved = resolve(first)
    resolved.check()  # a mistake should not wait for the game to start
    terminal = _Terminal(count, as_json)
    if first.watched or any(agent.spec.is_person for agent in resolved.agents):
        from kumite.gui.launch import run

        requests = [replace(first, seed=first.seed + n, watched=True) for n in range(count)]
        code = run(watch=requests, on_result=terminal.on_finish)
    else:
        with Store() as store, progress_bar() as terminal.show:
            code = _play_unwatched(resolved, count, store, terminal)
    terminal.print_total()
    return code


def _play_unwatched(first: ResolvedRequest, count: int, store: Store, terminal: _Terminal) -> int:
    terminal.on_stage("Starting the game (the first time takes longest)")
    with first.open_game(terminal.on_stage) as game:
        for number in range(count):
            runner = Runner(replace(first, seed=first.seed + number), [terminal], store, game)
            with _aborted_by_ctrl_c(runner):
                result = runner.run().result
            if runner.aborted:
                return INTERRUPTED
            if result is not None and result.ending is Ending.ENGINE_ERROR:
                return 1
            if (number + 1) % BATCH == 0:  # so that a long series leaves no backlog
                recent = [each.id for each in terminal.records[-BATCH:] if each.id]
                check_matches(store, among=recent)
    return 0


@contextmanager
def _aborted_by_ctrl_c(runner: Runner) -> Iterator[None]:
    """The first Ctrl-C ends the match cleanly, and a second one does not wait for that."""

    def abort(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        if not runner.frames_played:  # nothing is lost, and compiling could take a minute
            interrupt()
        runner.abort()

    usual = signal.signal(signal.SIGINT, abort)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
