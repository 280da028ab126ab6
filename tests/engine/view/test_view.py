"""The View on a made-up game, whose every row, picture and sample tells its frame."""

import json
import subprocess
import sys
import tomllib
from dataclasses import replace

import numpy as np
import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from kumite.engine import pad
from kumite.engine.rows import CORE_FIELDS, Field, Flag, Phase
from kumite.engine.spec import Capability, GameSpec
from kumite.engine.view import SCRIPT_VIEW, Actions, View, ViewSettings
from kumite.errors import UsageError
from kumite.games.dojo.spec import dojo_spec

COUNTING = GameSpec(
    id="counting",
    title="Counting",
    version="1",
    buttons=("Fire",),
    attacks=((), ("Fire",)),
    fields=(
        *CORE_FIELDS,
        Field("timer", 0, 255, group="basic"),
        Field("points", 0, 100, per_seat=True, group="basic"),
    ),
    height=2,
    width=3,
    aspect=1.5,
    frame_rate=60,
    capabilities=(Capability.SOUND,),
    sound_rate=120,
)
PHASES = [Phase.INTRO] * 10 + [Phase.FIGHT] * 27 + [Phase.ROUND_END] * 5
PHASES += [Phase.INTRO] * 8 + [Phase.FIGHT] * 15 + [Phase.OVER]


class Counting:
    """Fights on frames 10 to 36 and 50 to 64. Seat 0 scores on each frame that follows one."""

    def __init__(self):
        self.frame = self.advanced = 0
        self.rows = np.zeros(len(PHASES), COUNTING.row_type)
        self.rows["phase"] = PHASES
        self.rows["timer"] = range(len(PHASES))
        self.rows["points"] = (7, 300)
        self.rows["reward"][1:] = self.rows["phase"][:-1] == Phase.FIGHT
        self.rows["flags"][[37, 65]] = Flag.ROUND_DONE, Flag.ROUND_DONE | Flag.EPISODE_DONE

    def advance(self, frames):
        start = self.frame
        while self.frame < start + frames and PHASES[self.frame] == PHASES[start]:
            self.frame += 1
        self.advanced = self.frame - start
        return self.rows[start + 1 : self.frame + 1]

    def picture(self, shape):
        return np.full(shape.array_shape(COUNTING), self.frame, np.uint8)

    def sound(self):
        frames = np.arange(self.frame - self.advanced, self.frame, dtype=np.int16) + 1
        return frames.repeat(4).reshape(1, -1, 2)


def decisions(seat=0, most=999, seed=0, actions=(), **settings):
    game, view = Counting(), View(COUNTING, ViewSettings(**settings), seat)
    view.start(game.rows[0], game, seed)
    seen, actions = [], iter(actions)
    while not view.done:
        view.take(game.advance(min(most, view.frames_ahead)), game)
        if view.due or view.done:
            seen.append({"at": game.frame, "reward": view.reward, "flags": view.flags})
            seen[-1].update(view.observe())
            view.act(next(actions, view.actions.no_op))
        assert view.pad == 0 or PHASES[game.frame] == Phase.FIGHT
    return seen


def column(seen, key):
    return [np.asarray(one[key]).squeeze().tolist() for one in seen]


def test_a_seat_decides_only_in_a_fight_and_first_on_its_first_frame():
    seen = decisions(actions=[(1, 1)] * 9)
    assert column(seen, "at") == column(seen, "timer") == [10, 16, 22, 28, 34, 50, 56, 62, 65]
    assert column(seen, "reward") == [0, 6, 6, 6, 6, 3, 6, 6, 3]
    assert column(seen, "flags") == [0, 0, 0, 0, 0, 1, 0, 0, 9]


def test_a_delay_holds_back_state_picture_and_sound_but_not_the_reward():
    seen = decisions(delay=8, sound=True)
    shown = [10, 10, 14, 20, 26, 50, 50, 54, 65]
    assert column(seen, "timer") == [one["frame"][0, 0, 0] for one in seen] == shown
    assert seen[2]["sound"][::2, 0].tolist() == [0, 0, 11, 12, 13, 14]
    assert seen[3]["sound"][::2, 1].tolist() == [15, 16, 17, 18, 19, 20]
    assert not seen[5]["sound"].any()
    assert column(seen, "reward") == column(decisions(), "reward")


def test_frames_stack_oldest_first_and_start_afresh_each_round():
    seen = decisions(frame_shape=(1, 1, 1), stack_frames=3, dilation=2)
    assert column(seen, "frame")[3:7] == [[10, 16, 28], [10, 22, 34], [50, 50, 50], [50, 50, 56]]


def test_stacked_actions_are_forgotten_each_round_but_a_lone_one_is_not():
    actions = [(move, 1) for move in range(1, 9)]
    stacked = column(decisions(actions=actions, add_last_action=True, stack_actions=2), "action")
    assert stacked[:3] == [[0, 0, 0, 0], [0, 0, 1, 1], [1, 1, 2, 1]]
    assert stacked[5] == [0, 0, 0, 0]
    assert column(decisions(actions=actions, add_last_action=True), "action")[5] == [5, 1]


