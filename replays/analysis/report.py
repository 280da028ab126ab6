"""The match report: how each seat fought, in the figures that the game's fields allow."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from kumite.engine.pad import FIRST_BUTTON_BIT
from kumite.engine.rows import Struck
from kumite.replays.analysis.events import analyse_fight
from kumite.replays.analysis.fight import AttackResult, FightAnalysis
from kumite.replays.replay import Replay
from kumite.system.words import counted

SPAM_SHARE, SPAM_LEAST_LANDED = 0.7, 5  # of the damage, and how often the move must have dealt some
SPAM_LEAST = 15  # attacks, where there is no damage to weigh
STUCK_SHARE, STUCK_LEAST_SECONDS = 0.95, 10
STALL_SECONDS, STALL_MOST_ATTACKS = 15, 2


@dataclass(frozen=True)
class Figure:
    """A ratio whose terms add up over matches. A count has a `whole` of 1, so its sum is a mean."""

    part: float
    whole: float = 1
    unit: Literal["", "%"] = ""

    def __add__(self, other: "Figure") -> "Figure":
        return Figure(self.part + other.part, self.whole + other.whole, self.unit)

    @property
    def value(self) -> float | None:
        return self.part / self.whole * (100 if self.unit else 1) if self.whole else None

    @property
    def text(self) -> str:
        if (value := self.value) is None:
            return "\N{EN DASH}"
        return f"{value:.0f}%" if self.unit else f"{value:.1f}".removesuffix(".0")


class MoveUse(NamedTuple):
    move: str
    uses: int
    hits: int  # uses that hit
    damage: int  # with what it chipped off a guard


class Habit(NamedTuple):
    """A sign of degenerate play."""

    kind: Literal["spam", "one_input", "stalling"]
    text: str
    frame: int  # where to look


@dataclass(frozen=True)
class SeatReport:
    figures: dict[str, Figure]
    moves: list[MoveUse]  # the most damaging first
    flags: list[Habit]

    def to_json(self) -> dict[str, Any]:
        figures = self.figures.items()
        return {
            "figures": {name.lower().replace(" ", "_"): each.value for name, each in figures},
            "moves": [each._asdict() for each in self.moves],
            "flags": [each._asdict() for each in self.flags],
        }


def report_of(replay: Replay) -> tuple[SeatReport, SeatReport]:
    fight = analyse_fight(replay)
    first, second = (seat_report(fight, seat, replay.shows_pads(seat)) for seat in (0, 1))
    return first, second


def profile_of(replay: Replay, seat: int) -> dict[str, Figure]:
    return _figures(analyse_fight(replay), seat, replay.shows_pads(seat))


def seat_report(fight: FightAnalysis, seat: int, pads_known: bool = True) -> SeatReport:
    moves = _moves(fight, seat)
    flags = [*_repetition(fight, seat), *_stalling(fight, seat)] if pads_known else []
    return SeatReport(_figures(fight, seat, pads_known), moves, flags)


def side_by_side(reports: tuple[SeatReport, SeatReport]) -> list[tuple[str, str, str]]:
    """Each figure's name, and its text for either seat."""
    first, second = (report.figures for report in reports)
    unknown = Figure(0, 0)
    return [
        (name, first.get(name, unknown).text, second.get(name, unknown).text)
        for name in (first | second if len(first) >= len(second) else second | first)
    ]


def winning_habits(
    replay: Replay, reports: tuple[SeatReport, SeatReport]
) -> list[tuple[int, Habit]]:
    """Returns the flags to show, with their seats. What a loser's habits cost is the coach's."""
    winner = replay.record.result.winner if replay.record.result else None
    return [(seat, flag) for seat in (0, 1) if winner != 1 - seat for flag in reports[seat].flags]


def move_title(label: str, character: str = "") -> str:
    """`stand_lp` reads "Stand LP", and Ren's `ren_fire_wave` reads "Fire wave"."""
    words = label.removeprefix(f"{character.casefold()}_").replace("_", " ").split()
    title = " ".join(w.upper() if len(w) == 2 and w[1] in "pk" and w != "up" else w for w in words)
    return title[:1].upper() + title[1:]


def _figures(fight: FightAnalysis, seat: int, pads_known: bool) -> dict[str, Figure]:
    spec, frames, figures = fight.spec, int(fight.fought.sum()), {}
    openings = [opening for opening in fight.openings if opening.seat == seat]
    if fight.score is not None:
        noun = "Points" if fight.score == "points" else "Damage"
        figures[noun] = Figure(int(fight.dealt[:, seat].sum()))
        figures["Openings"] = Figure(len(openings))
        opened = sum(opening.damage for opening in openings)
        figures[f"{noun} per opening"] = Figure(opened, len(openings))
    if fight.has_punishes:
        figures["Punishes"] = Figure(sum(opening.punish for opening in openings))
    if spec.has("combo"):
        figures["Longest combo"] = Figure(int(fight.rows["combo"][:, seat].max(initial=0)))
    if fight.has_attacks:
        own = [attack for attack in fight.attacks if attack.seat == seat]
        results = Counter(attack.result for attack in own)
        figures["Attacks"] = Figure(len(own))
        came_out = len(own) - results[AttackResult.STOPPED]
        figures["Whiff rate"] = Figure(results[AttackResult.WHIFFED], came_out, "%")
        met = [each.blows[0] for each in fight.attacks if each.seat != seat and each.blows]
        throws = (Struck.THROWN, Struck.BROKE_THROW)
        blockable = [blow.struck for blow in met if not (blow.follows_up or blow.struck in throws)]
        figures["Block rate"] = Figure(blockable.count(Struck.BLOCKED), len(blockable), "%")
        figures["Different attacks"] = Figure(len({attack.move for attack in own}))
    elif pads_known:
        figures["Button presses"] = Figure(int(fight.presses(seat).sum()))
    if spec.has("x"):
        figures["Time in the corner"] = Figure(int(fight.cornered(seat).sum()), frames, "%")
    if pads_known:
        figures["Variety of inputs"] = Figure(_variety(fight, seat) * frames, frames)
    return figures


