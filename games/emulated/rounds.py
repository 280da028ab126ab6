"""Follows a match from the fields in RAM: its phases, rounds, stages and rewards."""

from dataclasses import dataclass, field

from kumite.engine.rows import NOBODY, Finish, Flag, Phase
from kumite.engine.setup import Setup
from kumite.engine.spec import Mode
from kumite.errors import EngineError
from kumite.games.emulated.gamefiles.conditions import clauses, parse_condition
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.spec import value_range
from kumite.games.emulated.menus import seeded_choice
from kumite.games.emulated.reading import Reader, Values
from kumite.games.emulated.rewards import Rewards

_LARGEST_REWARD = 0x7FFF
_CHANCE_STEPS = 1_000_000


class FightNotReached(EngineError):
    """The game runs, but no fight began in the time that its file allows."""


def _limited(reward: int) -> int:
    return min(max(reward, -_LARGEST_REWARD), _LARGEST_REWARD)


@dataclass
class MatchState:
    """All that the referee knows. A snapshot holds it as JSON."""

    values: Values
    phase: int = Phase.FIGHT.value
    flags: int = 0
    reward: int = 0
    winner: int = NOBODY
    finish: int = Finish.NONE.value
    stage: int = 1
    round: int = 1
    wins: list[int] = field(default_factory=lambda: [0, 0])
    frames_in_phase: int = 0
    continues_used: int = 0
    has_paused: bool = False  # whether the game has left the fight since the round ended
    then: str = ""  # the path that leads to the next fight
    move: int = 0  # the place on that path
    frames_in_move: int = 0
    first_health: list[int] = field(default_factory=list)  # what `rules.refill` waits for
    is_judged: bool = True  # false from power-on, where the fields mean nothing yet
    unpaid: float = 0  # the part of `rules.rewards` that no row has held yet


