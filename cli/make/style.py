"""`kumite style`."""

from pathlib import Path
from typing import Annotated

import typer

from kumite.cli.options import path_argument
from kumite.cli.output import progress_bar


def style(
    picture: Annotated[Path, path_argument("PICTURE", "A painting or a texture.")],
    model: Annotated[Path, path_argument("MODEL", "The .onnx file to write.")],
    *,
    game: Annotated[str, typer.Option(metavar="ID", help="Whose frames it learns on.")] = "dojo",
    steps: Annotated[int, typer.Option(min=1, metavar="N", help="More is finer.")] = 1000,
    strength: Annotated[
        float, typer.Option(metavar="X", help="Above 1, more of the picture and less of the game.")
    ] = 1.0,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, metavar="N")] = 0,
) -> None:
    """Train a model that repaints a game in the style of a picture."""
    from kumite.system.extras import require_extra

    require_extra("train", "Training a style")
    from kumite.training.style.making import make_style

    with progress_bar() as progress:
        written, preview = make_style(picture, model, game, steps, strength, seed, progress)
    print(f"Wrote {written}, and a preview: {preview}")
    print("To see a fight through it, press F9 while one is on screen.")
