"""Every setting has its effect or is refused. A new field needs a row here."""

import hashlib
import inspect
import pickle
from contextlib import closing
from dataclasses import fields
from typing import NamedTuple

import gymnasium
import numpy as np
import pytest
from support import require
from support.agents import agent_folder
from support.environments import SMALL
from support.playing import play

import kumite
from kumite import EnvironmentSettings, RecordingSettings, WrappersSettings
from kumite.agents.seat.driver import SeatLimits
from kumite.engine.remote.serving.resolver import GameResolver
from kumite.engine.remote.serving.server import EngineServer
from kumite.engine.view import SCRIPT_VIEW, ViewSettings
from kumite.envs.sessions import opponent
from kumite.errors import AgentError, EngineError, UsageError
from kumite.replays.store import Store
from kumite.system.extras import missing_extra


class Changes(NamedTuple):
    """The episodes with this value differ from those without it."""

    value: object
    beside: dict = {}  # noqa: RUF012


class Refused(NamedTuple):
    value: object
    words: str
    beside: dict = {}  # noqa: RUF012


class Elsewhere(NamedTuple):
    test: str  # of this file


PIXELS = {"pixels": True, "frame_shape": SMALL}
SETTINGS = {
    "frame_shape": [Changes(SMALL, {"pixels": True}), Refused(SMALL, "unless there are pixels")],
    "step_ratio": [Changes(5)],
    "pixels": [Changes(True)],
    "extras": [Changes(["move"]), Refused(["speed"], "Valid: position, move")],
    "sound": [Changes(True)],
    "delay": [Changes(30)],
    "max_episode_steps": [Changes(3)],
    "seed": [Changes(9)],
    "difficulty": [Changes(1), Refused(3, "no CPU plays", {"opponent": "idle"})],
    "continue_game": [Changes(-1), Refused(0.5, "arcade ladder", {"opponent": "cpu"})],
    "start": [Refused("Level1", "cannot be chosen in Dojo")],
    "tower": [Refused(2, "cannot be chosen in Dojo")],
    "game_id": [Elsewhere("test_an_argument_goes_before_its_setting")],
    "render_mode": [Elsewhere("test_an_argument_goes_before_its_setting")],
    "rank": [Elsewhere("test_an_argument_goes_before_its_setting")],
    "show_final": [Refused(True, "cannot be chosen in Dojo")],
    "disable_keyboard": [Refused(False, "must be True")],
    "disable_joystick": [Refused(False, "must be True")],
    "splash_screen": [Refused("no", "True or False")],  # none is ever shown
    "env_address": [Elsewhere("test_the_address_of_an_engine")],
    "grpc_timeout": [Elsewhere("test_the_address_of_an_engine")],
    "n_players": [Refused(3, "n_players is 1")],
    "action_space": [Changes("discrete")],
    "role": [Changes("P2", {"role": "P1"})],
    "characters": [
        Changes("Gorm", {"characters": "Ren"}),
        Refused(["Ren", "Gorm"], "takes 1 character"),
        Refused([None, "Gorm"], "takes 1 character"),
        Refused("Ryu", "Valid: Ren"),
    ],
    "outfits": [Changes(4, PIXELS | {"seed": 7})],
    "opponent": [Changes("idle", {"difficulty": None})],
    "opponent_characters": [
        Changes("Gorm", {"opponent_characters": "Ren"}),
        Refused(["Ren", "Gorm"], "takes 1 character"),
    ],
    "super_art": [Refused(2, "cannot be chosen in Dojo")],
    "fighting_style": [Refused(2, "cannot be chosen in Dojo")],
    "ultimate_style": [Refused((1, 2, 1), "ultimate_style cannot be chosen")],
    "speed_mode": [Refused(2, "cannot be chosen in Dojo")],
}
WRAPPERS = {
    "no_op_max": [Changes(12)],
    "repeat_action": [Changes(2)],
    "normalize_reward": [Changes(True)],
    "normalization_factor": [
        Changes(2, {"normalize_reward": True}),
        Refused(2, "unless normalize_reward"),
        Refused(2, "clip_reward is off", {"normalize_reward": True, "clip_reward": True}),
    ],
    "clip_reward": [Changes(True)],
    "macro_actions": [Changes(True)],
    "action_masks": [Changes(True)],
    "face_right": [Changes(True, {"role": "P2"})],
    "reward_shaping": [Changes(lambda before, after: after["timer"])],
    "no_attack_buttons_combinations": [Changes(True)],
    "frame_shape": [Changes((8, 8, 1), PIXELS), Refused((8, 8, 1), "unless there are pixels")],
    "stack_frames": [Changes(2, PIXELS), Refused(2, "unless there are pixels")],
    "dilation": [Changes(2, PIXELS | {"stack_frames": 2}), Refused(2, "are stacked", PIXELS)],
    "add_last_action": [Changes(True)],
    "stack_actions": [Changes(2, {"add_last_action": True}), Refused(2, "add_last_action")],
    "scale": [Changes(True)],
    "exclude_image_scaling": [Changes(True, PIXELS | {"scale": True}), Refused(True, "scale is")],
    "process_discrete_binary": [Changes(True, {"scale": True}), Refused(True, "scale is on")],
    "role_relative": [Changes(True)],
    "flatten": [Changes(True)],
    "filter_keys": [Changes(["timer"], {"flatten": True}), Refused(["timer"], "flatten is on")],
    "wrappers": [Changes([(gymnasium.wrappers.TimeLimit, {"max_episode_steps": 3})])],
}
AT_RESET = ("seed", "difficulty", "continue_game", "role", "characters", "outfits")
AT_RESET += ("opponent_characters",)


