"""How one match is set up. The same setup and pads always give the same match."""

from dataclasses import dataclass, field

from kumite.engine.spec import GameSpec, Mode
from kumite.errors import UsageError, unknown

MAX_SEED = 2**63 - 1


@dataclass(frozen=True)
class SeatSetup:
    cpu: int = 0  # the level of the game's own CPU in this seat; 0 leaves it to the pad
    characters: tuple[str, ...] = ()  # the seed draws those not given
    outfit: int | None = None  # from 0; None has the seed draw one of the first `outfits`
    outfits: int = 1
    options: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Setup:
    seed: int = 0
    seats: tuple[SeatSetup, SeatSetup] = (SeatSetup(), SeatSetup())
    mode: Mode = Mode.VERSUS
    # On the ladder: 0 to 1 is the chance of going on after a lost match, and -n is n continues.
    continues: float = 0.0
    # Gives each seat what the seed would have drawn for the other: the return match of a pair.
    swapped: bool = False
    options: dict[str, int] = field(default_factory=dict)
    # A person plays throughout, so a game that cannot tell when it is over need not end by itself.
    attended: bool = False


def check_setup(spec: GameSpec, setup: Setup) -> None:
    """Refuses, before the match, whatever the game cannot apply."""
    if not 0 <= setup.seed <= MAX_SEED:
        raise UsageError(f"The seed must be from 0 to {MAX_SEED}, not {setup.seed}.")
    if setup.mode not in spec.modes:
        raise unknown(f"{spec.title} mode", str(setup.mode), spec.modes)
    cpus = sum(seat.cpu > 0 for seat in setup.seats)
    if setup.mode is Mode.ARCADE and cpus != 1:
        raise UsageError("In arcade mode, exactly one seat must be the CPU.")
    if setup.mode is Mode.PRACTICE and cpus > 1:
        raise UsageError("In practice mode, only the dummy's seat can be the CPU.")
    if not (0 <= setup.continues <= 1 or (setup.continues < 0 and setup.continues % 1 == 0)):
        raise UsageError(
            f"Continues must be a chance from 0 to 1, or -n for n of them, not {setup.continues}."
        )
    if setup.continues and setup.mode is not Mode.ARCADE:
        raise UsageError(f"Continues are for the arcade ladder, not for {setup.mode} mode.")
    _check_options(spec, setup.options, per_seat=False)
    for index, seat in enumerate(setup.seats):
        check_cpu(spec, index, seat.cpu)
        _check_characters(spec, seat)
        _check_options(spec, seat.options, per_seat=True)


def check_cpu(spec: GameSpec, seat: int, level: int) -> None:
    if level == 0:
        return
    if seat not in spec.cpu_seats:
        offered = " or ".join(f"P{index + 1}" for index in spec.cpu_seats)
        fix = f"Put the CPU in {offered}." if offered else "Choose another agent."
        raise UsageError(f"{spec.title} has no CPU for P{seat + 1}. {fix}")
    if level not in spec.cpu_levels:
        raise unknown(f"{spec.title} CPU level", level, spec.cpu_levels)


def _check_characters(spec: GameSpec, seat: SeatSetup) -> None:
    if len(seat.characters) > spec.characters_per_seat:
        raise UsageError(
            f"{spec.title} takes {spec.characters_per_seat} character(s) per seat, "
            f"not {len(seat.characters)}."
        )
    chosen = [spec.characters[spec.character_index(name)] for name in seat.characters]
    outfits = min((character.outfits for character in chosen or spec.characters), default=1)
    if seat.outfit is not None and not 0 <= seat.outfit < outfits:
        raise unknown(f"{spec.title} outfit", seat.outfit, range(outfits))
    if not 1 <= seat.outfits <= outfits:
        raise unknown(f"number of {spec.title} outfits", seat.outfits, range(1, outfits + 1))


def _check_options(spec: GameSpec, given: dict[str, int], per_seat: bool) -> None:
    offered = {option.name: option for option in spec.options if option.per_seat == per_seat}
    for name, value in given.items():
        if name not in offered:
            raise unknown(f"{spec.title} option", name, offered)
        if value not in range(len(offered[name].choices)):
            choices = (f"{index} ({label})" for index, label in enumerate(offered[name].choices))
            raise unknown(f"value for {name}", value, choices)
