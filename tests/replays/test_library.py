from datetime import UTC, datetime, timedelta

import pytest
from support.playing import Witness, play
from support.stored import add_match
from support.tally_game import Tally

from kumite.errors import KumiteError, UsageError
from kumite.replays import library as library_module
from kumite.replays.library import CleanUp, ReplayLibrary, size_text
from kumite.replays.record import Branch, Ending
from kumite.replays.storage.query import MatchKind, Query, SortOrder
from kumite.replays.store import NoSuchReplay, Store


@pytest.fixture
def store():
    with Store() as opened:
        yield opened


@pytest.fixture
def library(store):
    return ReplayLibrary(store)


def ids(store, **query):
    found = [record.id for record in store.matches(search=Query(**query))]
    assert store.count(Query(**query)) == len(found)
    return found


def test_filters_orders_and_words(store, library):
    add_match(store, "bob", "Zed", noise=30, rated=True, days_ago=1)
    add_match(store, "Ann", "bob", ending=Ending.FORFEIT_CRASH, noise=10, days_ago=9)
    add_match(store, "cy", "ann", None, Ending.ABORTED, branch=Branch(store.record(1).uid, 0))
    library.star([2])
    library.tag([1, 3], [" Für  die ARBEIT ,=x", ""])
    store.set_bookmark(2, 4, "Überraschung")
    assert store.record(1).tags == ("=x", "für die arbeit") == tuple(library.tags())
    kinds = (
        MatchKind.STARRED,
        MatchKind.RATED,
        MatchKind.FORFEITS,
        MatchKind.UNFINISHED,
        MatchKind.BOOKMARKED,
    )
    assert [ids(store, kind=kind) for kind in kinds] == [[2], [1], [2], [3], [2]]
    assert ids(store, kind=MatchKind.BRANCHES) == [each.id for each in store.branches(1)] == [3]
    assert (ids(store, tag="=x"), ids(store, tag="x"), ids(store, game="dojo")) == ([3, 1], [], [])
    assert (ids(store, words="FÜR zed"), ids(store, words="überrasch")) == ([1], [2])
    assert ids(store, order=SortOrder.P1, falling=False) == [2, 1, 3]
    assert ids(store, order=SortOrder.STARTED) == [3, 1, 2]
    assert ids(store, order=SortOrder.FRAMES) == ids(store, order=SortOrder.SIZE) == [1, 2, 3]
    for order in SortOrder:
        assert sorted(ids(store, order=order)) == [1, 2, 3]


def test_tags_come_off_and_have_limits(store, library):
    add_match(store, "a", "b")
    library.tag([1, 99], ["one", "two"])
    library.tag([1], remove=["ONE"])
    for tags in (["x" * 41], [str(number) for number in range(32)]):
        with pytest.raises(UsageError):
            library.tag([1], tags)
    assert store.record(1).tags == ("two",)


def test_bookmarks_are_replaced_removed_and_within_the_match(store):
    add_match(store, "a", "b", noise=10)
    for frame, note in ((9, "late"), (2, "first"), (2, "<b>better</b>"), (5, "")):
        store.set_bookmark(1, frame, note)
    store.remove_bookmark(1, 5)
    assert store.bookmarks(1) == [(2, "<b>better</b>"), (9, "late")]
    with pytest.raises(UsageError):
        store.set_bookmark(1, 10)


def test_deleting_leaves_the_list_and_the_stats_until_it_is_undone(store, library):
    for winner in (0, 0, 1):
        add_match(store, "a", "b", winner)
    before = store.stats()
    assert library.delete([1, 2, 77]) == [1, 2] and library.delete([1]) == []
    assert (ids(store), ids(store, deleted=True)) == ([3], [2, 1])
    assert [(each.name, each.wins, each.losses) for each in store.stats()] == [
        ("b", 1, 0),
        ("a", 0, 1),
    ]
    library.restore([1, 2, 3])
    library.restore([1])
    assert store.stats() == before and ids(store) == [3, 2, 1]


def test_deleted_matches_go_for_good_after_a_while(store, library, monkeypatch):
    for _ in range(2):
        add_match(store, "a", "b")
    library.delete([1])
    monkeypatch.setattr(library_module, "KEPT_DELETED", timedelta(0))
    library.delete([2])
    assert ids(store, deleted=True) == [2]


def test_a_match_that_is_being_played_is_never_taken(store, library):
    def take_all(runner):
        assert library.delete([1]) == []
        library.clean_up(CleanUp(keep_results=False))

    play("idle", "cpu:1", store, Tally(9), Witness(at={3: take_all}))
    assert len(store.replay(1)) == 9


@pytest.mark.parametrize("keep_results", [True, False])
def test_a_clean_up_spares_the_starred_and_shrinks_the_file(store, library, keep_results):
    for days in (40, 40, 40, 40, 40, 2, 2):
        add_match(store, "a", "b", days_ago=days, noise=10_000)
    library.star([1])
    library.tag([2], ["keep"])
    store.set_bookmark(3, 0)
    library.delete([7])
    plan = CleanUp(datetime.now(UTC) - timedelta(30), keep_results=keep_results)
    size = store.record(4).size
    assert library.preview(plan) == ((2, 2 * size), (1, size))
    before = library.disk_use()
    freed = library.clean_up(plan)
    assert freed == pytest.approx(3 * size, rel=0.05)
    assert store.path.stat().st_size == before - freed
    assert ids(store, kind=MatchKind.WITH_FRAMES) == [6, 3, 2, 1] and not ids(store, deleted=True)
    assert store.stats()[0].wins == len(ids(store)) == (6 if keep_results else 4)
    with pytest.raises(KumiteError if keep_results else NoSuchReplay, match=r"clean-up|no replay"):
        store.replay(4)
    library.clean_up(CleanUp(keep_results=keep_results, keep_marked=False))
    assert ids(store, kind=MatchKind.WITH_FRAMES) == [1] and len(store.replay(1)) == 10_000


def test_a_clean_up_that_is_stopped_leaves_the_stats_right(store, library, monkeypatch):
    monkeypatch.setattr(library_module, "_BATCH", 2)
    for _ in range(5):
        add_match(store, "a", "b")
    with pytest.raises(ZeroDivisionError):
        library.clean_up(CleanUp(keep_results=False), lambda _, fraction: 1 / 0)
    assert store.stats()[0].wins == store.count() == 3


def test_sizes_read_well():
    sizes = (0, 9_400, 9_990, 999_600, 12e9, 5e12)
    texts = ["0.0 KB", "9.4 KB", "10 KB", "1.0 MB", "12 GB", "5000 GB"]
    assert [size_text(size) for size in sizes] == texts