def test_repeats_and_a_no_op_start_move_the_decisions():
    assert column(decisions(step_ratio=2, repeat_action=5), "at") == [10, 20, 30, 50, 60, 65]
    idle = decisions(step_ratio=4, no_op_max=3, seed=6)
    assert column(idle, "at")[:2] == [18, 22]
    assert idle[0]["reward"] == 0
    assert 50 in column(idle, "at")


def test_rewards_are_the_seats_own_and_then_wrapped():
    assert decisions(seat=1)[1]["reward"] == -6
    assert decisions(normalize_reward=True, normalization_factor=0.25)[1]["reward"] == 6 / 25
    assert decisions(seat=1, normalize_reward=True, clip_reward=True)[1]["reward"] == -1


def test_values_stay_in_their_range_and_follow_the_seat():
    seen = decisions(seat=1, role_relative=True, flatten=True, scale=True)[0]
    assert seen["own_points"].tolist() == [1]
    assert seen["opp_points"] == np.float32(0.07)
    assert seen["frame"][0, 0, 0] == np.float32(10 / 255)


@given(st.integers(1, 6), st.integers(0, 20), st.integers(1, 5), st.integers(0, 99))
def test_how_the_rows_are_cut_up_changes_nothing(step_ratio, delay, most, seed):
    settings = {"step_ratio": step_ratio, "delay": delay, "sound": True, "no_op_max": 2}
    whole, cut = decisions(seed=seed, **settings), decisions(seed=seed, most=most, **settings)
    for key in ("at", "reward", "flags", "timer", "frame", "sound"):
        assert column(whole, key) == column(cut, key)


def test_a_script_sees_plain_data():
    spec = dojo_spec()
    row = np.zeros(1, spec.row_type)
    row["phase"], row["x"], row["character"] = Phase.FIGHT, (30, -50), (0, 2)
    view = View(spec, SCRIPT_VIEW, 1)
    view.start(row[0], None)
    seen = json.loads(json.dumps(view.observe()))
    assert (seen["distance"], seen["own"]["x"], seen["opp"]["x"]) == (80, -50, 30)
    assert seen["own"]["character"] == spec.characters[2].name
    assert (seen["own"]["move"], seen["own"]["stance"]) == ("idle", "free")


def test_actions_become_pads_and_back():
    spec = dojo_spec()
    pairs, single = (
        Actions(spec, ViewSettings(action_space=kind)) for kind in ("multi_discrete", "discrete")
    )
    throw = pad.button(0) | pad.button(3)
    for given_action in [(5, 7), np.array([5, 7]), [np.int8(5), 7], ("Right", "lp+lk")]:
        assert pairs.pads[pairs.read(given_action)] == pad.RIGHT | throw
    assert single.sizes == (18,)
    assert [single.pads[single.read(one)] for one in (8, np.array(15))] == [6, throw]
    assert all(pairs.of_pad(held) == action for action, held in pairs.pads.items())
    assert single.of_pad(pad.RIGHT | throw) == (15,)
    assert Actions(spec, ViewSettings(no_attack_buttons_combinations=True)).sizes == (9, 7)


@pytest.mark.parametrize(
    "action", [3, (9, 0), (0, -1), (1.5, 0), (0, 0, 0), "left", ("lft", 0), {}, [[0, 0]]]
)
def test_nonsense_is_refused_with_the_valid_actions(action):
    with pytest.raises(UsageError, match=r"8 down_left.*9 HP\+HK"):
        Actions(dojo_spec(), ViewSettings()).read(action)


@pytest.mark.parametrize("settings", [SCRIPT_VIEW, ViewSettings(frame_shape=(8, 9, 1), delay=3)])
def test_settings_survive_json_and_toml(settings):
    data = settings.to_json()
    assert ViewSettings.from_json(json.loads(json.dumps(data))) == settings
    assert SCRIPT_VIEW.changed(tomllib.loads(tomlkit.dumps(data))) == settings


@pytest.mark.parametrize(
    ("data", "hint"),
    [
        ({"step_ration": 3}, "Did you mean 'step_ratio'"),
        ({"step_ratio": True}, "from 1 to 6"),
        ({"scale": "yes"}, "True or False"),
        ({"frame_shape": [0, 5, 1]}, "both 0"),
        ({"extras": "move"}, "list of names"),
        ({"normalization_factor": float("nan")}, "a number from"),
        ({"stack_actions": 2}, "add_last_action"),
        ({"format": 2}, "newer Kumite"),
    ],
)
def test_wrong_settings_are_explained(data, hint):
    with pytest.raises(UsageError, match=hint):
        ViewSettings.from_json(data)


def test_the_view_loads_nothing_heavy():
    code = "import sys, kumite.engine.view; print({'gymnasium', 'numba', 'cv2'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_game_with_no_known_state_shows_its_picture_alone():
    unmapped = replace(COUNTING, fields=CORE_FIELDS)
    row = np.zeros(1, unmapped.row_type)
    row["phase"] = Phase.FIGHT
    view = View(unmapped, ViewSettings(scale=True, normalize_reward=True), 0)
    view.start(row[0], Counting())
    assert (list(view.observe()), view.reward) == (["frame"], 0)
    with pytest.raises(UsageError, match="pixels"):
        View(unmapped, SCRIPT_VIEW, 0)
