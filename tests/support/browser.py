"""Headless Chromium, driven over its DevTools pipe. It can resolve no host name."""

import base64
import json
import os
import shutil
import subprocess
from contextlib import contextmanager

from support import require
from support.playing import wait_until

_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # it has none to offer to root, as whom CI runs
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-dev-shm-usage",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-gpu",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-first-run",
    "--no-pings",
    "--no-proxy-server",
)


class Browser:
    """`events` holds all that the page has reported: requests, errors and dialogs."""

    def __init__(self, profile):
        chromium = shutil.which("chromium")
        require(chromium, "Chromium")
        # It reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium]
        self._process = subprocess.Popen(
            [*command, *_FLAGS, f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.events, self._unread, self._calls, self._session = [], b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Log", "Network", "Runtime"):
            self.call(f"{domain}.enable")
        self.resize(1280, 720)

    def call(self, method, **parameters):
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != self._calls:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            data = os.read(self._process.stdout.fileno(), 1 << 20)
            assert data, "Chromium has stopped"
            self._unread += data
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        assert message.get("method") != "Page.javascriptDialogOpening", message
        if "method" in message:
            self.events.append(message)
        return message

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, path):
        self.visit(path.as_uri())

    def visit(self, address):
        with self._new_page():
            self.call("Page.navigate", url=address)

    def follow(self, selector):
        """Clicks a link to another page."""
        with self._new_page():
            self.value(f"setTimeout(() => document.querySelector({json.dumps(selector)}).click())")

    @contextmanager
    def _new_page(self):
        """Waits until it has loaded. Chromium fails a call that comes between two pages."""
        start = len(self.events)
        yield
        for method in ("Page.frameNavigated", "Page.loadEventFired"):
            while method not in (methods := [event["method"] for event in self.events[start:]]):
                self._receive()
            start += methods.index(method)

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)[
            "result"
        ].get("value")

    def wait_for(self, expression):
        return wait_until(lambda: self.value(expression))

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def reported(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self._process:  # it quits when its pipe closes
            self._process.stdin.close()
            try:
                self._process.wait(20)
            finally:
                self._process.kill()
