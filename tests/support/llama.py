"""A real language model behind a real server: SmolLM2-135M-Instruct on conda-forge's llama.cpp.

`python -m support.llama` sets both up, once for each machine. It needs micromamba and uv.
"""

import shutil
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from support import require
from support.images import alone
from support.playing import wait_until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _server_program():
    with alone("llama.cpp") as folder:
        if not (folder / "bin" / "llama-server").exists():
            require(shutil.which("micromamba"), "micromamba")
            create = ["micromamba", "create", "-y", "-q", "-p", folder, "-c", "conda-forge"]
            subprocess.run([*create, "llama.cpp=*=cpu*"], check=True)
    return folder / "bin" / "llama-server"


def _weights():
    with alone("smollm2-135m.gguf") as path:
        if not path.exists():
            script, unfinished = Path(__file__).with_name("to_gguf.py"), path.with_suffix(".part")
            subprocess.run(["uv", "run", "--script", script, MODEL, unfinished], check=True)
            unfinished.rename(path)
    return path


@contextmanager
def llama_server(log, key):
    """On loopback and one thread. Yields its address."""
    program, weights = _server_program(), _weights()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "-m", weights, "--host", "127.0.0.1", "--port", str(port), "--seed", "1"]
    command += ["--threads", "1", "--parallel", "1", "--ctx-size", "8192", "--api-key", key]
    command.append("--no-mmap")
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:

        def is_up():
            assert server.poll() is None, log.read_text()
            try:
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                return opener.open(f"http://127.0.0.1:{port}/health", timeout=5).read()
            except OSError:
                return False

        try:
            wait_until(is_up)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


if __name__ == "__main__":
    sys.stdout.write(f"{_server_program()}\n{_weights()}\n")
