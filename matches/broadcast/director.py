"""Runs a broadcast: a title card, the match, its result with the standings, and so on."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import Picture, Sound
from kumite.errors import KumiteError
from kumite.matches.achievements.rules import unlocks_in
from kumite.matches.broadcast.cards import Artist, Card
from kumite.matches.broadcast.destination import Destination, Quality
from kumite.matches.broadcast.output import BroadcastOutput
from kumite.matches.broadcast.playlist import Playlist, ScheduledMatch
from kumite.matches.broadcast.sender import SOUND_RATE
from kumite.replays.playback import Playback
from kumite.replays.record import MatchRecord
from kumite.replays.store import Store

TITLE_SECONDS = 4.0
RESULT_SECONDS = 7.0

_LATE_SECONDS = 0.25  # a live stream that is this late skips pictures until it has caught up
_LOST_SECONDS = 5.0  # and one this late, as after a sleep, goes on from now
_SPARE_SOUND = SOUND_RATE // 10


class _Ready(NamedTuple):
    match: ScheduledMatch
    playback: Playback


class Broadcast:
    """`run` blocks until the playlist is over. Any thread may call `stop`.

    `tell` hears of the connection and of each match, and `monitor` sees each picture that is sent.
    """

    def __init__(
        self,
        store: Store,
        playlist: Playlist,
        destination: Destination,
        quality: Quality,
        artist: Artist,
        tell: Callable[[str], object] = lambda news: None,
        monitor: Callable[[Picture], object] = lambda picture: None,
    ) -> None:
        self.shown: list[MatchRecord] = []
        self._store, self._playlist, self._artist = store, playlist, artist
        self._tell, self._monitor = tell, monitor
        self._rate, self._size = quality.frame_rate, quality[:2]
        self._output = BroadcastOutput(destination, quality, tell)
        self._stopped = threading.Event()
        self._silence = np.zeros((SOUND_RATE // self._rate, 2), np.int16)
        self._due = 0.0

    def stop(self) -> None:
        self._stopped.set()
        self._playlist.interrupt()

    def run(self) -> None:
        matches = self._playlist.matches(self._stopped)
        with ExitStack() as cleanup:
            loader = cleanup.enter_context(ThreadPoolExecutor(1, "broadcast loader"))
            coming = loader.submit(self._prepare, matches)
            cleanup.callback(lambda: _discard(coming))
            cleanup.callback(self._output.close)
            cleanup.callback(self.stop)
            self._output.open(self._stopped)
            self._due = time.monotonic()
            while ready := self._wait_for(coming):
                coming = loader.submit(self._prepare, matches)
                with ready.playback:
                    self._present(*ready)
            if self.shown:
                self._hold(self._standings_card("Thanks for watching"), TITLE_SECONDS)
            elif not self._stopped.is_set():
                raise KumiteError("There was no match that could be shown.")

    def _prepare(self, matches: Iterator[ScheduledMatch]) -> _Ready | None:
        """Runs ahead on another thread, so that the stream goes on while a game starts."""
        for match in matches:
            if self._stopped.is_set():
                break
            try:
                replay = self._store.replay(match.match_id)
                if not len(replay):
                    raise KumiteError(f"It has no frames. {replay.record.summary}.")
                with ExitStack() as on_failure:
                    playback = on_failure.enter_context(Playback(replay))
                    if playback.problem:
                        raise KumiteError(playback.problem)
                    playback.frame(0, sound=True)  # the first one may have to compile
                    on_failure.pop_all()
                return _Ready(match, playback)
            except KumiteError as error:
                self._tell(f"Skipped match {match.match_id}. {error}")
        return None

    def _wait_for(self, coming: Future[_Ready | None]) -> _Ready | None:
        if not coming.done():
            heading = "The next match is on its way" if self.shown else "Starting soon"
            self._hold(self._standings_card(heading), math.inf, until=coming.done)
        return None if self._stopped.is_set() else coming.result()

    def _present(self, match: ScheduledMatch, playback: Playback) -> None:
        replay = playback.replay
        record = replay.record
        self._tell(f"Showing match {match.match_id}: {' against '.join(record.names)}")
        self._hold(Card(self._playlist.title, match.caption, versus=replay.header), TITLE_SECONDS)
        for draw, sound in self._ticks_of(playback):
            if self._stopped.is_set():
                return
            self._tick(draw, sound)
        self.shown.append(record)
        earned: dict[int, list[str]] = {}
        for unlock in unlocks_in(replay):
            if unlock.achievement.id != "first_win":  # the heading says as much
                earned.setdefault(unlock.seat, []).append(unlock.achievement.title)
        notes = (f"{record.names[seat]}: {', '.join(earned[seat])}" for seat in sorted(earned))
        self._hold(self._standings_card(record.summary, *notes), RESULT_SECONDS)

    def _ticks_of(
        self, playback: Playback
    ) -> Iterator[tuple[Callable[[], Picture], NDArray[np.int16]]]:
        spec = playback.replay.header.spec
        paint, mixer = self._artist.fight(playback, self._size), _Mixer(spec.sound_rate)
        played, frames_a_tick = 0, spec.frame_rate / self._rate
        for tick in range(math.ceil(len(playback) / frames_a_tick)):
            while played < min(math.ceil((tick + 1) * frames_a_tick), len(playback)):
                try:
                    frame = playback.frame(played, sound=True)
                except KumiteError as error:  # an emulator has failed
                    self._tell(f"Cut match {playback.replay.record.id} short. {error}")
                    return
                mixer.add(frame.sound)
                played += 1
            yield partial(paint, frame), mixer.take(len(self._silence))

    def _standings_card(self, heading: str, *notes: str) -> Card:
        standings = tuple(self._playlist.standings(self.shown))
        return Card(self._playlist.title, heading, standings=standings, notes=notes)

    def _hold(self, card: Card, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        picture, ticks = self._artist.card(card, self._size), 0
        while ticks < seconds * self._rate and not until() and not self._stopped.is_set():
            self._tick(lambda: picture, self._silence)
            ticks += 1

    def _tick(self, draw: Callable[[], Picture], sound: NDArray[np.int16]) -> None:
        late = time.monotonic() - self._due
        if late > _LOST_SECONDS:
            self._due += late
        self._due += 1 / self._rate
        time.sleep(max(-late, 0))
        picture = draw() if self._output.wants_picture(hurried=late > _LATE_SECONDS) else None
        self._output.send(picture, sound)
        if picture is not None:
            self._monitor(picture)


def _discard(coming: Future[_Ready | None]) -> None:
    if coming.exception() is None and (ready := coming.result()):
        ready.playback.close()


class _Mixer:
    """Turns a game's sound, frame by frame, into equal portions at the broadcast's rate."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._resampler = av.AudioResampler("s16", "stereo", SOUND_RATE)
        self._waiting = np.zeros((0, 2), np.int16)

    def add(self, sound: Sound | None) -> None:
        if sound is None or not sound.size:
            return
        mixed = sound.sum(axis=0).clip(-32768, 32767).astype(np.int16)
        given = av.AudioFrame.from_ndarray(mixed.reshape(1, -1), "s16", "stereo")
        given.sample_rate = self._rate
        parts = [part.to_ndarray().reshape(-1, 2) for part in self._resampler.resample(given)]
        self._waiting = np.concatenate([self._waiting, *parts]).astype(np.int16)

    def take(self, samples: int) -> NDArray[np.int16]:
        taken, self._waiting = self._waiting[:samples], self._waiting[samples:][-_SPARE_SOUND:]
        return np.pad(taken, ((samples - len(taken), 0), (0, 0)))
