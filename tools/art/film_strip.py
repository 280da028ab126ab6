"""The best combo that the CPU lands in a few real matches, frame by frame.

Run `python -m tools.art.film_strip FILE.png`.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from kumite.engine.game import Picture
from kumite.engine.pad import NEUTRAL
from kumite.engine.rows import Rows
from kumite.engine.setup import SeatSetup, Setup
from kumite.games.dojo.game import Dojo
from kumite.games.dojo.picture import draw

_COLUMNS, _LINES = 4, 4
_LEAD_IN, _LEAD_OUT = 10, 45


def cpu_match(seed: int) -> Rows:
    with Dojo() as game:
        game.reset(Setup(seed, (SeatSetup(cpu=8), SeatSetup(cpu=8))))
        parts = []
        while len(rows := game.advance(NEUTRAL, 4096)):
            parts.append(rows)
    return np.concatenate(parts)


def film_strip(rows: Rows) -> Picture:
    hits = rows["combo"].max(axis=1)
    last = int(hits.argmax())
    first = int(np.flatnonzero(hits[:last] == 0)[-1])
    moments = np.linspace(first - _LEAD_IN, last + _LEAD_OUT, _COLUMNS * _LINES).astype(int)
    frames = np.array([draw(row) for row in rows[moments]])
    return np.vstack([np.hstack(list(line)) for line in np.split(frames, _LINES)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="of the first of five matches")
    arguments = parser.parse_args()
    matches = (cpu_match(arguments.seed + match) for match in range(5))
    best = max(matches, key=lambda rows: int(rows["combo"].max()))
    Image.fromarray(film_strip(best)).save(arguments.file, optimize=True)


if __name__ == "__main__":
    main()
