"""The pictures that a style is learned from: the user's own, and frames of the game."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import Picture
from kumite.engine.registry import open_game
from kumite.engine.rows import Phase
from kumite.engine.setup import Setup
from kumite.errors import UsageError

# About as many pixels as a game has, so that a brush stroke keeps its size relative to the whole.
_AREA = 400**2
_SHORTEST_SIDE = 96
_MATCHES, _FRAMES_OF_EACH, _PADS_BETWEEN = 12, 8, 10


def read_style_picture(path: Path) -> Picture:
    try:
        content = np.frombuffer(path.read_bytes(), np.uint8)  # OpenCV cannot open every path
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        picture = _decoded(content)
    except cv2.error:
        picture = None
    if picture is None:
        raise UsageError(f"{path} is not a picture that Kumite reads. Save it as PNG or JPEG.")
    height, width = picture.shape[:2]
    scale = max(min((_AREA / height / width) ** 0.5, 1), _SHORTEST_SIDE / min(height, width))
    longest = round(_AREA / _SHORTEST_SIDE / scale) + 1  # of a thin strip, a part is enough
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_NEAREST
    picture = cv2.resize(picture[:longest, :longest], None, None, scale, scale, method)
    return np.ascontiguousarray(picture[..., ::-1], np.uint8)


def _decoded(content: NDArray[np.uint8]) -> NDArray[Any] | None:
    """Decodes a picture. What is transparent becomes white."""
    picture = cv2.imdecode(content, cv2.IMREAD_COLOR)
    whole: Any = cv2.imdecode(content, cv2.IMREAD_UNCHANGED)
    if picture is None or whole is None or whole.shape != (*picture.shape[:2], 4):
        return picture
    cover = whole[..., 3:] / np.float32(np.iinfo(whole.dtype).max if whole.dtype.kind == "u" else 1)
    return np.asarray(picture * cover + 255 * (1 - cover), np.uint8)


def game_frames(game_id: str, seed: int) -> list[Picture]:
    """Takes frames from several short matches of random play, to see many stages and fighters."""
    rng, frames = np.random.default_rng(seed), []
    with open_game(game_id) as game:
        spec = game.spec
        for _ in range(_MATCHES):
            game.reset(Setup(seed=int(rng.integers(2**31 - 1))))
            for _ in range(_FRAMES_OF_EACH):
                for _ in range(_PADS_BETWEEN):
                    moves, attacks = rng.integers((9, len(spec.attacks)), size=(2, 2)).T.tolist()
                    first, second = map(spec.pad_of, moves, attacks)
                    if game.state()["phase"] != Phase.OVER:
                        game.advance((first, second), 10)
                frames.append(game.picture().copy())
    return frames


def write_picture(path: Path, picture: Picture) -> None:
    path.write_bytes(cv2.imencode(".png", picture[..., ::-1])[1].tobytes())
