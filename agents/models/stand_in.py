"""Shows a game to a model as the DIAMBRA game that it was trained on, as a program is shown it."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.diambra.service import EpisodeSettings, PlayerSettings
from kumite.engine.remote.diambra.specs import STATES
from kumite.engine.remote.diambra.translator import ROLES, DiambraTranslator
from kumite.engine.spec import GameSpec
from kumite.engine.view import Action, Layout, Observation, ViewSettings
from kumite.engine.view.encoder import ObservationEncoder
from kumite.engine.view.layout import Source, column_of
from kumite.errors import UsageError

_NO_PICTURE = np.zeros((1, 1, 1), np.uint8)


class StandIn:
    """The seat looks through `settings`. The model sees `layout`, and acts in its actions."""

    def __init__(
        self, spec: GameSpec, game_id: str, view: ViewSettings, characters: tuple[str, ...] = ()
    ) -> None:
        if view.sound or view.extras or view.action_masks or view.macro_actions:
            raise UsageError(
                "A stand-in has only what DIAMBRA has: no sound, extras, masks or macro actions."
            )
        self._spec = spec
        self._translator = translator = DiambraTranslator(spec, game_id)
        self.layout = Layout(translator.shown, view, 0)
        self._encoder = ObservationEncoder(self.layout.entries)
        self._acted = self._no_ops = self.layout.actions.no_op * view.stack_actions
        player = PlayerSettings(role=ROLES[0], characters=characters)
        ((_, seat),) = translator.read_players(EpisodeSettings(player_settings=[player]), 1)
        self.characters = seat.characters  # of the game that is played
        frame_shape = view.frame_shape
        if frame_shape is not None and not frame_shape[0]:
            frame_shape = (translator.shown.height, translator.shown.width, frame_shape[2])
        self.settings = replace(
            view,
            frame_shape=frame_shape,
            action_space="multi_discrete",
            no_attack_buttons_combinations=False,
            add_last_action=True,
            scale=False,
            role_relative=True,
            flatten=False,
        ).without_idle()

    def observation(self, real: Observation) -> Observation:
        if not real["action"].any():  # the view clears its past actions for each round
            self._acted = self._no_ops
        others = {Source.ACTION: self._acted, Source.FRAME: real.get("frame")}
        return self._encoder.encode(self._shown_numbers(real), others)

    def action(self, given: object) -> Action:
        actions = self.layout.actions
        numbers = actions.read(given)
        self._acted = self._acted[len(numbers) :] + numbers
        if not actions.discrete:
            move, attack = numbers
        else:  # the moves come first, and then each attack but the empty one
            last_move = actions.sizes[0] - len(actions.attack_names)
            move, attack = (0, numbers[0] - last_move) if numbers[0] > last_move else (*numbers, 0)
        message = wire.Actions(actions=[wire.Actions.Action(move=move, attack=attack)])
        return self._translator.read_actions(message, 1)[0]

    def _shown_numbers(self, real: Observation) -> NDArray[np.int32]:
        """Both rows have the model's own fighter in the first seat."""
        row: Any = np.zeros((), self._spec.row_type)
        for field in self._spec.fields:
            if field.group == "basic":
                owners = (real["own"], real["opp"]) if field.per_seat else (real,)
                values = [owner[field.name] for owner in owners]
                row[field.name] = np.reshape(values, row[field.name].shape)
        reply = wire.StepResetResponse.FromString(self._translator.reply(row[()], _NO_PICTURE))
        states, shown = reply.observation.ram_states_categories, self._translator.shown
        numbers = np.zeros(shown.row_type.itemsize // 4, np.int32)
        for field in shown.own_fields:
            for seat, owner in enumerate(ROLES if field.per_seat else (wire.common,)):
                value = states[owner].ram_states[STATES[field.name]]
                numbers[column_of(shown, field.name) + seat] = value
        return numbers
