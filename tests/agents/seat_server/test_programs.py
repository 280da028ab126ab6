"""Scripts with a loop of their own, at a seat address."""

import json
import os
import signal
import sys

import numpy as np
import pytest
from support.agents import agent_folder
from support.playing import Witness, is_running, play, start_kumite, wait_until, write_script
from support.stock import stock_python
from support.tally_game import Tally

from kumite.agents.catalog import find_source
from kumite.agents.controller import Answer
from kumite.agents.library import templates
from kumite.agents.seat_server.native import SeatClient, seat_service
from kumite.agents.seat_server.turns import TurnChannel
from kumite.engine.game import FrameShape
from kumite.engine.registry import open_game
from kumite.engine.remote.transport import rpc
from kumite.engine.rows import Phase
from kumite.errors import AgentError, KumiteError, UsageError
from kumite.replays.record import Ending
from kumite.replays.store import Store

JOINED = """
import os, time
from kumite.agents.controller import Answer
from kumite.agents.seat_server.native import SeatClient, seat_address
from kumite.engine.view import SCRIPT_VIEW
seat = SeatClient(seat_address())
turn = seat.reset(SCRIPT_VIEW, ())
"""


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("def act(o): pass", "script"),
        ("from brain import decide as act", "script"),
        ("from brain import *", "script"),
        ("try:\n    from fast import act\nexcept ImportError:\n    pass", "script"),
        ("act = Bot().decide", "script"),
        ("def act(o):\n    return model.step(o)", "script"),
        ("class Bot:\n    def act(self, o): pass\nmain()", "program"),
        ("while True:\n    act = policy(obs)\n    obs = env.step(act)", "program"),
        ("from diambra.arena import *\nenv.step(0)", "program"),
    ],
)
def test_a_script_without_act_is_a_program(tmp_path, code, kind):
    assert find_source(str(write_script(tmp_path, code))).kind == kind


@pytest.mark.medium
def test_a_program_that_makes_its_environment_sees_itself_from_either_seat(tmp_path):
    code = """
        import json, sys
        import kumite
        settings = kumite.EnvironmentSettings(role=kumite.Roles.P1, frame_shape=(3, 5, 1))
        env = kumite.make("tally", settings, kumite.WrappersSettings(stack_frames=2))
        env.reset()
        observation, info = env.reset()
        while not info["env_done"]:
            kumite.report("pressing", value=observation["P1"]["points"])
            observation, reward, terminated, truncated, info = env.step([0, int(sys.argv[1])])
            assert observation in env.observation_space
        points = [int(observation[role]["points"][0]) for role in ("P1", "P2")]
        print(json.dumps([points, terminated, info["stage_done"], info["role"].name]))
    """
    idler, presser = (agent_folder(tmp_path / f"p{n}", code, args=[str(n)]) for n in (0, 1))
    with Store() as store:
        record = play(idler, presser, store, Tally(60), witness := Witness())
        reports = [each for each in store.replay(record.id).reports if each.seat == 1]
    assert (reports[-1].text, reports[-1].value) == ("pressing", 54)
    assert (record.result.ending, record.result.winner) == (Ending.TIME, 1), witness.lines
    assert {line.seat: json.loads(line.text) for line in witness.lines} == {
        0: [[0, 60], True, False, "P1"],
        1: [[60, 0], True, True, "P1"],
    }
    assert record.players[1].view["stack_frames"] == 2


@pytest.mark.medium
def test_the_template_program_repeats_with_the_seed_and_gets_its_own_reward(tmp_path):
    templates.create(tmp_path, "program")
    witness = Witness(frames=True)
    first = play("brawler", tmp_path, witness=witness)
    assert first.result.ending.fought
    assert first.result.checksum == play("brawler", tmp_path).result.checksum
    total = -sum(int(frame.row["reward"]) for frame in witness.frames)
    assert witness.texts() == [f"Total reward: {total}.0"] and total


