"""A match as a list of things that happened."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from kumite.engine.rows import Stance, Struck
from kumite.replays.analysis.fight import AttackResult, FightAnalysis
from kumite.replays.frames import runs
from kumite.replays.replay import Replay


class EventKind(StrEnum):
    """Of events at one frame, the earlier kind comes first."""

    ROUND_START = "round_start"
    TAKEOVER = "takeover"
    HIT = "hit"
    COUNTER_HIT = "counter_hit"
    THROW = "throw"
    BLOCK = "block"
    THROW_BREAK = "throw_break"
    WHIFF = "whiff"
    PUNISH = "punish"
    COMBO = "combo"
    KNOCKDOWN = "knockdown"
    DIZZY = "dizzy"
    KNOCKOUT = "knockout"
    TIME_UP = "time_up"


class Event(NamedTuple):
    frame: int
    kind: EventKind
    seat: int | None  # who did it: hit, blocked, won or took over; None for neither
    length: int = 1  # in frames
    move: str = ""  # the attack; of a combo, the first
    damage: int = 0  # or points
    number: int = 0  # of a combo's or a punish's hits; or of the round


_BY_ATTACKER = {
    Struck.HIT: EventKind.HIT,
    Struck.ABSORBED: EventKind.HIT,
    Struck.COUNTER_HIT: EventKind.COUNTER_HIT,
    Struck.THROWN: EventKind.THROW,
}
_BY_DEFENDER = {Struck.BLOCKED: EventKind.BLOCK, Struck.BROKE_THROW: EventKind.THROW_BREAK}
_ORDER = {kind: place for place, kind in enumerate(EventKind)}


def analyse_fight(replay: Replay) -> FightAnalysis:
    return FightAnalysis(replay.header.spec, replay.header.first_row, replay.rows)


def events_of(replay: Replay) -> list[Event]:
    """Lists the events in order. A game has only the kinds that its fields can show."""
    events = fight_events(analyse_fight(replay))
    for seat, player in enumerate(replay.header.players):
        spans = replay.person_spans(seat) if player.kind != "human" else []
        events += [Event(span.start, EventKind.TAKEOVER, seat, len(span)) for span in spans]
    return sorted(events, key=_order)


def fight_events(fight: FightAnalysis, with_whiffs: bool = True) -> list[Event]:
    """Whiffs take longest to find."""
    events = []
    for each in fight.rounds:
        start, length = each.frames.start, len(each.frames)
        events.append(Event(start, EventKind.ROUND_START, None, length, number=each.number))
        if each.decided:
            kind = EventKind.TIME_UP if each.on_time else EventKind.KNOCKOUT
            events.append(Event(each.frames[-1], kind, each.winner, number=each.number))
    for frame, seat, struck, move, damage, _ in fight.blows:
        if struck in _BY_ATTACKER:
            events.append(Event(frame, _BY_ATTACKER[struck], seat, 1, move, damage))
        else:
            events.append(Event(frame, _BY_DEFENDER[struck], 1 - seat, 1, move, damage))
    for attack in fight.attacks if with_whiffs else ():
        if attack.result is AttackResult.WHIFFED:
            events.append(Event(attack.frame, EventKind.WHIFF, attack.seat, move=attack.move))
    for opening in fight.openings:
        first, hits = opening.blows[0], len(opening.blows)
        length = opening.blows[-1].frame - first.frame + 1
        details = (opening.seat, length, first.move, opening.damage, hits)
        if opening.punish:
            events.append(Event(first.frame, EventKind.PUNISH, *details))
        if hits > 1 and fight.has_blows:
            events.append(Event(first.frame, EventKind.COMBO, *details))
    if fight.spec.has("stance"):
        events += _falls(fight)
    return sorted(events, key=_order)


def _falls(fight: FightAnalysis) -> list[Event]:
    """The fall that ends a round is the knockout, and no knockdown."""
    still_on = fight.fought & np.equal(fight.rows["phase"], fight.before("phase"))
    return [
        Event(span.start, kind, 1 - victim, len(span))
        for kind, stance in ((EventKind.KNOCKDOWN, Stance.DOWN), (EventKind.DIZZY, Stance.DIZZY))
        for victim in (0, 1)
        for span in runs(still_on & (fight.rows["stance"][:, victim] == stance))
    ]


def _order(event: Event) -> tuple[int, int, int]:
    return event.frame, _ORDER[event.kind], event.seat or 0
