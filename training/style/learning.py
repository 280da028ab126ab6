"""Trains a style network. A style is the spread of small patches in a picture, at several scales.

Two spreads are compared by their sliced Wasserstein distance: project the patches on random
directions, sort, and subtract (after Elnekave and Weiss, "Generating natural images with direct
patch distributions matching", 2022). That needs no pretrained network.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from kumite.engine.game import Picture
from kumite.system.progress import Progress
from kumite.training.style.network import StyleNetwork

_BATCH, _CROP = 4, 80
_SCALES, _PATCH, _PATCHES, _DIRECTIONS = 3, 7, 512, 64
_KEPT_PATCHES = 16_384
_RATE = 4e-3
_CONTENT, _STROKES = 0.12, 2
_WINDOW = 7


def learn(
    style: Picture,
    frames: Sequence[Picture],
    steps: int,
    strength: float,
    seed: int,
    progress: Progress,
) -> StyleNetwork:
    torch.manual_seed(seed)
    rng, network = np.random.default_rng(seed), StyleNetwork(style)
    optimizer = torch.optim.Adam(network.parameters(), _RATE, betas=(0.9, 0.99))
    wanted = [_patches(each, _KEPT_PATCHES) for each in _pyramid(_tensor([style]))]
    for step in range(steps):
        rate_scale = min((step + 1) / 20, 1) * (0.51 + 0.49 * math.cos(math.pi * step / steps))
        optimizer.param_groups[0]["lr"] = _RATE * rate_scale
        content = _tensor(_crops(frames, rng))
        painted = _pyramid(network(content))
        style_loss: Any = sum(map(_distance, painted, wanted))
        content_loss: Any = sum(map(_lost_structure, painted, _pyramid(content)))
        optimizer.zero_grad()
        (style_loss + _CONTENT / strength * content_loss).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        progress("Learning the style", (step + 1) / steps)
    network.eval()
    return network


def _crops(frames: Sequence[Picture], rng: np.random.Generator) -> list[Picture]:
    height, width = (min(side // 4 * 4, _CROP) for side in frames[0].shape[:2])
    crops = []
    for frame in (frames[index] for index in rng.integers(len(frames), size=_BATCH)):
        top, left = rng.integers((frame.shape[0] - height + 1, frame.shape[1] - width + 1))
        crops.append(frame[top : top + height, left : left + width])
    return crops


def _tensor(pictures: Sequence[Picture]) -> Any:
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2) / 127.5 - 1


def _pyramid(pictures: Any) -> list[Any]:
    levels = [pictures]
    for _ in range(_SCALES - 1):
        levels.append(functional.avg_pool2d(levels[-1], 2))
    return levels


def _patches(pictures: Any, count: int) -> Any:
    """Draws patches at random, and returns one in each row."""
    batch, _, height, width = pictures.shape
    places = torch.arange(batch * height * width).view(batch, height, width)
    corners = places[:, : height - _PATCH + 1, : width - _PATCH + 1].flatten()
    corners = corners[torch.randint(len(corners), (count,))]
    pixels = pictures.permute(0, 2, 3, 1).reshape(-1, 3)
    chosen = corners[:, None] + places[0, :_PATCH, :_PATCH].flatten()
    return pixels.index_select(0, chosen.flatten()).view(len(corners), -1)


def _distance(pictures: Any, wanted: Any) -> Any:
    # Half of the directions are blind to a patch's mean colour, which would outweigh every stroke.
    directions = torch.randn(_DIRECTIONS, _PATCH**2, 3)
    directions[::2] = _STROKES * (directions[::2] - directions[::2].mean(1, keepdim=True))
    directions = directions.flatten(1) / wanted.shape[1] ** 0.5
    own = directions @ _patches(pictures, _PATCHES).T
    other = directions @ wanted[torch.randint(len(wanted), (_PATCHES,))].T
    # NumPy sorts several times faster than torch does on a CPU.
    order = torch.from_numpy(own.detach().numpy().argsort())
    return (own.gather(1, order) - torch.from_numpy(np.sort(other.numpy()))).abs().mean()


def _lost_structure(painted: Any, content: Any) -> Any:
    """Returns one less the local correlation of brightness, where the game has any detail.

    It asks for edges in the right places, and leaves colour and flat areas to the style.
    """
    ours, theirs = painted.mean(1, keepdim=True), content.mean(1, keepdim=True)
    moments = torch.cat([ours, theirs, ours * ours, theirs * theirs, ours * theirs], 1)
    our_mean, their_mean, *products = functional.avg_pool2d(moments, _WINDOW, 3).unbind(1)
    our_spread, their_spread = products[0] - our_mean**2, products[1] - their_mean**2
    shared = products[2] - our_mean * their_mean
    correlation = shared / ((our_spread + 1e-3) * (their_spread + 1e-3)).sqrt()
    detail = their_spread.detach().clamp(min=0).sqrt() + 1e-6
    return ((1 - correlation) * detail).sum() / detail.sum()
