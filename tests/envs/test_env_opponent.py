import pytest

import kumite
from kumite.agents.controllers.image import ImageAgent
from kumite.envs.sessions import opponent
from kumite.errors import AgentError


@pytest.mark.slow
def test_an_image_that_never_connects_is_an_error_and_no_idle_opponent(monkeypatch):
    def run_and_stay_silent(image, port):
        image._running, image._files, image._image = True, [], {"Id": "sha256:0"}

    monkeypatch.setattr(ImageAgent, "_start", run_and_stay_silent)
    monkeypatch.setattr(opponent, "START_TIMEOUT", 0.05)
    settings = kumite.EnvironmentSettings(opponent="docker:silent", pixels=False)
    with kumite.make("dojo", settings) as env, pytest.raises(AgentError, match="did not connect"):
        env.reset()
        env.step((0, 0))
