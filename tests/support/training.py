"""Short real training runs, in the test's own process."""

from kumite.system.extras import missing_extra
from kumite.training import worker
from kumite.training.config import TrainingConfig
from kumite.training.runs import RunState, create_run
from support import require

SMALL = {"network": {"hidden": [32]}, "ppo": {"envs": 16, "rollout": 16}, "steps": 512}


def require_training():
    require(not missing_extra("train", "This"), "The train extra")


def small_config(**keys):
    return TrainingConfig.checked({"name": "pupil", **SMALL, **keys})


def trained(ending=RunState.FINISHED, **keys):
    run = create_run(small_config(**keys))
    worker.main(run.folder)
    assert run.state() is ending, run.problem()
    return run
