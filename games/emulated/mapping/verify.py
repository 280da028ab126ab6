"""Plays scripted fights, and says of each field whether it behaves as its name promises."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise, product
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from kumite.engine import pad
from kumite.engine.pad import Pads
from kumite.engine.rows import Phase
from kumite.engine.setup import SeatSetup, Setup
from kumite.errors import EngineError
from kumite.games.emulated.game import EmulatedGame
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.number_types import type_size
from kumite.games.emulated.gamefiles.spec import paths, value_range
from kumite.games.emulated.listing import GameListing, mark_verified
from kumite.games.emulated.mapping.costs import find_costs
from kumite.games.emulated.mapping.players import STEP, Positions, one_sided_fight
from kumite.games.emulated.opening import open_listing
from kumite.games.emulated.rounds import FightNotReached
from kumite.system.progress import UNKNOWN, Progress, no_progress

Reading: TypeAlias = dict[str, list[int]]

_HITS_ENOUGH = 3
_TRIES = 4
_LONGEST_FIGHT_SECONDS = 300


class MapCheck(NamedTuple):
    name: str
    verdict: Literal["pass", "fail", "unproven"]  # unproven: in range, and no more is known
    detail: str


class MapVerdict(NamedTuple):
    passed: bool
    checks: list[MapCheck]


class Fixes(NamedTuple):
    """What to do about a failure, which depends on whether the map is in a file yet."""

    no_fight: str  # in place of the engine's own message, which names the file
    no_next_round: str
    no_winner: str


_IN_THE_FILE = Fixes(
    no_fight="",
    no_next_round="Check `rules.rounds_to_win`, `rules.fighting` and `start.next_round`.",
    no_winner="Check `rules.knockout` and `time_up`.",
)


@dataclass
class _TestFight:
    """One seat waits, walks and then attacks. The other stands still, unless it is the CPU."""

    attacker: int
    against_cpu: bool
    character: int | None
    setup: Setup = field(default_factory=Setup)
    script: list[Pads] = field(default_factory=list)  # each step's pads
    calm: list[Reading] = field(default_factory=list)  # while nobody attacks
    fought: list[Reading] = field(default_factory=list)  # that, and the rest of the round
    ended: Reading | None = None
    wins: list[int] = field(default_factory=list)
    after: Reading | None = None  # some seconds on, or at the start of the next round
    is_stuck: bool = False  # the round ended, and no other began

    def track(self, name: str, seat: int) -> list[int]:
        return [reading[name][seat] for reading in [*self.fought, *filter(None, [self.ended])]]

    def calm_values(self, name: str, seat: int) -> set[int]:
        return {reading[name][seat] for reading in self.calm}

    def gain(self, name: str, seat: int) -> int:
        track = self.track(name, seat)
        return max(track) - track[0]

    def positions(self) -> Positions:
        """Returns those that the calm has shown to be of use for finding the other seat."""
        first, now = self.fought[0], self.fought[-1]
        usable = [
            name
            for name in ("x", "y")
            if name in first and len(self.calm_values(name, self.attacker)) > 1
        ]
        if "x" not in usable or first["x"][0] > first["x"][1]:
            return {}
        return {name: now[name] for name in usable}


def verify_map(
    listing: GameListing, progress: Progress = no_progress, fixes: Fixes = _IN_THE_FILE
) -> MapVerdict:
    """A pass marks this map, with this ROM, as verified on this machine; a failure unmarks it."""
    file = listing.file
    if not file.score:
        fix = "No address is known. Map the game first, on the Games page or with `roms map`."
        return MapVerdict(False, [MapCheck("health", "fail", fix)])
    if file.needs_start:
        fix = 'It has no start yet. Play to a fight, and choose "Start matches from here".'
        return MapVerdict(False, [MapCheck("start", "fail", fix)])
    ways = paths(file)
    seats = (0, 1) if "versus" in ways else (0 if "p1" in ways else 1,)
    with open_listing(listing) as game:
        try:
            bouts = [_fight(game, file, seat, seat == seats[0], progress) for seat in seats]
            # A scripted player is poor at ball games, so a seat that has not scored tries again.
            for seat, seed in product(seats if file.score == "points" else (), range(1, _TRIES)):
                has_scored = any(bout.gain("points", seat) for bout in bouts)
                if not (has_scored and _moves_points(seat, bouts)):
                    bouts.append(_fight(game, file, seat, False, progress, seed))
            checks = [_uneven_start(game, file) or _start(file, bouts, fixes)]
            for check in _judge(file, bouts):
                if (check.name, check.verdict) == ("points", "unproven"):
                    checks.append(_points_on_screen(game, file, check))
                elif (check.name, check.verdict) == ("health", "pass") and "versus" in ways:
                    faults = (_health_as_cost(game, bout, progress) for bout in bouts)
                    checks.append(next(filter(None, faults), check))
                else:
                    checks.append(check)
            if not bouts[0].is_stuck:
                checks.append(_round(file, bouts[0], fixes))
        except FightNotReached as error:
            checks = [MapCheck("start", "fail", fixes.no_fight or str(error))]
        except EngineError as error:
            checks = [MapCheck("start", "fail", str(error))]
    passed = all(check.verdict != "fail" for check in checks)
    mark_verified(listing, passed)
    return MapVerdict(passed, checks)


def _uneven_start(game: EmulatedGame, file: GameFile) -> MapCheck | None:
    """A start can be saved at any moment, and ratings mean nothing where one seat leads at it."""
    own, cpu = SeatSetup(), SeatSetup(cpu=1)
    for path in file.start.states:
        game.reset(Setup(seats={"versus": (own, own), "p1": (own, cpu), "p2": (cpu, own)}[path]))
        first, second = game.reading()[file.score]
        if first != second:
            detail = f"A saved start has {file.score} of {first} against {second}."
            return MapCheck("start", "fail", f"{detail} For rated matches, save an even one.")
    return None


def _fight(
    game: EmulatedGame, file: GameFile, seat: int, whole: bool, progress: Progress, seed: int = 0
) -> _TestFight:
    progress(f"Starting a fight for P{seat + 1}", UNKNOWN)
    selectable = [index for index, each in enumerate(game.spec.characters) if each.selectable]
    bout = _TestFight(seat, "versus" not in paths(file), None)
    own = SeatSetup()
    if selectable and not file.start.states:
        bout.character = selectable[(1 + seat) % len(selectable)]
        own = SeatSetup(characters=(file.characters[bout.character].name,))
    other = SeatSetup(cpu=int(bout.against_cpu))
    bout.setup = Setup(seats=(other, own) if seat else (own, other))
    game.reset(bout.setup)
    forward = pad.LEFT if seat else pad.RIGHT
    calm = [0] * 25 + [forward] * 3 + [pad.UP] * 2 + [pad.DOWN] * 3
    is_points = file.score == "points"

    def points() -> int:
        return bout.fought[-1]["points"][seat]

    buttons = len(file.buttons)
    attacks = one_sided_fight(seat, buttons, bout.positions, points if is_points else None, seed)
    script = chain(((0, held) if seat else (held, 0) for held in calm), attacks)
    bout.fought.append(game.reading())
    clock = value_range(file, "timer")[1] if "timer" in file.mapped else 0
    seconds = min(file.rules.longest_round, max(_LONGEST_FIGHT_SECONDS, 3 * clock))
    steps = math.ceil(seconds * game.spec.frame_rate / STEP)
    for step in range(steps + 1):
        progress(f"P{seat + 1} attacks: {step * STEP / game.spec.frame_rate:.0f} s", UNKNOWN)
        bout.script.append(next(script))
        row = game.advance(bout.script[-1], STEP)[-1]
        if row["phase"] != Phase.FIGHT:
            bout.ended, bout.wins = game.reading(), row["wins"].tolist()
            break
        bout.fought.append(game.reading())
        bout.calm = bout.fought[: len(calm) + 1]
        if not whole and step > len(calm) and step % 10 == 0:
            changing = bout.track(file.score, seat if is_points else 1 - seat)
            if len(set(changing)) > _HITS_ENOUGH:
                return bout
    try:
        while bout.ended and game.state()["phase"] == Phase.ROUND_END:
            progress("Waiting for the next round", UNKNOWN)
            game.advance(pad.NEUTRAL, 60)
    except FightNotReached:
        bout.is_stuck = True
        return bout
    if game.state()["phase"] == Phase.OVER:
        for _ in range(5):
            game.machine.run(0, 60)
    bout.after = game.reading()
    return bout


def _judge(file: GameFile, bouts: list[_TestFight]) -> Iterator[MapCheck]:
    tests = {
        file.score: _health,
        "timer": _timer,
        "x": _position,
        "y": _position,
        "character": _character,
        "win_counter": _win_counter,
    }
    for name, ram_field in file.mapped.items():
        low, high = value_range(file, name)
        seen = {value for bout in bouts for reading in bout.fought for value in reading[name]}
        stray = [value for value in seen if not low <= value <= high]
        span = f"{min(seen)} to {max(seen)}" if len(seen) > 1 else f"{min(seen)} throughout"
        if stray and ram_field.codes:
            yield MapCheck(name, "fail", "RAM holds a code that the file does not list.")
        elif stray:
            yield MapCheck(name, "fail", f"It read {span}, outside its range of {low} to {high}.")
        elif name == file.score == "points":
            yield _points(bouts)
        elif name in tests:
            results = [tests[name](file, name, bout) for bout in bouts]
            order = ("fail", "pass", "unproven")
            yield min(results, key=lambda check: order.index(check.verdict))
        elif not ram_field.hidden:
            yield MapCheck(name, "unproven", f"It read {span}, within its range.")


def _start(file: GameFile, bouts: list[_TestFight], fixes: Fixes) -> MapCheck:
    if any(bout.is_stuck for bout in bouts):
        problem = f"A round ended, but no other began within {file.rules.longest_wait} s."
        return MapCheck("start", "fail", f"{problem} {fixes.no_next_round}")
    return MapCheck("start", "pass", "The menus lead to a fight.")


def _health(file: GameFile, name: str, bout: _TestFight) -> MapCheck:
    seat, attacker = 1 - bout.attacker, f"P{bout.attacker + 1}"
    for each in (0, 1) if bout.against_cpu else (seat,):
        if fault := _wrong_way(bout.track(name, each), -1):
            return MapCheck(name, "fail", f"P{each + 1}'s should fall when hits land, but {fault}.")
    if not bout.against_cpu:
        if len(bout.calm_values(name, seat)) > 1:
            return MapCheck(name, "fail", f"P{seat + 1}'s changes while nobody attacks.")
        if len(set(bout.track(name, 1 - seat))) > 1:
            return MapCheck(name, "fail", f"P{2 - seat}'s changes while only {attacker} attacks.")
    (first, *_, last), (low, high) = bout.track(name, seat), value_range(file, name)
    span = f"from {first} to {min(max(last, low), high)}"
    return MapCheck(name, "pass", f"It falls when hits land: {span}.")


def _health_as_cost(game: EmulatedGame, bout: _TestFight, progress: Progress) -> MapCheck | None:
    """The attacker's ammunition also falls only as it attacks, but whether or not it hits."""
    seat = 1 - bout.attacker
    attacker, victim = f"P{bout.attacker + 1}", f"P{seat + 1}"

    def trial(script: list[Pads]) -> Iterator[list[int]]:
        game.reset(bout.setup)
        for pads in script:
            progress(f"{attacker} attacks while {victim} flees", UNKNOWN)
            row = game.advance(pads, STEP)[-1]
            yield [game.reading()["health"][seat]]
            if row["phase"] != Phase.FIGHT:
                return

    readings = [[health] for health in bout.track("health", seat)[1:]]
    if not find_costs(bout.attacker, bout.script, readings, trial):
        return None
    detail = (
        f"{victim}'s falls as {attacker} acts, whether or not {victim} is hit. It looks like "
        f"{attacker}'s ammunition, fuel or stamina. The game may be won by points."
    )
    return MapCheck("health", "fail", detail)


