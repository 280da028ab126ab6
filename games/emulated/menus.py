"""The way through a game's menus: a game file's steps, with one match's choices filled in."""

import hashlib
from typing import NamedTuple

from kumite.engine.setup import Setup
from kumite.errors import UsageError
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.number_types import in_byte_order
from kumite.games.emulated.gamefiles.spec import paths
from kumite.games.emulated.gamefiles.tables import MenuStep, Steps

_SEATS = ("p1", "p2")


class MenuInput(NamedTuple):
    """Inputs held for some frames. With `until`, it and the moves `back` before it repeat."""

    inputs: tuple[str, ...]
    frames: int
    until: tuple[str, ...] = ()
    back: int = 0
    writes: tuple[tuple[int, bytes], ...] = ()  # addresses and their bytes, before each frame


def seeded_choice(seed: int, purpose: str, count: int) -> int:
    """A number under `count`. A hash gives the same one on every Python, for ever."""
    digest = hashlib.sha256(f"{seed} {purpose}".encode()).digest()
    return int.from_bytes(digest[:8]) % count


def _is_power_on(file: GameFile, setup: Setup) -> bool:
    """Whether the match starts in no fight, so that a person can play through the menus."""
    return file.needs_start or setup.options.get("start") == len(file.start_choices) - 1 > 0


def path_for(file: GameFile, setup: Setup) -> str:
    cpus = tuple(seat.cpu > 0 for seat in setup.seats)
    if all(cpus):
        raise UsageError(f"{file.title} cannot play against itself. Put an agent in one seat.")
    path = "p1" if cpus[1] else "p2" if cpus[0] else "versus"
    if path not in paths(file) and not _is_power_on(file, setup):
        if file.start.stable_retro:
            raise UsageError(
                f"{file.title} has no two-player start yet. Put the CPU in P2. Or, on the Play "
                "page, set its start to Power-on, play to a two-player fight, and choose "
                '"Start matches from here".'
            )
        raise UsageError(
            f"{file.path.name} has no way into a two-player fight. Put the CPU in one seat, or "
            "add `start.versus` to that file."
        )
    return path


