"""Finds the highest level of the CPU that a checkpoint beats, in real matches."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kumite.engine.batch import EpisodeSetup
from kumite.engine.registry import find_game
from kumite.errors import KumiteError
from kumite.matches.batched import BatchedPairing
from kumite.matches.request import MatchRequest
from kumite.matches.resolve import resolve
from kumite.replays.record import verdict_of
from kumite.replays.statistics.results import wilson_interval
from kumite.training.config import TrainingConfig

_FIRST_SEED = 2**39  # above those that `kumite match` draws, and below training's
_SHARE = 0.05  # of the training time
_LEAST_STEPS, _LEAST_SECONDS = 100_000, 3  # before these there is nothing to find
_NEAR, _FAR = 24, 8  # matches at each level around the last one, and at each other level
_LAST_FACTOR = 3
_STOP_SECONDS = 5  # enough on a busy machine, or a stopped run would show an old level


def highest_beaten(results: dict[int, list[bool]]) -> dict[str, float]:
    """A level is beaten if the whole 95% interval of the win rate lies above a half.

    The level is 0 if none is, and the win rate is then that against the lowest.
    """
    beaten = (n for n, won in results.items() if wilson_interval(sum(won), len(won))[0] > 0.5)
    level = max(beaten, default=0)
    won = results[level or min(results)]
    return {"level": level, "level_win_rate": sum(won) / len(won)}


class _StoppedError(Exception):
    pass


class LevelMeter:
    """Plays all levels in one batch, since a batch costs little more than its longest match."""

    def __init__(self, config: TrainingConfig, asked_to_stop: Callable[[], bool]) -> None:
        self._config, self._asked_to_stop = config, asked_to_stop
        entry = find_game(config.game)
        self._spec = entry.spec
        can_batch = entry.batch is not None and config.view_settings.frame_shape is None
        self._levels = sorted(entry.spec.cpu_levels) if can_batch else []
        self._place = 0  # of the last level found, among the levels
        self._spent = 0.0
        self._deadline: float | None = None

    def is_due(self, steps: int, seconds: float, is_last: bool) -> bool:
        """`seconds` are those of this start of the run."""
        has_learnt = steps >= _LEAST_STEPS and seconds >= _LEAST_SECONDS
        return bool(self._levels) and has_learnt and (is_last or self._spent <= _SHARE * seconds)

    def measure(self, policy: Path, steps: int, is_last: bool = False) -> dict[str, float]:
        """Returns `level` and `level_win_rate`, or nothing if it cannot, or is stopped."""
        factor = _LAST_FACTOR if is_last and not self._asked_to_stop() else 1
        levels = [
            level
            for place, level in enumerate(self._levels)
            for _ in range(factor * (_NEAR if -1 <= place - self._place <= 2 else _FAR))
        ]
        try:
            wins = self._play(policy, levels, _FIRST_SEED + steps % 2**38)
        except _StoppedError:
            return {}
        except KumiteError as error:  # it is no reason to end the training
            print(f"The level that it beats is not measured. {error}", flush=True)
            self._levels = []
            return {}
        results: dict[int, list[bool]] = {level: [] for level in self._levels}
        for level, won in zip(levels, wins, strict=True):
            results[level].append(won)
        found = highest_beaten(results)
        self._place = sum(level < found["level"] for level in self._levels)
        return found

    def _play(self, policy: Path, levels: list[int], seed: int) -> list[bool]:
        """Plays one match for each of `levels`, on both sides in turn where the CPU can."""
        spec, characters = self._spec, (tuple(self._config.characters), ())
        players = str(policy), f"cpu:{levels[0]}"
        request = resolve(MatchRequest(players, self._config.game, characters=characters))
        if (pairing := BatchedPairing.of(request, (0, 0))) is None:
            raise KumiteError("An agent with this view plays only one match at a time.")
        legs = [
            (leg.setup(spec, leg.controllers(spec)), seat)
            for seat, leg in enumerate((request, request.reversed()))
            if 1 - seat in spec.cpu_seats
        ]
        episodes = []
        for number, level in enumerate(levels):
            setup, seat = legs[number % len(legs)]
            first, second = (
                each if place == seat else replace(each, cpu=level)
                for place, each in enumerate(setup.seats)
            )
            setup = replace(setup, seed=seed + number, seats=(first, second))
            episodes.append(EpisodeSetup(setup, seat))
        ticks: list[float] = []
        ends = pairing.play(episodes, lambda *_: ticks.append(self._tick()))
        self._spent += time.monotonic() - ticks[:2][-1]  # the first step may compile the game
        return [verdict_of(row)[1] == each.seat for row, each in zip(ends, episodes, strict=True)]

    def _tick(self) -> float:
        now = time.monotonic()
        if self._deadline is None and self._asked_to_stop():
            self._deadline = now + _STOP_SECONDS
        if self._deadline is not None and now > self._deadline:
            raise _StoppedError
        return now
