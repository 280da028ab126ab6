"""A scripted OpenAI-compatible server on loopback, for what a real one does only on a bad day."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Raw(NamedTuple):
    status: int
    body: object = b""
    headers: dict = {}  # noqa: RUF012


class Late(NamedTuple):
    seconds: float
    text: str = "PLAN: none"
    drips: bool = False  # a byte now and then, so that the socket never times out


HANG_UP = object()


def completion(text, finish="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    return {"choices": [choice], "usage": {"total_tokens": 10}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(body | {"path": self.path, "key": self.headers["Authorization"]})
        replies = server.script[body["model"]]
        server.turns[body["model"]] += 1
        with suppress(OSError):
            self._send(replies[min(server.turns[body["model"]], len(replies)) - 1])

    def _send(self, reply):
        if isinstance(reply, Late) and reply.drips:
            self.send_response(200)
            self.end_headers()
            while not self.server.closing.wait(reply.seconds):
                self.wfile.write(b" ")
            return
        if isinstance(reply, Late):
            self.server.closing.wait(reply.seconds)
            reply = reply.text
        if reply is HANG_UP:
            return
        status, body, headers = reply if isinstance(reply, Raw) else Raw(200, completion(reply))
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def chat_server(**script):
    """Each model gives its replies in turn, and then the last one for ever."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.turns, server.requests = script, defaultdict(int), []
        server.closing = threading.Event()
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            thread.join()
