import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support.playing import Witness, play, write_script
from support.tally_game import Tally

import kumite
from kumite.agents.catalog import controller_for, offers
from kumite.engine.pad import MOVE_NAMES, mirrored
from kumite.engine.registry import find_game, open_game
from kumite.engine.view import SCRIPT_VIEW, Layout
from kumite.errors import UsageError
from kumite.replays.store import Store

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "bots" / "footsies.py"
GUIDE = (ROOT / "docs" / "writing-a-bot.md").read_text(encoding="utf-8")
GUIDE_CODE = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
DOJO = find_game("dojo").spec


@pytest.fixture(scope="module")
def dojo():
    with open_game("dojo") as game:
        yield game


def moves_of(store, record, seat=0):
    """How often the seat began each move."""
    moves = store.replay(record.id).rows["move"][:, seat]
    return Counter(DOJO.field("move").labels[move] for move in moves[1:][np.diff(moves) != 0])


@pytest.mark.medium
@pytest.mark.parametrize("agent", ["brawler", "sentinel"])
@pytest.mark.parametrize("character", DOJO.characters, ids=lambda character: character.name)
def test_a_scripted_agent_beats_random_with_each_characters_specials(dojo, agent, character):
    specials = {hint.name.lower().replace(" ", "_") for hint in character.moves if hint.role}
    wins, used = 0, Counter()
    with Store() as store:
        for seed in range(4):
            seat = seed % 2
            order = -1 if seat else 1
            players, characters = (agent, "random")[::order], ((character.name,), ())[::order]
            record = play(*players, store, dojo, seed=seed, characters=characters)
            wins += record.result.winner == seat
            used += moves_of(store, record, seat)
    assert wins >= 3 and specials & set(used)


def test_the_two_styles_differ(dojo):
    brawler, sentinel = Counter(), Counter()
    with Store() as store:
        for seed in range(4):
            record = play("brawler", "sentinel", store, dojo, seed=seed)
            brawler += moves_of(store, record, 0)
            sentinel += moves_of(store, record, 1)
    assert brawler["walk_forward"] > 2 * brawler["walk_back"]
    assert sentinel["walk_back"] > 2 * sentinel["walk_forward"]
    assert brawler["jump_forward"] > 5 * sentinel["jump_forward"]


def test_an_agent_is_offered_only_where_it_can_play():
    tally = Tally().spec
    assert {"brawler", "sentinel", "cpu:8", "human"} <= {offer.spec for offer in offers(DOJO, 0)}
    first, second = ({offer.spec for offer in offers(tally, seat)} for seat in (0, 1))
    assert "brawler" not in first and "random" in first and second - first == {"cpu:1"}
    with pytest.raises(UsageError, match=r"brawler cannot play Tally: it needs .*health"):
        controller_for("brawler", tally)


def test_forward_and_back():
    left, right = ({"own": {"side": side}} for side in (0, 1))
    assert (kumite.forward(left), kumite.back(left, "down")) == ("right", "down_left")
    assert (kumite.forward(right, "up"), kumite.back(right)) == ("up_left", "right")
    with pytest.raises(UsageError, match="whole observation"):
        kumite.forward(left["own"])
    with pytest.raises(UsageError, match="height"):
        kumite.back(left, "low")


def test_the_guides_example_plays_the_mirror_image_from_the_other_seat(dojo):
    assert GUIDE_CODE[0] == EXAMPLE.read_text(encoding="utf-8")
    with Store() as store:
        first = store.replay(play(EXAMPLE, "cpu:1", store, dojo).id)
        second = store.replay(play("cpu:1", EXAMPLE, store, dojo, swapped=True).id)
    assert (first.record.result.winner, second.record.result.winner) == (0, 1)
    assert [*map(mirrored, first.rows["pad"][:, 0])] == second.rows["pad"][:, 1].tolist()


def test_the_guides_special_comes_out(dojo, tmp_path):
    script = write_script(tmp_path, next(code for code in GUIDE_CODE if "special(" in code))
    witness = Witness()
    with Store() as store:
        characters = ((), ("Ren",))
        record = play("idle", script, store, dojo, witness, characters=characters, max_frames=400)
        assert moves_of(store, record, 1)["tide_palm"] > 1, witness.lines


def test_the_guide_names_every_key_and_action():
    layout = Layout(DOJO, SCRIPT_VIEW, 0)
    for name in {path[-1] for path in layout.paths}:
        assert f"`{name}`" in GUIDE
    for names in (MOVE_NAMES, layout.actions.attack_names):
        assert ", ".join(f'`"{name}"`' for name in names) in GUIDE
    for name in DOJO.field("stance").labels + DOJO.field("character").labels:
        assert f'`"{name}"`' in GUIDE