def _points(bouts: list[_TestFight]) -> MapCheck:
    """In a ball game the one who stands scores too, so the fights are judged together."""
    name = "points"
    for seat in (0, 1):
        tracks = [bout.track(name, seat) for bout in bouts]
        for track in [each for each in tracks if len(set(each)) > 1] or tracks:
            if fault := _wrong_way(track, 1):
                return MapCheck(
                    name, "fail", f"P{seat + 1}'s should rise as it scores, but {fault}."
                )
    if any(len(bout.calm_values(name, seat)) > 2 for bout in bouts for seat in (0, 1)):
        return MapCheck(name, "fail", "They keep changing while nobody attacks.")
    own = sum(bout.gain(name, bout.attacker) for bout in bouts)
    other = sum(bout.gain(name, 1 - bout.attacker) for bout in bouts)
    if bouts[0].against_cpu:
        return MapCheck(
            name, "pass", f"They only rise: by {own} for the player, {other} for the CPU."
        )
    for seat in (0, 1):
        if not _moves_points(seat, bouts):
            detail = f"Both rise as P{2 - seat} plays, and neither as P{seat + 1} does."
            return MapCheck(name, "fail", f"{detail} One of them is not a player's points.")
    tally = f"by {own} for the one who played, and by {other} for the one who stood"
    if own * 4 < other:
        return MapCheck(name, "fail", f"The seats look swapped: they rose {tally}.")
    if own <= other:
        return MapCheck(name, "unproven", f"They rose {tally}.")
    return MapCheck(name, "pass", f"They only rise: {tally}.")


