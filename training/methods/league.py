"""The method `league`: main agents and exploiters take turns against a pool of frozen copies.

It follows AlphaStar's league (Vinyals and others, 2019), cut down to one process.
"""

import json
import math
import random
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kumite.system.files import write_whole
from kumite.system.parsing import parse_json
from kumite.training.checkpoints import LEAGUE, OPTIMIZER
from kumite.training.job import TrainingJob
from kumite.training.learners import save_agent
from kumite.training.methods.adversaries import adversaries_for
from kumite.training.methods.pool import OpponentPool, PoolOpponents
from kumite.training.methods.tactic_opponents import TacticOpponents
from kumite.training.methods.trainee import Trainee
from kumite.training.vec_env import (
    OpponentGroup,
    TrainingVecEnv,
    env_count,
    first_seed,
    groups_for,
)

_EXPLOITER_SHARE = 0.5  # of a main agent's turn


def train(job: TrainingJob) -> None:
    job.say("Starting the game; the first time, it is compiled")
    with ExitStack() as stack:
        League(job, stack).play()


class _Turn(NamedTuple):
    name: str  # of the copy that it ends with, such as `main 3`, or `main B3` among several
    is_main: bool
    main: int  # the main agent that trains, or that is attacked


class League:
    def __init__(self, job: TrainingJob, stack: ExitStack) -> None:
        config = job.config
        self._job, self._rules = job, config.league
        self._pool = OpponentPool(config, job.run.folder / "pool")
        self._turns_played = self._steps_in_turn = 0
        total = env_count(config, [None, *config.opponents])
        against_pool = max(1, round(total * self._rules.share))
        against_tactics = math.ceil(total * self._rules.tactics)
        against_adversaries = math.ceil(total * self._rules.adversaries)
        has_opponents = self._rules.shares < 1
        if has_opponents:  # rounding must not leave them out
            spare = total - against_tactics - against_adversaries - len(config.opponents)
            against_pool = max(1, min(against_pool, spare))
        self._main_opponents = PoolOpponents(
            config, against_pool, "league_win_rate", job.seed, config.characters
        )
        groups: list[OpponentGroup] = [stack.enter_context(closing(self._main_opponents))]
        if against_tactics:
            tactics = TacticOpponents(config, against_tactics, job.seed)
            groups.append(stack.enter_context(closing(tactics)))
        groups += adversaries_for(config, against_adversaries, job.seed, stack)
        if has_opponents:
            groups += groups_for(config, total - sum(group.slots for group in groups), stack)
        self._main_env = TrainingVecEnv(config, groups, job.seed)
        self._target = PoolOpponents(
            config, total, "exploiter_win_rate", job.seed + 1, config.characters
        )
        stack.enter_context(closing(self._target))
        self._exploiter_env = TrainingVecEnv(config, [self._target], job.seed + 2**30)
        self._exploiter: Trainee | None = None
        if job.resumed:
            self._resume(job.resumed)
        else:
            self._mains = [self._new_main(n, job.start) for n in range(self._rules.mains)]
            self._pool.add("start", self._pool.freeze("start", self._mains[0].learner), {})

    def play(self) -> None:
        job = self._job
        while job.goes_on():
            turn = self._turn()
            trainee = self._prepare_main(turn) if turn.is_main else self._prepare_exploiter(turn)
            length = self._rules.turn * (1 if turn.is_main else _EXPLOITER_SHARE)
            trainee.env.reset()
            while self._steps_in_turn < length and job.goes_on():
                steps, measures = trainee.update()
                self._steps_in_turn += steps
                if not turn.is_main:  # the other curves are the main agents'
                    measures = {
                        key: measures[key] for key in measures if key == self._target.measure
                    }
                job.report(job.steps + steps, measures)
                if job.checkpoint_due():
                    self._save()
            if self._steps_in_turn >= length or (turn.is_main and self._steps_in_turn):
                self._add_to_pool(turn.name, trainee)
        self._save()

    def _turn(self) -> _Turn:
        """In each round, the main agents go first, and then the exploiters."""
        mains, exploiters = self._rules.mains, self._rules.exploiters
        rounds, place = divmod(self._turns_played, mains + exploiters)
        if place < mains:
            return _Turn(f"main {_letter(place, mains)}{rounds + 1}", True, place)
        name = f"exploiter {_letter(place - mains, exploiters)}{rounds + 1}"
        return _Turn(name, False, (rounds + place) % mains)

    def _copies_of(self, main: int) -> list[str]:
        """Names a main agent's copies in the pool, oldest first."""
        prefix = f"main {_letter(main, self._rules.mains)}"
        return [name for name in self._pool.members if name.startswith(prefix)] or ["start"]

    def _new_main(self, number: int, start: Path | None) -> Trainee:
        return Trainee(self._job.config, self._main_env, self._job.seed + number, start)

    def _new_exploiter(self, start: Path) -> Trainee:
        seed = self._job.seed + self._rules.mains + self._turns_played
        return Trainee(self._job.config, self._exploiter_env, seed, start)

    def _prepare_main(self, turn: _Turn) -> Trainee:
        members, scores = self._pool.members, self._pool.wins[self._copies_of(turn.main)[-1]]
        self._main_opponents.face(list(members.values()), [scores[name] for name in members])
        self._job.say(f"Training {turn.name} against a pool of {len(members)}")
        return self._mains[turn.main]

    def _prepare_exploiter(self, turn: _Turn) -> Trainee:
        """It begins as one of a main agent's later copies, and meets only the newest."""
        copies = self._copies_of(turn.main)
        if self._exploiter is None or not self._steps_in_turn:
            draw = random.Random(self._job.config.seed + self._turns_played)
            parent = self._pool.members[draw.choice(copies[len(copies) // 2 :])]
            self._exploiter = self._new_exploiter(parent.folder)
            self._exploiter.learner.steps = self._mains[turn.main].learner.steps
        self._target.face([self._pool.members[copies[-1]]], [0.5])
        self._job.say(f"Training {turn.name} against {copies[-1]}")
        return self._exploiter

    def _add_to_pool(self, name: str, trainee: Trainee) -> None:
        job = self._job
        if job.asked_to_stop:
            return
        job.say(f"Measuring {name} against the pool")
        seed = first_seed(job.seed + 2**31 + self._turns_played)
        newcomer = self._pool.freeze(name, trainee.learner)
        scores = self._target.measure_against_pool(
            newcomer, self._pool, self._rules.matches, seed, lambda: job.asked_to_stop
        )
        if scores is None:
            return
        self._pool.add(name, newcomer, scores)
        newest = (self._copies_of(main)[-1] for main in range(self._rules.mains))
        self._pool.thin_out(keep={name, *newest})
        self._turns_played += 1
        self._steps_in_turn = 0
        self._save()

    def _trainees(self) -> dict[str, Trainee]:
        """Returns the trainees by the names of their folders in a checkpoint."""
        mains = {f"main-{number}": main for number, main in enumerate(self._mains, 1)}
        return mains | {"exploiter": self._exploiter} if self._exploiter else mains

    def _save(self) -> None:
        """The run's agent is the main one whose newest copy does best against the pool."""
        strengths = [self._pool.strength(self._copies_of(n)[-1]) for n in range(self._rules.mains)]
        state = {
            "turn": self._turns_played,
            "steps": self._steps_in_turn,
            "pool": self._pool.table(),
            "learners": {name: each.learner.steps for name, each in self._trainees().items()},
        }
        with self._job.checkpoint() as folder:
            save_agent(self._mains[strengths.index(max(strengths))].learner, folder)
            for name, trainee in self._trainees().items():
                (folder / name).mkdir()
                trainee.learner.save(folder / name)
            (folder / LEAGUE).write_text(json.dumps(state))
        write_whole(self._job.run.folder / "payoff.json", json.dumps(state["pool"]))
        self._pool.remove_dropped()

    def _resume(self, folder: Path) -> None:
        state = parse_json((folder / LEAGUE).read_bytes(), LEAGUE)
        steps = state.get("learners") or _migrate(folder)
        self._turns_played, self._steps_in_turn = state["turn"], state["steps"]
        self._pool.restore(state["pool"])
        self._mains = [
            self._new_main(n, folder / f"main-{n + 1}") for n in range(self._rules.mains)
        ]
        if "exploiter" in steps:
            self._exploiter = self._new_exploiter(folder / "exploiter")
        for name, trainee in self._trainees().items():
            trainee.learner.steps = steps[name]


def _letter(number: int, count: int) -> str:
    return chr(ord("A") + number) if count > 1 else ""


def _migrate(checkpoint: Path) -> dict[str, int]:
    """Version 1 has `main-1.weights.npz` for `main-1/weights.npz`. Returns each learner's steps."""
    for path in list(checkpoint.glob("*.*.npz")):
        owner, _, name = path.name.partition(".")
        (checkpoint / owner).mkdir(exist_ok=True)
        path.replace(checkpoint / owner / name)
    return {
        path.parent.name: int(np.load(path)["steps"]) for path in checkpoint.glob(f"*/{OPTIMIZER}")
    }