def _moves(fight: FightAnalysis, seat: int) -> list[MoveUse]:
    own = [attack for attack in fight.attacks if attack.seat == seat]
    uses = Counter(attack.move for attack in own)
    hits = Counter(attack.move for attack in own if attack.result is AttackResult.HIT)
    damage: Counter[str] = Counter()
    for attack in own:
        damage[attack.move] += sum(blow.damage for blow in attack.blows)
    table = (MoveUse(move, count, hits[move], damage[move]) for move, count in uses.items())
    return sorted(table, key=lambda each: (-each.damage, -each.uses, each.move))


def _variety(fight: FightAnalysis, seat: int) -> float:
    """Returns the perplexity of the seat's pads, which is e to the power of their entropy."""
    _, counts = np.unique(fight.rows["pad"][fight.fought, seat], return_counts=True)
    shares = counts / max(counts.sum(), 1)
    return float(np.exp(-(shares * np.log(shares)).sum()))


def _most_damaging(fight: FightAnalysis, seat: int) -> list[Habit]:
    landed = [a for a in fight.attacks if a.seat == seat and any(b.damage for b in a.blows)]
    damage: Counter[str] = Counter()
    for attack in landed:
        damage[attack.move] += sum(blow.damage for blow in attack.blows)
    for move, dealt in damage.most_common(1):
        uses = [attack.frame for attack in landed if attack.move == move]
        if len(uses) >= SPAM_LEAST_LANDED and dealt >= SPAM_SHARE * damage.total():
            text = f"Leans on one move: {move_title(move)} deals {dealt} of {damage.total()} damage"
            return [Habit("spam", text, uses[0])]
    return []


def _most_used(fight: FightAnalysis, seat: int) -> list[Habit]:
    buttons, pads = fight.spec.buttons, fight.rows["pad"][:, seat]
    if fight.has_attacks:
        made = [(move_title(a.move), a.frame) for a in fight.attacks if a.seat == seat]
    else:  # with one button, pressing it is all that there is to do
        pressed = np.flatnonzero(fight.presses(seat)).tolist() if len(buttons) > 1 else []
        made = [(_buttons(buttons, int(pads[frame])), frame) for frame in pressed]
    for name, count in Counter(name for name, _ in made).most_common(1):
        if len(made) >= SPAM_LEAST and count >= SPAM_SHARE * len(made):
            first = next(frame for each, frame in made if each == name)
            text = f"Spams one move: {name} is {count} of {len(made)} attacks"
            return [Habit("spam", text, first)]
    return []


def _repetition(fight: FightAnalysis, seat: int) -> list[Habit]:
    frames, spec = np.flatnonzero(fight.fought), fight.spec
    pads = fight.rows["pad"][:, seat]
    has_damage = fight.has_attacks and fight.dealt[:, seat].any()
    if spam := (_most_damaging if has_damage else _most_used)(fight, seat):
        return spam
    long_enough = len(frames) >= STUCK_LEAST_SECONDS * spec.frame_rate
    if long_enough and fight.presses(seat).sum() < SPAM_LEAST:
        ((pad, count),) = Counter(pads[frames].tolist()).most_common(1)
        if count >= STUCK_SHARE * len(frames):
            what = "Holds one input" if pad else "Presses nothing"
            text = f"{what} for {count * 100 // len(frames)}% of the fight"
            return [Habit("one_input", text, int(frames[0]))]
    return []


def _buttons(names: tuple[str, ...], pad: int) -> str:
    return "+".join(name for bit, name in enumerate(names) if pad >> FIRST_BUTTON_BIT + bit & 1)


def _stalling(fight: FightAnalysis, seat: int) -> list[Habit]:
    """Finds rounds won on time by a seat that led at the end and hardly attacked."""
    if fight.has_attacks:
        attacks = [attack.frame for attack in fight.attacks if attack.seat == seat]
    else:
        attacks = np.flatnonzero(fight.presses(seat)).tolist()
    found, lead = [], fight.scores[:, seat] - fight.scores[:, 1 - seat]
    for each in fight.rounds:
        end = each.frames[-round(STALL_SECONDS * fight.spec.frame_rate) :]
        made = sum(frame in end for frame in attacks)
        ahead = (lead[end.start : end.stop] > 0).all()
        passive = made <= STALL_MOST_ATTACKS and not fight.dealt[end.start : end.stop, seat].any()
        if each.on_time and each.winner == seat and ahead and passive:
            text = (
                f"Runs out the clock in round {each.number}: "
                f"{counted(made, 'attack')} in its last {STALL_SECONDS} s"
            )
            found.append(Habit("stalling", text, end.start))
    return found
