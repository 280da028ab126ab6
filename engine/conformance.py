"""Checks that a game keeps the `Game` contract. Kumite's own games take the same checks."""

import random
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

import numpy as np

from kumite.engine.game import NATIVE, FrameShape, Game
from kumite.engine.pad import LEFT, MOVE_PADS, NEUTRAL, RIGHT, UP, Pads
from kumite.engine.registry import open_game
from kumite.engine.rows import NOBODY, Finish, Flag, Phase, Rows
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.simple_game import SimpleGame
from kumite.engine.spec import Capability, GameSpec, check_spec
from kumite.errors import ContractError, UsageError

_SETUP = Setup(seed=7)
_STEP_FRAMES = 6
_LONGEST_MATCH_MINUTES = 30
_KEEP_ALL = "Keep all that changes in the game's state, and set all of it in"


def check_game(game: Game | Callable[[], Game] | str) -> None:
    """Plays a game, and raises `ContractError` with the first rule that it breaks.

    It takes a game's id, its class or an instance. With an instance, which stays open, it cannot
    check that two instances agree.
    """
    with ExitStack() as stack:
        if isinstance(game, Game):
            first = second = game
        else:
            opener = partial(open_game, game) if isinstance(game, str) else game
            if not callable(opener) or not isinstance(first := opener(), Game):
                raise UsageError(f"check_game takes a Game, its class or its id, not {game!r}.")
            stack.callback(first.close)  # since closing twice must be fine
            first, second = stack.enter_context(first), stack.enter_context(opener())
        check_spec(getattr(first, "spec", None))
        checks: list[Callable[[Game], None]] = [
            _check_rows,
            _check_setups,
            partial(_check_repeats, other=second),
            _check_sticks,
            _check_whole_match,
            _check_cpu,
            _check_pictures,
            _check_ownership,
            _check_capabilities,
        ]
        if first.spec.can(Capability.SNAPSHOTS):
            checks += [partial(_check_snapshots, other=second), _check_damaged_snapshots]
        for check in checks:
            first.reset(_SETUP)
            try:
                check(first)
            except ContractError as error:
                raise ContractError(f"{first.spec.title} breaks the contract. {error}") from None


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise ContractError(rule)


def _is_refused(call: Callable[[], object]) -> bool:
    try:
        call()
    except UsageError:
        return True
    return False


def _random_pads(spec: GameSpec, steps: int, seed: int = 1) -> list[Pads]:
    choose = random.Random(seed).choice
    pads = [choose(MOVE_PADS) | choose(spec.attack_pads) for _ in range(2 * steps)]
    return list(zip(pads[::2], pads[1::2], strict=True))


def _play(game: Game, script: Sequence[Pads], frames_per_call: int = _STEP_FRAMES) -> Rows:
    """Holds each pair of pads for one whole step, across changes of phase."""
    track = [np.empty(0, game.spec.row_type)]
    for pads in script:
        left = _STEP_FRAMES
        while left > 0 and len(rows := game.advance(pads, min(left, frames_per_call))):
            track.append(rows.copy())
            left -= len(rows)
    return np.concatenate(track)


def _start_fight(game: Game, setup: Setup = _SETUP) -> None:
    game.reset(setup)
    if game.state()["phase"] == Phase.INTRO:
        game.advance(NEUTRAL, round(60 * game.spec.frame_rate))
    _require(
        game.state()["phase"] == Phase.FIGHT,
        "A match must start in Phase.FIGHT, or in a Phase.INTRO of under a minute. "
        "`advance` must stop after the frame that changes the phase.",
    )


def _require_same(rows: Rows, expected: Rows, rule: str) -> None:
    differing = [n for n in rows.dtype.names or () if not np.array_equal(rows[n], expected[n])]
    _require(not differing, f"{rule} These fields differed: {', '.join(differing)}.")


def _check_rows(game: Game) -> None:
    row_type, state = game.spec.row_type, game.state()
    _require(
        isinstance(state, np.void) and state.dtype == row_type,
        "`state` must return one record of spec.row_type, as np.zeros(1, spec.row_type)[0] is.",
    )
    _require(
        (state["winner"], state["flags"]) == (NOBODY, 0),
        "After `reset`, `winner` must be -1 and `flags` must be 0.",
    )
    _start_fight(game)
    pads = (RIGHT, UP | game.spec.attack_pads[-1])
    rows = game.advance(pads, 5)
    _require(
        isinstance(rows, np.ndarray) and (rows.dtype, rows.shape) == (row_type, (5,)),
        "`advance` must return an array of spec.row_type, with one row for each frame.",
    )
    _require(rows["pad"].tolist() == [list(pads)] * 5, "Each row must hold its frame's `pad`.")
    _require(len(game.advance(pads, 0)) == 0, "Advancing 0 frames must return no rows.")
    _require(game.state() == rows[-1], "`state` must return the last row that was played.")


