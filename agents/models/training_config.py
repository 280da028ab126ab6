"""The YAML file of DIAMBRA's training scripts, which holds the settings that a model was given."""

from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from kumite.agents.files.reading import folded, read_yaml
from kumite.agents.files.source import AgentSource
from kumite.engine.view import ViewSettings
from kumite.engine.view.settings import Wrappers
from kumite.errors import AgentError, UsageError, unknown

_VIEW_KEYS = ("step_ratio", "action_space", "frame_shape", "extras", "sound", "delay")
# These shape an episode, and change nothing that a model sees.
_OTHER_KEYS = (
    *("game_id", "role", "characters", "pixels", "n_players", "difficulty", "continue_game"),
    *("outfits", "show_final", "tower", "super_art", "fighting_style", "ultimate_style", "seed"),
    *("speed_mode", "disable_keyboard", "disable_joystick", "splash_screen", "render_mode"),
    *("rank", "env_address", "grpc_timeout", "opponent", "opponent_characters"),
    *("max_episode_steps", "start"),
)
_ACTION_SPACES = {1: "discrete", 2: "multi_discrete"}
_ROLES = {"2": "P1", "3": "P2", "None": ""}


class DiambraConfig(NamedTuple):
    view: ViewSettings
    characters: tuple[str, ...]
    game_id: str = ""


def config_of(source: AgentSource) -> DiambraConfig:
    """Returns the settings that trained a Stable-Baselines3 model."""
    if path := source.config:
        return read_training_config(path)
    if source.manifest.view:
        return DiambraConfig(ViewSettings(), ())
    model = source.file
    raise AgentError(
        f"{model.name} does not hold the settings that it was trained with. Put the YAML that "
        f"trained it beside it as {model.stem}.yaml, or give it as you add the agent "
        "(`kumite agent add --config`)."
    )


def read_training_config(path: Path) -> DiambraConfig:
    table = read_yaml(path)
    settings = folded(table.get("settings"), path)
    wrappers = folded(table.get("wrappers_settings") or {}, path)
    if not isinstance(settings, dict) or not isinstance(wrappers, dict):
        raise AgentError(
            f"{path} is not a training configuration: it needs the tables `settings` and "
            "`wrappers_settings`."
        )
    try:
        view = ViewSettings.from_json(_of_settings(settings) | _of_wrappers(wrappers))
    except UsageError as error:
        raise AgentError(f"{path}: {error}") from error
    names = settings.get("characters")
    characters = tuple(
        str(name) for name in (names if isinstance(names, list) else [names]) if name
    )
    return DiambraConfig(view, characters, str(settings.get("game_id") or "").casefold())


def _of_settings(settings: dict[str, Any]) -> dict[str, Any]:
    if others := settings.keys() - {*_VIEW_KEYS, *_OTHER_KEYS}:
        raise unknown("key in settings", min(others), (*_VIEW_KEYS, *_OTHER_KEYS))
    if settings.get("n_players", 1) != 1:
        raise UsageError("A model that plays both fighters at once cannot take one seat.")
    view = {key: settings[key] for key in _VIEW_KEYS if key in settings}
    if isinstance(space := view.get("action_space"), int):
        view["action_space"] = _ACTION_SPACES.get(space, space)
    if settings.get("pixels") is False:
        view["frame_shape"] = None
    role = str(settings.get("role"))
    return view | {"role": _ROLES.get(role, role)}


def _of_wrappers(wrappers: dict[str, Any]) -> dict[str, Any]:
    if wrappers.pop("wrappers", None):
        raise UsageError(
            "This model was trained with wrapper classes of your own. Play it from a script "
            "that makes its environment with them."
        )
    wrappers.pop("reward_shaping", None)  # it changes nothing that a model sees
    valid = [*(field.name for field in fields(Wrappers)), "resize", "frame_shape"]
    if others := wrappers.keys() - valid:
        raise unknown("key in wrappers_settings", min(others), valid)
    return {"resize" if key == "frame_shape" else key: value for key, value in wrappers.items()}
