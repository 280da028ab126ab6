"""Episodes as replays, which the app plays like any match."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from kumite.engine.game import Game
from kumite.engine.rows import Row, Rows
from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec
from kumite.engine.view import View
from kumite.envs.episodes import EpisodeSampler, character_at
from kumite.envs.settings import RecordingSettings
from kumite.errors import StoreError, UsageError
from kumite.replays.frames import Stretch
from kumite.replays.record import Ending, MatchHeader, Player, verdict_of
from kumite.replays.recorder import Recorder
from kumite.replays.store import FILE_NAME, Store
from kumite.system.files import expanded


def players_of(
    spec: GameSpec,
    setup: Setup,
    row: Row,
    views: Sequence[View],
    opponent: Player | None,
    username: str | None,
) -> tuple[Player, Player]:
    players = [Player.cpu(seat.cpu) if seat.cpu else opponent for seat in setup.seats]
    for agent, view in enumerate(views):
        name = (username or "agent") + (f"_{agent}" if len(views) > 1 else "")
        players[view.seat] = Player(name, "environment", view=view.settings.to_json())
    first, second = (
        replace(
            player or Player("idle", "builtin", "idle"), character=character_at(spec, row, seat)
        )
        for seat, player in enumerate(players)
    )
    return first, second


def check_recording(sampler: EpisodeSampler, settings: RecordingSettings) -> None:
    if sampler.has_starts and (settings.store or settings.dataset_path is not None):
        raise UsageError("A recorded episode begins with its match. Leave out start or recording.")


class EpisodeRecorder:
    def __init__(self, folder: Path | None, username: str | None) -> None:
        self.username = username
        try:
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(
                f"Cannot record into {folder}: {error.strerror}. Choose another dataset_path."
            ) from error
        self._store = Store(folder / FILE_NAME if folder else None)
        self._recorder: Recorder | None = None

    @classmethod
    def wanted(cls, settings: RecordingSettings) -> Self | None:
        path, username = settings.dataset_path, settings.username
        if settings.store and path is not None:
            raise UsageError("Set either store=True or a dataset_path, not both.")
        if path is not None:
            return cls(expanded(path).absolute(), username)
        if username is not None and not settings.store:
            raise UsageError("username has no effect unless store=True or a dataset_path is given.")
        return cls(None, username) if settings.store else None

    def begin(self, game: Game, setup: Setup, players: tuple[Player, Player]) -> None:
        # An agent that learns while it plays has no one strength to rate.
        spec = replace(game.spec, rated=False)
        self._recorder = Recorder(self._store, MatchHeader(spec, setup, players, game.state()))

    def add(self, rows: Rows, game: Game) -> None:
        if self._recorder:
            self._recorder.add(Stretch(self._recorder.frames, rows), game)

    def finish(self, last_row: Row) -> None:
        self._end(*verdict_of(last_row))

    def abandon(self) -> None:
        """Keeps an episode that was cut short, as aborted."""
        self._end(Ending.ABORTED, None)

    def close(self) -> None:
        try:
            self.abandon()
        finally:
            self._store.close()

    def _end(self, ending: Ending, winner: int | None) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder:
            recorder.finish(ending, winner)
