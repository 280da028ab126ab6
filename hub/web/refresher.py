"""Rebuilds the site's snapshot in a worker after each result. Readers get the last one."""

import logging
import threading
import time
from pathlib import Path

from kumite.errors import KumiteError
from kumite.hub.competition import Competition
from kumite.hub.web.background_worker import BackgroundWorker
from kumite.hub.web.snapshot import SiteSnapshot
from kumite.matches.site.pages import LISTED_MATCHES
from kumite.matches.site.results import SiteData, gather_newest
from kumite.matches.site.tables import Cells
from kumite.replays.store import Store

_REST = 4  # times as long as a snapshot took, so that ratings get a fifth of one core at most
_LONGEST_REST = 30.0  # seconds


class SiteRefresher:
    """`run` blocks. `wake` and `stop` are for any other thread."""

    def __init__(self, store: Store, competition: Competition) -> None:
        self._store, self._competition = store, competition
        self._worker = BackgroundWorker()
        self._stopped, self._news = threading.Event(), threading.Event()
        self.snapshot = SiteSnapshot(_gather(store.path, competition), store, competition)

    def standings(self, game: str) -> list[Cells]:
        return self.snapshot.standings(game)

    def wake(self) -> None:
        self._news.set()

    def stop(self) -> None:
        self._stopped.set()
        self._news.set()
        self._worker.close()

    def run(self) -> None:
        while self._news.wait() and not self._stopped.is_set():
            self._news.clear()
            began, rest = time.monotonic(), _LONGEST_REST
            try:
                results = self._worker.run(_gather, self._store.path, self._competition)
                self.snapshot = SiteSnapshot(results, self._store, self._competition)
                rest = min(_REST * (time.monotonic() - began), rest)
            except Exception as error:
                if not self._stopped.is_set():
                    unforeseen = not isinstance(error, KumiteError)
                    text = "The pages could not be renewed. %s"
                    logging.getLogger("kumite.hub").error(text, error, exc_info=unforeseen)
                self.wake()
            if self._stopped.wait(rest):
                return


def _gather(path: Path, competition: Competition) -> SiteData:
    with Store(path) as store:
        return gather_newest(store, competition.name, LISTED_MATCHES, competition.ranked_after)
