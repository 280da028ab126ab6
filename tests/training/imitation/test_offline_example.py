import os
import subprocess
from pathlib import Path

import pytest
from support.imitation import wins
from support.playing import play

from kumite.training.imitation.choosing import ReplaySelection
from kumite.training.imitation.dataset import STATE_VIEW, write_dataset

EXAMPLE = Path(__file__).parents[3] / "examples" / "offline_rl.py"


@pytest.mark.slow
@pytest.mark.timeout(1800)  # the first run installs its environment
def test_offline_rl_makes_an_agent_from_a_dataset_alone(store, tmp_path):
    for seed in range(30):
        play("brawler", ("sentinel", "random")[seed % 2], store, seed=seed)
    name = write_dataset(store, "sparring", ReplaySelection("brawler"), STATE_VIEW).id
    command = ["uv", "run", EXAMPLE, name, "2000"]
    subprocess.run(command, cwd=tmp_path, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    won = wins(tmp_path / "offline.onnx", "random", 20)
    print(f"It wins {won} of 20 against random.")
    assert won >= 16
