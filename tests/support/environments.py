"""Random settings, and comparisons of nested observations."""

import numpy as np
from hypothesis import strategies as st

import kumite

SMALL = (24, 32, 1)


def assert_same(first, second, path="observation"):
    if isinstance(first, dict):
        assert list(first) == list(second), path
        for key in first:
            assert_same(first[key], second[key], f"{path}.{key}")
    else:
        first, second = np.asarray(first), np.asarray(second)
        assert (first.dtype, first.shape) == (second.dtype, second.shape), path
        assert np.array_equal(first, second), path


def play(env, steps, seed=0):
    """The results of random steps, across as many episodes as they take."""
    env.action_space.seed(seed)
    for _ in range(steps):
        result = env.step(env.action_space.sample())
        yield result
        if result[2] or result[3]:
            env.reset()


@st.composite
def any_settings(draw, compiled=False):
    """Settings and wrappers; with `compiled`, only those that a batch serves."""
    settings = kumite.EnvironmentSettings(
        pixels=draw(st.booleans()),
        frame_shape=draw(st.sampled_from([SMALL, (17, 23, 0)])),
        step_ratio=draw(st.sampled_from([6, 5, 4, 3, 2, 1])),
        action_space=draw(st.sampled_from(["discrete", "multi_discrete"])),
        extras=draw(st.lists(st.sampled_from(["position", "move"]), unique=True)),
        delay=draw(st.sampled_from([0, 1, 6, 13, 60])),
        role=draw(st.sampled_from([None, kumite.Roles.P1, kumite.Roles.P2])),
        characters=draw(st.sampled_from([None, "Ren", ("gorm", None, None)])),
        outfits=draw(st.integers(1, 4)),
        difficulty=draw(st.sampled_from([None, 1, 8])),
        opponent=draw(st.sampled_from([None, "cpu"])),
        continue_game=draw(st.sampled_from([0.0, 0.5, -1.0])),
        max_episode_steps=draw(st.sampled_from([None, None, 7, 90])),
        sound=not compiled and draw(st.booleans()),
    )
    switches = (
        "normalize_reward clip_reward no_attack_buttons_combinations add_last_action scale "
        "exclude_image_scaling process_discrete_binary role_relative flatten"
    )
    wrappers = kumite.WrappersSettings(
        no_op_max=draw(st.sampled_from([0, 12])),
        repeat_action=draw(st.sampled_from([12, 5, 1])),
        stack_frames=draw(st.sampled_from([1, 4, 3, 48])),
        dilation=draw(st.integers(1, 3)),
        **{name: draw(st.booleans()) for name in switches.split()},
    )
    if wrappers.add_last_action:
        wrappers.stack_actions = draw(st.sampled_from([1, 2, 48]))
    if not compiled:
        wrappers.frame_shape = draw(st.sampled_from([(0, 0, 0), (0, 0, 1), (9, 8, 0), (9, 8, 1)]))
    if wrappers.flatten and draw(st.booleans()):
        wrappers.filter_keys = ["timer", "own_side" if wrappers.role_relative else "P2_health"]
    if settings.opponent:
        settings.continue_game = 0.0
    if not settings.pixels:
        settings.frame_shape, wrappers.frame_shape, wrappers.stack_frames = (0, 0, 0), (0, 0, 0), 1
    if wrappers.stack_frames == 1:
        wrappers.dilation = 1
    if not wrappers.scale:
        wrappers.exclude_image_scaling = wrappers.process_discrete_binary = False
    return settings, wrappers