def _check_setups(game: Game) -> None:
    for setup in (
        Setup(seed=-1),
        Setup(options={"no such option": 1}),
        Setup(seats=(SeatSetup(characters=("No such character",)), SeatSetup())),
        Setup(seats=(SeatSetup(), SeatSetup(cpu=max(game.spec.cpu_levels, default=0) + 1))),
    ):
        _require(
            _is_refused(partial(game.reset, setup)),
            "`reset` must refuse a setup that it cannot apply. Call self.check_setup(setup) first.",
        )


def _check_sticks(game: Game) -> None:
    if not game.spec.has("x"):
        return
    places = []
    for pads in (NEUTRAL, (RIGHT, 0), (0, LEFT)):
        _start_fight(game)
        places.append(game.advance(pads, 10)[-1]["x"].copy())
    _require(
        np.sign(places[1:] - places[0]).tolist() == [[1, 0], [0, -1]],
        "Right on the first pad must raise x[0] alone, and left on the second lower x[1] alone.",
    )


def _check_repeats(game: Game, other: Game) -> None:
    script = _random_pads(game.spec, 70)
    rows, picture = _play(game, script), game.picture().copy()
    rule = "The same setup and pads must give the same match"
    game.reset(_SETUP)
    fix = f"Take chance only from the setup's seed. {_KEEP_ALL} `reset`."
    if isinstance(game, SimpleGame):
        fix = "Take chance only from `self.roll`, and keep all that changes in the game's fields."
    _require_same(_play(game, script), rows, f"{rule} after each reset. {fix}")
    other.reset(_SETUP)
    sliced = _play(other, script, frames_per_call=1)
    _require_same(sliced, rows, f"{rule} in any instance, however many frames a call asks for.")
    _require(np.array_equal(other.picture(), picture), f"{rule}, down to its pictures.")


def _check_whole_match(game: Game) -> None:
    spec, script = game.spec, _random_pads(game.spec, 100)
    level = spec.cpu_levels[-1] if 1 in spec.cpu_seats else 0
    game.reset(Setup(seed=3, seats=(SeatSetup(), SeatSetup(cpu=level))))
    track, frames = [np.array([game.state()])], 0
    while (phase := track[-1][-1]["phase"]) != Phase.OVER:
        rows = game.advance((script[len(track) % len(script)][0], 0), 20).copy()
        _require(len(rows), "`advance` must return rows until the phase is Phase.OVER.")
        _require(
            (rows["phase"][:-1] == phase).all(),
            "`advance` must stop after the frame that changes the phase.",
        )
        track.append(rows)
        frames += len(rows)
        _require(
            frames < _LONGEST_MATCH_MINUTES * 60 * spec.frame_rate,
            f"A match must reach Phase.OVER within {_LONGEST_MATCH_MINUTES} minutes. Add a timer.",
        )
    _require(not len(game.advance(NEUTRAL, 1)), "`advance` must return no rows after Phase.OVER.")
    _check_match_rows(spec, np.concatenate(track))


def _check_match_rows(spec: GameSpec, rows: Rows) -> None:
    for field in spec.fields:
        low, high = rows[field.name].min(), rows[field.name].max()
        _require(
            field.low <= low and high <= field.high,
            f"`{field.name}` ran from {low} to {high}, and its Field says {field.low} to "
            f"{field.high}. Limit the value, or widen the range.",
        )
    last, flags = rows[-1], rows["flags"]
    ending = Flag.ROUND_DONE | Flag.GAME_DONE | Flag.EPISODE_DONE
    _require(
        flags[flags & Flag.EPISODE_DONE > 0].tolist() == [ending],
        "Exactly one frame, which decides the match, must have the flags "
        "ROUND_DONE | GAME_DONE | EPISODE_DONE.",
    )
    _require(
        last["finish"] and (last["winner"] == NOBODY) == (last["finish"] == Finish.DRAW),
        "The last row must have a `finish`, and a `winner` unless that is Finish.DRAW.",
    )
    fought = rows["phase"][:-1] == Phase.FIGHT
    _require(
        np.array_equal(
            flags[1:] & Flag.ROUND_DONE > 0, fought & (rows["phase"][1:] != Phase.FIGHT)
        ),
        "The frame that leaves Phase.FIGHT, and no other, must have the flag ROUND_DONE.",
    )
    for score in filter(spec.has, ("health", "points")):
        gains = np.diff(rows[score][:, 0] - rows[score][:, 1])[fought]
        _require(
            not gains.any() or np.sign(gains) @ rows["reward"][1:][fought] > 0,
            f"`reward` is the first seat's, so it must rise with that seat's lead in {score}.",
        )


def _check_cpu(game: Game) -> None:
    spec = game.spec
    for seat in spec.cpu_seats:
        cpu, tracks = SeatSetup(cpu=spec.cpu_levels[0]), []
        for script in ([NEUTRAL] * 40, _random_pads(spec, 40)):
            game.reset(Setup(seed=3, seats=(SeatSetup(), cpu) if seat else (cpu, SeatSetup())))
            tracks.append(_play(game, [(0, pad) if seat else (pad, 0) for pad, _ in script]))
        _require_same(tracks[0], tracks[1], "A seat that the CPU plays must ignore its pad.")