def _moves_points(seat: int, bouts: list[_TestFight]) -> bool:
    """Tells whether anybody scored in a fight in which this seat played."""
    played = [bout for bout in bouts if bout.attacker == seat]
    return any(bout.gain("points", each) for bout in played for each in (0, 1))


def _points_on_screen(game: EmulatedGame, file: GameFile, undecided: MapCheck) -> MapCheck:
    """Where play cannot tell whose points are whose, a number written to each can."""
    points, pictures = file.fields["points"], []
    if not (file.ram and points.address) or points.pointer:
        return undecided
    for seat in (None, 0, 1):
        game.reset(Setup())
        game.advance(pad.NEUTRAL, STEP)
        if seat is not None:
            data = bytes([2] * type_size(points.type))
            game.machine.write(points.address[seat], file.ram.step, data)
        game.advance(pad.NEUTRAL, 2 * STEP)
        pictures.append(game.picture().copy())
    untouched, *written = pictures
    first, second = (np.flatnonzero((each != untouched).any(axis=(0, 2))) for each in written)
    if not (len(first) and len(second)):
        return MapCheck("points", "fail", f"{undecided.detail} The screen does not show them.")
    if first.mean() < second.mean():
        return MapCheck("points", "pass", f"{undecided.detail} P1's show on the left, as is usual.")
    doubt = "P1's do not show on the left either, so the seats look swapped, or the numbers wrong."
    return MapCheck("points", "fail", f"{undecided.detail} {doubt}")


