import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support.playing import play
from support.tournaments import run as run_tournament

from kumite.cli.main import main
from kumite.engine.rows import Flag, Phase, Stance, Struck
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Mode
from kumite.games.dojo.spec import dojo_spec
from kumite.matches.achievements import awards
from kumite.matches.achievements.rules import Achievement, all_achievements, unlocks_in
from kumite.replays.library import CleanUp, ReplayLibrary
from kumite.replays.record import Branch, Ending, MatchHeader, MatchRecord, MatchResult, Player
from kumite.replays.replay import Replay
from kumite.replays.store import Store


class Staged:
    """A match that is written row by row. Each step returns its frame."""

    def __init__(self, seat, mode=Mode.VERSUS, level=1):
        self.seat, self.other, self.spec = seat, 1 - seat, dojo_spec()
        seats = (SeatSetup(), SeatSetup(cpu=level))
        self.setup = Setup(seats=seats[::-1] if seat else seats, mode=mode)
        self.now = np.zeros(1, self.spec.row_type)[0]
        self.now["phase"], self.now["health"], self.now["timer"] = Phase.FIGHT, 160, 60
        self.first, self.rows = self.now.copy(), []

    def wait(self, frames=1):
        self.rows += [self.now.copy()] * frames
        for name in ("struck", "flags", "combo", "stance", "busy"):
            self.now[name] = 0
        return len(self.rows) - 1

    def strike(self, victim, damage, struck=Struck.HIT, combo=1):
        self.now["health"][victim] -= damage
        self.now["struck"][victim], self.now["combo"][1 - victim] = struck, combo
        return self.wait()

    def win(self, winner=None, flags=0, timer=30):
        winner = self.seat if winner is None else winner
        self.now["wins"][winner] += 1
        self.now["phase"], self.now["timer"] = Phase.ROUND_END, timer
        self.now["flags"], self.now["winner"] = Flag.ROUND_DONE | flags, winner
        frame = self.strike(1 - winner, self.now["health"][1 - winner])
        self.now["phase"], self.now["health"] = Phase.FIGHT, 160
        self.now["wins"] *= not flags
        self.wait()
        return frame

    def replay(self):
        players = (Player("a", "builtin"), Player("b", "builtin"))
        result = MatchResult(Ending.KNOCKOUT, self.seat, len(self.rows), "")
        record = MatchRecord(1, None, "dojo", "1", 0, players, result)
        header = MatchHeader(self.spec, self.setup, players, self.first)
        track = np.zeros((len(self.rows), 2, 4), np.int32)
        return Replay(record, header, np.array(self.rows), track, [])


OVER = Flag.GAME_DONE | Flag.EPISODE_DONE


def hurt(match, damage):
    match.strike(match.seat, damage)
    return match.win()


def repeated(match, times, victim, struck):
    return [match.strike(victim, 1, struck) for _ in range(times)][-1]


def combo(match, *damages):
    return [match.strike(match.other, d, combo=n) for n, d in enumerate(damages, 1)][-1]


def punishes(match, times):
    for _ in range(times):
        match.now["stance"][match.other], match.now["busy"][match.other] = Stance.RECOVERY, 5
        match.wait()
        frame = match.strike(match.other, 1)
    return frame


def dizzy(match, yes):
    match.now["stance"][match.other] = Stance.DIZZY if yes else Stance.DOWN
    return match.wait()


def after_rounds(match, *winners):
    for winner in winners:
        match.win(winner)
    return match.win(flags=OVER)


def ladder(match, continued, cleared=True):
    match.win(flags=Flag.STAGE_DONE)
    if continued:
        match.win(match.other, Flag.GAME_DONE)
    return match.win(flags=Flag.STAGE_DONE | OVER) if cleared else match.win(match.other, OVER)


# With `miss` at 0 each is just earned, and with 1 just missed.
STAGINGS = {
    "first_win": lambda m, miss: m.win(flags=0 if miss else OVER),
    "flawless": hurt,
    "comeback": lambda m, miss: hurt(m, 80 - miss),
    "last_breath": lambda m, miss: hurt(m, 152 - miss),
    "turnaround": lambda m, miss: after_rounds(m, *(m.other, m.seat)[:: 1 - 2 * miss]),
    "blitz": lambda m, miss: m.wait(599 + miss) and m.win(),
    "at_the_bell": lambda m, miss: m.win(timer=3 + miss),
    "long_combo": lambda m, miss: combo(m, *[1] * (7 - miss)),
    "heavy_hands": lambda m, miss: combo(m, 28, 28 - miss),
    "mind_reader": lambda m, miss: repeated(m, 5 - miss, m.other, Struck.COUNTER_HIT),
    "punisher": lambda m, miss: punishes(m, 5 - miss),
    "iron_wall": lambda m, miss: repeated(m, 15 - miss, m.seat, Struck.BLOCKED),
    "seeing_stars": lambda m, miss: dizzy(m, not miss),
    "giant_killer": lambda m, miss: m.win(flags=OVER),
    "ladder": lambda m, miss: ladder(m, True, not miss),
    "one_credit": ladder,
}


