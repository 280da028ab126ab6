"""A real `kumite hub serve` on loopback, and entries to send it."""

import io
import json
import os
import re
import subprocess
import tarfile
import zipfile
from contextlib import closing
from hashlib import sha256

import pytest
import requests
import tomlkit

from kumite.hub.architecture import own_architecture
from kumite.hub.client.connection import Hub
from kumite.hub.registry import Registry
from kumite.replays.store import Store
from kumite.system.containers.daemon import docker_client
from kumite.system.extras import missing_extra
from support import require
from support.images import use_images
from support.playing import KUMITE, wait_until

# It is knocked out soon, which keeps a match short.
WALKER = """import random
from kumite import forward, report
print("{secret}")

def act(observation):
    report("{secret}")
    return forward(observation), random.choice(["HK", "HP"])
"""
PATIENT = {"timeout": 120, "start_timeout": 280, "requests_per_minute": 100_000}


class Server:
    def __init__(self, folder, *options, **keys):
        require(not missing_extra("hub", "A hub"), "The hub extra")
        folder.mkdir(exist_ok=True)
        self.home, self.file, self._output = folder / "hôme", folder / "hub.toml", folder / "out"
        self.set(**keys)
        self._options, self.port, self._process = options, 0, None
        with pytest.MonkeyPatch.context() as patch:
            use_images(patch)
            patch.setenv("KUMITE_HOME", str(self.home))
            self.registry, self.variables = Registry(), dict(os.environ)

    def set(self, **keys):
        self.file.write_text(tomlkit.dumps(PATIENT | keys), encoding="utf-8")

    def start(self, **variables):
        command = [*KUMITE, "hub", "serve", self.file, "--port", str(self.port), *self._options]
        with self._output.open("w") as output:
            self._process = subprocess.Popen(
                command, stdout=output, stderr=output, env=self.variables | variables
            )
        wait_until(lambda: " is at " in self.said or self._process.poll() is not None)
        found = re.search(r"is at (\S+:(\d+))", self.said)
        assert found, self.said
        self.address, self.port, self.pid = found[1], int(found[2]), self._process.pid
        return self

    @property
    def said(self):
        return self._output.read_text(encoding="utf-8")

    def kill(self):
        self._process.kill()
        self._process.wait()

    def stop(self):
        self._process.terminate()
        try:
            return self._process.wait(60)
        finally:
            self.kill()

    def entrant(self, name):
        return Hub(self.address, token=self.registry.new_token(name))

    def call(self, route, token=None, method="GET", **options):
        headers = options.pop("headers", {}) | (
            {"Authorization": f"Bearer {token}"} if token else {}
        )
        with requests.Session() as session:
            session.trust_env = False
            address = self.address + (route if route.startswith("/") else f"/api/v1/{route}")
            return session.request(method, address, headers=headers, timeout=280, **options)

    def post(self, token, data):
        return self.call("entries", token, "POST", data=data)

    def wait_for(self, entry_id, *states, seconds=280):
        def reached():
            assert self._process.poll() is None, self.said
            (entry,) = (each for each in self.registry.entries() if each.id == entry_id)
            assert entry.state != "rejected" or "rejected" in states, self.registry.log(entry_id)
            return entry if entry.state in states else None

        return wait_until(reached, seconds)

    def rows(self, query):
        with Store(self.registry.files.store_path) as store, store.file.reading() as database:
            return database.execute(query).fetchall()

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()
        with closing(docker_client()) as client:
            for image in client.api.images(f"kumite-hub-{self.registry.files.uid}"):
                for name in image["RepoTags"]:
                    if name.startswith(f"kumite-hub-{self.registry.files.uid}:"):
                        client.api.remove_image(name, noprune=True)


def packed(files=None, **keys):
    """The bytes of an exported agent, with whatever is asked for in it."""
    files = {"agent.py": WALKER.format(secret="")} if files is None else files
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in ({"agent.toml": tomlkit.dumps(keys)} | files).items():
            archive.writestr(name, content)
    return data.getvalue()


def tar_of(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def image_archive(files, tags=(), compress=bytes, digest="", architecture=""):
    """As `docker save` writes an image of one layer."""
    layer = tar_of(files)
    config = {
        "architecture": architecture or own_architecture(),
        "os": "linux",
        "config": {"Entrypoint": ["/run-me"]},
        "rootfs": {"type": "layers", "diff_ids": [digest or f"sha256:{sha256(layer).hexdigest()}"]},
    }
    listed = [{"Config": "c.json", "RepoTags": list(tags), "Layers": ["l.tar"]}]
    texts = {"manifest.json": json.dumps(listed).encode(), "c.json": json.dumps(config).encode()}
    return tar_of(texts | {"l.tar": compress(layer)})
