"""How the champions play, and how they fare against each other. The figures need no idle machine.

    uv run python benchmarks/champions.py [AGENT ...] [--against AGENT ...]

`kumite benchmark` has their win rates against the CPU, and how far they can be exploited.
"""

import argparse
from itertools import combinations

from styles import measured

import kumite
from kumite.agents.builtin import BUILT_IN
from kumite.engine.registry import find_game
from kumite.training.checking import trained_folder
from kumite.training.checkpoints import CONFIG
from kumite.training.config import read_config
from kumite.training.inputs import Inputs
from kumite.training.methods.pool import FrozenPolicy

CHAMPIONS = [name for name, agent in BUILT_IN.items() if not agent.controller]
MATCHES, SEED = 400, 70_000_000


def print_play(agent: str, against: str) -> None:
    folder, spec = trained_folder(agent), find_game("dojo").spec
    config = read_config(folder / CONFIG).changed(method="ppo", league=None, start_from=None)
    inputs = Inputs(config)
    row, damage = measured(config, FrozenPolicy(folder, inputs), against)
    print(f"{agent} against {against}:", ", ".join(f"{key} {row[key]:.1f}" for key in row))
    for name, moves in zip(spec.character_names, damage, strict=True):
        if moves.any():
            labels, shares = inputs.state["own_move"].labels, moves / moves.sum()
            best = (f"{labels[move]} {shares[move]:.0%}" for move in shares.argsort()[:-6:-1])
            print(f"  {name}'s damage: {', '.join(best)}", flush=True)


def print_pairing(first: str, second: str, characters=(None, None)) -> None:
    result = kumite.evaluate(
        first, second, MATCHES, seed=SEED, characters=characters, progress=False
    )
    names = [each or agent for agent, each in zip((first, second), characters, strict=True)]
    print(f"{names[0]} against {names[1]}: {result.wins}-{result.losses}, {result.win_rate:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("agents", nargs="*", default=CHAMPIONS)
    parser.add_argument("--against", nargs="*", default=["cpu:8", "sensei"])
    asked = parser.parse_args()
    specialists = []
    for agent in asked.agents:
        for against in asked.against:
            print_play(agent, against)
        if read_config(trained_folder(agent) / CONFIG).characters:
            specialists.append(agent)
        else:
            for pair in combinations(find_game("dojo").spec.character_names, 2):
                print_pairing(agent, agent, pair)
    for first, second in combinations(specialists, 2):
        print_pairing(first, second)


if __name__ == "__main__":
    main()
