"""A special is one call in a script."""

import pytest
from support.playing import Witness, play, write_script

import kumite
from kumite import special
from kumite.agents.controllers.script import specials_in
from kumite.games.dojo.spec import dojo_spec

EACH_IN_TURN = """
    from itertools import cycle
    from kumite import special

    names = cycle({names})

    def act(observation):
        own = observation["own"]
        if own["stance"] != "free" or own["y"] or own["shot_heading"]:
            return "none", "none"
        return special(observation, next(names)) or ("none", "none")
"""


@pytest.mark.parametrize(("place", "character"), [*enumerate(dojo_spec().character_names)])
def test_each_special_comes_out_by_its_name_or_role_from_either_seat(tmp_path, place, character):
    seat, own = place % 2, specials_in(dojo_spec())[character]
    roles = [role for _, role in own]
    names = [role if place < 2 and roles.count(role) == 1 else name for name, role in own]
    bot = write_script(tmp_path, EACH_IN_TURN.format(names=names))
    witness, players = Witness(frames=True), [bot, "idle"][:: 1 - 2 * seat]
    play(*players, witness=witness, characters=((character,),) * 2, max_frames=1200)
    done = {each.observation["own"]["move"] for each in witness.decisions if each.seat == seat}
    assert done >= {name for name, role in own if role != "super"}


def test_a_misspelt_special_forfeits_with_its_line_and_the_right_name(tmp_path):
    detail = play(write_script(tmp_path, EACH_IN_TURN.format(names=["anti-air"])), "idle")
    assert "line 10" in detail.result.detail and "anti_air" in detail.result.detail


def test_a_script_that_does_not_import_it_is_told_to(tmp_path):
    code = "import kumite\ndef act(o): return kumite.special(o, 'anti_air') or ('none', 'none')"
    record = play(write_script(tmp_path, code), "idle", characters=(("Ren",), ()))
    assert "from kumite import special" in record.result.detail


def test_a_function_can_call_it_too_and_gets_none_for_a_super_without_meter():
    supers = []

    def act(observation):
        supers.append(special(observation, "super"))
        return special(observation, "anti_air") or special(observation, "shot") or (0, 0)

    kumite.play(act, "idle", seed=1)
    assert supers[0] is None and any(supers)
