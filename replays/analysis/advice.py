"""The coach: what cost a seat most, and what to do about it.

Each loss is counted once. The cause that explains the most damage takes its losses, and the rest
are shared out again, so that one habit gives one piece of advice.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from kumite.engine.pad import DOWN, LEFT
from kumite.replays.analysis.events import analyse_fight
from kumite.replays.analysis.losses import Evidence, Fault, Loss, evidence_of
from kumite.replays.analysis.remedies import Remedy, Wording
from kumite.replays.replay import Replay

SHOWN = 3
NO_FAULT = "The coach finds no fault in this."
_RUN_UP = 30  # frames that a drill starts before its situation does
_OF_OWN_MOVES = (Fault.UNSAFE, Fault.WHIFF, Fault.INTERRUPTED)
# Where causes explain about the same damage, the one that says more is chosen. The default is 1.
_WEIGHTS = {
    **dict.fromkeys((Fault.JUMP, Fault.LOW, Fault.OVERHEAD), 1.15),
    **dict.fromkeys((Fault.WAKE_UP, Fault.AFTER_BLOCK, Fault.PROJECTILE), 1.1),
    **dict.fromkeys((Fault.THROW, Fault.NO_ANTI_AIR, Fault.NO_BLOCK), 0.95),
    **dict.fromkeys((*_OF_OWN_MOVES, Fault.MISSED_PUNISH, Fault.FLURRY), 0.7),
    **dict.fromkeys((Fault.GUARD_CRUSH, Fault.CHIP), 0.55),
    Fault.PASSIVE: 0.6,
    Fault.HIT: 0.01,
}
_ONE_MOVE, _LEAST_ATTACKS = 0.7, 5  # the share of the attacks from which one move is a habit
_PASSIVE_SECONDS = 10  # for each attack


class Moment(NamedTuple):
    """One time that it happened."""

    match: int | None
    seat: int
    frame: int  # of the hit
    start: int  # the first frame on which the seat could have done otherwise
    drill_frame: int  # where a drill or a look at it begins, a little before both
    guard: int  # the pad that blocks the hit, for a fighter who faces right


class RemedyCheck(NamedTuple):
    """The remedy was played in `tried` of the moments, and worked in some."""

    worked: int
    tried: int


@dataclass(frozen=True)
class Advice:
    kind: Fault
    text: str
    damage: int  # or points, that the seat lost to it
    moments: tuple[Moment, ...]  # the costliest first
    remedies: tuple[Remedy, ...]  # the best first
    move: str = ""  # the seat's own attack, if it is about one
    check: RemedyCheck | None = None

    @property
    def remedy(self) -> str:
        return self.remedies[0].text

    @property
    def frames(self) -> list[int]:
        return sorted(moment.frame for moment in self.moments)

    @property
    def proof(self) -> str:
        if self.check is None:
            return ""
        if not self.check.worked:
            return "Played again that way, it did not help here."
        return f"Played again that way, it worked in {self.check.worked} of {self.check.tried}."

    def to_json(self) -> dict[str, Any]:
        moments = sorted(self.moments, key=lambda moment: (moment.match or 0, moment.frame))
        return {
            "kind": str(self.kind),
            "text": self.text,
            "remedy": self.remedy,
            "damage": self.damage,
            "move": self.move,
            "frames": [moment.frame for moment in moments],
            "matches": [moment.match for moment in moments],
            "check": self.check._asdict() if self.check else None,
        }


def advise(replay: Replay, seat: int) -> list[Advice]:
    """Returns all the advice for a seat, the costliest first. It opens no game."""
    return advice_from(evidence_in(replay, seat))


def evidence_in(replay: Replay, seat: int) -> Evidence:
    return evidence_of(analyse_fight(replay), seat, replay.shows_pads(seat), replay.record.id)


def advice_from(evidence: Evidence) -> list[Advice]:
    """The evidence may be that of many matches."""
    left, groups = list(evidence.losses), []
    while group := _best_group(left, evidence):
        groups.append(group)
        taken = set(map(id, group[1]))
        left = [loss for loss in left if id(loss) not in taken]
    groups.sort(key=lambda group: (-_damage(group[1]), -len(group[1])))
    # The first advice says by itself that a seat hardly attacked.
    groups[1:] = (each for each in groups[1:] if each[0] is not Fault.PASSIVE or _damage(each[1]))
    return [_advice(*group, evidence, first=group is groups[0]) for group in groups]


def _damage(losses: list[Loss]) -> int:
    return sum(loss.damage for loss in losses)


def _is_passive(evidence: Evidence) -> bool:
    return evidence.counts["attacks"] * _PASSIVE_SECONDS < evidence.counts["seconds"]


def _best_group(losses: list[Loss], evidence: Evidence) -> tuple[Fault, list[Loss]] | None:
    by_fault: defaultdict[Fault, list[Loss]] = defaultdict(list)
    by_move: defaultdict[str, list[Loss]] = defaultdict(list)
    for loss in losses:
        for fault in loss.causes:
            by_fault[fault].append(loss)
        if loss.own:
            by_move[loss.own.title].append(loss)
    weights = dict(_WEIGHTS)
    if not _is_passive(evidence):
        by_fault.pop(Fault.PASSIVE, None)
    if evidence.counts["blocked"] * 4 < len(by_fault.get(Fault.NO_BLOCK, ())):
        weights[Fault.NO_BLOCK] = 1.3  # one who blocks nothing has no trouble with lows as such
    if not by_move:
        weights[Fault.WHIFF] = 1
    scored = [(weights.get(f, 1) * _damage(group), f, group) for f, group in by_fault.items()]
    for group in by_move.values():
        ends: Counter[Fault] = Counter()
        for loss in group:
            ends.update({fault: loss.damage for fault in loss.causes if fault in _OF_OWN_MOVES})
        scored.append((_damage(group), ends.most_common(1)[0][0], group))
    return max(scored, key=lambda each: each[0])[1:] if scored else None


def _advice(fault: Fault, losses: list[Loss], evidence: Evidence, first: bool) -> Advice:
    wording, damage = Wording(losses, evidence), _damage(losses)
    text, remedies = wording.of(fault)
    if first:
        text = " ".join((text, *_habits(fault, losses, evidence, text)))
    if fault is Fault.MISSED_PUNISH:
        losses = [loss for loss in losses if not loss.damage]
    moments = tuple(_moment(fault, loss) for loss in sorted(losses, key=lambda each: -each.damage))
    about_a_move = fault in (*_OF_OWN_MOVES, Fault.WAKE_UP, Fault.AFTER_BLOCK)
    move = wording.own.move if wording.own and about_a_move else ""
    return Advice(fault, text, damage, moments, tuple(remedies), move)


def _habits(fault: Fault, losses: list[Loss], evidence: Evidence, said: str) -> Iterator[str]:
    """Yields what lies behind the costliest fault, which its losses alone do not show."""
    made = evidence.uses.total()
    for title, used in evidence.uses.most_common(1):
        if made >= _LEAST_ATTACKS and used >= _ONE_MOVE * made:
            name = "It" if said.startswith(f"Your {title}") else f"Your {title}"
            yield f"{name} was {used} of your {made} attacks."
    if fault is not Fault.PASSIVE and _is_passive(evidence):
        yield "You hardly attacked." if evidence.counts["attacks"] else "You never attacked."
    if len(losses) > 2 and 2 * _damage([e for e in losses if e.cornered]) > _damage(losses):
        yield "It happened mostly in the corner."


def _moment(fault: Fault, loss: Loss) -> Moment:
    # The losses of one move may each have ended in another way.
    start = next(loss.causes[each] for each in (fault, *_OF_OWN_MOVES) if each in loss.causes)
    data = loss.theirs.data if loss.theirs else None
    low = Fault.LOW in loss.causes if data is None else data.guard != "high"
    drill_frame = max(min(start, loss.frame) - _RUN_UP, loss.earliest)
    return Moment(
        loss.match, loss.seat, loss.frame, start, drill_frame, LEFT | (DOWN if low else 0)
    )
