"""Stored matches, as the Python API gives them."""

import base64
import html
from os import PathLike

from kumite.engine import checks
from kumite.errors import KumiteError
from kumite.replays import tables
from kumite.replays.replay import Replay
from kumite.replays.sharing.exporting import Export, export
from kumite.replays.sharing.importing import read_file
from kumite.replays.store import Store
from kumite.replays.tables import Table
from kumite.system.files import expanded
from kumite.system.scratch import scratch_folder


class MatchReplay:
    """One match. As the last line of a notebook's cell, it plays as a video.

    It has the match's `id`, `game`, `seed`, `players`, `winner` and `summary`, and in `detail` the
    cause of a forfeit. Seats count from 0, and -1 in a table stands for nobody.
    """

    def __init__(self, replay: Replay) -> None:
        self._replay, record = replay, replay.record
        self.id = record.id  # None for a file that is not in the store
        self.game, self.seed, self.players = record.game, record.seed, record.names
        self.winner = record.result.winner if record.result else None  # a seat, from 0
        self.summary = record.summary
        self.detail = record.result.detail if record.result else ""  # the cause of a forfeit

    def frames(self) -> Table:
        """Returns the state after each frame, with columns such as `timer` and `p1_health`."""
        return tables.frames_table(self._replay)

    def events(self) -> Table:
        """Returns each hit, block, combo and knockout, with its `seat`, `move` and `damage`.

        A block's seat is the blocker's. A combo or a punish repeats the damage of its hits.
        """
        return tables.events_table(self._replay)

    def rounds(self) -> Table:
        """Returns each round, with its `winner` and the health that each fighter had left."""
        return tables.rounds_table(self._replay)

    def export(self, path: str | PathLike[str]) -> None:
        """Writes an .mp4, .gif, .png or .kumite file."""
        self._export(Export(expanded(path)))

    def __repr__(self) -> str:
        return f"<Replay {self.id}: {'. '.join(filter(None, (self.summary, self.detail)))}>"

    def _repr_html_(self) -> str:
        caption = f"<p>{html.escape(self.summary)}</p>"
        try:
            with scratch_folder() as folder:
                self._export(Export(folder / "match.mp4", scale=1))
                video = base64.b64encode((folder / "match.mp4").read_bytes()).decode()
        except KumiteError as error:
            return f"{caption}<p>{html.escape(str(error))}</p>"
        return f'<video controls width="640" src="data:video/mp4;base64,{video}"></video>{caption}'

    def _export(self, wanted: Export) -> None:
        with Store() as store:
            export(store, self._replay, wanted)


def open_replay(id_or_path: int | str | PathLike[str]) -> MatchReplay:
    """Opens a stored match by its id, or a .kumite or .diambra file without storing it.

    >>> replay = kumite.open_replay(kumite.play("cpu:8", "idle", seed=0).id)
    >>> replay.rounds()["p2_health"].tolist()
    [0, 0]
    """
    is_id = isinstance(id_or_path, str) and id_or_path.isdecimal()
    if isinstance(id_or_path, str | PathLike) and not is_id:
        return MatchReplay(read_file(expanded(id_or_path)))
    with Store() as store:
        replay = store.replay(int(str(id_or_path)))
        return MatchReplay(replay.detached())


def list_matches(search: str = "", limit: int | None = None) -> Table:
    """Returns the stored matches, newest first. `search` finds names, games, tags and notes.

    >>> _ = kumite.play("cpu:8", "idle")
    >>> kumite.list_matches("idle", limit=1)["winner"].tolist()
    [0]
    """
    most = None if limit is None else checks.whole("limit", limit, 0, 2**63 - 1)
    with Store() as store:
        return tables.matches_table(store.matches(most, search=search))