@pytest.mark.medium
@pytest.mark.parametrize(
    ("code", "ending", "words"),
    [
        ("1 / 0", Ending.FORFEIT_CRASH, "agent.py, line 7: ZeroDivisionError"),
        ("", Ending.FORFEIT_CRASH, "exited with code 0 in mid-match"),
        ("time.sleep(60)", Ending.FORFEIT_TIMEOUT, "No action within 3 s"),
        ("seat.step(Answer((0, 99), 0))", Ending.FORFEIT_ILLEGAL, "is not an action"),
        ("seat.reset(SCRIPT_VIEW.changed({'delay': 1}), ())", Ending.FORFEIT_ILLEGAL, "settings"),
        ("seat._call('Step', [1, 2, 3])", Ending.FORFEIT_ILLEGAL, "not a JSON object"),
    ],
)
def test_a_program_that_fails_in_mid_match_forfeits(tmp_path, code, ending, words):
    result = play(agent_folder(tmp_path, JOINED + code), "idle", game=Tally(), timeout=3).result
    assert (result.ending, result.winner) == (ending, 1) and words in result.detail


def test_a_seat_refuses_a_wrong_request_in_words():
    exchange = TurnChannel(Tally().spec, seat=0, seed=1, stand_in=False, mirror=False)
    server, port = rpc.listen([seat_service(exchange)])
    server.start()
    try:
        with pytest.raises(UsageError, match="asks for the game 'dojo'"):
            SeatClient(f"127.0.0.1:{port}", "dojo")
        with pytest.raises(KumiteError, match="needs a reset first"):
            SeatClient(f"127.0.0.1:{port}").step(Answer((0, 0), 0))
    finally:
        server.stop()


def test_a_program_that_ignores_the_end_is_stopped_and_keeps_its_result(tmp_path):
    code = JOINED + "print(os.getpid())\nwhile True: seat.step(Answer((0, 1), 0))"
    record = play(agent_folder(tmp_path, code), "idle", game=Tally(30), witness=(seen := Witness()))
    assert (record.result.ending, record.result.winner) == (Ending.TIME, 0)
    assert len(seen.lines) == 1 and not is_running(int(seen.texts()[0]))


def test_a_program_for_another_game_or_python_or_too_much_is_refused(tmp_path):
    code = JOINED.replace("seat_address())", "seat_address(), 'doapp')")
    with pytest.raises(AgentError, match=r"'doapp', and this match is of tally.*--stand-in"):
        play(agent_folder(tmp_path, code), "idle", game=Tally())
    greedy = {"frame_shape": (512, 512, 0), "stack_frames": 8, "dilation": 48}
    with pytest.raises(AgentError, match="too much memory"):
        code = JOINED.replace("reset(SCRIPT_VIEW", f"reset(SCRIPT_VIEW.changed({greedy})")
        play(agent_folder(tmp_path, code), "idle", game=Tally())
    with pytest.raises(AgentError, match="names the Python no-such-venv"):
        play(agent_folder(tmp_path, code, python="no-such-venv"), "idle", game=Tally())


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_a_killed_app_leaves_no_program(tmp_path):
    agent = agent_folder(tmp_path, JOINED + "print(os.getpid())\ntime.sleep(120)")
    with start_kumite("match", agent, "idle", "--timeout", 100) as app:
        pid = int(app.stderr.readline().split()[-1])
        os.kill(app.pid, signal.SIGKILL)
    wait_until(lambda: not is_running(pid), seconds=60)


