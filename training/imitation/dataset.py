"""Writes chosen replays as a Minari dataset, where `minari.load_dataset` looks for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from kumite._gymnasium import ENTRY_POINT, gymnasium_id
from kumite.engine.view import Layout, ViewSettings
from kumite.errors import KumiteError, UsageError
from kumite.replays.store import Store
from kumite.system.extras import require_extra
from kumite.system.files import replace_durably
from kumite.system.progress import Progress, as_stage, no_progress
from kumite.system.scratch import scratch_folder
from kumite.system.words import counted
from kumite.training.config import TrainingConfig
from kumite.training.imitation.choosing import ReplaySelection, SeatPlay
from kumite.training.imitation.episodes import Trajectory, TrajectoryBuilder

FORMAT = 1  # of the table `kumite` in a dataset's metadata
NAMESPACE = "kumite"
STATE_VIEW = TrainingConfig().view_settings
PIXELS = {"frame_shape": (84, 84, 1)}

_NAME = re.compile(r"\w[-\w]{0,63}")


@dataclass
class WrittenDataset:
    id: str = ""
    folder: Path = Path()
    episodes: int = 0
    steps: int = 0
    replays: list[int] = field(default_factory=list)
    left_out: dict[int, str] = field(default_factory=dict)  # why, by replay

    @property
    def message(self) -> str:
        source = counted(len(self.replays), "replay")
        return f"Wrote {self.id}: {self.steps:,} steps from {source}."


def write_dataset(
    store: Store,
    name: str,
    selection: ReplaySelection,
    settings: ViewSettings,
    progress: Progress = no_progress,
) -> WrittenDataset:
    """Never replaces a dataset: a name that is in use gets its next version."""
    require_extra("train", "A dataset")
    if not _NAME.fullmatch(name):
        raise UsageError(f"A dataset's name has up to 64 letters, digits, - and _, not {name!r}.")
    from minari.storage import get_dataset_path

    try:
        datasets = get_dataset_path(NAMESPACE)
        datasets.mkdir(exist_ok=True)
        with scratch_folder(datasets) as draft:  # Minari lists no hidden folder
            writing = as_stage(progress, f"Writing {name}")
            storage, written = _fill(draft / "dataset", store, selection, settings, writing)
            versions = (datasets / f"{name}-v{version}" for version in count())
            written.folder = next(folder for folder in versions if not folder.exists())
            written.id = f"{NAMESPACE}/{written.folder.name}"
            storage.update_metadata({"dataset_id": written.id})
            replace_durably(draft / "dataset", written.folder)
    except OSError as error:
        raise KumiteError(
            f"Cannot write the dataset: {error}. Set MINARI_DATASETS_PATH to a folder that has "
            "room, and that you may write to."
        ) from error
    return written


def usable_episodes(
    parts: Iterator[SeatPlay], builder: TrajectoryBuilder, like: Layout, left_out: dict[int, str]
) -> Iterator[tuple[SeatPlay, list[Trajectory]]]:
    """One replay that cannot be shown, or is of other rules, does not spoil the rest."""
    from kumite.engine.view.spaces import observation_space

    space = observation_space(like.entries)
    for part in parts:
        spec = part.replay.header.spec
        try:
            layout = Layout(spec, builder.settings, part.seat)
            if (
                observation_space(layout.entries) != space
                or layout.actions.pads != like.actions.pads
            ):
                raise UsageError(f"Version {spec.version} of {spec.title} has other observations.")
            if episodes := list(builder.episodes(part)):
                yield part, episodes
        except KumiteError as error:
            left_out[part.replay.record.id or 0] = str(error)


def nothing_usable(selection: ReplaySelection, left_out: dict[int, str]) -> UsageError:
    if not left_out:
        return selection.nothing_found()
    match_id, why = next(iter(left_out.items()))
    return UsageError(f"No replay could be used. Replay {match_id}: {why}")


def _fill(
    folder: Path,
    store: Store,
    selection: ReplaySelection,
    settings: ViewSettings,
    progress: Progress,
) -> tuple[Any, WrittenDataset]:
    import minari
    from minari.dataset.minari_storage import MinariStorage

    from kumite.engine.view.spaces import action_space, observation_space

    written = WrittenDataset()
    parts = selection.parts(store, progress, written.left_out)
    if (newest := next(parts, None)) is None:
        raise nothing_usable(selection, written.left_out)
    spec = newest.replay.header.spec
    layout = Layout(spec, settings, newest.seat)
    folder.mkdir()
    storage = MinariStorage.new(
        folder / "data",
        observation_space(layout.entries),
        action_space(layout.actions),
        _env_spec(spec.id, settings),
        jpeg_encoding=False,  # a learner must get the pixels that an agent gets
    )
    with TrajectoryBuilder(settings) as builder:
        for part, episodes in usable_episodes(
            chain([newest], parts), builder, layout, written.left_out
        ):
            storage.update_episodes(_buffer(part, each, layout) for each in episodes)
            written.episodes += len(episodes)
            written.steps += sum(map(len, episodes))
            written.replays.append(part.replay.record.id or 0)
    if not written.steps:
        raise nothing_usable(selection, written.left_out)
    written.replays = sorted(set(written.replays))
    ours = {"format": FORMAT, "game": spec.id, "rules_version": spec.version}
    storage.update_metadata(
        {
            "minari_version": minari.__version__,
            "algorithm_name": selection.whose,
            "description": f"{spec.title}, as played by {selection.whose}.",
            "kumite": ours | {"view": settings.to_json()},
        }
    )
    return storage, written


def _buffer(part: SeatPlay, episode: Trajectory, layout: Layout) -> Any:
    from minari.data_collector import EpisodeBuffer

    record, actions = part.replay.record, np.array(episode.actions, np.int64)
    last = np.arange(len(episode)) == len(episode) - 1
    return EpisodeBuffer(
        seed=record.seed,
        options={"replay": record.id, "uid": record.uid, "seat": part.seat, "won": part.won},
        observations=episode.stacked(),
        actions=actions[:, 0] if layout.actions.discrete else actions,
        rewards=np.array(episode.rewards),
        terminations=last & episode.terminated,
        truncations=last & (not episode.terminated),
        infos={"frame": np.array(episode.frames)},
    )


def _env_spec(game: str, settings: ViewSettings) -> Any:
    """Serves Minari's `recover_environment`, unless `gymnasium.make` lacks one of the settings."""
    from gymnasium.envs.registration import EnvSpec

    if settings.mirror or any(settings.resize):
        return None
    words = settings.to_json()
    for name in ("format", "plain", "mirror", "resize"):
        del words[name]
    words |= {
        "game_id": game,
        "pixels": settings.frame_shape is not None,
        "frame_shape": list(settings.frame_shape or (0, 0, 0)),
        "role": None if settings.role_relative else settings.role or None,
    }
    return EnvSpec(gymnasium_id(game), ENTRY_POINT, kwargs=words)
