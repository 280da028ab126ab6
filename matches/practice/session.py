"""One player's practice: it works the dummy's seat, and moves the match between positions."""

from kumite.engine.game import Game
from kumite.engine.spec import Capability, ComboTrial, GameSpec
from kumite.matches.listener import Listener
from kumite.matches.practice.combos import Combo
from kumite.matches.practice.dummy import LONGEST_RECORDING, Behaviour, Blocking, PracticeDummy
from kumite.matches.practice.positions import Position, take_position
from kumite.matches.runner import Runner
from kumite.matches.seat import PadSource
from kumite.replays.frames import Frame
from kumite.replays.record import MatchHeader

_FIELDS = ("side", "stance", "busy", "struck", "struck_by", "combo")


def has_practice_tools(spec: GameSpec) -> bool:
    needs = (Capability.SNAPSHOTS, *([Capability.CPU_HANDOVER] if spec.cpu_seats else []))
    return all(map(spec.can, needs)) and all(map(spec.has, _FIELDS))


class PracticeSession(Listener):
    """Make it one of a runner's listeners, and `attach` it. Its commands are for any thread."""

    wants_frames = True

    def __init__(self, dummy: PracticeDummy) -> None:
        self.dummy = dummy
        self.position = Position.MIDDLE
        self.combo = Combo()
        self.trial: ComboTrial | None = None
        self.cleared: set[ComboTrial] = set()
        self.is_recording = False
        self.saved_position: bytes | None = None
        self._person: PadSource = lambda: 0

    def attach(self, runner: Runner, game: Game) -> None:
        self._runner, self._game = runner, game
        self.behave(self.dummy.behaviour)
        self.reset()

    def seat_person(self, person: PadSource) -> None:
        """The person plays the dummy while it is being recorded, and otherwise their own seat."""
        self._person = person
        self._runner.take_seat(1 - self.dummy.seat, lambda: 0 if self.is_recording else person())

    def behave(self, behaviour: Behaviour) -> None:
        self.is_recording, self.dummy.behaviour = False, behaviour
        self.dummy.rewind()
        if behaviour is Behaviour.FIGHT:
            self._runner.give_back(self.dummy.seat)
        else:
            self._runner.take_seat(self.dummy.seat, self._dummy_pad)

    def toggle_recording(self) -> None:
        """Recording and playing back both start from the chosen position."""
        if self.is_recording:
            self.behave(Behaviour.PLAY_BACK if self.dummy.recording else Behaviour.STAND)
        else:
            self.behave(Behaviour.STAND)
            self.dummy.recording, self.is_recording = [], True
        self.reset()

    def reset(self, position: Position | None = None) -> None:
        self.position = position or self.position
        self._runner.move_game(self._take_position)

    def save_position(self) -> None:
        def save(game: Game) -> None:
            self.saved_position, self.position = game.save(), Position.SAVED

        self._runner.move_game(save)

    def begin_trial(self, trial: ComboTrial | None) -> None:
        """The dummy blocks as soon as it can, so that a dropped combo shows."""
        self.trial = trial
        if trial:
            self.behave(Behaviour.STAND)
            self.dummy.blocking = Blocking.AFTER_FIRST_HIT
            self.reset(Position.CLOSE)

    def on_start(self, header: MatchHeader) -> None:
        self._setup = header.setup

    def on_frame(self, frame: Frame) -> None:
        self.combo = self.combo.after(frame.row, self._game.spec, self.dummy.seat)
        if (trial := self.trial) and self.combo.steps_done(trial) == len(trial.steps):
            self.cleared = self.cleared | {trial}

    def _take_position(self, game: Game) -> None:
        if self.position is Position.SAVED and self.saved_position:
            game.load(self.saved_position)
        else:
            take_position(game, self._setup, self.position, self.dummy.seat)
        self.combo = Combo()
        self.dummy.rewind()

    def _dummy_pad(self) -> int:
        if not self.is_recording:
            return self.dummy.next_pad(self._game)
        held = self._person()
        self.dummy.record(held, self._game.state())
        if len(self.dummy.recording) >= LONGEST_RECORDING:
            self.toggle_recording()
        return held