def _check_pictures(game: Game) -> None:
    _play(game, _random_pads(game.spec, 5))
    for shape in (NATIVE, FrameShape(0, 0, True), FrameShape(84, 84, True), FrameShape(96, 128)):
        picture, wanted = game.picture(shape), shape.array_shape(game.spec)
        _require(
            picture.shape == wanted and picture.dtype == np.uint8,
            f"The picture for {shape} must be uint8 of shape {wanted}, "
            f"not {picture.dtype} of shape {picture.shape}.",
        )
        _require(picture.min() < picture.max(), f"The picture for {shape} must not be blank.")


def _check_ownership(game: Game) -> None:
    _start_fight(game)
    kept = {"advance": game.advance((RIGHT, 0), 3), "state": game.state()}
    kept["picture"] = game.picture()
    copies = {method: value.tobytes() for method, value in kept.items()}
    game.picture().fill(0)
    _require(game.picture().tobytes() == copies["picture"], "`picture` must return a new array.")
    _play(game, _random_pads(game.spec, 30))
    game.state()
    game.picture()
    for method, value in kept.items():
        _require(
            value.tobytes() == copies[method],
            f"What `{method}` returns must not change afterwards. Return a copy.",
        )


def _check_capabilities(game: Game) -> None:
    spec = game.spec
    _start_fight(game)
    rows, picture = game.advance(NEUTRAL, _STEP_FRAMES), game.picture()

    def sound_fits() -> bool:
        sound, samples = game.sound(), len(rows) * spec.sound_rate / spec.frame_rate
        form = sound.dtype == np.int16 and sound.shape[::2] == (len(spec.sound_tracks), 2)
        return form and abs(sound.shape[1] - samples) <= 1

    def draws_old_rows() -> bool:
        _play(game, _random_pads(spec, 20))
        return np.array_equal(game.draw(rows[-1]), picture)

    def hands_over() -> bool:
        game.set_cpu(1, 0)
        return np.array_equal(game.advance((0, LEFT), 1)["pad"], [[0, LEFT]])

    rules: dict[Capability, tuple[Callable[[], object], str]] = {
        Capability.SOUND: (sound_fits, "`sound` must be int16: tracks by samples by 2 channels"),
        Capability.MEMORY: (lambda: any(game.memory()), "`memory` must return the game's RAM"),
        Capability.SNAPSHOTS: (lambda: isinstance(game.save(), bytes), "`save` must return bytes"),
        Capability.CPU_HANDOVER: (hands_over, "`set_cpu(seat, 0)` must give the seat to its pad"),
        Capability.HITBOXES: (
            lambda: {box.seat for box in game.boxes(rows[-1])} == {0, 1},
            "`boxes` must return a Box for each fighter",
        ),
        Capability.DRAWS_ROWS: (draws_old_rows, "`draw` must give a row's picture from it alone"),
    }
    for capability, (works, rule) in rules.items():
        try:
            worked = works()
        except UsageError:
            _require(not spec.can(capability), f"Its spec offers {capability}, so {rule}.")
        else:
            _require(spec.can(capability), f"Add {capability} to the capabilities in its spec.")
            _require(worked, f"Its spec offers {capability}, so {rule}.")


def _check_snapshots(game: Game, other: Game) -> None:
    before, after = _random_pads(game.spec, 35), _random_pads(game.spec, 25, seed=2)

    def play_on(instance: Game) -> tuple[Rows, bytes, bytes]:
        first, picture = instance.advance((RIGHT, 0), 1).copy(), instance.picture().tobytes()
        rows = np.concatenate((first, _play(instance, after)))
        return rows, picture, instance.picture().tobytes()

    _play(game, before)
    expected, *pictures = play_on(game)
    game.reset(_SETUP)
    _play(game, before)
    snapshot, state, picture = game.save(), game.state().copy(), game.picture()
    _require_same(play_on(game)[0], expected, "`save` must not change the match.")
    level = game.spec.cpu_levels[0] if 1 in game.spec.cpu_seats else 0
    other.reset(Setup(seed=1, seats=(SeatSetup(), SeatSetup(cpu=level))))
    for instance in (game, other):
        instance.load(snapshot)
        rule = f"After `load`, any instance must go on as the saved one did. {_KEEP_ALL} `load`."
        _require(instance.state() == state and np.array_equal(instance.picture(), picture), rule)
        rows, *shown = play_on(instance)
        _require_same(rows, expected, rule)
        _require(shown == pictures, f"{rule} The pictures differed.")


def _check_damaged_snapshots(game: Game) -> None:
    snapshot, state, flipped = game.save(), game.state().copy(), bytearray(game.save())
    flipped[len(flipped) // 2] ^= 1
    for damaged in (bytes(flipped), snapshot[:-1], b"junk" * 50, b""):
        _require(
            _is_refused(partial(game.load, damaged)) and game.state() == state,
            "`load` must raise kumite.errors.UsageError for a damaged snapshot, and change "
            "nothing. Put a checksum in it, such as zlib.crc32.",
        )