class MenuScript:
    """Raises `UsageError` for a setting that no step on the match's path applies."""

    def __init__(self, file: GameFile, setup: Setup) -> None:
        self._file, self._setup = file, setup
        self._applied: set[tuple[str, int | None]] = set()
        self.stages = file.rules.stages
        path = path_for(file, setup)
        self.path, self.is_power_on = path, _is_power_on(file, setup)
        self.state_file, self.retro_state = ("", "") if self.is_power_on else self._state(path)
        has_state = self.state_file or self.retro_state
        self.boot = () if has_state else self._moves(file.start.boot)
        self.start = () if has_state or self.is_power_on else self._moves(getattr(file.start, path))
        if file.start_choices:
            self._applied.add(("start", None))
        self._check_applied(path)
        self.between = {
            "next_round": self._moves(file.start.next_round),
            "next_stage": self._moves(file.start.next_stage),
            "continue": self._moves(file.start.continue_ or ()),
        }

    def _state(self, path: str) -> tuple[str, str]:
        """Names a start state of the file's own, or else one of stable-retro's, or neither."""
        file = self._file
        offered = file.retro_states.get(path, {})
        if file.start_choices and (index := self._setup.options.get("start", 0)):
            if (name := file.start_choices[index]) not in offered:
                fix = "Put the CPU in P2" if path == "versus" else "Take the CPU out"
                raise UsageError(
                    f"The start {name} of {file.title} is for another number of players. {fix}, "
                    "or choose another start."
                )
            return "", name
        own = next((name for kind, name in file.start.states.items() if kind == path), "")
        if own or getattr(file.start, path) is not None:
            return own, ""
        return "", next(iter(offered))

    def _check_applied(self, path: str) -> None:
        setup = self._setup
        asked: list[tuple[str, int | None]] = [(name, None) for name in setup.options]
        asked += [("level", None) for seat in setup.seats if seat.cpu > 1]
        for index, seat in enumerate(setup.seats):
            asked += [(name, index) for name in seat.options]
            asked += [(f"character {slot + 1}", index) for slot in range(len(seat.characters))]
            asked += [("outfit", index)] if seat.outfit or seat.outfits > 1 else []
        for name, index_asked in asked:
            if (name, index_asked) not in self._applied:
                whose = "the" if index_asked is None else f"P{index_asked + 1}'s"
                raise UsageError(
                    f"{self._file.title} cannot set {whose} {name.removesuffix(' 1')} in this kind "
                    f"of match: `start.{path}` in {self._file.path.name} has no step that chooses "
                    "it. Leave it unset."
                )
        if setup.continues and self._file.start.continue_ is None:
            raise UsageError(
                f"{self._file.title} cannot continue: {self._file.path.name} has no "
                "`start.continue`. Set continues to 0."
            )

    def _moves(self, steps: Steps) -> tuple[MenuInput, ...]:
        moves: list[MenuInput] = []
        for step in steps:
            seat = step.seat
            if path_for(self._file, self._setup) == "p2" and "seat" not in step.model_fields_set:
                seat = "p2"
            if step.random_wait:
                moves.append(
                    MenuInput((), seeded_choice(self._setup.seed, "wait", step.random_wait + 1))
                )
            presses = self._chosen(step, _SEATS.index(seat)).split() if step.choose else []
            presses += step.press.split()
            once = [] if presses else [MenuInput((), step.wait or bool(step.until or step.write))]
            for press in presses:
                inputs = tuple(self._file.input_name(word, seat) for word in press.split("+"))
                once += [MenuInput((), step.wait), MenuInput(inputs, step.hold)]
            once = [move._replace(writes=self._writes(step)) for move in once if move.frames]
            if step.until:
                once = [move._replace(until=step.until) for move in once]
                moves += [*once[:-1], once[-1]._replace(back=len(once))]
            else:
                moves += once * step.times
        return tuple(move for move in moves if move.frames)

    def _writes(self, step: MenuStep) -> tuple[tuple[int, bytes], ...]:
        order = self._file.ram.byte_order if self._file.ram else "little"
        return tuple(
            (write.address, in_byte_order(write.type, order).encode(write.value))
            for write in step.write
        )

    def _chosen(self, step: MenuStep, seat: int) -> str:
        setup, name = self._setup, step.choose
        if name == "character":
            return self._character_moves(seat, step.slot)
        choice = self._file.choices[name]
        own = setup.seats[seat]
        if name == "level":
            index = max(each.cpu for each in setup.seats) - 1
        elif name == "outfit":
            drawn = seeded_choice(setup.seed, f"outfit {seat ^ setup.swapped}", own.outfits)
            index = drawn if own.outfit is None else own.outfit
        else:
            index = (own if choice.per_seat else setup).options.get(name, choice.default)
        index = choice.default if index < 0 else index
        self._applied.add((name, seat if choice.per_seat or name == "outfit" else None))
        if choice.stages:
            self.stages = choice.stages[index]
        return choice.moves[index]

    def _character_moves(self, seat: int, slot: int) -> str:
        self._applied.add((f"character {slot}", seat))
        reachable = {
            fighter.name.casefold(): fighter.moves[seat % len(fighter.moves)]
            for fighter in self._file.characters
            if fighter.moves and fighter.selectable
        }
        team = [name.casefold() for name in self._setup.seats[seat].characters]
        while len(team) < slot:
            free = [name for name in reachable if name not in team]
            if not free:
                return ""
            purpose = f"character {seat ^ self._setup.swapped} {len(team)}"
            team.append(free[seeded_choice(self._setup.seed, purpose, len(free))])
        return reachable[team[slot - 1]]
