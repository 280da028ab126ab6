"""Config files, and what is refused before a run is made."""

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st
from support.training import require_training, small_config

from kumite.errors import KumiteError, UsageError
from kumite.system import extras
from kumite.training.config import TrainingConfig, read_config
from kumite.training.presets import DEFAULT, config_for, presets
from kumite.training.runs import all_runs, create_run

CLEAN = """name = "Zoë"
method = "league"
minutes = 2
[ppo]
epochs = 3
[view]
delay = 15
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("league", " League ").replace("ppo", "PPO").replace("ep", "Ep").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (path := tmp_path / "mön fichier.TOML").write_bytes(saved)
    config = config_for(str(path))
    assert (config.name, config.method, config.minutes) == ("Zoë", "league", 2)
    assert (config.ppo.epochs, config.view_settings.delay) == (3, 15)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("minuts = 3", "Did you mean 'minutes'"),
        ("[ppo]\nlearningrate = 1.0", "Unknown key 'learningrate'. Did you mean 'learning_rate'"),
        ("minutes = 0", "minutes: it must be greater than 0, not 0"),
        ("minutes = nan", "minutes: it must be a finite number"),
        ('minutes = "3"', "minutes: it must be a valid number"),
        ("[network]\nhidden = [0]", "network.hidden: each layer has 1 to 8192 units"),
        ("[view]\nflatten = false", "training sets flatten itself"),
        ("[view]\ndelai = 3", "Did you mean 'delay'"),
        ("format = 2\nnew = 1", "newer Kumite"),
        ("minutes = = 3", "not valid TOML"),
        ("", "is empty"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, text, said):
    (path := tmp_path / "run.toml").write_text(text)
    with pytest.raises(UsageError) as raised:
        config_for(str(path))
    assert said in str(raised.value) and "run.toml" in str(raised.value)


_VALUES = st.recursive(
    st.one_of(st.booleans(), st.integers(-5, 5000), st.floats(0, 2), st.text(max_size=5)),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["envs", "hidden", "custom", "delay", "turn"]), inner)
    ),
    max_leaves=3,
)


@given(
    table=st.dictionaries(st.sampled_from(list(TrainingConfig.model_fields)), _VALUES, max_size=2)
)
def test_any_file_is_refused_or_comes_back_as_it_was_stored(tmp_path, table):
    path = tmp_path / "any.toml"
    path.write_text(tomlkit.dumps(table), encoding="utf-8")
    try:
        config = read_config(path)
    except UsageError:
        return
    path.write_text(config.text(), encoding="utf-8")
    assert read_config(path).model_dump() == config.model_dump()


def test_files_that_a_config_names_start_from_its_folder(tmp_path):
    (tmp_path / "bot.py").touch()
    (path := tmp_path / "run.toml").write_text(
        'shaping = "parts\\\\own.py:f"\nopponents = ["bot.py", "cpu:2", "brawler"]'
    )
    config = read_config(path)
    assert config.shaping == f"{tmp_path / 'parts' / 'own.py'}:f"
    assert config.opponents == [str(tmp_path / "bot.py"), "cpu:2", "brawler"]


def test_every_preset_says_what_it_does_and_the_default_is_first():
    assert next(iter(presets())) == DEFAULT
    assert all(config.description for config in presets().values())
    with pytest.raises(UsageError, match="Did you mean 'league'"):
        config_for("leage")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"game": "dojjo"}, "Did you mean 'dojo'"),
        ({"opponents": ["cpu:9"]}, "difficulty"),
        ({"opponents": ["brawlr"]}, "Did you mean 'brawler'"),
        ({"opponents": ["human"]}, "person"),
        ({"characters": ["Ryu"]}, "Ryu"),
        ({"shaping": "nowhere.py:f"}, "there is no file"),
        ({"shaping": "f"}, "FILE.py:NAME"),
        ({"start_from": "brawler"}, "built in"),
        ({"name": "random"}, "built-in"),
        ({"view": {"filter_keys": ["own_helth"]}}, "Did you mean 'own_health'"),
    ],
)
def test_what_cannot_be_trained_leaves_no_run(keys, said):
    require_training()
    with pytest.raises(UsageError, match=said):
        create_run(small_config(**keys))
    assert all_runs() == []


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(KumiteError, match=r"with a picture needs .*uv sync --extra train"):
        create_run(small_config(view={"frame_shape": [32, 32, 1]}))
