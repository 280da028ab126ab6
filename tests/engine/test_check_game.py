"""`check_game` passes sound games, and names the rule that each broken one breaks."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest

from kumite import Box, Character, Field, Flag, GameSpec, Option, Phase, SimpleGame, check_game
from kumite.engine.game import NATIVE
from kumite.engine.setup import SeatSetup, Setup
from kumite.errors import ContractError, UsageError

HEALTH = Field("health", 0, 50, per_seat=True)
SPEC = GameSpec(
    id="shove",
    title="Shove",
    version="1",
    buttons=("A",),
    height=20,
    width=100,
    fields=(HEALTH, Field("x", 0, 99, per_seat=True)),
    cpu_levels=(1,),
    rounds_to_win=2,
)
LEFT, RIGHT, A = map(SPEC.bit, ("left", "right", "A"))


class Shove(SimpleGame):
    spec, round_seconds = SPEC, 5

    def start_round(self, state):
        state.fighters[0].x, state.fighters[1].x = 20 + self.roll(10), 70

    def step(self, state):
        for me, other in (state.fighters, state.fighters[::-1]):
            me.x = min(max(me.x + bool(me.pad & RIGHT) - bool(me.pad & LEFT), 0), 99)
            other.health -= bool(me.pad & A and self.roll(3) == 0)

    def cpu_pad(self, state, seat, level):
        return A

    def render(self, state):
        picture = np.zeros((20, 100, 3), np.uint8)
        picture[:, [fighter.x for fighter in state.fighters]] = 255
        return picture


def with_spec(**changes):
    """The spec is changed after `SimpleGame` has completed it."""
    return {"__init__": lambda game: setattr(game, "spec", replace(Shove.spec, **changes))}


def after(method, change):
    """`change(game, result, *arguments)` follows the method, and may return another result."""

    def changed(game, *arguments):
        result = getattr(Shove, method)(game, *arguments)
        other = change(game, result, *arguments)
        return result if other is None else other

    return {method: changed}


def each_frame(name, value):
    return after("_play_frame", lambda _, __, state, ___: setattr(state, name, value(state)))


def kept(method):
    def reuse(game, result, *_):
        held = vars(game).setdefault(f"held {result.shape}", np.array(result))
        held[...] = result
        return held[()] if method == "state" else held

    return after(method, reuse)


def run_on(game, rows, pads, frames):
    if 0 < len(rows) < frames < 100:
        return np.concatenate([rows, Shove.advance(game, pads, frames - len(rows))])
    return None


def obey_pad(game, state, pads):
    Shove._play_frame(game, state, pads)
    state.fighters[1].pad |= pads[1]


def drift(game, _, state):
    game.count = getattr(game, "count", 0) + 1
    state.fighters[0].x = game.count % 50


def forget_chance(game, snapshot):
    seed = game._seed
    Shove.load(game, snapshot)
    game._seed = seed


def load_anything(game, snapshot):
    try:
        Shove.load(game, snapshot)
    except UsageError:
        game.reset(Setup())


INSTANCES = itertools.cycle((1, 2, 3))
BROKEN = {
    "small letters": with_spec(id="Shove!"),
    "version is text": with_spec(version=1),
    "each button alone": with_spec(attacks=(("A",),)),
    "press only its buttons": with_spec(attacks=((), ("A",), ("A", "B"))),
    "leaves the core fields": with_spec(fields=(Field("phase", 0, 3),)),
    "the same name": with_spec(fields=(HEALTH, HEALTH)),
    "per_seat: health": with_spec(fields=(Field("health", 0, 9),)),
    "above 0": with_spec(height=0),
    "one record": after("state", lambda _, row: np.array([row])),
    "`winner` must be -1": after("reset", lambda game, *_: setattr(game._state, "winner", 0)),
    "start in Phase.FIGHT": each_frame("phase", lambda _: Phase.INTRO),
    "one row for each frame": after("advance", lambda _, rows, *__: rows[-1:]),
    "its frame's `pad`": {"advance": lambda game, _, frames: Shove.advance(game, (0, 0), frames)},
    "Advancing 0 frames": {"advance": lambda game, pads, n: Shove.advance(game, pads, n or 1)},
    "Call self.check_setup": {"check_setup": lambda *_: None},
    "only from `self.roll`": {"roll": lambda _, sides: random.randrange(sides)},
    "after each reset.*differed: x": after("start_round", drift),
    "in any instance": {"__init__": lambda game: setattr(game, "round_seconds", next(INSTANCES))},
    "down to its pictures": after("render", lambda game, picture, _: picture // next(INSTANCES)),
    "raise x": after("step", lambda _, __, state: setattr(state.fighters[1], "x", 70)),
    "stop after the frame": after("advance", run_on),
    "within 30 minutes": {"_fight": Shove.step, "spec": replace(SPEC, frame_rate=2)}
    | {"cpu_pad": lambda *_: 0},
    "`timer` ran from .* Field says 0 to 5": each_frame("timer", lambda _: 6),
    "Exactly one frame": each_frame("flags", lambda state: state.flags & ~Flag.GAME_DONE),
    "a `winner` unless": each_frame("winner", lambda _: -1),
    "flag ROUND_DONE": each_frame("flags", lambda state: state.flags if state.finish else 0),
    "first seat's": each_frame("reward", lambda state: -state.reward),
    "must ignore its pad": {"_play_frame": obey_pad},
    "must define cpu_pad": {"cpu_pad": SimpleGame.cpu_pad},
    "must be uint8 of shape": {"picture": lambda game, shape=NATIVE: Shove.picture(game)},
    "not be blank": after("render", lambda _, picture, __: picture * 0),
    "`picture` must return a new array": {
        "picture": lambda game, shape=NATIVE: cached(game, shape)
    },
    "What `state` returns": kept("state"),
    "offers sound": with_spec(capabilities=(*Shove.spec.capabilities, "sound")),
    "Add snapshots": with_spec(capabilities=("draws_rows", "cpu_handover")),
    "a Box for each fighter": {"hitboxes": lambda *_: [Box(0, "hurt", 0, 0, 1, 1)]},
    "from it alone": {"draw": lambda game, _, shape=NATIVE: Shove.draw(game, game.state(), shape)},
    "`save` must not change": after("save", lambda game, saved: (game.roll(2), saved)[1]),
    "After `load`": {"load": forget_chance},
    "damaged snapshot": {"load": load_anything},
    "set `timer` to 0.5": each_frame("timer", lambda _: 0.5),
}


def cached(game, shape):
    key = (game.state().tobytes(), shape)
    return vars(game).setdefault("pictures", {}).setdefault(key, Shove.picture(game, shape))


@pytest.mark.parametrize("rule", BROKEN)
def test_a_broken_game_is_told_which_rule_it_breaks(rule):
    with pytest.raises(ContractError, match=rule):
        check_game(type("Broken", (Shove,), BROKEN[rule]))


def test_it_takes_a_class_an_instance_or_an_id(example_plugin):
    class Bare(Shove):
        spec = replace(SPEC, cpu_levels=(), cpu_seats=(), rounds_to_win=1)

    for game in (Shove, Shove(), Bare, "footsies"):
        check_game(game)
    with pytest.raises(UsageError, match="a Game, its class or its id"):
        check_game(SPEC)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"fields": ()}, 'needs a Field\\("health"'),
        ({"modes": ("versus", "arcade")}, "no modes"),
        ({"options": (Option("wind", ("off", "on")),)}, "no options"),
        ({"characters": (Character("Ann", outfits=2),)}, "no outfits"),
    ],
)
def test_a_simple_game_refuses_what_it_would_ignore(changes, words):
    with pytest.raises(ContractError, match=words):
        type("Fancy", (Shove,), {"spec": replace(SPEC, **changes)})


@pytest.mark.parametrize(
    "changes", [{"buttons": "Jump"}, {"cpu_levels": 1}, {"characters": ("Blue", "Red")}]
)
def test_a_spec_names_the_keyword_that_is_no_tuple_of_its_type(changes):
    with pytest.raises(ContractError, match=f"`{next(iter(changes))}` is a tuple of"):
        replace(SPEC, **changes)


def test_a_field_refuses_a_misspelt_group():
    with pytest.raises(ContractError, match="Did you mean 'position'"):
        Field("x", 0, 9, group="positions")


def test_a_simple_game_refuses_a_misspelt_field():
    class Typo(Shove):
        def start_round(self, state):
            state.fighters[0].helth = 1

    with pytest.raises(AttributeError, match="helth"):
        Typo().reset(Setup())


def test_a_simple_game_counts_rounds_and_draws():
    def ending(pads):
        game = Shove()
        game.reset(Setup())
        while len(game.advance(pads, 600)):
            pass
        return [game.state()[name].tolist() for name in ("wins", "round", "winner", "finish")]

    assert ending((0, 0)) == [[2, 2], 2, -1, 3]
    assert ending((0, A)) == [[0, 2], 2, 1, 1]


def test_a_simple_game_draws_characters_that_swap_with_the_seats():
    class Cast(Shove):
        spec = replace(SPEC, characters=tuple(map(Character, "ABCDEFGH")))

    def cast(**setup):
        game = Cast()
        game.reset(Setup(**setup))
        return game.state()["character"].tolist()

    assert len({tuple(cast(seed=seed)) for seed in range(20)}) > 10
    assert cast(seed=4, swapped=True) == cast(seed=4)[::-1]
    assert cast(seed=4, seats=(SeatSetup(characters=("c",)), SeatSetup())) == [2, cast(seed=4)[1]]
