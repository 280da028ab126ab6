"""Which rule for turning frames of pads into steps replays best. Exits with 1 unless it is ours.

For each attack, jump and dash of a match, the game goes back to half a second before it, and plays
the rule's steps against the other seat's recorded pads. The move is kept if it begins again within
two steps of its time. Run it with `uv run python benchmarks/imitation_labels.py`.
"""

import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from kumite.engine.game import Game
from kumite.engine.pad import DOWN, LEFT, RIGHT, STICK, UP, button, mirrored
from kumite.engine.registry import open_game
from kumite.engine.rows import Phase, Rows
from kumite.engine.setup import SeatSetup, Setup
from kumite.games.dojo.names import FIRST_ATTACK, FIRST_SPECIAL, Move
from kumite.training.imitation.labels import step_pads

PERIOD, RUN_UP, LEEWAY, ROUNDS = 6, 30, 12, 40
MOTIONS = ((DOWN, DOWN | RIGHT, RIGHT), (DOWN, DOWN | LEFT, LEFT), (RIGHT, DOWN, DOWN | RIGHT))
KINDS = ("normals", "specials", "jumps", "dashes")


def hands(draw: random.Random) -> Iterator[int]:
    """A model of a person: presses of 3 to 7 frames, and 2 to 5 for each direction of a motion."""
    while True:
        press, kind = button(draw.randrange(6)), draw.randrange(8)
        if kind < 2:
            *lead, last = draw.choice(MOTIONS)
            parts = [(stick, draw.randint(2, 5)) for stick in lead]
            parts += [(last, draw.randint(0, 3)), (last | press, draw.randint(3, 7))]
        elif kind < 5:
            stick = draw.choice((0, DOWN))
            parts = [(stick, draw.randint(0, 9)), (stick | press, draw.randint(3, 7))]
        elif kind == 5:
            parts = [(UP | draw.choice((0, LEFT, RIGHT)), draw.randint(3, 9))]
        elif kind == 6:
            parts = [(stick, draw.randint(3, 5)) for stick in (RIGHT, 0, RIGHT)]
        else:
            parts = [(draw.choice((LEFT, RIGHT)), draw.randint(10, 40))]
        for pad, frames in [*parts, (0, draw.randint(4, 30))]:
            yield from [pad] * frames


def one_round(game: Game, seed: int, cpu: int) -> Rows:
    game.reset(Setup(seed, (SeatSetup(cpu), SeatSetup(3))))
    rows, person = [game.advance((0, 0), 600)[-1]], hands(random.Random(seed))
    while rows[-1]["phase"] == Phase.FIGHT:
        pad = next(person)
        rows.append(game.advance((mirrored(pad) if rows[-1]["side"][0] else pad, 0), 1)[0])
    return np.array(rows[1:])


def kind_of(move: int) -> str:
    if move >= FIRST_ATTACK:
        return "specials" if move >= FIRST_SPECIAL else "normals"
    dashes = move in (Move.DASH_FORWARD, Move.DASH_BACK)
    return "jumps" if move == Move.TAKE_OFF else "dashes" if dashes else ""


def kept(game: Game, seed: int, rows: Rows, steps: list[int]) -> Iterator[tuple[str, bool]]:
    pads, moves = rows["pad"].tolist(), rows["move"][:, 0].tolist()
    game.reset(Setup(seed))
    game.advance((0, 0), 600)
    played = 0
    for frame in range(RUN_UP, len(rows) - LEEWAY):
        if moves[frame] == moves[frame - 1] or not (kind := kind_of(moves[frame])):
            continue
        start = (frame - RUN_UP) // PERIOD * PERIOD
        for at in range(played, start):
            game.advance(pads[at], 1)
        played, snapshot = start, game.save()
        again = [
            int(game.advance((steps[at // PERIOD], pads[at][1]), 1)["move"][0, 0])
            for at in range(start, frame + LEEWAY)
        ][-2 * LEEWAY - 1 :]
        yield kind, any(a != b == moves[frame] for a, b in pairwise(again))
        game.load(snapshot)


def each_step(rule: Callable[[list[int]], int]) -> Callable[[list[int]], list[int]]:
    return lambda pads: [rule(pads[at : at + PERIOD]) for at in range(0, len(pads), PERIOD)]


def most_held(step: list[int]) -> int:
    return Counter(step).most_common(1)[0][0]


def main() -> int:
    best = True
    with open_game("dojo") as game:
        chords = set(game.spec.attack_pads)
        rules = {
            "first frame": each_step(lambda step: step[0]),
            "most held": each_step(most_held),
            "any button": each_step(lambda s: next((p for p in s if p & ~STICK), most_held(s))),
            "Kumite's": lambda pads: step_pads(pads, PERIOD, chords),
        }
        for source, cpu in (("A model of a person's hands", 0), ("cpu:8", 8)):
            rounds = [one_round(game, seed, cpu) for seed in range(ROUNDS)]
            print(f"\n{source:28}", *(f"{kind:>14}" for kind in (*KINDS, "all")))
            shares = {}
            for name, rule in rules.items():
                results = [
                    result
                    for seed, rows in enumerate(rounds)
                    for result in kept(game, seed, rows, rule(rows["pad"][:, 0].tolist()))
                ]
                columns = [
                    [ok for its, ok in results if kind in (its, "")] for kind in (*KINDS, "")
                ]
                shares[name] = np.mean(columns[-1])
                print(f"{name:28}", *(f"{np.mean(c):6.0%} of {len(c):4}" for c in columns))
            best &= max(shares, key=shares.__getitem__) == "Kumite's"
    return int(not best)


if __name__ == "__main__":
    sys.exit(main())
