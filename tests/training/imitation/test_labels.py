import pytest
from hypothesis import given
from hypothesis import strategies as st

from kumite.engine.pad import DOWN, MOVE_PADS, RIGHT, STICK, UP, button
from kumite.engine.registry import find_game
from kumite.training.imitation.labels import step_pads

CHORDS = find_game("dojo").spec.attack_pads
LP, MP, LK = button(0), button(1), button(3)
PADS = st.builds(int.__or__, st.sampled_from(MOVE_PADS), st.sampled_from(CHORDS))


def steps_of(*parts):
    return step_pads([pad for pad, frames in parts for _ in range(frames)], 6, CHORDS)


@given(st.lists(st.sampled_from([0, LP, LP | LK, DOWN | LP, RIGHT]) | PADS), st.integers(1, 12))
def test_an_agents_own_steps_come_back_as_they_are(steps, period):
    assert step_pads([pad for pad in steps for _ in range(period)], period, CHORDS) == steps


@given(st.lists(st.integers(0, 1023)), st.integers(1, 12))
def test_any_pads_give_one_pad_a_step_of_what_was_held(pads, period):
    steps = step_pads(pads, period, CHORDS)
    assert len(steps) == -(-len(pads) // period)
    assert {step & STICK for step in steps} <= {pad & STICK for pad in pads}


@pytest.mark.parametrize("frame", range(6))
@pytest.mark.parametrize("length", [1, 3, 6])
def test_a_short_press_is_kept_once(frame, length):
    assert steps_of((0, 6 + frame), (MP, length), (0, 12 - frame - length)) == [0, MP, 0]


def test_a_chord_with_a_late_button_is_one_action_even_across_steps():
    assert steps_of((0, 5), (LP, 2), (LP | LK, 3), (0, 2)) == [LP | LK, 0]


def test_a_second_press_waits_for_the_next_step():
    assert steps_of((LP, 2), (0, 1), (DOWN | MP, 2), (0, 7)) == [LP, DOWN | MP]


def test_a_press_over_a_held_button_is_not_lost():
    assert steps_of((LP, 8), (LP | MP, 2), (0, 2)) == [LP, MP]


def test_a_quick_motion_gets_a_step_for_each_direction():
    motion = (DOWN, 2), (DOWN | RIGHT, 2), (RIGHT | LP, 2)
    assert steps_of((0, 18), *motion) == [0, DOWN, DOWN | RIGHT, RIGHT | LP]


def test_a_tap_of_the_stick_is_kept():
    assert steps_of((0, 4), (UP, 2), (0, 6)) == [UP, 0]


def test_a_double_tap_stays_two_taps():
    assert steps_of((0, 11), (RIGHT, 4), (0, 3), (RIGHT, 4), (0, 2)) == [0, RIGHT, 0, RIGHT]
