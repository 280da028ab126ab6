"""The real scheduler and ladder, with a clock and workers that only pretend to take time."""

from collections import Counter
from types import SimpleNamespace

import pytest

from kumite.hub.competition import Competition
from kumite.hub.matches import scheduler
from kumite.hub.matches.checking import EntryCheck
from kumite.hub.registry import Registry, Submission
from kumite.matches.executors import Done
from kumite.matches.tournaments.repository import PlayedFixture
from kumite.matches.tournaments.state import FixtureResult
from kumite.replays.record import Ending
from kumite.replays.store import Store

SECONDS = {"slow": 120, "quick": 4, "brisk": 4}  # that an owner's entry adds to a match


class Simulation:
    """Stands for the executor too."""

    def __init__(self, monkeypatch, store, jobs=1, **keys):
        self.now, self.running, self.matches, self.checks = 0.0, {}, [], []
        monkeypatch.setattr(scheduler, "time", SimpleNamespace(monotonic=lambda: self.now))
        self.registry, self.competition = Registry(), Competition(**keys)
        self.scheduler = scheduler.HubScheduler(
            self.registry, store, self.competition, jobs, lambda game: [], lambda: None
        )
        self.scheduler._take_match = self.take_match

    def enter(self, owner, count=1):
        self.registry.new_token(owner)
        for number in range(count):
            (upload := self.registry.files.uploads / "new.part").touch()
            candidate = Submission(owner, "script", str(number), ["dojo"])
            self.registry.accept(owner, candidate, upload, self.competition)
        self.scheduler.wake()

    def run(self, seconds):
        """Returns each owner's matches in that time."""
        end, before = self.now + seconds, len(self.matches)
        while self.now < end:
            self.scheduler._turn(self)
        return Counter(owner for owners in self.matches[before:] for owner in owners)

    def share(self, folder):
        return lambda: folder

    def submit(self, key, function, *arguments):
        if function is scheduler.check:
            owners, value = [arguments[-1].owner], EntryCheck(["dojo"], "", "")
            self.checks += owners
        else:
            assert arguments[0].thinking_time == 120
            owners = value = [each.owner for _, each in arguments[0].seats if each.owner]
        self.running[key] = self.now + sum(map(SECONDS.get, owners)), value

    def collect(self, seconds):
        key = min(self.running, key=lambda each: self.running[each][0], default=None)
        if key is None or self.running[key][0] > self.now + 4:
            self.now += 4
            return []
        self.now, value = self.running.pop(key)
        return [Done(key, value)]

    def take_match(self, done):
        played = PlayedFixture(FixtureResult(Ending.DRAW, None, ""), None)
        self.scheduler._ladders["dojo"].commit(done.key.meeting, played)
        self.matches.append(done.value)


@pytest.mark.medium
@pytest.mark.parametrize("jobs", [1, 2])
def test_an_owner_with_many_slow_entries_takes_only_their_share(monkeypatch, jobs):
    with Store() as store:
        hub = Simulation(monkeypatch, store, jobs)
        hub.enter("slow", 5)
        hub.run(4)
        hub.enter("quick")
        hub.enter("brisk")
        hub.run(600)
        played = hub.run(1500)
    assert hub.checks[:3] == ["slow", "quick", "brisk"]
    shares = {owner: count * SECONDS[owner] / (1500 * jobs) for owner, count in played.items()}
    assert min(shares["quick"], shares["brisk"]) > 0.25
    assert 0.1 < shares["slow"] < 0.45  # its five checks count too
    assert any(len(owners) == 2 and "slow" in owners for owners in hub.matches)


def test_a_latecomer_plays_at_once_and_does_not_shut_the_others_out(monkeypatch):
    with Store() as store:
        hub = Simulation(monkeypatch, store)
        hub.enter("quick")
        hub.run(600)
        hub.enter("brisk")
        assert hub.run(20)["brisk"] >= 1
        played = hub.run(200)
    assert abs(played["quick"] - played["brisk"]) <= 4


def test_with_no_cpu_a_slow_entry_is_still_an_opponent(monkeypatch):
    with Store() as store:
        hub = Simulation(monkeypatch, store, cpu_levels=[], ranked_after=6, most_matches=6)
        hub.enter("slow")
        hub.enter("quick")
        assert hub.run(2000) == {"slow": 6, "quick": 6}
