from unittest.mock import Mock

import pytest

import kumite
from kumite.agents.controllers.image import ImageAgent
from kumite.agents.seat.driver import SeatLimits
from kumite.envs.sessions import opponent
from kumite.errors import AgentError


def test_an_image_that_never_connects_is_an_error_and_no_idle_opponent(monkeypatch):
    def run_and_stay_silent(image, port):
        image._container, image._files, image._image = Mock(), [], {"Id": "sha256:0"}

    monkeypatch.setattr(ImageAgent, "_start", run_and_stay_silent)
    monkeypatch.setattr(opponent, "_LIMITS", SeatLimits(timeout=60, start_timeout=0.05))
    settings = kumite.EnvironmentSettings(opponent="docker:silent", pixels=False)
    with kumite.make("dojo", settings) as env, pytest.raises(AgentError, match="did not connect"):
        env.reset()
        env.step((0, 0))
