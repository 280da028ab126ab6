"""Films the README's fight in the real window: `uv run python tools/screenshot.py`.

It plays a seeded match, and keeps the seconds around its longest early combo as a GIF, and the
moment of that combo's last blow as a screenshot.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageQt
from PySide6.QtCore import QEventLoop

from kumite.gui.app import application
from kumite.gui.window import MainWindow
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner

IMAGES = Path(__file__).parents[1] / "docs" / "images"
_EARLIEST, _LATEST = 500, 2000  # frames; by the first, the input history has filled
_SPARK_FRAMES = 3
_BEFORE, _AFTER, _EVERY = 210, 60, 3  # frames of the film
_FILM_BOX = (97, 24, 1280, 666)  # the fight and its overlays
_FILM_SIZE = (788, 428)


def best_frame(window, request):
    store = window.context.store()
    rows = store.replay(Runner(request, store=store).run().id).rows[_EARLIEST:_LATEST]
    landed = (np.diff(rows["health"], axis=0) < 0).any(axis=1)
    in_view = (rows["y"][1:] < 40).all(axis=1) & (rows["health"][1:] > 20).all(axis=1)
    score = landed * in_view * (1 + rows["combo"][1:].max(axis=1))
    return _EARLIEST + 1 + int(score.argmax()) + _SPARK_FRAMES


def pictures_of(window, request, frames):
    play, loop, pictures = window.open_page("Play"), QEventLoop(), {}
    fight = play.fight

    def arrive(scene):
        if scene.frame in frames:
            pictures[scene.frame] = ImageQt.fromqpixmap(window.grab()).convert("RGB")
        if scene.frame < frames[-1]:
            fight.step()
        else:
            loop.quit()

    fight.feed.arrived.connect(arrive)
    fight.ended.connect(loop.quit)
    play.start(request)
    fight.pause()
    loop.exec()
    if len(pictures) < len(frames):
        raise SystemExit(f"The match ended early. {fight.banner.text()}")
    return pictures


def save_film(pictures, path):
    """One palette and no dithering, so that what stands still costs no bytes."""
    small = [picture.resize(_FILM_SIZE, Image.Resampling.BOX, _FILM_BOX) for picture in pictures]
    palette = Image.fromarray(np.concatenate(small[::10])).quantize(
        255, Image.Quantize.MAXCOVERAGE, 3
    )
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in small)
    first.save(path, save_all=True, append_images=rest, duration=1000 * _EVERY // 60, loop=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=IMAGES)
    parser.add_argument("--seed", type=int, default=4)
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["SDL_AUDIODRIVER"] = "dummy"
    request = MatchRequest(("rival-ren", "rival-suzu"), seed=arguments.seed)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KUMITE_HOME"] = folder
        application()
        window = MainWindow()
        window.resize(1280, 720)
        window.show()
        best = best_frame(window, request)
        pictures = pictures_of(window, request, range(best - _BEFORE, best + _AFTER, _EVERY))
        window.close()
    pictures[best].save(arguments.folder / "screenshot.png")
    save_film(pictures.values(), arguments.folder / "fight.gif")


if __name__ == "__main__":
    main()