# As DIAMBRA's agents are written: one player, a fixed role, and a loop that ends on `env_done`.
STOCK_AGENT = """
    import json, sys
    import diambra.arena
    from diambra.arena import EnvironmentSettings, Roles, WrappersSettings

    role, character, ratio, attack = sys.argv[1:]
    settings = EnvironmentSettings(
        role=Roles.Value(role), characters=character, step_ratio=int(ratio),
        frame_shape=(24, 32, 1), difficulty=4, splash_screen=False,
    )
    wrappers = WrappersSettings(role_relative=True, add_last_action=True, stack_actions=2)
    env = diambra.arena.make("sfiii3n", settings, wrappers)
    observation, info = env.reset()
    told = {"side": int(observation["own"]["side"])}
    told |= {"frame": observation["frame"][12].ravel().tolist()}
    told |= {"reward": 0, "steps": 0, "own": 160, "opp": 160}
    while True:
        forward = 1 if observation["own"]["side"] else 5
        action = [forward, int(attack) * (told["steps"] % 2)]
        observation, reward, terminated, truncated, info = env.step(action)
        told["reward"] += reward
        told["steps"] += 1
        for who in ("own", "opp"):
            told[who] = min(told[who], int(observation[who]["health"][0]))
        if terminated:
            told |= {"won": info["stage_done"], "wins": int(observation["own"]["wins"][0])}
            observation, info = env.reset()
            if info["env_done"]:
                break
    print("told", json.dumps(told))
    env.close()
"""


def stock_agent(folder, *arguments, **keys):
    venv = str(stock_python().parents[1])
    return agent_folder(folder, STOCK_AGENT, python=venv, args=[*arguments], **keys)


@pytest.mark.parametrize(("seat", "mirror"), [(0, False), (1, False), (1, True)])
def test_two_of_diambras_own_clients_fight_and_each_sees_itself(tmp_path, seat, mirror):
    """Both ask to be P1. One attacks, and the other only walks into its blows."""
    keys = {"stand_in": True, "mirror": mirror}
    attacker = stock_agent(tmp_path / "attacker", "P1", "Alex", "6", "3", **keys)
    walker = stock_agent(tmp_path / "walker", "P1", "Twelve", "5", "0", **keys)
    players = (walker, attacker) if seat else (attacker, walker)
    with Store() as store:
        record = play(*players, store, witness=(witness := Witness()))
        rows = store.replay(record.id).rows
    assert (record.result.ending, record.result.winner) == (Ending.KNOCKOUT, seat), witness.lines
    assert (record.players[seat].character, record.players[1 - seat].character) == ("Ren", "Suzu")
    told = {
        line.seat: json.loads(line.text[5:]) for line in witness.lines if line.text[:5] == "told "
    }
    winner, loser = told[seat], told[1 - seat]
    assert (winner["own"], winner["opp"], loser["own"], loser["opp"]) == (160, 0, 0, 160)
    assert (winner["reward"], winner["wins"], winner["won"]) == (320, 2, True)
    assert (loser["reward"], loser["wins"], loser["won"]) == (-320, 0, False)
    assert loser["steps"] / winner["steps"] == pytest.approx(6 / 5, rel=0.05)
    assert (told[0]["side"], told[1]["side"]) == (0, 0 if mirror else 1)
    with open_game("dojo") as game:
        first = rows[np.argmax(rows["phase"] == Phase.FIGHT)]
        line = game.draw(first, FrameShape(24, 32, True))[12].ravel().tolist()
    assert line != line[::-1]
    assert (told[0]["frame"], told[1]["frame"]) == (line, line[::-1] if mirror else line)


def test_diambras_own_client_is_refused_without_a_stand_in(tmp_path):
    with pytest.raises(AgentError, match="asks for the game 'sfiii3n'"):
        play(stock_agent(tmp_path, "P2", "Alex", "6", "3"), "idle")


def test_a_script_imports_gymnasium_in_a_python_without_kumites_libraries(tmp_path):
    code = """
        import gymnasium, importlib.util
        assert not importlib.util.find_spec("sqlite_utils")
        def act(observation):
            return 0, 1
    """
    folder = agent_folder(tmp_path, code, python=str(stock_python().parents[1]))
    record = play(folder, "idle", game=Tally(30), timeout=60)
    assert record.result.winner == 0 and record.result.ending.fought
