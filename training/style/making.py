"""Turns a picture into a style model on disk, with a preview beside it."""

import os
from pathlib import Path

import numpy as np

from kumite.engine.style import Style
from kumite.errors import UsageError
from kumite.system.files import replacing
from kumite.system.progress import Progress, no_progress
from kumite.training.style.learning import learn
from kumite.training.style.network import as_onnx
from kumite.training.style.pictures import game_frames, read_style_picture, write_picture


def make_style(
    picture: Path,
    model: Path,
    game: str,
    steps: int,
    strength: float,
    seed: int,
    progress: Progress = no_progress,
) -> tuple[Path, Path]:
    """Returns the paths of the model and the preview. No file is overwritten."""
    if not 0.01 <= strength <= 100:
        raise UsageError(f"The strength must be from 0.01 to 100, not {strength}.")
    if model.is_dir():
        model = model / picture.stem
    if model.suffix.casefold() != ".onnx":
        model = model.with_name(f"{model.name}.onnx")
    preview = model.with_suffix(".preview.png")
    if taken := [path for path in (model, preview) if os.path.lexists(path)]:
        raise UsageError(f"{taken[0]} is there already. Choose another name, or remove it.")
    style = read_style_picture(picture)
    with replacing(model) as draft:  # a folder that cannot be written is found before the work
        frames = game_frames(game, seed)
        draft.write_bytes(as_onnx(learn(style, frames, steps, strength, seed, progress)))
    with replacing(preview) as draft:
        paint, shown = Style(model), frames[5 :: len(frames) // 3]
        write_picture(draft, np.vstack([np.hstack([each, paint(each)]) for each in shown]))
    return model, preview
