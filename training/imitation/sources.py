"""What a clone learns from, split into matches to train on and matches to be judged on."""

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from kumite.engine.view import Layout, ViewSettings
from kumite.errors import UsageError, unknown
from kumite.replays.store import Store
from kumite.training.config import TrainingConfig
from kumite.training.imitation.dataset import FORMAT, nothing_usable, usable_episodes
from kumite.training.imitation.demonstrations import (
    DemonstrationMaker,
    Demonstrations,
    recut,
    result_of,
)
from kumite.training.imitation.episodes import TrajectoryBuilder
from kumite.training.imitation.planning import selection_of

_MOST_BYTES = 2**30  # of observations; the older matches beyond it are left out
_STRETCH = 300  # frames; a lone match is split into these
_LEAST_STEPS = 100


class _Piece(NamedTuple):
    match: object
    demonstrations: Demonstrations
    is_recut: bool = False


class Split(NamedTuple):
    training: Demonstrations
    held_out: Demonstrations
    matches: int


def split_for(config: TrainingConfig) -> Split:
    pieces: list[_Piece] = []
    size = 0
    for piece in _of_dataset(config) if config.clone.dataset else _of_replays(config):
        if size > _MOST_BYTES and piece.match != pieces[-1].match:
            print("The older matches do not fit in 1 GB, and are left out")
            break
        pieces.append(piece)
        size += piece.demonstrations.size
    matches = len({piece.match for piece in pieces})
    if (steps := sum(len(p.demonstrations) for p in pieces if not p.is_recut)) < _LEAST_STEPS:
        raise UsageError(f"{steps} steps of play are too few to learn from. Play a whole match.")
    if matches == 1:
        pieces = [stretch for piece in pieces for stretch in _stretches(piece)]
    groups = list(dict.fromkeys(piece.match for piece in pieces if not piece.is_recut))
    count = min(max(round(len(groups) * config.clone.held_out), 1), len(groups) - 1)
    held = random.Random(config.seed).sample(groups, count) or groups
    training = [p.demonstrations for p in pieces if p.match not in held or not count]
    held_out = [p.demonstrations for p in pieces if p.match in held and not p.is_recut]
    return Split(Demonstrations.joined(training), Demonstrations.joined(held_out), matches)


def _stretches(piece: _Piece) -> Iterator[_Piece]:
    numbers = piece.demonstrations.frames // _STRETCH
    for number in np.unique(numbers).tolist():
        yield _Piece(number, piece.demonstrations[numbers == number], piece.is_recut)


def _of_replays(config: TrainingConfig) -> Iterator[_Piece]:
    maker, selection, found = DemonstrationMaker(config), selection_of(config), False
    layout, left_out = Layout(maker.inputs.spec, maker.inputs.view, 0), dict[int, str]()
    with Store() as store, TrajectoryBuilder(maker.inputs.view) as builder:
        parts = selection.parts(store, left_out=left_out)
        for part, episodes in usable_episodes(parts, builder, layout, left_out):
            found, match = True, part.replay.record.id
            yield from (_Piece(match, maker.of_trajectory(part, each)) for each in episodes)
            for episode in recut(builder, part):
                yield _Piece(match, maker.of_trajectory(part, episode), is_recut=True)
    for match, why in left_out.items():
        print(f"Left out replay {match}: {why}")
    if not found:
        raise nothing_usable(selection, left_out)


def _of_dataset(config: TrainingConfig) -> Iterator[_Piece]:
    maker, dataset = DemonstrationMaker(config), _opened(config)
    facts = list(dataset.storage.get_episode_metadata(dataset.episode_indices))
    for episode, told in zip(dataset, facts, strict=True):
        options = told["options"]
        result = result_of(options["won"], episode.terminations[-1])
        steps = episode.observations, episode.actions, episode.rewards, episode.infos["frame"]
        yield _Piece(options["uid"], maker.of(*steps, result))


def _opened(config: TrainingConfig) -> Any:
    import minari

    name = config.clone.dataset
    if name not in (known := minari.list_local_datasets()):
        raise unknown("dataset", name, known)
    dataset = minari.load_dataset(name)
    if not (ours := dataset.storage.metadata.get("kumite")):
        raise UsageError(f"{name} is not one of Kumite's. Make one with `kumite replay dataset`.")
    if ours["format"] > FORMAT:
        raise UsageError(f"{name} comes from a newer Kumite. Upgrade Kumite.")
    its = ViewSettings.from_json(ours["view"]).to_json() | {"game": ours["game"]}
    wanted = config.view_settings.to_json() | {"game": config.game}
    if differences := [f"{key} = {its[key]!r}" for key in its if its[key] != wanted[key]]:
        raise UsageError(
            f"{name} was made with {', '.join(differences)}. Say the same in the config, "
            "or write the dataset again."
        )
    return dataset
