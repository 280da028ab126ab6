"""Chooses whose play to learn from, and in which replays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.engine.spec import Mode
from kumite.errors import UsageError
from kumite.replays.record import MatchRecord
from kumite.replays.replay import Replay
from kumite.replays.storage.query import MatchKind
from kumite.replays.store import DamagedReplay, Query, Store
from kumite.system.progress import Progress, no_progress

PERSON = "human"


class SeatPlay(NamedTuple):
    """One seat of one replay."""

    replay: Replay
    seat: int
    frames: NDArray[np.bool_]  # those that the chosen player played

    @property
    def won(self) -> bool:
        result = self.replay.record.result
        return result is not None and result.winner == self.seat


@dataclass(frozen=True)
class ReplaySelection:
    player: str = PERSON  # or an agent's name; "" is whoever held either seat
    replays: tuple[int, ...] = ()  # none: all that the player is in
    game: str = ""  # "": that of the newest of them
    takeovers: bool = False  # only the frames for which a person held an agent's seat

    def __post_init__(self) -> None:
        if self.takeovers and not self._is_a_person:
            raise UsageError(f"Takeovers are a person's play, not {self.player}'s. Drop one.")

    @property
    def whose(self) -> str:
        if self.takeovers:
            return "a person who took an agent's seat"
        return "a person" if self._is_a_person else self.player or "either seat"

    def records(self, store: Store) -> list[MatchRecord]:
        """Returns the chosen matches, oldest first. They are all of one game."""
        if self.replays:
            found = [store.record(match_id) for match_id in sorted(set(self.replays))]
            games = sorted({each.game for each in found})
            if len(games) > 1 and not self.game:
                raise UsageError(f"These replays are of {' and '.join(games)}. Choose one game.")
        elif self._is_a_person:
            found = store.matches(search=Query(kind=MatchKind.WITH_A_PERSON, falling=False))
        else:
            found = store.matches(search=Query(words=self.player, falling=False))
        found = [each for each in found if self.is_in(each)]
        game = self.game.casefold() or (found[-1].game if found else "")
        if not (found := [each for each in found if each.game == game]):
            raise self.nothing_found()
        return found

    def is_in(self, record: MatchRecord) -> bool:
        """Tells whether the match has ended, still has its frames, and had this player in it."""
        return bool(record.result and record.size and self._seats(record))

    def parts(
        self, store: Store, progress: Progress = no_progress, left_out: dict[int, str] | None = None
    ) -> Iterator[SeatPlay]:
        """Reads one replay at a time, newest first. A damaged one goes in `left_out`."""
        records = self.records(store)
        for done, record in enumerate(reversed(records)):
            progress("Reading the replays", done / len(records))
            assert record.id is not None
            try:
                replay = store.replay(record.id)
            except DamagedReplay as error:
                if left_out is not None:
                    left_out[record.id] = str(error)
                continue
            if self.replays or replay.header.setup.mode != Mode.PRACTICE:
                yield from self.parts_of(replay)

    def parts_of(self, replay: Replay) -> Iterator[SeatPlay]:
        for seat in self._seats(replay.record):
            held = replay.held_by_person[:, seat]
            frames = held.copy() if self._is_a_person else ~held | (not self.player)
            if replay.header.branch:  # the frames before it belong to its original
                frames[: replay.header.branch.frame] = False
            if replay.header.players[seat].cpu_level and not replay.rows["pad"][~held, seat].any():
                frames &= held  # an emulated game's CPU shows no pads
            if frames.any():
                yield SeatPlay(replay, seat, frames)

    def nothing_found(self) -> UsageError:
        where = "These replays hold" if self.replays else "The stored replays hold"
        game = f" in {self.game}" if self.game else ""
        if self._is_a_person:
            fix = "Play a few matches on the Play page first"
        else:
            fix = "Check the name in the list of replays (`kumite replay list`), or record more"
        return UsageError(f"{where} no play by {self.whose}{game}. {fix}.")

    @property
    def _is_a_person(self) -> bool:
        return self.player.casefold() == PERSON

    def _seats(self, record: MatchRecord) -> list[int]:
        taken_over = record.result.taken_over if record.result else (False, False)
        seats = []
        for seat, player in enumerate(record.players):
            if self._is_a_person:
                fits = taken_over[seat] or (player.kind == PERSON and not self.takeovers)
            else:
                names = ("", player.name.casefold(), record.names[seat].casefold())
                fits = self.player.casefold() in names
            if fits:
                seats.append(seat)
        return seats
