"""The `Game` contract, kept by a game file and a machine."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

import numpy as np
from pydantic import TypeAdapter

from kumite.engine.game import NATIVE, FrameShape, Game, Picture, Sound
from kumite.engine.pad import NEUTRAL, SWITCHES, Pads, without_opposites
from kumite.engine.pictures import in_shape
from kumite.engine.rows import Phase, Row, Rows
from kumite.engine.setup import Setup
from kumite.engine.spec import Capability, Emulation, GameSpec
from kumite.errors import UsageError
from kumite.games.emulated.gamefiles.conditions import parse_condition
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.machine import Machine
from kumite.games.emulated.menus import MenuInput, MenuScript
from kumite.games.emulated.reading import Reader, Values
from kumite.games.emulated.rounds import MatchState, RoundTracker
from kumite.games.emulated.screen import fit_to_screen
from kumite.games.emulated.snapshot import MachineSnapshot, unpack
from kumite.games.emulated.start_states import load_retro_state, read_start_state, write_start

_KEPT_BOOTS = 8
_SETUP = TypeAdapter(Setup)
_STANDING = TypeAdapter(MatchState)


class EmulatedGame(Game):
    def __init__(
        self, file: GameFile, spec: GameSpec, emulation: Emulation, launch: Callable[[], Machine]
    ) -> None:
        self._file, self._launch = file, launch
        self._crop = file.backends[emulation.emulator].crop
        self._reader = Reader(file)
        self._referee = RoundTracker(file, self._reader)
        self._xs = [] if "side" in file.mapped else self._reader.places("x")
        self._has_snapshots = spec.can(Capability.SNAPSHOTS)
        self._start_machine()
        self._emulation = replace(emulation, version=self.machine.version)
        self.spec = replace(spec, emulation=self._emulation)
        self._power_on = self.machine.save() if self._has_snapshots else b""
        # Snapshots by the moves that lead to them, so that a board boots only once.
        self._booted: dict[tuple[MenuInput, ...], bytes] = {}
        self._now: MatchState | None = None
        self._picture: Picture | None = None
        self._frames = self._last_frames = 0
        self._was_heard = False
        self._pad_masks: dict[Pads, int] = {}

    def _start_machine(self) -> None:
        self.machine = self._launch()
        self._is_fresh = True
        if not self._has_snapshots:
            self.machine.presses = []  # the only way back to a moment
        untils = (text for _, step in self._file.steps() for text in step.until)
        watched = self._referee.watched | {parse_condition(text).field for text in untils}
        self.machine.set_probes(self._reader.probes, self._reader.probes_of(watched))

    def reset(self, setup: Setup) -> None:
        self.check_setup(setup)
        script = MenuScript(self._file, setup)
        self._now = self._picture = None
        self.machine.listen(False)
        if script.state_file:
            self.machine.load(
                read_start_state(self._file, script.state_file, self._emulation).machine
            )
        elif script.retro_state:
            load_retro_state(self.machine, self._file, script.path, script.retro_state)
        else:
            self._boot(script.boot)
            self._walk(script.start)
        values = self._reader.values(self.machine.run(0, 1)[-1])
        waited = 0
        while not (script.is_power_on or self._referee.can_fight(values)):
            if waited >= self._referee.longest_wait:
                raise self._referee.lost_track("from power-on")
            lines = self.machine.run(0, self._referee.longest_wait - waited)
            values, waited = self._reader.values(lines[-1]), waited + len(lines)
        now = self._referee.first_state(values, is_judged=not script.is_power_on)
        self._setup, self._script, self._now = setup, script, now
        self._frames = self._last_frames = 0
        self._row = self._line(self._now, NEUTRAL)

    def _boot(self, moves: tuple[MenuInput, ...]) -> None:
        """Brings the machine to where `moves` lead from power-on."""
        if moves in self._booted:
            self.machine.load(self._booted[moves])
            return
        if self._power_on:
            self.machine.load(self._power_on)
        elif not self._is_fresh:
            self.machine.close()
            self._start_machine()
        self._is_fresh = False
        self._walk(moves)
        if self._power_on and len(self._booted) < _KEPT_BOOTS:
            self._booted[moves] = self.machine.save()

    def _walk(self, moves: Sequence[MenuInput]) -> None:
        now = MatchState(self._reader.values(self.machine.peek()))
        repeated = 0
        while now.move < len(moves):
            move = moves[now.move]
            self._write(move)
            lines = self.machine.run(self.machine.mask(move.inputs), self._frames_left(now, move))
            now.values = self._reader.values(lines[-1])
            self._follow(now, moves, len(lines), now.values)
            repeated = repeated + len(lines) if move.until else 0
            if repeated > self._referee.longest_wait:
                raise self._referee.lost_track(f"waiting until {' and '.join(move.until)}")

    def _write(self, move: MenuInput) -> None:
        for address, data in move.writes:
            self.machine.write(address, self._file.ram.step if self._file.ram else 1, data)

    def _has_arrived(self, move: MenuInput, values: Values) -> bool:
        return bool(move.until) and all(test(values) for test in self._reader.tests(move.until))

    def _frames_left(self, now: MatchState, move: MenuInput) -> int:
        """The machine stops by itself where a condition changes, but not where it already holds."""
        if move.writes or self._has_arrived(move, now.values):
            return 1
        return move.frames - now.frames_in_move

    def _follow(
        self, now: MatchState, moves: Sequence[MenuInput], frames: int, values: Values
    ) -> None:
        """Moves the place on a path on by frames that were run under its current move."""
        move = moves[now.move]
        now.frames_in_move += frames
        if self._has_arrived(move, values):
            while not moves[now.move].back:
                now.move += 1
            now.move, now.frames_in_move = now.move + 1, 0
        elif now.frames_in_move >= move.frames:
            now.move, now.frames_in_move = now.move + 1 - move.back, 0

    def _pad_mask(self, pads: Pads) -> int:
        if pads not in self._pad_masks:
            held = [name for seat, pad in enumerate(pads) for name in self._inputs_of(seat, pad)]
            self._pad_masks[pads] = self.machine.mask(held)
        return self._pad_masks[pads]

    def _inputs_of(self, seat: int, pad: int) -> list[str]:
        pad, names = without_opposites(pad), enumerate(self._file.pad_inputs)
        switches = self._file.switch_inputs(self._emulation.emulator, seat)
        return [
            *(f"p{seat + 1}.{name}" for bit, name in names if pad >> bit & 1),
            *(name for switch, name in switches.items() if pad & SWITCHES[switch]),
        ]

    def _line(self, now: MatchState, pads: Pads) -> list[int]:
        """A row's numbers, in the order of the spec's fields."""
        line = [*pads, now.phase, now.flags, now.reward, now.winner, now.finish]
        if self._file.score:
            line += (now.stage, now.round, *now.wins)
        line += now.values
        if self._xs:
            crossed = now.values[self._xs[0]] > now.values[self._xs[1]]
            line += (1, 0) if crossed else (0, 1)
        return line

    def _standing(self) -> MatchState:
        if self._now is None:
            raise UsageError(f"{self.spec.title} has no match yet. Call reset first.")
        return self._now

    def advance(self, pads: Pads, frames: int) -> Rows:
        now, referee = self._standing(), self._referee
        first, second = self._setup.seats
        pads = (0 if first.cpu else int(pads[0]), 0 if second.cpu else int(pads[1]))
        # The first step shows whether anybody wants sound.
        self.machine.listen(self._was_heard or not self._last_frames)
        phase, numbers, left = now.phase, [], frames
        while left > 0 and now.phase == phase != Phase.OVER:
            moves = () if phase == Phase.FIGHT else self._script.between[now.then]
            walking = now.move < len(moves)
            if phase == Phase.FIGHT:
                mask, most = self._pad_mask(pads), referee.frames_to_run(now, self._setup)
            elif walking:
                move = moves[now.move]
                self._write(move)
                mask, most = self.machine.mask(move.inputs), self._frames_left(now, move)
            else:
                mask, most = 0, referee.longest_wait - now.frames_in_phase
            *quiet, last = self.machine.run(mask, min(left, most))
            for text in quiet:
                referee.note(now, self._reader.values(text))
                numbers += self._line(now, pads)
            values = self._reader.values(last)
            if walking:
                self._follow(now, moves, len(quiet) + 1, values)
            referee.judge(now, values, self._setup, self._script.stages, now.move >= len(moves))
            self._row = self._line(now, pads)
            numbers += self._row
            left -= len(quiet) + 1
            self._picture = None
        self._last_frames = frames - left
        self._frames += self._last_frames
        return np.array(numbers, np.int32).view(self.spec.row_type)

    def state(self) -> Row:
        self._standing()
        row: Row = np.array(self._row, np.int32).view(self.spec.row_type)[0]
        return row

    def picture(self, shape: FrameShape = NATIVE) -> Picture:
        if self._picture is None:
            self._picture = fit_to_screen(self.machine.picture(), self._file.screen, self._crop)
        return in_shape(self._picture, shape)

    def sound(self) -> Sound:
        """Stretched to the spec's rate, so that sound and picture never drift apart."""
        self._was_heard = True
        per_frame = self.spec.sound_rate / self.spec.frame_rate
        start = self._frames - self._last_frames
        count = round(self._frames * per_frame) - round(start * per_frame)
        samples = self.machine.sound(self._last_frames) if count else ()
        sound = np.zeros((1, count, 2), np.int16)
        if len(samples):
            places = np.arange(count) * (len(samples) / count)
            for side, channel in enumerate(np.transpose(samples)):
                sound[0, :, side] = np.interp(places, np.arange(len(samples)), channel)
        return sound

    def memory(self) -> bytes:
        ram = self._file.ram
        return self.machine.memory(ram.start, ram.size, ram.step) if ram else super().memory()

    def reading(self) -> dict[str, list[int]]:
        """The mapped fields as RAM has them now, even where they leave their range."""
        return self._reader.unlimited(self.machine.peek())

    def save(self) -> bytes:
        if not self.spec.can(Capability.SNAPSHOTS):
            return super().save()
        header = {
            "emulation": asdict(self._emulation),
            "version": self._file.version,
            "standing": vars(self._standing()),
            "setup": _SETUP.dump_python(self._setup, mode="json"),
            "row": self._row,
            "frames": self._frames,
        }
        return MachineSnapshot(header, self.picture().tobytes(), self.machine.save()).packed()

    def load(self, snapshot: bytes) -> None:
        if not self.spec.can(Capability.SNAPSHOTS):
            return super().load(snapshot)
        header, picture, machine = unpack(snapshot)
        made_by = (header.get("emulation"), header.get("version"))
        if made_by != (asdict(self._emulation), self._file.version):
            raise UsageError(
                f"This snapshot is from another ROM, game file or emulator than this "
                f"{self.spec.title} on {self._emulation.version}."
            )
        try:  # a snapshot may come from somebody else's replay
            setup = _SETUP.validate_python(header["setup"])
            self.check_setup(setup)
            script, now = (
                MenuScript(self._file, setup),
                _STANDING.validate_python(header["standing"]),
            )
            row, frames = np.array(header["row"], np.int32).tolist(), int(header["frames"])
            shown = np.frombuffer(picture, np.uint8).reshape(NATIVE.array_shape(self.spec))
            fits = len(row) == len(self._line(now, NEUTRAL)) == self.spec.row_type.itemsize // 4
        except (ValueError, LookupError, TypeError, OverflowError):
            fits = False
        if not fits or (
            now.phase not in (Phase.FIGHT, Phase.OVER) and now.then not in script.between
        ):
            raise UsageError(f"This snapshot of {self.spec.title} is damaged.")
        self.machine.load(machine)
        self._setup, self._script, self._now, self._picture = setup, script, now, shown
        self._row, self._frames, self._last_frames = row, frames, 0
        return None

    def save_start(self) -> None:
        """Makes later matches with the CPU in the same seat, or in none, start at this moment."""
        now = self._standing()
        if now.phase != Phase.FIGHT or not self._referee.can_fight(now.values):
            raise UsageError("A match must start in a fight. Play on until one has begun.")
        write_start(self._file, self._script.path, self.machine, self._emulation)

    def close(self) -> None:
        self.machine.close()
