"""How well and how fast `kumite train` learns. It exits with 1 if a target is missed.

    uv run python benchmarks/learning.py speed                  beside SB3's PPO on ale-py's Boxing
    uv run python benchmarks/learning.py pixels|boxing|league   that preset, against its own start
    uv run python benchmarks/learning.py AGENT [--against AGENT]    200 matches, and their reports

Matches are real ones, through the runner, on seeds that training never draws.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from importlib.util import find_spec
from itertools import cycle, islice, product
from pathlib import Path
from typing import NamedTuple

from kumite.engine.registry import find_game
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.analysis.report import Figure, report_of
from kumite.replays.store import Store
from kumite.training.checkpoints import POLICY
from kumite.training.presets import config_for
from kumite.training.runs import Run, RunState, create_run, free_name
from kumite.training.tuning import with_tuned_settings

MATCHES = 200


class Record(NamedTuple):
    wins: dict[str, Figure]  # in all, by seat and by character
    lead: float  # the mean of its damage or points less its opponent's
    flags: Counter[str]
    damage: dict[str, Counter[str]]  # by character and move
    attacks: float  # different ones in a match

    @property
    def rate(self) -> float:
        return self.wins["all"].part / self.wins["all"].whole

    def __str__(self) -> str:
        return ", ".join(f"{name} {each.value:.1f}%" for name, each in self.wins.items())


def record_of(agent: str, opponent: str, matches: int = MATCHES, game: str = "dojo") -> Record:
    """Both seats and every pair of characters in turn."""
    spec = find_game(game).spec
    names = [(each.name,) for each in spec.characters] or [()]
    seats = [1 - seat for seat in spec.cpu_seats] if opponent.startswith("cpu") else [0, 1]
    wins: dict[str, Figure] = {}
    flags, damage, lead, attacks = Counter[str](), dict[str, Counter[str]](), 0.0, 0.0
    with Store() as store:
        pairings = islice(cycle(product(names, names, sorted(seats))), matches)
        for seed, (other, own, seat) in enumerate(pairings):
            order = slice(None, None, -1 if seat else 1)
            request = MatchRequest((agent, opponent)[order], game, seed, (own, other)[order])
            played = Runner(request, [], store).run()
            for key in ("all", f"P{seat + 1}", *own):
                won = Figure(played.result.winner == seat, 1, "%")
                wins[key] = wins[key] + won if key in wins else won
            mine, theirs = report_of(store.replay(played.id))[order]
            dealt = "Damage" if "Damage" in mine.figures else "Points"
            lead += (mine.figures[dealt].part - theirs.figures[dealt].part) / matches
            attacks += mine.figures.get("Different attacks", Figure(0)).part / matches
            flags.update({flag.kind for flag in mine.flags})
            for use in mine.moves:
                damage.setdefault(own[0], Counter())[use.move] += use.damage
    return Record(dict(sorted(wins.items())), lead, flags, damage, attacks)


def trained(preset: str, **changes: object) -> Run:
    config = config_for(preset).changed(**changes)
    run, began = create_run(config.changed(name=free_name(preset))), time.monotonic()
    run.start().wait()
    if run.state() is not RunState.FINISHED:
        sys.exit(run.problem())
    last = run.points()[-1]
    print(
        f"{run.name}: {last['steps']:,.0f} steps in {last['seconds']:.0f} s, "
        f"{time.monotonic() - began:.0f} s from start to library",
        flush=True,
    )
    return run


def improves(run: Run, opponent: str, matches: int) -> bool:
    first, last = (
        record_of(str(run.checkpoints()[at] / POLICY), opponent, matches, run.config().game)
        for at in (0, -1)
    )
    for name, record in (("first", first), ("last", last)):
        print(f"Its {name} checkpoint beats {opponent}: {record}; mean lead {record.lead:+.1f}")
    return last.lead > first.lead and last.rate > first.rate


def league(run: Run) -> bool:
    rates = []
    for early in run.checkpoints()[:-3:2]:
        record = record_of(run.agents()[0].name, str(early / POLICY), 96)
        print(f"The last beats the one of {int(early.name):,} steps: {record.wins['all'].text}")
        rates.append(record.rate)
    return min(rates[:3]) > 0.5


def fights(agent: str, opponent: str) -> bool:
    record = record_of(agent, opponent)
    print(f"{agent} beats {opponent}: {record}")
    print(f"Different attacks a match: {record.attacks:.1f}. Matches flagged: {dict(record.flags)}")
    for character, moves in sorted(record.damage.items()):
        best = (f"{move} {each / moves.total():.0%}" for move, each in moves.most_common(4))
        print(f"{character}'s damage: {', '.join(best)}")
    return record.rate >= 0.8 and record.flags.total() <= MATCHES / 20


def speed(seconds: float = 8) -> bool:
    """Whole updates: play and learning. The peer has the settings of SB3's zoo for Atari."""
    import ale_py
    import gymnasium
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_atari_env
    from stable_baselines3.common.vec_env import VecFrameStack

    from kumite.training.methods.trainee import Trainee
    from kumite.training.vec_env import TrainingVecEnv, env_count, groups_for

    class TimedEnv(TrainingVecEnv):
        seconds = 0.0

        def step_in_place(self, actions):
            began = time.perf_counter()
            stepped = super().step_in_place(actions)
            self.seconds += time.perf_counter() - began
            return stepped

    gymnasium.register_envs(ale_py)
    atari = make_atari_env("BoxingNoFrameskip-v4", 8, wrapper_kwargs={"frame_skip": 6})
    peer = PPO("CnnPolicy", VecFrameStack(atari, 4), n_steps=128, batch_size=256, n_epochs=4)
    updates = {"SB3 PPO, ale-py Boxing, 84x84x4": lambda: peer.learn(1024) and 1024}
    envs = {}
    with ExitStack() as stack:
        for preset in ("quick", "pixels"):
            config = with_tuned_settings(config_for(preset))
            groups = groups_for(config, env_count(config, config.opponents), stack)
            envs[preset] = TimedEnv(config, groups, 0)
            envs[preset].reset()
            trainee = Trainee(config, envs[preset], 0, None)
            trainee.update()
            envs[preset].seconds = 0
            updates[preset] = lambda trainee=trainee: trainee.update()[0]
        steps, spent = Counter[str](), dict.fromkeys(updates, 0.0)
        for turn, (name, update) in product((1, 2), updates.items()):
            while spent[name] < seconds * turn:
                began = time.perf_counter()
                steps[name] += update()
                spent[name] += time.perf_counter() - began
    rates = {name: steps[name] / spent[name] for name in updates}
    shares = {name: env.seconds / spent[name] for name, env in envs.items()}
    for name, rate in rates.items():
        share = f", {shares[name]:.0%} of it in the environment" if name in shares else ""
        print(
            f"{name}: {rate:,.0f} steps a second, {rate / next(iter(rates.values())):.0f}x{share}"
        )
    return max(shares.values()) < 0.5


def main() -> bool:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what")
    parser.add_argument("--against", default="cpu:8")
    parser.add_argument("--steps", type=int, help="in place of the preset's minutes")
    asked = parser.parse_args()
    longer = {"steps": asked.steps, "minutes": None} if asked.steps else {}
    match asked.what:
        case "speed":
            return speed()
        case "pixels":
            return improves(trained("pixels", **longer), "cpu:2", 96)
        case "boxing":
            return improves(trained("boxing", **longer), "cpu:1", 10)
        case "league":
            return league(trained("league", **longer))
    return fights(asked.what, asked.against)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["KUMITE_HOME"] = home
        (roms := Path(home, "roms")).mkdir()
        shutil.copy(Path(find_spec("ale_py").origin).with_name("roms") / "boxing.bin", roms)
        met = main()
    sys.exit(not met)
