"""The engine's image from the newest Python. Every other test builds it from the oldest."""

import json
import os
import shutil
import sys
import uuid
from contextlib import closing

import pytest
from support import require
from support.images import alone, base_image, has_docker, wheels
from support.installing import ROOT, run

from kumite.system.containers import images
from kumite.system.containers.daemon import docker_client

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

NEWEST = "3.14"
BASE = f"kumite-test-base:python{NEWEST}"


@pytest.fixture
def docker():
    require(has_docker() and shutil.which("micromamba"), "Docker or micromamba")
    with closing(docker_client()) as client:
        yield client


@pytest.fixture
def newest_python(docker):
    """conda-forge's, which is put into a base image too."""
    with alone(f"python{NEWEST}") as folder:
        if not folder.exists():
            where = ("-p", folder, "-c", "conda-forge")
            run("micromamba", "create", "-y", *where, f"python={NEWEST}", "pip")
        if not images.has_image(docker, BASE):
            recipe = f"FROM {base_image()}\nCOPY python /python\nENV PATH=/python/bin:$PATH\n"
            images.build_image(docker, {"Dockerfile": recipe.encode(), "python": folder}, BASE, {})
    return folder / "bin" / f"python{NEWEST}"


def test_the_engine_builds_and_plays_the_same_match(docker, newest_python, tmp_path):
    venv, tag = tmp_path / "venv", f"kumite-test-engine:{uuid.uuid4().hex}"
    locked = ("--frozen", "--no-dev", "--no-editable", "--reinstall-package=kumite")
    environment = os.environ | {"UV_PROJECT_ENVIRONMENT": str(venv), "KUMITE_ENGINE_IMAGE": tag}
    run("uv", "sync", *locked, "--python", newest_python, cwd=ROOT, env=environment)
    pins = "from kumite.system.containers import images; print(*images.engine_requirements())"
    folder = wheels(*run(venv / "bin/python", "-c", pins).split(), python=newest_python)
    kumite = venv / "bin/kumite"
    run(kumite, "engine", "build", "--base", BASE, "--wheels", folder, env=environment)
    try:
        assert NEWEST.encode() in docker.containers.run(tag, ["python3", "-V"], remove=True)
        match = ("match", "brawler", "cpu:3", "--seed", "5", "--json")
        there = json.loads(run(kumite, *match, "--engine", "docker", env=environment))
        here = json.loads(run(sys.executable, "-m", "kumite", *match))
        assert there["ending"] in ("knockout", "time") and there["checksum"] == here["checksum"]
    finally:
        docker.api.remove_image(tag)
