"""Videos, stills and replay files: made when first asked for, a few at a time, and kept a while."""

import asyncio
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from starlette.concurrency import run_in_threadpool

from kumite.errors import KumiteError
from kumite.hub.messages import Refusal
from kumite.hub.web.background_worker import BackgroundWorker
from kumite.replays.sharing.exporting import Export, Overlays, export
from kumite.replays.store import Store

# Called within a worker, so it is a module's own function.
MakeOverlays: TypeAlias = Callable[[], Overlays | None]

_MOST_WAITING = {True: 4, False: 24}  # of videos, and of all else
_BUSY_SECONDS = 30


class Media:
    """Use it only from the server's event loop."""

    def __init__(
        self, store_path: Path, most_bytes: int, make_overlays: MakeOverlays | None
    ) -> None:
        self._store_path, self._most_bytes, self._overlays = store_path, most_bytes, make_overlays
        self._folder = store_path.with_name("media")
        self._folder.mkdir(exist_ok=True)
        for draft in self._folder.glob(".*"):
            draft.unlink()
        # Videos have a worker of their own, so that no still waits for one.
        self._workers = {True: BackgroundWorker(), False: BackgroundWorker()}
        self._making: dict[str, asyncio.Task[None]] = {}

    async def file(self, match_id: int, name: str) -> Path:
        """`name` is ID.mp4, ID.kumite or ID-FRAME.png."""
        path = self._folder / name
        with suppress(FileNotFoundError):
            os.utime(path)
            return path
        if name not in self._making:
            waiting = sum(_is_video(other) == _is_video(name) for other in self._making)
            if waiting >= _MOST_WAITING[_is_video(name)]:
                text = "The hub is busy drawing other matches. Try again in a minute."
                raise Refusal(503, text, _BUSY_SECONDS)
            task = asyncio.create_task(run_in_threadpool(self._make, match_id, path))
            task.add_done_callback(lambda _: self._making.pop(name))
            self._making[name] = task
        await asyncio.shield(self._making[name])  # others may be waiting for it too
        if not path.exists():
            raise Refusal(503, f"The hub cannot make {name}. Its organiser's log has the cause.")
        return path

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def _make(self, match_id: int, path: Path) -> None:
        try:
            worker = self._workers[_is_video(path.name)]
            worker.run(_export, self._store_path, match_id, path, self._overlays)
        except KumiteError as error:
            logging.getLogger("kumite.hub").error("Cannot make %s. %s", path.name, error)
        with suppress(OSError):  # the other thread was quicker, or a file is being sent
            self._trim(path)

    def _trim(self, spared: Path) -> None:
        """Deletes the least recently used files until the rest fit."""
        files = [(path.stat(), path) for path in self._folder.glob("[0-9]*")]
        total = sum(facts.st_size for facts, _ in files)
        for facts, path in sorted(files, key=lambda file: file[0].st_mtime):
            if total > self._most_bytes and path != spared:
                path.unlink()
                total -= facts.st_size


def _is_video(name: str) -> bool:
    return name.endswith(".mp4")


def _export(store_path: Path, match_id: int, path: Path, overlays: MakeOverlays | None) -> None:
    wanted = Export(path, overlays=overlays() if overlays and _is_video(path.name) else None)
    if frame := path.stem.partition("-")[2]:
        wanted = Export(path, range(int(frame), int(frame) + 1), scale=1)
    with Store(store_path) as store:
        export(store, store.replay(match_id), wanted)