def _wrong_way(track: list[int], sign: int) -> str:
    changes = [sign * (after - before) for before, after in pairwise(track) if after != before]
    if not changes:
        return f"stays at {track[0]}"
    return "goes both ways" if sum(change < 0 for change in changes) * 3 > len(changes) else ""


def _timer(file: GameFile, name: str, bout: _TestFight) -> MapCheck:
    track = bout.track(name, 0)
    seconds = len(track) * STEP / file.screen.frame_rate
    summary = f"from {track[0]} to {track[-1]} in {seconds:.0f} s"
    if any(before - after not in (0, 1) for before, after in pairwise(track)):
        return MapCheck(name, "fail", f"It should count down by one, but jumps: {summary}.")
    if track[0] - track[-1] < max(1, seconds / 4):
        return MapCheck(name, "fail", f"It should count down, but goes {summary}.")
    return MapCheck(name, "pass", f"It counts down {summary}.")


def _position(_file: GameFile, name: str, bout: _TestFight) -> MapCheck:
    seat = bout.attacker
    if len(bout.calm_values(name, seat)) < 2:
        return MapCheck(name, "fail", f"P{seat + 1}'s does not follow its stick.")
    waiting = {reading[name][seat] for reading in bout.calm[10:25]}
    if len(waiting) > 1 and not bout.against_cpu:
        return MapCheck(name, "fail", f"P{seat + 1}'s changes while it stands still.")
    return MapCheck(name, "pass", "It follows the stick.")


def _character(file: GameFile, name: str, bout: _TestFight) -> MapCheck:
    read = file.characters[bout.fought[0][name][bout.attacker]].name
    if bout.character is None:
        return MapCheck(name, "unproven", f"It reads {read} for P{bout.attacker + 1}.")
    chosen = file.characters[bout.character].name
    if read != chosen:
        return MapCheck(name, "fail", f"P{bout.attacker + 1} chose {chosen}, but it reads {read}.")
    return MapCheck(name, "pass", f"It reads {read}, as chosen.")


def _win_counter(_file: GameFile, name: str, bout: _TestFight) -> MapCheck:
    if not (bout.ended and bout.after):
        return MapCheck(name, "unproven", "No round ended.")
    for seat, (before, wins) in enumerate(zip(bout.fought[0][name], bout.wins, strict=True)):
        if max(bout.ended[name][seat], bout.after[name][seat]) - before != wins:
            return MapCheck(name, "fail", f"P{seat + 1}'s does not count the round as it ended.")
    return MapCheck(name, "pass", "It rises for the winner of a round.")


def _round(file: GameFile, bout: _TestFight, fixes: Fixes) -> MapCheck:
    if file.score == "points" and not (any(bout.wins) or file.rules.time_up):
        lasted = f"{len(bout.fought) * STEP / file.screen.frame_rate:.0f} s"
        if bout.ended and not file.rules.knockout:
            return MapCheck("round", "pass", f"The match is decided as it stands, after {lasted}.")
        return MapCheck("round", "unproven", f"Nobody had the points to win after {lasted}.")
    if not (bout.ended and bout.after and any(bout.wins)):
        return MapCheck("round", "fail", f"No round was won. {fixes.no_winner}")
    if file.score != "points" and not bout.against_cpu and bout.wins[1 - bout.attacker]:
        return MapCheck("round", "fail", f"P{2 - bout.attacker} won a round by standing still.")
    if max(bout.wins) < file.rules.rounds_to_win:
        if bout.after[file.score] == bout.ended[file.score]:
            problem = f"The next round starts with the old {file.score}."
            return MapCheck("round", "fail", f"{problem} {fixes.no_next_round}")
        return MapCheck("round", "pass", "A round ends, and the next one starts afresh.")
    return MapCheck("round", "pass", "A round ends, and its winner takes the match.")
