"""Settles what a clone learns from before its run is made. Nothing here loads torch."""

from collections import Counter
from itertools import islice

from kumite.errors import UsageError
from kumite.replays.store import Store
from kumite.training.config import TrainingConfig
from kumite.training.imitation.choosing import ReplaySelection

_MOST_REPLAYS = 500  # the newest, unless they are named


def selection_of(config: TrainingConfig) -> ReplaySelection:
    game = config.game if "game" in config.given() else ""
    return ReplaySelection(
        config.clone.player, tuple(config.clone.replays), game, config.clone.takeovers
    )


def with_replays_fixed(config: TrainingConfig) -> TrainingConfig:
    """Writes the replays, their game and the player's usual character into the config."""
    if config.clone.dataset:
        return config
    selection, replays, frames, game = selection_of(config), set(), Counter[str](), ""
    with Store() as store:
        if unused := set(selection.replays) - {record.id for record in selection.records(store)}:
            raise UsageError(
                f"clone.replays: match {min(unused)} is of another game, or holds no play by "
                f"{selection.whose}. Take it out."
            )
        for part in islice(selection.parts(store), None if selection.replays else _MOST_REPLAYS):
            record = part.replay.record
            replays.add(record.id or 0)
            frames[record.players[part.seat].character] += int(part.frames.sum())
            game = record.game
    if not replays:
        raise selection.nothing_found()
    usual = [name for name, count in frames.items() if name and count > frames.total() / 2]
    return config.changed(
        game=game,
        characters=config.given().get("characters", usual),
        clone=config.given().get("clone", {}) | {"replays": sorted(replays)},
    )
