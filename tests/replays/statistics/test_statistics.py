import csv
import math
import random
from collections import Counter
from datetime import date, timedelta

import pytest
from support.playing import play
from support.stored import add_match

from kumite.replays.analysis import play_style
from kumite.replays.analysis.report import profile_of
from kumite.replays.library import CleanUp, ReplayLibrary
from kumite.replays.record import Branch, Ending, Outcome, Player
from kumite.replays.statistics.results import by_period, wilson_interval
from kumite.replays.statistics.spreadsheet import write_csv
from kumite.replays.storage.tallies import Facet
from kumite.replays.store import Store

COUNTS = ("wins", "losses", "draws", "forfeit_wins", "forfeit_losses", "taken_over")


@pytest.fixture
def store():
    with Store() as opened:
        yield opened


def counts(stats):
    return tuple(getattr(stats, name) for name in COUNTS)


# From Newcombe, "Two-sided confidence intervals for the single proportion" (1998), table I.
@pytest.mark.parametrize(
    ("wins", "matches", "interval"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611))],
)
def test_intervals_are_the_published_ones(wins, matches, interval):
    assert wilson_interval(wins, matches) == pytest.approx(interval, abs=5e-5)


@pytest.mark.parametrize("truth", [0.1, 0.5, 0.8])
def test_intervals_cover_the_truth_95_times_in_100(truth):
    covered = sum(
        math.comb(200, wins) * truth**wins * (1 - truth) ** (200 - wins)
        for wins in range(201)
        if wilson_interval(wins, 200)[0] <= truth <= wilson_interval(wins, 200)[1]
    )
    assert covered == pytest.approx(0.95, abs=0.015)


def test_what_counts_and_what_is_kept_apart(store):
    add_match(store, "a", "b")
    add_match(store, "a", "b", None, Ending.DRAW)
    add_match(store, "a", "b", 0, Ending.FORFEIT_TIMEOUT)
    add_match(store, "a", "b", None, Ending.FORFEIT_CRASH)
    add_match(store, "a", "b", taken_over=(False, True))
    add_match(store, "a", "b", None, Ending.ENGINE_ERROR)
    add_match(store, "a", "b", branch=Branch(store.record(1).uid, 0))
    add_match(store, "a", Player("a", "human"), rules="2")
    assert [(each.scope.rules_version, each.name, counts(each)) for each in store.stats()] == [
        ("1", "a", (1, 0, 1, 1, 1, 1)),
        ("1", "b", (0, 1, 1, 0, 2, 1)),
        ("2", "a (built in)", (1, 0, 0, 0, 0, 0)),
        ("2", "a (human)", (0, 1, 0, 0, 0, 0)),
    ]


def test_splits_have_their_labels_and_their_order(store):
    for version, days in (("zz", 3), ("aa", 0), ("zz", 0)):
        add_match(
            store, "b", Player("a", "script", "a.py", version, character="Ren"), days_ago=days
        )
    today = date.today()
    assert {
        facet: [(each.label, each.losses) for each in store.stats(facet=facet) if each.name == "a"]
        for facet in list(Facet)[1:]
    } == {
        Facet.VERSION: [("zz", 2), ("aa", 1)],
        Facet.OPPONENT: [("b", 2)],
        Facet.CHARACTER: [("Ren", 2)],
        Facet.SIDE: [("P2", 2)],
        Facet.DATE: [(str(today - timedelta(3)), 1), (str(today), 1)],
    }


def test_an_opponents_versions_are_kept_apart(store):
    for version, winner in (("old", 0), ("old", 0), ("new", 1)):
        add_match(store, "a", Player("b", "script", "b.py", version), winner)
    found = [(s.name, s.label, s.wins, s.losses) for s in store.stats(facet=Facet.OPPONENT)]
    assert found == [("a", "b, version old", 2, 0), ("a", "b", 0, 1), ("b", "a", 1, 0)]


def test_a_repeated_fight_does_not_narrow_the_interval(store):
    for seed in (1, 1, 1, 2):
        play("cpu:8", "idle", store, seed=seed)
    best = store.stats()[0]
    assert (best.wins, best.repeats, best.interval) == (4, 2, wilson_interval(2, 2))


def test_many_days_are_pooled_into_periods(store):
    for days in (0, 1, 2, 2, 5, 8):
        add_match(store, "a", "b", days_ago=days)
    days = [each for each in store.stats(facet=Facet.DATE) if each.name == "a"]
    assert [each.wins for each in by_period(days, 5).values()] == [1, 1, 2, 1, 1]
    periods = by_period(days, 3).values()
    assert [each.wins for each in periods] == [1, 1, 4]
    assert [store.count(each.matches()) for each in periods] == [1, 1, 4]


def test_every_figure_is_the_count_of_the_matches_behind_it(store):
    draw, library = random.Random(1), ReplayLibrary(store)
    for number in range(1, 81):
        players = (
            Player(name, "script", name, draw.choice("12"), character=draw.choice("RG"))
            for name in draw.sample("abc", 2)
        )
        ending = draw.choice(list(Ending))
        winner = draw.randrange(2) if ending.counts and ending is not Ending.DRAW else None
        helped = (draw.random() < 0.1, False)
        add_match(store, *players, winner, ending, draw.randrange(3), taken_over=helped)
        draw.choice([library.delete, library.restore, library.star])([draw.randint(1, number)])
        if number == 30:
            library.clean_up(CleanUp(keep_results=False))
    seats = [
        (player, record.result.outcome(seat))
        for record in reversed(store.matches())
        for seat, player in enumerate(record.players)
        if record.result.ending.counts
    ]
    latest = {player.name: player.version for player, _ in seats}
    for facet in Facet:
        found = Counter()
        for stats in store.stats(facet=facet):
            for outcome, count in zip(Outcome, counts(stats), strict=True):
                assert store.count(stats.matches([outcome])) == count
                found[stats.name, outcome] += count
        assert found.total() > 30 and found == Counter(
            (player.name, outcome)
            for player, outcome in seats
            if facet is Facet.VERSION or player.version == latest[player.name]
        )


def test_a_profile_sums_the_reports_of_the_recent_matches(store, monkeypatch):
    monkeypatch.setattr(play_style, "RECENT_MATCHES", 2)
    for seed, players in enumerate([("cpu:8", "idle"), ("cpu:8", "cpu:1"), ("cpu:1", "cpu:8")]):
        play(*players, store, seed=seed)
    agent = next(each for each in store.stats() if each.name == "cpu:8")
    profile = play_style.Profiler().profile(store, agent)
    first, second = profile_of(store.replay(2), 0), profile_of(store.replay(3), 1)
    assert profile.figures == {name: first[name] + second[name] for name in first}
    assert [record.id for record in store.matches(search=profile.matches())] == [3, 2]
    ReplayLibrary(store).clean_up(CleanUp())
    assert play_style.Profiler().profile(store, agent).figures == {}


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    cells = {
        "=1+1": "'=1+1",
        "+a": "'+a",
        "-2": "'-2",
        "@SUM(A1)": "'@SUM(A1)",
        "  =1": "'  =1",
        "a;=1\n=2": "a;'=1\n'=2",
        "12e345": "'12e345",
        'Zoë, "the" re-run': 'Zoë, "the" re-run',
    }
    write_csv(tmp_path / "out.csv", [{"agent": text, "lead": -2, "rate": None} for text in cells])
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfagent,lead,rate\r\n")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1:] == [[text, "-2", ""] for text in cells.values()]
