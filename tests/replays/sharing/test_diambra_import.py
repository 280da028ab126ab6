import bz2
import pickle
import random
import subprocess
import sys
from collections import OrderedDict
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import support
from support.engines import KUMITE
from support.stock import stock_environment, stock_python
from support.stored import dump

from kumite.engine import pad
from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.rows import Flag
from kumite.errors import KumiteError
from kumite.replays.analysis.report import report_of
from kumite.replays.playback import Playback
from kumite.replays.sharing.exporting import Export, export
from kumite.replays.sharing.importing import import_file
from kumite.replays.verify import verify

RECORDER = Path(support.__file__).with_name("stock_recorder.py")
MODULE = "diambra.engine.interface_pb2"


@pytest.mark.medium
@pytest.mark.parametrize(
    ("game", "players"), [("sfiii3n", 1), pytest.param("doapp", 2, marks=pytest.mark.slow)]
)
def test_a_recording_by_the_stock_client_imports_and_plays(store, empty, tmp_path, game, players):
    program = [stock_python(), RECORDER, game, str(players), tmp_path]
    subprocess.run([*KUMITE, "run", "--stand-in", *program], env=stock_environment(), check=True)
    (path,), seen = tmp_path.glob("*.diambra"), dict(np.load(tmp_path / "seen.npz"))
    record = import_file(store, path).record
    assert not import_file(store, path).new
    assert record.names == (("cpu:8", "Zoë") if players == 1 else ("Zoë_1", "Zoë_0"))
    assert (record.game, record.result.rated) == (game, False)
    assert record.result.winner == np.argmax(seen["wins"])
    replay = store.replay(record.id)
    spec, rows = replay.header.spec, replay.rows
    assert np.array_equal(rows["health"][::6], seen["health"])
    assert np.array_equal(rows["wins"][-1], seen["wins"])
    actions = seen["actions"]
    pairs = actions if players == 2 else [(n, 0) if n < 9 else (0, n - 8) for n in actions]
    assert rows["pad"][::6, 1].tolist() == [spec.pad_of(*pair) for pair in pairs]
    assert all(seat.figures["Damage"].value >= 0 for seat in report_of(replay))
    assert verify(store, record.id).ok

    export(store, replay, Export(tmp_path / "on.kumite"))
    import_file(empty, tmp_path / "on.kumite")
    playback, passed_on = Playback(replay), Playback(empty.replay(1))
    for step, shown in enumerate(seen["frames"]):
        picture = playback.frame(6 * step + 5).picture
        assert np.abs(picture.astype(int) - shown).mean() < 10  # JPEG, then H.264
        assert np.array_equal(passed_on.frame(6 * step).picture, picture)


class EnvSettings:
    """Pickles as the client's message does."""

    __module__ = MODULE

    def __init__(self, **changes):
        player = {"role": wire.P1, "characters": ["Xiaoyu", "Nina"]}
        episode = {"random_seed": 7, "difficulty": 2, "player_settings": [player]}
        usual = {"game_id": "tektagt", "step_ratio": 2, "action_spaces": [wire.MULTI_DISCRETE]}
        self.message = wire.EnvSettings(**usual | changes, episode_settings=episode)

    def __reduce__(self):
        return EnvSettings, (), {"serialized": self.message.SerializeToString()}


@pytest.fixture(autouse=True)
def clients_module(monkeypatch):
    for name in ("diambra", "diambra.engine", MODULE):
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(EnvSettings=EnvSettings))


def jpeg(height=16, width=24):
    return cv2.imencode(".jpg", np.full((height, width, 3), (250, 120, 0), np.uint8))[1]


