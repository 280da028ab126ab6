"""How long a style takes to learn and to paint, beside OpenCV's own painterly filter.

Run `python benchmarks/style.py PICTURE [FOLDER]`, where the folder keeps the model.
Times are CPU time, on one thread.
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import torch

from kumite.engine.style import Style
from kumite.training.style.making import make_style
from kumite.training.style.pictures import game_frames


def milliseconds(paint, frames) -> float:
    started = time.process_time()
    for frame in frames:
        paint(frame)
    return 1000 * (time.process_time() - started) / len(frames)


def main() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    frames = game_frames("dojo", 1)[::8]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[2] if sys.argv[2:] else scratch)
        started = time.process_time()
        model, _ = make_style(Path(sys.argv[1]), folder, "dojo", 1000, 1, 0)
        print(f"1,000 steps: {time.process_time() - started:.0f} s, {model.stat().st_size:,} bytes")
        style = Style(model)
    for shown in (frames, [cv2.resize(frame, (128, 128)) for frame in frames]):
        ours, theirs = milliseconds(style, shown), milliseconds(cv2.stylization, shown)
        print(f"{shown[0].shape}: {ours:.1f} ms, and cv2.stylization {theirs:.1f} ms")


if __name__ == "__main__":
    main()
