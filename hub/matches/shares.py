"""Shares the hub's time equally among the owners who have something to play."""

from collections.abc import Collection, Iterable, Sequence

from kumite.hub.messages import HubEntry

_LEEWAY_SECONDS = 60.0  # an owner who has had this much more is not drawn as an opponent


class TimeShares:
    """Counts the seconds that each owner's entries have taken.

    Time that was not used is not saved up: an owner who comes late, or comes back, starts level
    with those who are playing.
    """

    def __init__(self) -> None:
        self._used: dict[str, float] = {}
        self._level = 0.0
        self._paces: dict[int, float] = {}  # by entry, the seconds of its last match on its own

    def _used_by(self, owner: str) -> float:
        return max(self._used.get(owner, 0.0), self._level)

    def in_turn(self, owners: Iterable[str], playing: Iterable[HubEntry] = ()) -> list[str]:
        """An entry that is `playing` is expected to take as long as it did before."""
        by_use = sorted(dict.fromkeys(owners), key=lambda owner: self._used.get(owner, 0.0))
        expected = {owner: self._used_by(owner) for owner in by_use}
        for entry in playing:
            expected[entry.owner] += self._paces.get(entry.id, _LEEWAY_SECONDS)
        return sorted(by_use, key=expected.__getitem__)

    def ahead_of(self, owner: str) -> set[str]:
        limit = self._used_by(owner) + _LEEWAY_SECONDS
        return {other for other, used in self._used.items() if used > limit}

    def begin(self, owners: Collection[str]) -> None:
        """`owners` are the one whose turn has come, and those who are playing."""
        self._level = min(map(self._used_by, owners))

    def charge(self, entries: Sequence[HubEntry], seconds: float) -> None:
        """Two entries split a match's time by how long each took when it last played alone."""
        if len(entries) == 1:
            self._paces[entries[0].id] = seconds
        paces = [max(self._paces.get(entry.id, seconds), 0.001) for entry in entries]
        for entry, pace in zip(entries, paces, strict=True):
            self._used[entry.owner] = self._used_by(entry.owner) + seconds * pace / sum(paces)
