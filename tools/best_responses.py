"""Trains a champion against fresh best responses to it, as the last stage of its training.

    uv run python -m tools.best_responses FOLDER [--rounds N]

In each round a new learner, with the next character, trains against the frozen champion. The
champion then trains for `league.turn` steps, with `league.share` of its matches against all the
responses so far. This is PSRO (Lanctot and others, 2017). The folder's weights are replaced.
"""

import argparse
from collections import deque
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from kumite.training.builtin.learner import BuiltinLearner
from kumite.training.builtin.network import Mlp
from kumite.training.checkpoints import CONFIG, WEIGHTS
from kumite.training.config import TrainingConfig, read_config
from kumite.training.inputs import Inputs
from kumite.training.learners import save_agent
from kumite.training.methods.pool import FrozenPolicy, PoolOpponents
from kumite.training.methods.tactic_opponents import TacticOpponents
from kumite.training.methods.trainee import Trainee
from kumite.training.tuning import TUNED
from kumite.training.vec_env import TrainingVecEnv, groups_for

_STEPS, _WINS_ENOUGH = 5_000_000, 0.85  # either ends a response's training
_RARE_LOGIT = -8
_AVERAGED_ROUNDS = 6  # the result is the mean of the last rounds' weights


def _respond(
    champion: TrainingConfig, frozen: FrozenPolicy, character: str, macros: bool, seed: int
) -> tuple[BuiltinLearner, float]:
    """Without `macros` it all but lacks them, like the learner of `kumite exploit`."""
    config = TrainingConfig.checked(
        {"view": champion.view, "characters": [character], "threads": 1, **TUNED}
    )
    matches = TUNED["ppo"]["envs"]
    with closing(PoolOpponents(config, matches, "win_rate", seed, champion.characters)) as group:
        group.face([frozen], [0.5])
        trainee = Trainee(config, TrainingVecEnv(config, [group], seed), seed, None)
        learner, win_rate = trainee.learner, 0.0
        assert isinstance(learner, BuiltinLearner)
        if not macros:
            first = learner.inputs.actions.sizes[0] + len(learner.inputs.spec.attacks)
            learner.network.layers[-1].bias[first:-1] = _RARE_LOGIT
        trainee.env.reset()
        while trainee.env.steps < _STEPS and win_rate <= _WINS_ENOUGH:
            win_rate = trainee.update()[1].get("win_rate", 0)
    return learner, win_rate


def train(folder: Path, rounds: int, stack: ExitStack) -> None:
    config, scratch = read_config(folder / CONFIG), Path(stack.enter_context(TemporaryDirectory()))
    inputs, rules, total = Inputs(config), config.league, config.ppo.envs or TUNED["ppo"]["envs"]
    characters, frozen = inputs.spec.character_names, FrozenPolicy(folder, inputs)
    each = int(total * rules.share / len(characters))
    pools = [PoolOpponents(config, each, "", n, [name]) for n, name in enumerate(characters)]
    groups = [*pools, TacticOpponents(config, int(total * rules.tactics), config.seed)]
    for group in groups:
        stack.enter_context(closing(group))
    groups += groups_for(config, total - sum(group.slots for group in groups), stack)
    faced = [[frozen] for _ in pools]
    for pool, members in zip(pools, faced, strict=True):
        pool.face(members, [0.7])
    env = TrainingVecEnv(config, groups, config.seed)
    trainee = Trainee(config, env, config.seed, folder)
    env.reset()
    rounds_weights = deque[Mlp](maxlen=_AVERAGED_ROUNDS)
    for turn in range(rounds):
        cycle, place = divmod(turn, len(characters))
        learner, won = _respond(config, frozen, characters[place], cycle % 3 == 2, 1000 + turn)
        print(f"Response {turn + 1}, with {characters[place]}, wins {won:.0%}", flush=True)
        save_agent(learner, scratch / str(turn))
        faced[place].append(FrozenPolicy(scratch / str(turn), inputs))
        pools[place].face(faced[place], [*pools[place].scores, 1 - max(0.5, won)])
        end = env.steps + rules.turn
        while env.steps < end:
            trainee.update()
        save_agent(trainee.learner, folder)
        frozen = FrozenPolicy(folder, inputs)
        rounds_weights.append(Mlp(inputs, config.network, np.random.default_rng(0)))
        rounds_weights[-1].load(folder / WEIGHTS)
    mean = BuiltinLearner(config, 0)
    mean.network.parameters[:] = np.mean([each.parameters for each in rounds_weights], axis=0)
    save_agent(mean, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=24)
    asked = parser.parse_args()
    with ExitStack() as open_groups:
        train(asked.folder, asked.rounds, open_groups)
