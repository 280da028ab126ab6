"""Brings the rivals' pairings level, as the last stage of their training.

    uv run python -m tools.balance_rivals

Agents that trained apart beat each other by tricks that the other has never met. So the loser of
the most one-sided pairing trains a little against the others, until no pairing is far from even.
"""

import argparse
from contextlib import ExitStack, closing
from itertools import combinations, count
from pathlib import Path

import kumite
from kumite.resources import RESOURCES
from kumite.training.checkpoints import CONFIG
from kumite.training.config import read_config
from kumite.training.learners import save_agent
from kumite.training.methods.tactic_opponents import TacticOpponents
from kumite.training.methods.trainee import Trainee
from kumite.training.vec_env import OpponentGroup, TrainingVecEnv

_EVEN_ENOUGH = 0.08
_MATCHES, _LAST_MATCHES = 120, 400
_STEPS_PER_GAP = 3_000_000  # for the whole way from no wins to even
_RATE_PER_GAP = 0.0012  # a close pairing swings far at a quick learning rate


def _score(first: Path, second: Path, matches: int, seed: int) -> float:
    result = kumite.evaluate(first, second, matches, seed=seed * 1000, progress=False)
    return (result.wins + result.draws / 2) / matches


def _train(folder: Path, scores: dict[Path, float], tactics: TacticOpponents, seed: int) -> None:
    """Those who beat it have a third of its matches. The others keep it from opening new holes."""
    gaps = {rival: max(0.52 - score, 0) for rival, score in scores.items()}
    ppo = {"rollout": 16, "learning_rate": _RATE_PER_GAP * max(gaps.values()), "half_life": 10**9}
    config = read_config(folder / CONFIG)
    config = config.changed(ppo=config.given()["ppo"] | ppo)
    shares = {str(rival): round(256 * gap / sum(gaps.values())) for rival, gap in gaps.items()}
    groups = [OpponentGroup(config, *each) for each in (shares | {"cpu:8": 128}).items() if each[1]]
    with ExitStack() as stack:
        for group in groups:
            stack.enter_context(closing(group))
        env = TrainingVecEnv(config, [*groups, tactics], seed)
        trainee = Trainee(config, env, seed, folder)
        env.reset()
        while env.steps < _STEPS_PER_GAP * 2 * max(gaps.values()):
            trainee.update()
    save_agent(trainee.learner, folder)


def balance(folders: list[Path]) -> None:
    # Each rival's loops and rules go on evolving from one of its turns to the next.
    tactics = {each: TacticOpponents(read_config(each / CONFIG), 384, 0) for each in folders}
    pairs, matches = list(combinations(folders, 2)), _MATCHES
    scores = {pair: _score(*pair, matches, 0) for pair in pairs}
    for turn in count(1):
        print(*(f"{a.name} {scores[a, b]:.0%} {b.name}," for a, b in pairs), flush=True)
        both_ways = scores | {(b, a): 1 - score for (a, b), score in scores.items()}
        (loser, _), worst = min(both_ways.items(), key=lambda each: each[1])
        if worst >= 0.5 - _EVEN_ENOUGH:
            if matches == _LAST_MATCHES:
                return
            matches, changed = _LAST_MATCHES, pairs
        else:
            own = {b: each for (a, b), each in both_ways.items() if a == loser}
            _train(loser, own, tactics[loser], turn)
            changed = [pair for pair in pairs if loser in pair]
        scores |= {pair: _score(*pair, matches, turn) for pair in changed}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    balance(parser.parse_args().folders or sorted((RESOURCES / "agents").glob("rival-*")))