def rows(kind):
    tables = ((EnvironmentSettings, SETTINGS), (WrappersSettings, WRAPPERS))
    return [
        pytest.param(owner, name, row, id=f"{owner.__name__}.{name}")
        for owner, table in tables
        for name in table
        for row in table[name]
        if isinstance(row, kind)
    ]


def settings_with(beside, owner=None, name="", value=None):
    settings, wrappers = EnvironmentSettings(pixels=False, seed=5), WrappersSettings()
    for key, each in beside.items():
        setattr(settings if key in SETTINGS else wrappers, key, each)
    if owner:
        setattr(settings if owner is EnvironmentSettings else wrappers, name, value)
    return settings, wrappers


def vector(game, settings, wrappers=None):
    return kumite.make_vec(game, 1, settings, wrappers, workers=1)


def both_seats(game, settings, wrappers=None):
    return kumite.make_vec(game, 2, settings, wrappers, both_seats=True, workers=1)


def for_sb3(game, settings, wrappers=None):
    require(not missing_extra("train", "This"), "The train extra")
    return kumite.make_sb3_env(game, settings, wrappers)


def course(make, settings, options=None, long=False):
    """A digest of the first steps, or with `long` of a whole episode in which it stands still."""
    digest = hashlib.sha256()
    with closing(make("dojo", *settings)) as env:
        digest.update(f"{env.action_space} {env.reset(options=options)[0]}".encode())
        for _ in range(10_000 if long else 40):
            *result, _ = env.step(np.zeros(env.action_space.shape, int))
            digest.update(pickle.dumps(result))
            if np.any(result[2:]):
                break
    return digest.hexdigest()


def test_every_field_has_a_row():
    assert set(SETTINGS) == {field.name for field in fields(EnvironmentSettings)}
    assert set(WRAPPERS) == {field.name for field in fields(WrappersSettings)}
    assert {each.name for each in fields(kumite.EnvironmentSettingsMultiAgent)} < set(SETTINGS)
    assert list(RECORDING) == [field.name for field in fields(RecordingSettings)]
    assert {field.name for field in fields(ViewSettings)} - {*SETTINGS, *WRAPPERS} == set(VIEW)
    assert list(SB3) == list(inspect.signature(kumite.make_sb3_env).parameters)[4:]
    assert all(row.values[2].test in globals() for row in rows(Elsewhere))


@pytest.mark.medium
@pytest.mark.parametrize("make", [kumite.make, vector])
@pytest.mark.parametrize(("owner", "name", "row"), rows(Changes))
def test_a_setting_changes_the_episode(make, owner, name, row):
    beside, long = {"difficulty": 8} | row.beside, name == "continue_game"
    changed = course(make, settings_with(beside, owner, name, row.value), long=long)
    assert course(make, settings_with(beside), long=long) != changed
    if name in AT_RESET:
        assert course(make, settings_with(beside), {name: row.value}, long) == changed


