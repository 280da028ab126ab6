"""The method `league`: main agents and exploiters take turns against a pool of frozen copies.

After AlphaStar's league (Vinyals and others, 2019), cut down to one process.
"""

import json
import random
from contextlib import ExitStack, closing

import torch

from kumite.system.files import write_whole
from kumite.system.parsing import parse_json
from kumite.training.job import TrainingJob
from kumite.training.methods.pool import OpponentPool, PoolOpponents
from kumite.training.sb3.export import save_agent
from kumite.training.sb3.learner import Learner
from kumite.training.sb3.network import Network, new_network, prepare_torch
from kumite.training.vec_env import (
    OpponentGroup,
    TrainingVecEnv,
    env_count,
    first_seed,
    lanes_for,
)

_EXPLOITER_SHARE = 0.5  # of a main agent's turn


def train(job: TrainingJob) -> None:
    device = prepare_torch(job.config, job.seed)
    job.say("Starting the game; the first time, it is compiled")
    with ExitStack() as stack:
        League(job, device, stack).play()


class League:
    def __init__(self, job: TrainingJob, device: torch.device, stack: ExitStack) -> None:
        config = job.config
        self._job, self._rules = job, config.league
        self._pool = OpponentPool(config, job.run.folder / "pool")
        self._turn = self._steps_in_turn = 0
        total = env_count(config, [None, *config.opponents])
        against_pool = max(1, round(total * self._rules.share))
        if self._rules.share < 1:  # rounding must not leave the opponents out
            against_pool = max(1, min(against_pool, total - len(config.opponents)))
        self._main_lane = PoolOpponents(config, against_pool, "league_win_rate", job.seed)
        lanes: list[OpponentGroup] = [stack.enter_context(closing(self._main_lane))]
        if total > against_pool:
            lanes += lanes_for(config, total - against_pool, stack)
        self._wide_lane = PoolOpponents(config, total, "exploiter_win_rate", job.seed + 1)
        stack.enter_context(closing(self._wide_lane))

        arena, wide = (
            TrainingVecEnv(config, lanes, job.seed),
            TrainingVecEnv(config, [self._wide_lane], job.seed + 2**30),
        )
        begun = config.changed(start_from=None) if job.resumed else config
        networks = (new_network(begun, device) for _ in range(self._rules.mains))
        self._mains = [Learner(config, network, arena) for network in networks]
        self._exploiter = Learner(config, Network(config).to(device), wide)
        if job.resumed:
            self._restore()
        else:
            self._pool.add("start", self._pool.frozen("start", self._mains[0].network), {})

    def play(self) -> None:
        job = self._job
        while job.goes_on():
            is_main = self._place() < len(self._mains)
            learner = self._ready_main() if is_main else self._ready_exploiter()
            length = self._rules.turn * (1 if is_main else _EXPLOITER_SHARE)
            learner.start_afresh()
            while self._steps_in_turn < length and job.goes_on():
                steps, measures = learner.update()
                self._steps_in_turn += steps
                if not is_main:  # the other curves are the main agents'
                    measures = {
                        key: measures[key] for key in measures.keys() & {"exploiter_win_rate"}
                    }
                job.report(job.steps + steps, measures)
                if job.checkpoint_due():
                    self._save()
            if self._steps_in_turn >= length or (is_main and self._steps_in_turn):
                self._freeze(learner)
        self._save()

    def _place(self) -> int:
        """In the round of turns: the main agents', and then the exploiters'."""
        return self._turn % (len(self._mains) + self._rules.exploiters)

    def _name(self) -> str:
        """Such as `main 3`, or with several main agents `main B3`."""
        place, mains = self._place(), len(self._mains)
        number = self._turn // (mains + self._rules.exploiters) + 1
        kind, count = ("main", mains) if place < mains else ("exploiter", self._rules.exploiters)
        letter = chr(ord("A") + place - (0 if place < mains else mains)) if count > 1 else ""
        return f"{kind} {letter}{number}"

    def _copies_of(self, main: int) -> list[str]:
        """Oldest first."""
        prefix = "main " + (chr(ord("A") + main) if len(self._mains) > 1 else "")
        return [name for name in self._pool.members if name.startswith(prefix)] or ["start"]

    def _ready_main(self) -> Learner:
        known = self._pool.wins[self._copies_of(self._place())[-1]]
        self._main_lane.face(
            list(self._pool.members.values()), [known[name] for name in self._pool.members]
        )
        self._job.say(f"Training {self._name()} against a pool of {len(self._pool.members)}")
        return self._mains[self._place()]

    def _ready_exploiter(self) -> Learner:
        """It begins as one of a main agent's later copies, and meets only the newest."""
        main = (self._turn // (len(self._mains) + self._rules.exploiters) + self._place()) % len(
            self._mains
        )
        copies = self._copies_of(main)
        if not self._steps_in_turn:
            draw = random.Random(self._job.config.seed + self._turn)
            parent = self._pool.members[draw.choice(copies[len(copies) // 2 :])]
            self._exploiter.become(parent.weights, self._mains[main].steps)
        self._wide_lane.face([self._pool.members[copies[-1]]], [0.5])
        self._job.say(f"Training {self._name()} against {copies[-1]}")
        return self._exploiter

    def _freeze(self, learner: Learner) -> None:
        job, name = self._job, self._name()
        if job.asked_to_stop:
            return
        job.say(f"Measuring {name} against the pool")
        seed = first_seed(job.seed + 2**31 + self._turn)
        newcomer = self._pool.frozen(name, learner.network)
        scores = self._wide_lane.measured(
            newcomer, self._pool, self._rules.matches, seed, lambda: job.asked_to_stop
        )
        if scores is None:
            return
        self._pool.add(name, newcomer, scores)
        self._pool.thin_out(
            {name, *(self._copies_of(main)[-1] for main in range(len(self._mains)))}
        )
        self._turn, self._steps_in_turn = self._turn + 1, 0
        self._save()

    def _learners(self) -> dict[str, Learner]:
        mains = {f"main-{number}": main for number, main in enumerate(self._mains, 1)}
        return mains | {"exploiter": self._exploiter}

    def _save(self) -> None:
        """The run's agent is the main one whose newest copy does best against the pool."""
        best = max(
            range(len(self._mains)), key=lambda main: self._pool.strength(self._copies_of(main)[-1])
        )
        with self._job.checkpoint() as folder:
            save_agent(self._mains[best].network, folder)
            for name, learner in self._learners().items():
                learner.save(folder, f"{name}.")
            state = {"turn": self._turn, "steps": self._steps_in_turn, "pool": self._pool.table()}
            (folder / "league.json").write_text(json.dumps(state))
        write_whole(self._job.run.folder / "payoff.json", json.dumps(state["pool"]))
        self._pool.tidy()

    def _restore(self) -> None:
        assert self._job.resumed
        for name, learner in self._learners().items():
            learner.load(self._job.resumed, f"{name}.")
        state = parse_json((self._job.resumed / "league.json").read_bytes(), "league.json")
        self._turn, self._steps_in_turn = state["turn"], state["steps"]
        self._pool.restore(state["pool"])
