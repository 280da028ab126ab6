"""The environment that a config describes."""

from kumite.engine.registry import find_game
from kumite.engine.view.layout import extras_of
from kumite.envs.settings import EnvironmentSettings, WrappersSettings
from kumite.training.config import TrainingConfig
from kumite.training.user_code import load_reference


def settings_for(
    config: TrainingConfig, opponent: str | None, shaped: bool = False
) -> tuple[EnvironmentSettings, WrappersSettings]:
    """With no opponent, the settings are for both seats. `shaped` runs the user's shaping file."""
    view, spec = config.view_settings.without_idle(), find_game(config.game).spec
    if opponent == "cpu" and not spec.cpu_levels:
        opponent = None  # the game's own one-player mode
    settings = EnvironmentSettings(
        pixels=view.frame_shape is not None,
        frame_shape=view.frame_shape or (0, 0, 0),
        step_ratio=view.step_ratio,
        action_space=view.action_space,
        extras=[extra for extra in view.extras if extra in extras_of(spec)],
        delay=view.delay,
        characters=tuple(config.characters) or None,
        opponent=opponent,
    )
    wrappers = WrappersSettings(frame_shape=view.resize, **view.wrapper_values())
    if shaped and config.shaping:
        wrappers.reward_shaping = load_reference("shaping", config.shaping)
    return settings, wrappers