def episode(**settings):
    """P1 loses its second step's round, and the game with the fourth."""

    def fighter(health, wins):
        bars = {"health_1": np.array([health], np.int16), "health_2": np.array([100], np.int16)}
        return bars | {"wins": np.array([wins]), "character": np.int64(2), "side": 0}

    info, steps = {"settings": EnvSettings(**settings)}, []
    for number in range(4):
        over = {"round_done": bool(number % 2), "game_done": number == 3}
        seen = {"P1": fighter(100 - number % 2 * 60, 0), "P2": fighter(100, number // 2)}
        seen |= {"frame": jpeg(), "timer": np.array([50]), "stage": np.array([1])}
        step = {"obs": seen, "action": [np.int32(1), 2], "reward": -40 if number % 2 else -60}
        steps.append(OrderedDict(step, info=info | over))
    return {"episode_summary": {"steps": 4, "username": None}, "data": steps}


def packed(recording, protocol=4):
    return bz2.compress(pickle.dumps(recording, protocol))


def refusal(store, tmp_path, data):
    (path := tmp_path / "bad.diambra").write_bytes(data)
    before = dump(store)
    with pytest.raises(KumiteError, match="Nothing was imported") as refused:
        import_file(store, path)
    assert dump(store) == before
    return str(refused.value)


@pytest.mark.parametrize("protocol", [3, 4])
def test_a_known_episode_becomes_these_rows(store, tmp_path, protocol):
    (path := tmp_path / "2024-03-01_12-30-05.DIAMBRA").write_bytes(packed(episode(), protocol))
    record = import_file(store, path).record
    assert record.started == datetime(2024, 3, 1, 12, 30, 5).astimezone()
    assert record.summary == "cpu:2 (P2) wins by knockout" and record.seed == 7
    assert record.players[0].character == "Nina"
    rows = (replay := store.replay(1)).rows
    assert rows["health"][:, 0].tolist() == [200, 200, 140, 100] * 2
    assert rows["wins"][:, 1].tolist() == [0, 0, 0, 1, 1, 1, 1, 2]
    assert rows["round"].tolist() == [1] * 4 + [2] * 4
    assert np.flatnonzero(rows["flags"] & Flag.ROUND_DONE).tolist() == [3, 7]
    assert rows["pad"].tolist() == [[pad.LEFT | pad.button(1), 0]] * 8
    assert Playback(replay).frame(7).picture[8, 8].tolist() == pytest.approx([250, 120, 0], abs=4)


class Call:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def test_another_type_is_named_and_never_run(store, tmp_path):
    proof = tmp_path / "it ran"
    for stranger, words in (
        (Call(open, (str(proof), "w")), "open"),
        (Call(np.load, (str(proof),)), "numpy.load"),
        (datetime.now(), "datetime.datetime"),
        (np.array([None, 1]), "only numbers"),
        (np.zeros(1, "i4,i4"), "only numbers"),
        ({1, 2}, "EMPTY_SET"),
        ({(1,): 2}, "not text"),
        (Call(np.ndarray, ((2**40,),)), "malformed"),
    ):
        assert words in refusal(store, tmp_path, packed(episode() | {"more": stranger}))
    assert not proof.exists()


def changed_step(**changes):
    recording = episode()
    step = recording["data"][2]
    for key, value in changes.items():
        (step if key in step else step["obs"])[key] = value
    return packed(recording)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: packed(episode())[:-9], "cut off"),
        (lambda: packed(episode())[:200] + b"oops" + packed(episode())[204:], "altered"),
        (lambda: packed(episode()) + b"more", "after its end"),
        (lambda: bz2.compress(pickle.dumps(episode(), 4)[:-50]), "cut off"),
        (lambda: bz2.compress(bytes(5 * 2**20)), "unpacks to more"),
        (lambda: bz2.compress(b"\x80\x04N" + b"\x85" * 10**6 + b"."), "more than any real"),
        (lambda: bz2.compress(b"\x80\x04" + b"(" * 10**5 + b"."), "more than any real"),
        (lambda: bz2.compress(b"\x80\x04Nr\xff\xff\xff\x7f."), "not a DIAMBRA recording"),
        (lambda: bz2.compress(b"\x80\x04\x8e" + (2**50).to_bytes(8, "little")), "malformed"),
        (lambda: packed({"data": []}), "0 steps"),
        (lambda: packed(episode(game_id="pong")), "'pong'"),
        (lambda: packed(episode(step_ratio=10**6)), "step_ratio"),
        (lambda: packed(episode(action_spaces=[])), "action space"),
        (lambda: changed_step(action=[9, 0]), "an action that"),
        (lambda: changed_step(reward=float("nan")), "valid reward"),
        (lambda: changed_step(frame=jpeg()[:30]), "not a JPEG"),
        (lambda: changed_step(frame=jpeg(3000, 3000)), "not a JPEG"),
        (lambda: changed_step(frame=jpeg(32, 32)), "one size"),
    ],
)
def test_a_bad_recording_is_refused_with_the_reason(store, tmp_path, make, words):
    assert words in refusal(store, tmp_path, make())


@pytest.mark.medium
@pytest.mark.parametrize("rounds", [400, pytest.param(4_000, marks=pytest.mark.slow)])
def test_fuzz_a_recording_is_refused_whole_or_else_it_plays(store, tmp_path, rounds):
    draw, whole, path = random.Random(rounds), pickle.dumps(episode(), 4), tmp_path / "f.diambra"
    taken = set()
    for _ in range(rounds):
        data, at = bytearray(whole), draw.randrange(len(whole))
        other = draw.randrange(len(whole))
        data[at : at + draw.choice((1, 1, 2))] = draw.choice(
            (draw.randbytes(1), draw.randbytes(1), whole[other : other + 2], b"")
        )
        path.write_bytes(bz2.compress(data, 1))
        try:
            taken.add(match_id := import_file(store, path).record.id)
        except KumiteError as error:
            assert "Nothing was imported" in str(error) and store.count() == len(taken)
            continue
        replay = store.replay(match_id)
        assert Playback(replay).frame(len(replay) - 1).picture is not None
        report_of(replay)
    assert rounds / 20 < len(taken) < rounds * 0.8