@pytest.mark.parametrize("make", [kumite.make, vector, both_seats, kumite.parallel_env, for_sb3])
@pytest.mark.parametrize(("owner", "name", "row"), rows(Refused))
def test_a_setting_that_could_have_no_effect_is_refused(make, owner, name, row):
    beside = dict(row.beside)
    if make in (both_seats, kumite.parallel_env):
        beside.pop("opponent", None)
    with pytest.raises(UsageError, match=row.words):
        make("dojo", *settings_with(beside, owner, name, row.value))


@pytest.mark.parametrize("make", [kumite.make, vector, kumite.parallel_env])
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"gravity": 3}, "Unknown reset option 'gravity'. Valid: seed"),
        ({"step_ratio": 2}, "cannot change at reset"),
        ({"show_final": True}, "cannot be chosen"),
        ({"seed": 2}, "Give only one"),
        (["seed"], "must be a dictionary"),
    ],
)
def test_a_reset_option_that_could_have_no_effect_is_refused(make, options, words):
    with closing(make("dojo", *settings_with({}))) as env, pytest.raises(UsageError, match=words):
        env.reset(seed=1, options=options)


@pytest.mark.medium
@pytest.mark.parametrize("make", [kumite.make, vector])
def test_a_wrapper_may_take_a_reset_option_of_its_own(make):
    class Greeting(gymnasium.Wrapper):
        def reset(self, *, seed=None, options=None):
            options = dict(options or {})
            greeting = options.pop("greeting", 0)
            return self.env.reset(seed=seed, options=options)[0], {"greeting": greeting}

    with closing(make("dojo", *settings_with({"wrappers": [(Greeting, {})]}))) as env:
        assert env.reset(options={"greeting": 7})[1]["greeting"] == 7
        with pytest.raises(UsageError, match="Unknown reset option 'greting'"):
            env.reset(options={"greting": 7})


def test_an_argument_goes_before_its_setting():
    settings = EnvironmentSettings(game_id="doapp", render_mode="rgb_array", rank=2, pixels=False)
    for rank, seed in ((0, 12), (5, 15)):
        with kumite.make("dojo", settings, rank=rank) as env:
            assert env.reset(seed=10)[1]["settings"].seed == seed
            assert env.render().shape == (224, 384, 3)
    with pytest.raises(UsageError, match="Leave out rank"):
        vector("dojo", settings)


def test_the_address_of_an_engine():
    with EngineServer(GameResolver("boxing")) as server:
        settings = EnvironmentSettings(env_address=server.address, grpc_timeout=60)
        with pytest.raises(UsageError, match="serves only boxing"):
            kumite.make("dojo", settings)
    settings.grpc_timeout = 0
    with pytest.raises(EngineError, match="No engine answers"):
        kumite.make("dojo", settings)
    with pytest.raises(UsageError, match="env_address"):
        vector("dojo", settings)


# With each: other settings, and the names in the store that it leads to or else a refusal.
RECORDING = {
    "store": [({"store": True}, ["agent"]), ({"store": True, "dataset_path": "."}, "not both")],
    "dataset_path": [({"dataset_path": "."}, ["agent"])],
    "username": [({"username": "Zoë", "store": True}, ["Zoë"]), ({"username": "Zoë"}, "no effect")],
}


@pytest.mark.parametrize(("keys", "outcome"), [row for each in RECORDING.values() for row in each])
def test_recording_settings(keys, outcome, home, monkeypatch):
    home.mkdir()
    monkeypatch.chdir(home)
    arguments = "dojo", *settings_with({"role": "P1"}), RecordingSettings(**keys)
    if isinstance(outcome, str):
        with pytest.raises(UsageError, match=outcome):
            kumite.make(*arguments)
        return
    with kumite.make(*arguments) as env:
        env.reset()
    with Store() as store:
        assert [record.names[0] for record in store.matches()] == outcome


# Those of a view that an environment has no setting for, each with a table in which it is idle.
VIEW = {
    "plain": {"scale": True},
    "mirror": {"mirror": True},
    "resize": {"resize": [8, 8, 0]},
}


@pytest.mark.parametrize("table", [*VIEW.values(), {"role": "P1"}, {"stack_frames": 4}])
def test_a_scripts_view_refuses_what_could_have_no_effect(table):
    with pytest.raises(UsageError, match=r"no effect|needs"):
        SCRIPT_VIEW.changed_by_user(table)


