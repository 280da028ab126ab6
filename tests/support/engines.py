"""Engines for tests, and ways to see what is left of them."""

import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

import psutil
import pytest

from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.diambra.service import SERVICE, EpisodeSettings, PlayerSettings
from kumite.engine.remote.launchers.choices import DOCKER
from kumite.engine.remote.launchers.connecting import start_engine
from kumite.engine.remote.launchers.engine import EngineConfig
from kumite.engine.remote.transport.link import Link
from kumite.system.containers.daemon import OWNER_LABEL, docker_client
from support.boxing import boxing_rom
from support.images import use_images

KUMITE = (sys.executable, "-m", "kumite")


@contextmanager
def engine_with_boxing(kind, folder):
    """A started engine that many tests can share, with `folder` as its home."""
    (folder / "roms").mkdir()
    shutil.copy(boxing_rom(), folder / "roms")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUMITE_HOME", str(folder))
        patch.delenv("KUMITE_EMULATOR", raising=False)
        if kind == DOCKER:
            use_images(patch)
        engine = start_engine(kind, EngineConfig("A test"))
        engine.wait_ready()
    with engine:
        yield engine


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def containers(**filters):
    """The ids of Kumite's containers, running or not. Others run Kumite too, so always filter."""
    with closing(docker_client()) as client:
        found = client.api.containers(all=True, filters={"label": OWNER_LABEL} | filters)
    return [each["Id"] for each in found]


@contextmanager
def started(*command, **options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


class RawClient(Link):
    """DIAMBRA's calls, one by one."""

    def init(self, game_id="dojo", step_ratio=6, n_players=1, shape=(0, 0, 0)):
        size = wire.FrameShape(**dict(zip("hwc", shape, strict=True)))
        settings = wire.EnvSettings(
            game_id=game_id, step_ratio=step_ratio, n_players=n_players, frame_shape=size
        )
        return self.call(f"/{SERVICE}/EnvInit", settings, wire.EnvInitResponse, 120)

    def reset(self, *players, seed=1, difficulty=3):
        """Each player is a role and its characters."""
        chosen = [PlayerSettings(role=role, characters=names) for role, *names in players]
        episode = EpisodeSettings(random_seed=seed, difficulty=difficulty, player_settings=chosen)
        return self.call(f"/{SERVICE}/Reset", episode, wire.StepResetResponse, 120)

    def step(self, *pairs):
        actions = wire.Actions(actions=[{"move": move, "attack": hit} for move, hit in pairs])
        return self.call(f"/{SERVICE}/Step", actions, wire.StepResetResponse, 120)
