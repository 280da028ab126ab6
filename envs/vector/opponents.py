"""What a compiled vector environment's episodes have drawn: their opponents and their starts."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.agents.catalog import controller_for
from kumite.agents.seat.batched import BatchedAgent, BatchedSeat, load_batched
from kumite.engine.batch import Batch, EpisodeSetup, SlotCommand
from kumite.engine.game import Game
from kumite.engine.registry import GameEntry
from kumite.engine.spec import GameSpec
from kumite.engine.view import ViewSettings
from kumite.envs.episodes import EpisodeSampler, Opposition
from kumite.envs.starts import StartState, begin
from kumite.errors import UsageError


def batched_opponent(
    text: str, spec: GameSpec, view: ViewSettings, delay: int = 0
) -> BatchedAgent | None:
    """Returns nothing if it cannot play in a batch against a learner with this view."""
    agent = load_batched(controller_for(text, spec), spec, delay)
    # While a learner waits out its no-ops, the batch would not ask the opponent.
    return agent if agent and agent.fits(view.period) and not view.no_op_max else None


class BatchOpponents:
    """Draws each episode's opponent, and has each agent decide once for all its matches."""

    def __init__(self, batch: Batch, entry: GameEntry, view: ViewSettings, matches: int) -> None:
        self.drawn = np.zeros(matches, np.int64)  # each match's place in the pool of its episode
        self._batch, self._spec, self._view = batch, entry.spec, view
        self._open_game = entry.open
        self._game: Game | None = None  # only to prepare start states
        self._usual_delay = int(batch.other_delays[0])  # of the second agent, with both seats
        self._seats: dict[str, BatchedSeat] = {}
        self._playing: list[BatchedSeat | None] = [None] * matches
        self._matches_of: dict[BatchedSeat, NDArray[np.intp]] = {}
        self._samplers: Sequence[EpisodeSampler] = ()
        self._menus: dict[int, int] = {}  # the batch's number for each `Opposition`, by its id
        self._is_plain = True  # no episode has an agent in it, a start or a choice of opponents

    def set_samplers(self, samplers: Sequence[EpisodeSampler]) -> None:
        """Each match takes its next episodes from its sampler. A refusal changes nothing."""
        distinct = {id(sampler): sampler for sampler in samplers}.values()
        pool = [each for sampler in distinct for each in sampler.pool]
        agents = dict.fromkeys(each.agent for each in pool if each.agent)
        self._seats = {agent: self._seat_for(agent, samplers[0].opponent_delay) for agent in agents}
        self._samplers, self._menus = samplers, {id(each): n for n, each in enumerate(pool)}
        self._batch.set_episodes([self._menu_of(each) for each in pool])
        self._batch.menus[:] = [self._menus[id(sampler.pool[0])] for sampler in samplers]
        self._is_plain &= not self._seats and len(pool) == len(distinct)
        self._is_plain &= not any(each.starts for each in pool)

    def prepare(self, commands: NDArray[np.int8]) -> None:
        """Comes before the batch runs these commands."""
        if self._is_plain:
            return
        self._decide(commands == SlotCommand.STEP)
        if (resets := commands == SlotCommand.RESET).any():
            self._draw(resets)

    def save(self) -> Any:
        """Returns the opponents of the episodes in progress, with what they remember."""
        return self.drawn.copy(), deepcopy(self._playing)

    def load(self, saved: Any) -> None:
        self.drawn[:], self._playing = saved[0], deepcopy(saved[1])
        self._is_plain &= not any(self._playing) and not self.drawn.any()
        self._group_matches()

    def reseed(self, match: int, seed: int, seat: int) -> None:
        if playing := self._playing[match]:
            playing.reseed([match], [(seed, seat, False)])

    def close(self) -> None:
        if self._game:
            self._game.close()

    def _draw(self, resets: NDArray[np.bool_]) -> None:
        batch, before = self._batch, self._playing.copy()
        for match in np.flatnonzero(resets).tolist():
            sampler, seed = self._samplers[match], int(batch.seeds[match])
            self.drawn[match] = place = sampler.place_in_pool(seed)
            opposition = sampler.pool[place]
            self._playing[match] = seat = self._seats.get(opposition.agent)
            batch.menus[match] = self._menus[id(opposition)]
            batch.other_delays[match] = seat.agent.view.delay if seat else self._usual_delay
            if state := opposition.start_state(seed):
                self._start_from(match, state, opposition.draw(seed))
            if seat:
                seat.start([match], [(seed, 1 - opposition.draw(seed).seat, False)])
        if self._playing != before:
            self._group_matches()

    def _start_from(self, match: int, state: StartState, episode: EpisodeSetup) -> None:
        self._game = self._game or self._open_game()
        begin(self._game, state, episode.setup)
        self._batch.start_from(match, self._game.save(), episode.seat)

    def _group_matches(self) -> None:
        seats: dict[BatchedSeat, list[int]] = {}
        for match, seat in enumerate(self._playing):
            if seat:
                seats.setdefault(seat, []).append(match)
        self._matches_of = {seat: np.array(matches) for seat, matches in seats.items()}

    def _decide(self, steps: NDArray[np.bool_]) -> None:
        """Sets the other seat's pad in the matches that are about to step."""
        for seat, all_matches in self._matches_of.items():
            if len(matches := all_matches[steps[all_matches]]):
                states = self._batch.shown(matches, agent=1)
                self._batch.other_pads[matches] = seat.pads(matches, states)

    def _seat_for(self, text: str, delay: int) -> BatchedSeat:
        """A file is loaded anew, since it may be a newer checkpoint under the same name."""
        agent = batched_opponent(text, self._spec, self._view, delay)
        if agent is None:
            raise UsageError(
                f"{text} cannot join this compiled environment, which takes the CPU and models "
                "that see only state and decide as often as the learner. Have it among the "
                "opponents when you make the environment."
            )
        return BatchedSeat(agent, self._spec, len(self.drawn))

    def _menu_of(self, opposition: Opposition) -> list[EpisodeSetup]:
        if not opposition.agent:
            return list(opposition.menu)
        agent = self._seats[opposition.agent].agent
        return [
            EpisodeSetup(agent.seated(setup, 1 - seat), seat) for setup, seat in opposition.menu
        ]
