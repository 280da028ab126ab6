import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from support.playing import Witness, play, write_script
from support.styles import negative_model

import kumite
from kumite.engine.style import Style
from kumite.errors import UsageError

RAMP = np.add.outer(np.add.outer(np.arange(45), np.arange(71)), [0, 50, 100]).astype(np.uint8)


@pytest.fixture
def model(tmp_path):
    return negative_model(tmp_path / "négatif 1.ONNX")


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({}, 0),
        ({"halves": True}, 0),
        ({"shape": ("n", "h", "w", 3)}, 0),
        ({"shape": (1, 3, 224, 224)}, 1),
        ({"shape": (1, 3, 32, 32)}, 2),
    ],
)
def test_a_model_of_any_usual_shape_paints_a_picture_of_any_size(tmp_path, keys, error):
    style = Style(negative_model(tmp_path / "m.onnx", **keys))
    for picture in (RAMP, RAMP[..., :1]):
        painted = style(picture)
        assert painted.dtype == np.uint8 and painted.shape == picture.shape
        assert np.abs(255 - picture.astype(int) - painted).max() <= error


def test_values_out_of_range_are_clipped(tmp_path):
    painted = Style(negative_model(tmp_path / "m.onnx", white=128, scale=4))(RAMP)
    assert np.array_equal(painted, ((128 - RAMP.astype(int)) * 4).clip(0, 255))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"shape": ("n", 12)}, r"it takes input1 \['n', 12\]"),
        ({"shape": (1, 4, 8, 8)}, "failed on a picture"),
        ({"scale": 1 / 255}, "gives values from 0"),
        ({"scale": float("nan")}, "not finite"),
        ({"kumite.style": "2"}, "newer Kumite"),
    ],
)
def test_a_model_that_is_no_style_is_refused(tmp_path, keys, words):
    with pytest.raises(UsageError, match=words):
        Style(negative_model(tmp_path / "m.onnx", **keys))


def test_what_cannot_be_styled_is_explained(tmp_path, model):
    (tmp_path / "text.onnx").write_text("version https://git-lfs")
    with kumite.make("dojo") as env:
        for path, words in (("text.onnx", "cannot be read as ONNX"), ("gone", "no style model")):
            with pytest.raises(UsageError, match=words):
                kumite.styled(env, tmp_path / path)
    blind = kumite.make("dojo", kumite.EnvironmentSettings(pixels=False))
    with blind, pytest.raises(UsageError, match="pixels=True"):
        kumite.styled(blind, model)


@pytest.mark.parametrize(
    ("kind", "shape", "wrappers"),
    [
        (kumite.EnvironmentSettings, (30, 50, 0), {}),
        (kumite.EnvironmentSettings, (30, 50, 1), {"stack_frames": 3, "dilation": 2}),
        (kumite.EnvironmentSettings, (30, 50, 0), {"stack_frames": 2, "scale": True}),
        (kumite.EnvironmentSettingsMultiAgent, (30, 50, 1), {"stack_frames": 3}),
    ],
)
def test_each_picture_of_a_frame_is_painted_once(model, monkeypatch, kind, shape, wrappers):
    calls, paint = [], Style.__call__
    monkeypatch.setattr(Style, "__call__", lambda *both: calls.append(1) or paint(*both))
    settings = kind(frame_shape=shape), kumite.WrappersSettings(**wrappers)
    with kumite.make("dojo", *settings) as plain, kumite.make("dojo", *settings) as other:
        env, white = kumite.styled(other, model), 1 if wrappers.get("scale") else 255
        pairs = [(plain.reset(seed=1)[0], env.reset(seed=1)[0])]
        for action in [plain.action_space.sample() for _ in range(12)]:
            pairs.append((plain.step(action)[0], env.step(action)[0]))
    for before, after in pairs:
        assert after in env.observation_space and after["timer"] == before["timer"]
        assert np.allclose(after["frame"], white - before["frame"], atol=1e-6)
    assert 1 < len(calls) <= len(pairs)


def test_a_vector_is_painted_with_its_final_observations(model):
    settings = kumite.EnvironmentSettings(frame_shape=(8, 8, 1), difficulty=8)
    plain, other = (
        kumite.make_vec("dojo", 2, settings, workers=1, autoreset_mode=AutoresetMode.SAME_STEP)
        for _ in range(2)
    )
    envs = kumite.styled(other, model)
    assert np.array_equal(envs.reset(seed=1)[0]["frame"], 255 - plain.reset(seed=1)[0]["frame"])
    infos, actions = {}, np.zeros((2, 2), int)
    while "final_obs" not in infos:
        (before, *_, infos), (after, *_, painted) = plain.step(actions), envs.step(actions)
        assert np.array_equal(after["frame"], 255 - before["frame"])
    last, painted_last = (each["final_obs"][infos["_final_obs"]][0] for each in (infos, painted))
    assert np.array_equal(painted_last["frame"], 255 - last["frame"])
    plain.close()
    envs.close()


@pytest.mark.medium
def test_a_program_sees_the_same_in_a_match_and_needs_no_torch(tmp_path, model):
    code = f"""
        import sys, kumite
        settings = kumite.EnvironmentSettings(frame_shape=(16, 16, 1))
        wrappers = kumite.WrappersSettings(wrappers=[(kumite.styled, {{"model": {str(model)!r}}})])
        env = kumite.make("dojo", settings, wrappers)
        print(env.reset()[0]["frame"].sum(), "torch" in sys.modules)
        while not env.step([0, 0])[2]:
            pass
    """
    witness = Witness(frames=True)
    seen = []
    witness.on_decision = seen.append
    play(write_script(tmp_path, code), "idle", witness=witness, max_frames=200)
    assert witness.texts() == [f"{(255 - seen[0].observation['frame']).sum()} False"]
