"""`smoke.py FOLDER` tries the installed app whose programs are in FOLDER. Any Python runs it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BOT = "import kumite\ndef act(observation):\n    return kumite.forward(observation), 1\n"
_START_SECONDS = 120


def seconds_to_open(app: Path, home: Path) -> float:
    log = home / "logs" / "kumite.log"
    log.unlink(missing_ok=True)
    began = time.monotonic()
    with subprocess.Popen([app]) as window:
        try:
            while not (log.exists() and b"The window is ready" in log.read_bytes()):
                if window.poll() is not None or time.monotonic() > began + _START_SECONDS:
                    sys.exit("The window did not open.")
                time.sleep(0.02)
            seconds = time.monotonic() - began
            time.sleep(3)  # SDL and Dojo load now
            if window.poll() is not None or b" ERROR " in log.read_bytes():
                sys.exit(f"The window failed:\n{log.read_text(encoding='utf-8')}")
            return seconds
        finally:
            window.kill()


def main(programs: Path) -> None:
    def kumite(*arguments: object) -> bytes:
        return subprocess.check_output([str(part) for part in (programs / "kumite", *arguments)])

    with tempfile.TemporaryDirectory(prefix="Zoë's ", ignore_cleanup_errors=True) as scratch:
        home = Path(scratch)
        os.environ.update(KUMITE_HOME=scratch, KUMITE_CACHE=str(home / "cache"))
        (home / "bot.py").write_text(BOT, encoding="utf-8")
        match = ("match", home / "bot.py", "cpu:3", "--seed", 1, "--json")
        here, apart = (
            json.loads(kumite(*match, "--engine", engine)) for engine in ("inprocess", "process")
        )
        if here["ending"] not in ("knockout", "time") or here["checksum"] != apart["checksum"]:
            sys.exit(f"The matches went wrong:\n{here}\n{apart}")
        kumite("replay", "verify", here["id"])
        kumite("replay", "export", here["id"], home / "match.mp4")
        if b"avc1" not in (home / "match.mp4").read_bytes():
            sys.exit("The video is not H.264.")
        for start in ("first", "warm"):
            seconds = seconds_to_open(programs / "kumite-app", home)
            print(f"The window was ready {seconds:.1f} s after a {start} start.")
        if compiled := list(home.glob("cache/compiled/*/*")):
            sys.exit(f"The app should have brought this code, and compiled it: {compiled}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