def test_a_stored_view_is_taken_whole_and_two_tables_count_together():
    stored = ViewSettings(filter_keys=("timer",), dilation=3)
    assert SCRIPT_VIEW.changed_by_user(stored.to_json()) == stored
    assert stored.without_idle() == ViewSettings()
    assert SCRIPT_VIEW.changed_by_user({"stack_frames": 2}, {"frame_shape": SMALL}).frame_shape


# What `make_sb3_env` refuses for each of its own arguments.
SB3 = {
    "render_mode": ({"render_mode": "ansi"}, "Valid: None, human"),
    "seed": ({"seed": -1}, "seed must be"),
    "start_index": ({"start_index": -1}, "start_index must be"),
    "allow_early_resets": ({"allow_early_resets": False}, "unless no_vec"),
    "start_method": ({"start_method": "fork"}, "Valid: None, spawn"),
    "no_vec": ({"no_vec": True, "num_envs": 4}, "gives one environment"),
    "use_subprocess": ({"use_subprocess": False, "start_method": "forkserver"}, "start_method"),
    "log_dir_base": None,  # test_env_sb3.py finds its file
    "num_envs": ({"num_envs": 0}, "num_envs must be"),
    "both_seats": ({"no_vec": True, "both_seats": True}, "gives one environment"),
}


@pytest.mark.parametrize(("arguments", "words"), [row for row in SB3.values() if row])
def test_make_sb3_env_refuses_what_could_have_no_effect(arguments, words):
    require(not missing_extra("train", "This"), "The train extra")
    with pytest.raises(UsageError, match=words):
        kumite.make_sb3_env("dojo", *settings_with({"flatten": True}), **arguments)


PROGRAM = """
    import kumite
    env = kumite.make("dojo", kumite.EnvironmentSettings(pixels=False, characters="gorm"))
    env.reset()
    env.step([0, 0])
"""


@pytest.mark.medium
@pytest.mark.parametrize(
    ("make", "code", "keys"),
    [
        (kumite.make, "def act(o): return 0, 0", {"characters": ["Gorm"]}),
        (vector, "def act(o): return 0, 0", {"characters": ["Gorm"]}),
        (kumite.make, PROGRAM, {}),
    ],
    ids=["single", "vector", "program"],
)
def test_an_opponent_keeps_its_characters_unless_others_are_named(make, code, keys, tmp_path):
    folder = agent_folder(tmp_path, code, **keys)
    beside = {"opponent": str(folder), "role_relative": True}
    with closing(make("dojo", *settings_with(beside))) as env:
        names = env.unwrapped.game_spec.character_names
        met = [env.reset(seed=seed)[0]["opp"]["character"] for seed in (0, 2)]
        met.append(env.reset(options={"opponent_characters": "Ren"})[0]["opp"]["character"])
    assert [names[np.asarray(index).item()] for index in met] == ["Gorm", "Gorm", "Ren"]


@pytest.mark.medium
def test_a_seat_refuses_what_make_would_and_a_late_change_of_characters(tmp_path):
    code = """
        import kumite, pytest
        with pytest.raises(ValueError, match="super_art"):
            kumite.make("dojo", kumite.EnvironmentSettings(super_art=1))
        env = kumite.make("dojo", kumite.EnvironmentSettings(pixels=False))
        with pytest.raises(ValueError, match="Unknown reset option"):
            env.reset(options={"gravity": 3})
        env.reset(options={"characters": "Gorm"})
        with pytest.raises(ValueError, match="only the first reset"):
            env.reset(options={"characters": "Ren"})
        while True:
            env.step([0, 0])
    """
    record = play(agent_folder(tmp_path, code), "idle", max_frames=300, timeout=60)
    assert (record.result.ending, record.players[0].character) == ("aborted", "Gorm")


def test_an_opponent_in_this_process_obeys_the_time_limit(monkeypatch):
    monkeypatch.setattr(opponent, "_LIMITS", SeatLimits(timeout=0, start_timeout=60))
    with kumite.make("dojo", *settings_with({"opponent": "sensei"})) as env:
        env.reset()
        with pytest.raises(AgentError, match="No action within 0 s"):
            env.step([0, 0])