def frames_of(name, replay):
    return {f.seat: f.frame for f in unlocks_in(replay) if f.achievement.id == name}


@pytest.mark.parametrize("name", all_achievements())
def test_each_is_earned_at_its_frame_and_not_just_short_of_it(name):
    mode = Mode.ARCADE if name in ("ladder", "one_credit") else Mode.VERSUS
    for seat in (0, 1):
        for miss in (0, 1):
            match = Staged(seat, mode, level=8 - miss)
            frame = STAGINGS[name](match, miss)
            assert frames_of(name, match.replay()) == ({} if miss else {seat: frame})


def test_a_count_starts_over_with_each_round():
    match = Staged(0)
    for _ in range(2):
        repeated(match, 4, 1, Struck.COUNTER_HIT)
        match.win()
    assert not frames_of("mind_reader", match.replay())


def test_practice_branches_imports_and_takeovers_earn_nothing():
    match = Staged(0)
    match.win(flags=OVER)
    fair = match.replay()
    header, record = fair.header, fair.record
    assert unlocks_in(fair)
    for changes in (
        {"header": replace(header, setup=replace(header.setup, mode=Mode.PRACTICE))},
        {"header": replace(header, branch=Branch("parent", 0))},
        {"record": replace(record, imported=True)},
        {"record": replace(record, result=replace(record.result, taken_over=(False, True)))},
    ):
        assert not unlocks_in(replace(fair, **changes))


@pytest.mark.parametrize("keys", [{"event": "combos"}, {"event": "hit", "at_most": {"hit": 1}}])
def test_a_definition_with_an_unknown_name_is_refused(keys):
    with pytest.raises(ValueError, match="Did you mean"):
        Achievement(id="x", title="X", description="", **keys)


def flawless(store):
    awards.check_matches(store)
    return [a for a in awards.awards(store) if a.achievement.id == "flawless"]


def test_awards_follow_the_store(monkeypatch):
    with Store() as store:
        first, second = (play("idle", "cpu:8", store, seed=seed).id for seed in (1, 2))
        (award,) = flawless(store)
        assert (award.agent, award.match, award.seat, award.times) == ("cpu:8", first, 1, 2)
        row = store.replay(first).rows[award.frame]
        assert row["flags"] & Flag.ROUND_DONE and row["health"].tolist() == [0, 160]

        with monkeypatch.context() as patch:
            patch.setattr(
                awards, "unlocks_in_packed", lambda *_: pytest.fail("a match was read again")
            )
            assert flawless(store) == [award]
        ReplayLibrary(store).delete([first])
        assert [(a.match, a.times) for a in flawless(store)] == [(second, 1)]
        ReplayLibrary(store).clean_up(CleanUp())
        assert [a.match for a in flawless(store)] == [second]


def test_a_tournament_leaves_nothing_to_look_through(monkeypatch):
    with Store() as store:
        run_tournament(store, "cpu:8", "cpu:5", pairs=2)
        expected = Counter(
            (replay.record.names[feat.seat], feat.achievement.id)
            for replay in map(store.replay, range(1, 5))
            for feat in unlocks_in(replay)
        )
        monkeypatch.setattr(awards, "unlocks_in_packed", lambda *_: pytest.fail("a match was read"))
        awards.check_matches(store)
        found = {(award.agent, award.achievement.id): award.times for award in awards.awards(store)}
    assert found == expected and len(found) > 2


def test_only_the_matches_of_the_agent_asked_about_are_looked_through():
    with Store() as store:
        for cpu in ("cpu:8", "cpu:7", "cpu:8"):
            play("idle", cpu, store)
        with pytest.raises(SystemExit, match="0"):
            main(["achievements", "cpu:7"])
        assert {award.match for award in awards.awards(store)} == {2}


def test_the_command_names_the_match_and_frame(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["achievements", *arguments])
        return stop.value.code, "".join(capsys.readouterr())

    assert "No achievements yet" in run()[1]
    with Store() as store:
        play("idle", "cpu:8", store)
        (award,) = flawless(store)
    assert award.to_json() in json.loads(run("CPU:8", "--json")[1])
    assert f" {award.frame}" in run()[1]
    assert json.loads(run("idle", "--json")[1]) == []
    assert run("cpu:9")[0] == run("--game", "dodo")[0] == 2
    assert [each["id"] for each in json.loads(run("--list", "--json")[1])] == list(
        all_achievements()
    )
