"""Searches for the timing of every combo trial, from where a player starts it."""

import pytest

from kumite.engine import pad
from kumite.engine.registry import find_game
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import ComboTrial, Mode
from kumite.matches.practice.combos import Combo
from kumite.matches.practice.positions import Position, take_position

DOJO = find_game("dojo")
LEAST_WINDOW = 3  # frames in a row on which a step must work, so that a person can time it


def pads_of(hint):
    (name,) = hint.buttons
    button = DOJO.spec.bit({"P": "HP", "K": "HK"}.get(name, name))
    stick = [pad.MOVE_PADS[direction] for direction in hint.motion] or [0]
    return [*(held for held in stick[:-1] for _ in range(2)), stick[-1] | button]


def land_step(game, combo, trial, done, wait):
    """Returns the combo once the step has hit, or None."""
    step = trial.steps[done]
    pads = [0] * wait + pads_of(step.hint)
    if step.move.startswith("jump"):
        pads = [pad.UP] * 5 + [0] * wait + [pads[-1] & ~pad.UP]
    for held in pads + [0] * 70:
        row = game.advance((held, 0), 1)[0]
        if done and not row["combo"][0]:
            break
        combo = combo.after(row, DOJO.spec, 1)
        if combo.steps_done(trial) > done:
            return combo
    return None


def can_finish(game, trial, combo=Combo(), done=0):  # noqa: B008
    if done == len(trial.steps):
        return True
    start, in_a_row = game.save(), 0
    for wait in range(45):
        game.load(start)
        landed = land_step(game, combo, trial, done, wait)
        in_a_row = in_a_row + 1 if landed and can_finish(game, trial, landed, done + 1) else 0
        if in_a_row == LEAST_WINDOW:
            return True
    return False


def started(character, dummy):
    game = DOJO.open()
    seats = SeatSetup(characters=(character,)), SeatSetup(characters=(dummy,))
    take_position(game, Setup(seats=seats, mode=Mode.PRACTICE), Position.CLOSE, 1)
    return game


def case(trial):
    marks = [pytest.mark.slow] if trial.steps[0].move.startswith("jump") else []
    return pytest.param(trial, id=f"{trial.character}: {trial.title}", marks=marks)


@pytest.mark.parametrize("trial", [case(trial) for trial in DOJO.trials()])
def test_every_trial_can_be_landed_on_every_character(trial):
    roster = DOJO.spec.character_names
    assert [name for name in roster if not can_finish(started(trial.character, name), trial)] == []


@pytest.mark.medium
def test_two_moves_that_do_not_combo_are_not_taken_for_one():
    steps = next(each for each in DOJO.trials() if each.title == "First cancel").steps
    assert not can_finish(started("Ren", "Ren"), ComboTrial("Ren", "Backwards", steps[::-1]))


def test_every_character_has_a_few():
    characters = [trial.character for trial in DOJO.trials()]
    assert min(map(characters.count, DOJO.spec.character_names)) >= 3
