"""Agents of each kind, for tests."""

import json
import textwrap
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import keyring
import numpy as np
import onnx
import tomlkit
from keyring.backend import KeyringBackend
from onnx import TensorProto, helper, numpy_helper

from kumite.system.containers.daemon import OWNER_LABEL, ROLE_LABEL, docker_client
from kumite.system.containers.owners import this_owner

PRESSER = "def act(observation):\n    return 0, 1\n"
TALLY_VIEW = {"frame_shape": False, "role_relative": True, "flatten": True}


def agent_folder(folder, code=None, **keys):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "agent.toml").write_text(tomlkit.dumps(keys), encoding="utf-8")
    if code is not None:
        (folder / "agent.py").write_text(textwrap.dedent(code).lstrip("\n"), encoding="utf-8")
    return folder


def image_agent(folder, image, code, **keys):
    """Runs `code` in an image that has Python."""
    return agent_folder(
        folder, image=image, command=["python3", "-c", textwrap.dedent(code)], **keys
    )


def linear_policy(path, weights, bias, view=TALLY_VIEW, name="observation", output="logits"):
    weights, bias = np.array(weights, np.float32), np.array(bias, np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", [name, "weights", "bias"], [output]),
            helper.make_node("ReduceSum", [name], ["value"]),
        ],
        "policy",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", len(weights)])],
        [
            helper.make_tensor_value_info(output, TensorProto.FLOAT, ["batch", len(bias)]),
            helper.make_tensor_value_info("value", TensorProto.FLOAT, [1, 1]),
        ],
        [numpy_helper.from_array(weights, "weights"), numpy_helper.from_array(bias, "bias")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    if view is not None:
        helper.set_model_props(model, {"kumite.view": json.dumps(view)})
    onnx.save(model, path)
    return path


def containers(role=None, owner=None):
    """Those of this process, or of another owner."""
    labels = [f"{OWNER_LABEL}={owner or this_owner()}", *([f"{ROLE_LABEL}={role}"] if role else [])]
    with closing(docker_client()) as client:
        return client.api.containers(all=True, filters={"label": labels})


class MemoryKeyring(KeyringBackend):
    priority = -1  # never chosen unless a test asks for it

    def __init__(self):
        super().__init__()
        self.kept = {}

    def get_password(self, service, name):
        return self.kept.get((service, name))

    def set_password(self, service, name, value):
        self.kept[service, name] = value

    def delete_password(self, service, name):
        del self.kept[service, name]


def use_memory_keyring(monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", ring := MemoryKeyring())
    return ring


@contextmanager
def file_server(files):
    """Serves bytes by path on loopback. Yields its address, and the requests that it got.

    A path with text is redirected there, and one with a list gives each answer in turn.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers.get("Authorization")))
            content = files.get(self.path)
            if isinstance(content, list):
                content = content.pop(0)
            if isinstance(content, int):
                self.send_error(content)
                return
            if isinstance(content, str):
                self.send_response(302)
                self.send_header("Location", content)
                self.end_headers()
                return
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content or "") + ("short" in self.path)))
            self.end_headers()
            self.wfile.write(content or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
            thread.join()
