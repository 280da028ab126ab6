"""A kind of agent is added as docs/architecture.md says."""

import re
import textwrap
from pathlib import Path

import numpy as np

from kumite.agents.controller import Policy
from kumite.agents.controllers.base import UserAgent
from kumite.agents.files.manifest import Manifest
from kumite.agents.files.source import AgentSource
from kumite.agents.kinds import KINDS_BY_SUFFIX
from kumite.agents.seat.driver import SeatDriver, SeatLimits
from kumite.engine.registry import find_game
from kumite.engine.view import ViewSettings


def test_the_controller_in_the_guide_gets_a_version_from_its_file(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")
    names = {"UserAgent": UserAgent, "Policy": Policy, "ViewSettings": ViewSettings, "np": np}
    exec(textwrap.dedent(re.search(r"```python\n(.*?) +```", page, re.DOTALL)[1]), names)
    monkeypatch.setitem(KINDS_BY_SUFFIX, ".npz", "sb3")
    path, versions = tmp_path / "line.npz", set()
    for weight in (1, 2):
        np.savez(path, weights=[weight])
        controller = names["LinearPolicy"](
            AgentSource("line", str(path), Manifest(model=str(path)))
        )
        driver = SeatDriver(controller, 0, SeatLimits())
        driver.launch(find_game("dojo").spec, 0)
        driver.wait_until_loaded()
        versions.add(controller.version)
    assert len(versions) == 2 and all(versions)