class RoundTracker:
    def __init__(self, file: GameFile, reader: Reader) -> None:
        self._file = file
        rules = file.rules
        no_lives = [f"{rules.lives} <= {value_range(file, rules.lives)[0]}"] if rules.lives else []
        knockout = (*rules.knockout, *no_lives)
        self._fighting = reader.tests(rules.fighting)
        self._knockouts = [reader.tests(rules.knockout, seat) for seat in (0, 1)]
        self._out_of_lives = [reader.tests(no_lives, seat) for seat in (0, 1)]
        self._time_up = reader.tests(rules.time_up)
        self._endings = [*reader.tests(knockout), *self._time_up]
        self._winners = reader.tests(rules.winner or ())
        self._game_over = [reader.frame_test(text) for text in rules.game_over]
        self._score = reader.places(file.score)
        self._lives = reader.places(rules.lives) if rules.lives != file.score else []
        self._life = 0  # what one is worth in health or points
        if self._lives:
            low, high = value_range(file, file.score)
            self._life = high - low
        self._counters = reader.places("win_counter")
        self._rewards = Rewards(rules.rewards, reader) if rules.rewards else None
        over = [clause for text in rules.game_over for clause in clauses(text)]
        self._watches_changes = any(clause.is_delta for clause in over)
        conditions = (*rules.fighting, *knockout, *rules.time_up, *(rules.winner or ()))
        conditions += tuple(clause.condition for clause in over)
        # A phase changes only when one of these fields does, or at a frame limit.
        self.watched = {parse_condition(text).field for text in conditions}
        self.watched |= {"win_counter"} & file.mapped.keys()
        self.watched |= {"health"} if rules.refill else set()
        self.longest_round = round(rules.longest_round * file.screen.frame_rate)
        self.longest_wait = round(rules.longest_wait * file.screen.frame_rate)

    def first_state(self, values: Values, is_judged: bool) -> MatchState:
        health = [values[place] for place in self._score] if self._file.rules.refill else []
        return MatchState(values, first_health=health, is_judged=is_judged)

    def _frames_left(self, now: MatchState, setup: Setup) -> int:
        """Where no score ends a match, a person plays for as long as they like."""
        if setup.attended and not (now.is_judged and self._score):
            return self.longest_round
        return self.longest_round - now.frames_in_phase

    def frames_to_run(self, now: MatchState, setup: Setup) -> int:
        """The machine stops where a watched field changes, but not where one stops changing."""
        return 1 if self._watches_changes else self._frames_left(now, setup)

    def can_fight(self, values: Values) -> bool:
        """A game may keep its in-fight flag up between rounds, but not a knocked-out fighter."""
        if any(test(values) for test in self._endings):
            return False
        if not self._watches_changes and any(test(values, values) for test in self._game_over):
            return False
        if self._fighting:
            return all(test(values) for test in self._fighting)
        return not any(test(values) for test in self._winners)

    def _can_go_on(self, now: MatchState) -> bool:
        pairs = zip(self._score, now.first_health, strict=False)
        return self.can_fight(now.values) and all(now.values[at] >= full for at, full in pairs)

    def lost_track(self, where: str) -> EngineError:
        return FightNotReached(
            f"{self._file.title} reached no fight within {self._file.rules.longest_wait} s of game "
            f"time, {where}. Check [start] and `rules.fighting` in {self._file.path}, or map "
            "the game again on the Games page."
        )

    def note(self, now: MatchState, values: Values) -> None:
        """Takes a frame on which no watched field has changed."""
        now.flags = now.reward = 0
        earns = now.is_judged and now.phase == Phase.FIGHT
        if earns and self._score and values is not now.values:
            now.reward = self._lead(values) - self._lead(now.values)
        if earns and self._rewards:
            owed = now.unpaid + now.reward + self._rewards.of(now.values, values)
            now.reward = _limited(round(owed))
            now.unpaid = owed - now.reward
        elif now.reward:
            now.reward = _limited(now.reward)
        now.frames_in_phase += 1
        now.values = values

    def _lead(self, values: Values) -> int:
        first, second = self._score
        lead = values[first] - values[second]
        if self._lives:
            lead += self._life * (values[self._lives[0]] - values[self._lives[1]])
        return lead

    def _counted(self, before: Values, values: Values) -> list[bool]:
        """Says of each seat whether the game has just given it the round."""
        named = [test(values) and not test(before) for test in self._winners]
        return named if any(named) else [values[at] > before[at] for at in self._counters]

    def judge(
        self, now: MatchState, values: Values, setup: Setup, stages: int, ready: bool
    ) -> None:
        """Takes any frame. `ready` says that the path to the next fight has been walked."""
        before = now.values
        self.note(now, values)
        if not now.is_judged:
            if self._frames_left(now, setup) <= 0:
                self._end_match(now, NOBODY, Finish.DRAW)
        elif now.phase == Phase.FIGHT:
            counted = self._counted(before, values)
            if any(counted) or any(test(values) for test in self._endings):
                self._end_round(now, counted, setup, stages)
            elif self._frames_left(now, setup) <= 0 or any(
                test(before, values) for test in self._game_over
            ):
                self._end_match(now, *self._round_result(values, counted))
        elif not self._can_go_on(now):
            now.has_paused = True
        elif ready and now.has_paused:
            self._begin_round(now)
        if now.phase == Phase.ROUND_END and now.frames_in_phase >= self.longest_wait:
            raise self.lost_track(f"on the path `{now.then}`")

    def _begin_round(self, now: MatchState) -> None:
        now.phase, now.frames_in_phase = Phase.FIGHT, 0
        if now.then == "next_round":
            now.round += 1
        else:
            now.round, now.wins = 1, [0, 0]
            now.stage += now.then == "next_stage"

    def _round_result(self, values: Values, counted: list[bool]) -> tuple[int, Finish]:
        knocked = [any(test(values) for test in tests) for tests in self._knockouts]
        on_time = any(test(values) for test in self._time_up)
        out = [any(test(values) for test in tests) for tests in self._out_of_lives]
        is_knockout = any(knocked) or any(out) or (any(counted) and not on_time)
        finish = Finish.KNOCKOUT if is_knockout else Finish.TIME
        if sum(counted) == 1:
            return counted.index(True), finish
        if sum(out) == 1:
            return out.index(False), finish
        if sum(knocked) == 1:  # points reach their limit for the winner, health for the loser
            return knocked.index(self._file.score == "points"), finish
        lead = self._lead(values) if self._score else 0
        return (NOBODY if lead == 0 else int(lead < 0)), finish

    def _end_round(self, now: MatchState, counted: list[bool], setup: Setup, stages: int) -> None:
        rules = self._file.rules
        winner, finish = self._round_result(now.values, counted)
        for seat in (0, 1):
            now.wins[seat] += winner == seat or (winner == NOBODY and rules.drawn_round == "both")
        now.phase, now.flags, now.then = Phase.ROUND_END, Flag.ROUND_DONE, "next_round"
        now.frames_in_phase = now.move = now.frames_in_move = 0
        now.has_paused = not self._can_go_on(now)
        if max(now.wins) < rules.rounds_to_win and self._score:
            return
        winner = NOBODY if now.wins[0] == now.wins[1] else now.wins.index(max(now.wins))
        if setup.mode is Mode.ARCADE:
            won = winner != NOBODY and not setup.seats[winner].cpu
            now.flags |= Flag.STAGE_DONE if won else Flag.GAME_DONE
            now.then = "next_stage" if won else "continue"
            if now.stage < stages if won else self._continues(now, setup):
                return
        self._end_match(now, winner, finish)

    def _end_match(self, now: MatchState, winner: int, finish: Finish) -> None:
        now.phase = Phase.OVER
        now.flags |= Flag.ROUND_DONE | Flag.GAME_DONE | Flag.EPISODE_DONE
        now.winner, now.finish = winner, Finish.DRAW if winner == NOBODY else finish

    def _continues(self, now: MatchState, setup: Setup) -> bool:
        now.continues_used += 1
        if setup.continues < 0:
            return now.continues_used <= -setup.continues
        chance = seeded_choice(setup.seed, f"continue {now.continues_used}", _CHANCE_STEPS)
        return chance < setup.continues * _CHANCE_STEPS
