"""The copy of a run's newest checkpoint that a person fights or corrects.

It keeps one path, so a rematch finds it after older checkpoints are gone, and its matches are
known by that path. Nothing here loads torch.
"""

import re
import shutil
from pathlib import Path

from kumite.agents.spec import HUMAN, AgentSpec
from kumite.engine.cpu import cpu_name
from kumite.engine.registry import find_game
from kumite.errors import UsageError
from kumite.matches.request import MatchRequest
from kumite.replays.record import MatchRecord
from kumite.replays.storage.query import MatchKind
from kumite.replays.store import Query, Store
from kumite.system.files import replacing
from kumite.training.config import SELF, TrainingConfig
from kumite.training.learners import learner_class
from kumite.training.runs import Run, RunState

_CPU_LEVEL = 3


def takes_corrections(config: TrainingConfig) -> bool:
    if config.method not in ("ppo", "clone"):
        return False
    return config.has_own_learner or "correction_weight" in learner_class(config).config_keys


def policy_to_correct(run: Run) -> Path:
    """Its stem is the name in the seat. No file may be named as one of Windows' devices is."""
    words = " ".join(re.findall(r"[-\w]+", run.name))
    return run.folder / "pupil" / f"{words} in training.onnx".strip()


def refresh_policy(run: Run) -> None:
    if (newest := run.newest_policy()) is None:
        raise UsageError(f"{run.name} has no checkpoint yet. Try again in a moment.")
    policy_to_correct(run).parent.mkdir(exist_ok=True)
    with replacing(policy_to_correct(run)) as draft:
        shutil.copyfile(newest, draft)


def fight_match(run: Run) -> MatchRequest:
    """Asks for a person's match against the run's agent, or its newest checkpoint meanwhile."""
    config, agents = run.config(), [] if run.state() is RunState.RUNNING else run.agents()
    if not agents:
        refresh_policy(run)
    players = HUMAN, agents[0].name if agents else str(policy_to_correct(run))
    return MatchRequest(players, config.game, characters=((), tuple(config.characters)))


def correction_match(run: Run) -> MatchRequest:
    """Asks for a match of the newest checkpoint, against the first of the run's opponents."""
    refresh_policy(run)
    config = run.config()
    spec, opponent = find_game(config.game).spec, config.opponents[0]
    if opponent in ("cpu", SELF):
        level = min(spec.cpu_levels, key=lambda each: abs(each - _CPU_LEVEL), default=0)
        opponent = cpu_name(level) if level else "random"
    players, characters = (str(policy_to_correct(run)), opponent), (tuple(config.characters), ())
    if AgentSpec.parse(opponent).is_cpu and 1 not in spec.cpu_seats:
        return MatchRequest(
            players[::-1], spec.id, characters=characters[::-1], watched=True, rated=False
        )
    return MatchRequest(players, spec.id, characters=characters, watched=True, rated=False)


def corrected_seats(store: Store, run: Run) -> list[tuple[MatchRecord, int]]:
    """Finds them in matches that have ended and are not deleted, even if the home has moved."""
    policy = policy_to_correct(run)
    tail = policy.parts[-3:]
    return [
        (record, seat)
        for record in store.matches(search=Query(policy.stem, kind=MatchKind.WITH_A_PERSON))
        for seat, player in enumerate(record.players)
        if record.result and record.result.taken_over[seat] and record.size
        if Path(player.source).parts[-3:] == tail
    ]
