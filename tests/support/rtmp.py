"""A real RTMP server on loopback: nginx, with a configuration, folder and port of its own."""

import shutil
import socket
import subprocess
from pathlib import Path

import av
import numpy as np

from support import require
from support.playing import wait_until

MODULE = Path("/usr/lib/nginx/modules/ngx_rtmp_module.so")
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")

_SILENT_PACKET = 50  # bytes, at most
_CONFIGURATION = """
load_module {module};
daemon off;
master_process off;
pid nginx.pid;
error_log error.log info;
events {{}}
rtmp {{
    access_log off;
    server {{
        listen 127.0.0.1:{port};
        application live {{ live on; record all; record_path {folder}; }}
    }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class RtmpServer:
    """Records what it receives under a stream key, in a new folder for each start."""

    def __init__(self, folder):
        require(NGINX and MODULE.exists(), "nginx with libnginx-mod-rtmp")
        self.port = free_port()
        self.address = f"rtmp://127.0.0.1:{self.port}/live"
        self.process = None
        self._root, self._starts = folder, 0

    def start(self):
        self._starts += 1
        self.folder = self._root / f"nginx-{self._starts}"
        self.folder.mkdir()
        text = _CONFIGURATION.format(module=MODULE, port=self.port, folder=self.folder)
        (self.folder / "nginx.conf").write_text(text)
        command = [NGINX, "-p", self.folder, "-c", "nginx.conf", "-e", "error.log"]
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        wait_until((self.folder / "nginx.pid").exists, 30)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def recording(self, key):
        return self.folder / f"{key}.flv"


class Decoded:
    """All that a test asks about a video file."""

    def __init__(self, path):
        self.times, self.key_times, self.pictures, sound = [], [], [], []
        with av.open(str(path)) as container:
            self.codecs = sorted(stream.codec_context.name for stream in container.streams)
            for frame in container.decode(*container.streams):
                if isinstance(frame, av.AudioFrame):
                    sound.append(frame.to_ndarray()[0])
                    self.sound_rate = frame.sample_rate
                    continue
                self.size = frame.width, frame.height
                self.times.append(frame.time)
                self.key_times += [frame.time] * frame.key_frame
                self.pictures.append(frame.to_ndarray(width=160, height=90, format="rgb24"))
        self.sound = np.concatenate(sound) if sound else np.zeros(0)

    def picture_at(self, seconds):
        return self.pictures[np.abs(np.array(self.times) - self.times[0] - seconds).argmin()]

    def loudness(self, start, stop):
        part = self.sound[int(start * self.sound_rate) : int(stop * self.sound_rate)]
        return float(np.sqrt(np.mean(part**2)))


def seconds_received(path, audible=False):
    """Of a file that is still growing; if `audible`, only from its first sound to its last."""
    try:
        with av.open(str(path)) as container:
            packets = container.demux(audio=0) if audible else container.demux(video=0)
            least = _SILENT_PACKET if audible else 0
            times = [packet.pts * packet.time_base for packet in packets if packet.size > least]
    except (av.FFmpegError, IndexError):
        return 0.0
    return float(max(times) - min(times)) if times else 0.0
