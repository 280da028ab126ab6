"""How long Dojo takes to draw a frame, beside resizing a native frame with OpenCV.

Run `python benchmarks/drawing.py`. Times are CPU time, over the rows of real matches.
"""

import time
from collections.abc import Callable
from functools import partial

import cv2
import numba
import numpy as np

from kumite.engine.game import NATIVE, FrameShape, Picture
from kumite.engine.pad import NEUTRAL
from kumite.engine.rows import Phase, Row, Rows
from kumite.engine.setup import SeatSetup, Setup
from kumite.games.dojo.game import Dojo
from kumite.games.dojo.picture import Art, art_for, draw, paint
from kumite.games.dojo.sound import sound_of
from kumite.system.compiled import Record

SHAPES = (FrameShape(84, 84, True), FrameShape(128, 128, True), FrameShape(128, 128), NATIVE)


def fight_rows() -> Rows:
    """Rows of many matches in no order, as a vector environment meets them."""
    game, parts = Dojo(), []
    for seed in range(24):
        game.reset(Setup(seed, (SeatSetup(cpu=6, outfits=2), SeatSetup(cpu=6, outfits=2))))
        while len(rows := game.advance(NEUTRAL, 4096)):
            parts.append(rows[rows["phase"] == Phase.FIGHT])
    return np.random.default_rng(0).choice(np.concatenate(parts), 2000, replace=False)


@numba.njit
def paint_all(art: Art, rows: Record, out: Picture) -> None:
    for row in rows:
        paint(art, row, out)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The best of several runs."""
    spent = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        spent.append(time.process_time() - start)
    return min(spent)


def resized(row: Row, shape: FrameShape) -> object:
    picture = cv2.cvtColor(draw(row), cv2.COLOR_RGB2GRAY) if shape.grey else draw(row)
    size = art_for(shape).width, art_for(shape).height
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def each(work: Callable[[Row, FrameShape], object], rows: list[Row], shape: FrameShape) -> None:
    for row in rows:
        work(row, shape)


def main() -> None:
    cv2.setNumThreads(0)
    rows = fight_rows()
    listed = list(rows)
    print(f"load the art        {seconds(lambda: art_for(NATIVE)) * 1e3:7.0f} ms")
    print(
        f"first frame         {seconds(lambda: draw(rows[0])) * 1e3:7.0f} ms (with any compiling)"
    )
    print("microseconds a frame    compiled      draw    resized   resized/draw")
    for shape in SHAPES:
        out = draw(rows[0], shape)
        inside = seconds(partial(paint_all, art_for(shape), rows, out), 8) / len(rows)
        outside = seconds(partial(each, draw, listed, shape), 8) / len(rows)
        peer = seconds(partial(each, resized, listed[:200], shape), 3) / 200
        times = "".join(f"{spent * 1e6:11.1f}" for spent in (inside, outside, peer))
        print(f"{out.shape!s:20}{times}{peer / outside:14.1f}x")
    print(f"sound of one row    {seconds(lambda: sound_of(rows[:1]), 200) * 1e6:7.0f} microseconds")


if __name__ == "__main__":
    main()
