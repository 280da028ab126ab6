"""Each time that a seat was hurt, with every cause that could explain it.

A loss often has several: a low kick may catch a fighter who is walking in, just after a jump.
`advice.py` chooses among them by looking at all the losses together.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from kumite.engine.pad import DOWN, LEFT, RIGHT, STICK, UP, mirrored
from kumite.engine.rows import Stance, Struck
from kumite.engine.spec import FrameData
from kumite.replays.analysis.fight import AttackResult, AttackUse, Blow, FightAnalysis
from kumite.replays.analysis.report import move_title
from kumite.replays.frames import runs

_REACTION = 8  # frames: a fighter who is free for fewer than these is still paying for the move
_AFTER_LANDING = 16
_LIMB = 30  # how far beyond its reach an attack may still meet an outstretched limb
_STEP = 3  # frames for each direction of a motion
_AFTER_CHANCE = 120  # frames for which a missed punish may be blamed
_SURELY_OPEN = 14  # frames of advantage that allow a punish, where there is no frame data
_RECENT_SECONDS = 0.5
_ATTACKING = (Stance.STARTUP, Stance.ACTIVE, Stance.RECOVERY)


class Fault(StrEnum):
    """The `kind` of a piece of advice."""

    UNSAFE = "unsafe_move"
    WHIFF = "whiff"
    INTERRUPTED = "interrupted"
    WAKE_UP = "wake_up_attack"
    AFTER_BLOCK = "attack_after_block"
    JUMP = "jump"
    DASH = "dash"
    LOW = "low"
    OVERHEAD = "overhead"
    NO_ANTI_AIR = "no_anti_air"
    PROJECTILE = "projectile"
    THROW = "throw"
    GRAB = "grab"
    NO_BLOCK = "no_block"
    GUARD_CRUSH = "guard_crush"
    CHIP = "chip"
    MISSED_PUNISH = "missed_punish"
    PASSIVE = "passive"
    # Only for games that do not tell what the fighters are doing.
    WALKS_IN = "walks_in"
    STANDS_STILL = "stands_still"
    FLURRY = "flurry"
    HIT = "hit"


class NamedMove(NamedTuple):
    """A move as the coach speaks of it."""

    move: str
    title: str
    data: FrameData | None


@dataclass
class Loss:
    frame: int
    damage: int
    # Each possible cause, with the frame from which the seat could have done otherwise.
    causes: dict[Fault, int]
    earliest: int  # the round's first frame
    theirs: NamedMove | None = None
    own: NamedMove | None = None  # the seat's own attack, if that is among the causes
    detail: str = ""  # what the seat was doing: "walking forward"
    open_for: int = 0  # frames, of the blocked attack that was or should have been punished
    gap: int = 0  # between the fighters
    cornered: bool = False
    hits: int = 1
    match: int | None = None
    seat: int = 0
    own_data: tuple[FrameData, ...] = ()
    their_data: tuple[FrameData, ...] = ()


@dataclass
class Evidence:
    """What one match or several show of a seat."""

    losses: list[Loss] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # to say "2 of 9"
    uses: Counter[str] = field(default_factory=Counter)  # of the seat's attacks, by title
    unit: str = "damage"

    def add(self, other: "Evidence") -> None:
        self.losses += other.losses
        self.counts.update(other.counts)
        self.uses.update(other.uses)
        self.unit = other.unit


def evidence_of(
    fight: FightAnalysis, seat: int, pads_known: bool = True, match: int | None = None
) -> Evidence:
    """A seat that took nothing and lost no round has no losses, whatever else it did."""
    kind = _AttackReader if fight.has_attacks else _ScoreReader
    evidence = kind(fight, seat, pads_known, match).read()
    let_slip = any(each.decided and each.winner != seat for each in fight.rounds)
    if not (let_slip or fight.dealt[:, 1 - seat].any()):
        evidence.losses.clear()
    return evidence


class _ScoreReader:
    """Works from health or points, the pads, and positions if there are any."""

    def __init__(self, fight: FightAnalysis, seat: int, pads_known: bool, match: int | None):
        self.fight, self.seat, self.pads_known, self.match = fight, seat, pads_known, match
        self.spec, self.rows = fight.spec, fight.rows
        self.evidence = Evidence(unit="points" if fight.score == "points" else "damage")
        self.cornered = fight.cornered(seat) if self.spec.has("x") else None
        self.presses = fight.presses(seat)
        self.round_starts = [each.frames.start for each in fight.rounds]

    def read(self) -> Evidence:
        self.read_blows()
        seconds = int(self.fight.fought.sum() / self.spec.frame_rate)
        attacks = self.attack_frames()
        if self.pads_known or self.fight.has_attacks:
            self.evidence.counts.update(seconds=seconds, attacks=len(attacks))
            for each in self.fight.rounds:
                made = sum(frame in each.frames for frame in attacks)
                if each.decided and each.winner != self.seat and made < 2:
                    self.add(each.frames[-1], 0, {Fault.PASSIVE: each.frames.start})
        return self.evidence

    def attack_frames(self) -> list[int]:
        return list(np.flatnonzero(self.presses).tolist())

    def read_blows(self) -> None:
        recent = round(_RECENT_SECONDS * self.spec.frame_rate)
        for opening in self.fight.openings:
            if opening.seat == self.seat:
                continue
            frame = opening.blows[0].frame
            start = max(frame - recent, 0)
            causes = {Fault.HIT: start}
            if len(opening.blows) > 2:
                causes[Fault.FLURRY] = frame + 1
            if self.pads_known:
                pressed = np.flatnonzero(self.presses[start:frame])
                if len(pressed) and not self.fight.dealt[start : frame + 1, self.seat].any():
                    causes[Fault.WHIFF] = start + int(pressed[0])
                elif not self.rows["pad"][start:frame, self.seat].any():
                    causes |= {Fault.STANDS_STILL: start, Fault.PASSIVE: start}
                elif self.pad(frame) & RIGHT and self.knows_sides():
                    causes[Fault.WALKS_IN] = start
            self.add(frame, opening.damage, causes).hits = len(opening.blows)

    def knows_sides(self) -> bool:
        return self.spec.has("side") or self.spec.has("x")

    def pad(self, frame: int) -> int:
        """Returns the seat's pad as if it faced right."""
        pad = int(self.rows["pad"][frame, self.seat])
        return mirrored(pad) if faces_left(self.rows[max(frame - 1, 0)], self.seat) else pad

    def gap(self, frame: int) -> int:
        return int(np.ptp(self.rows["x"][frame])) if self.spec.has("x") else 0

    def frame_data(self, seat: int, frame: int) -> tuple[FrameData, ...]:
        if not self.spec.has("character"):
            return self.spec.characters[0].frame_data if len(self.spec.characters) == 1 else ()
        index = int(np.ravel(self.rows["character"][frame, seat])[0])
        known = 0 <= index < len(self.spec.characters)
        return self.spec.characters[index].frame_data if known else ()

    def add(self, frame: int, damage: int, causes: dict[Fault, int]) -> Loss:
        earliest = self.round_starts[max(bisect_right(self.round_starts, frame) - 1, 0)]
        loss = Loss(
            frame,
            damage,
            {fault: max(start, earliest) for fault, start in causes.items()},
            earliest,
            gap=self.gap(frame),
            cornered=self.cornered is not None and bool(self.cornered[frame]),
            match=self.match,
            seat=self.seat,
            own_data=self.frame_data(self.seat, frame),
            their_data=self.frame_data(1 - self.seat, frame),
        )
        self.evidence.losses.append(loss)
        return loss


def faces_left(row: np.void, seat: int) -> bool:
    """Where a game tells neither sides nor places, P2 is taken to be on the right."""
    names = row.dtype.names or ()
    if "side" in names:
        return bool(row["side"][seat])
    return bool(row["x"][seat] > row["x"][1 - seat]) if "x" in names else bool(seat)


class _AttackReader(_ScoreReader):
    """Also knows what each fighter was doing, and with frame data how each attack is blocked."""

    def __init__(self, fight: FightAnalysis, seat: int, pads_known: bool, match: int | None):
        super().__init__(fight, seat, pads_known, match)
        self.stances = fight.stances[seat]
        self.attacks = [[a for a in fight.attacks if a.seat == each] for each in (0, 1)]
        self.jumps = [self._jumps_of(each) for each in (0, 1)]
        self.chances: list[Loss] = []

    def attack_frames(self) -> list[int]:
        """An attack that is hit on its first frame shows only as a counter hit."""
        unseen = [
            blow.frame
            for blow in self.fight.blows
            if blow.seat != self.seat and blow.struck is Struck.COUNTER_HIT
            if self.stances[blow.frame - 1] not in (Stance.STARTUP, Stance.ACTIVE)
        ]
        return [attack.frame for attack in self.attacks[self.seat]] + unseen

    def read_blows(self) -> None:
        self._count()
        self._find_missed_punishes()
        openings = {o.blows[0]: o for o in self.fight.openings if o.seat != self.seat}
        newest: Loss | None = None
        for blow in self.fight.blows:
            if opening := openings.get(blow):
                frame = self._seized_at(blow)
                if newest and self.stances[frame - 1] == Stance.DIZZY:
                    newest.damage += opening.damage  # the hit that made it dizzy is to blame
                else:
                    newest = self._explain(blow, frame, opening.damage)
            elif blow.seat != self.seat and blow.damage and not blow.follows_up:
                if blow.struck is Struck.ABSORBED:
                    self._explain(blow, blow.frame, blow.damage)
                elif blow.struck is Struck.BLOCKED:
                    self._explain_chip(blow)

    def _count(self) -> None:
        counts = self.evidence.counts
        for use in self.attacks[self.seat]:
            self.evidence.uses[self._named(self.seat, use.move, use.frame).title] += 1
        counts["jumps"] = len(self.jumps[self.seat])
        for blow in self.fight.blows:
            if blow.struck is Struck.BROKE_THROW:
                counts["broken"] += blow.seat != self.seat
            elif blow.seat != self.seat and blow.struck is Struck.BLOCKED:
                data = self._named(blow.seat, blow.move, blow.frame).data
                counts.update(("blocked", f"blocked {data.guard if data else 'any'}"))

    def _explain(self, blow: Blow, frame: int, damage: int) -> Loss:
        theirs = self._named(blow.seat, blow.move, frame)
        began = self._began(blow, frame)
        pad = self.pad(frame) if self.pads_known else 0
        thrown = blow.struck is Struck.THROWN
        guarding = self.stances[frame - 1] in (Stance.FREE, Stance.BLOCK_STUN, Stance.DOWN)
        jump = self._jump_before(self.seat, frame)
        guarding &= not (jump and frame <= jump.stop) and blow.struck is not Struck.COUNTER_HIT
        blocking = guarding and bool(pad & LEFT) and not pad & UP
        loss = self.add(frame, damage, {})
        loss.theirs, causes = theirs, loss.causes
        if jump and (thrown or not blocking):
            causes[Fault.JUMP] = jump.start
            loss.detail = self._direction(jump)
        if not (jump and frame <= jump.stop) and (thrown or not blocking):
            self._blame_own_move(loss, blow)
        if thrown:
            breakable = theirs.data is None or theirs.data.role == "throw"
            causes[Fault.THROW if breakable else Fault.GRAB] = frame + 1 if breakable else began
        elif guarding:
            self._blame_guard(loss, pad, began, blocking)
        their_jump = self._jump_before(blow.seat, frame)
        if their_jump and not jump:
            causes[Fault.NO_ANTI_AIR] = their_jump.start
        if theirs.data and theirs.data.role == "shot" and loss.own is None:
            causes[Fault.PROJECTILE] = began
        self._blame_missed_punish(loss)
        if not causes:
            causes[Fault.INTERRUPTED if blow.struck is Struck.COUNTER_HIT else Fault.HIT] = began
        return loss

    def _explain_chip(self, blow: Blow) -> None:
        began = self._began(blow, blow.frame)
        loss = self.add(blow.frame, blow.damage, {Fault.CHIP: began, Fault.PASSIVE: began})
        loss.theirs = self._named(blow.seat, blow.move, blow.frame)
        self._blame_missed_punish(loss)

    def _blame_guard(self, loss: Loss, pad: int, began: int, blocking: bool) -> None:
        data, crouching = loss.theirs.data if loss.theirs else None, bool(pad & DOWN)
        if not self.pads_known:
            return
        if not (blocking or Fault.DASH in loss.causes):
            loss.causes[Fault.NO_BLOCK] = began
            doing = "walking forward" if pad & STICK == RIGHT else "standing"
            loss.detail = loss.detail or ("crouching" if crouching else doing)
        # Without frame data, a hit through a guard is taken to need the other guard.
        guard = data.guard if data else ("high" if crouching else "low") if blocking else "any"
        if guard == "low" and not (blocking and crouching):
            loss.causes[Fault.LOW] = began
        elif guard == "high" and (crouching or not blocking):
            loss.causes[Fault.OVERHEAD] = began
        elif blocking:
            loss.causes |= {Fault.GUARD_CRUSH: began, Fault.PASSIVE: began}

    def _blame_own_move(self, loss: Loss, blow: Blow) -> None:
        frame = loss.frame
        use = self._use_before(self.seat, frame)
        end = self._end_of(use.frame, _ATTACKING) if use else 0
        cut_short = end < frame and self.stances[end] != Stance.FREE
        named = self._named(self.seat, use.move, frame) if use else None
        in_air = named and named.data and named.data.role == "jump"
        if use is None or cut_short or in_air or end < frame - _REACTION:
            recent = range(max(frame - _REACTION, loss.earliest), frame)
            dashing = [at for at in recent if self.stances[at] == Stance.MOVING]
            if dashing and Fault.JUMP not in loss.causes:
                loss.causes[Fault.DASH] = self._start_of(dashing[-1])
            return
        loss.own, start = named, max(self._asked_at(use, named), loss.earliest)
        blocks = [b.frame for b in use.blows if b.struck is Struck.BLOCKED and b.frame < frame]
        data = named.data if named else None
        too_far = data is not None and not data.special and loss.gap > data.reach + _LIMB
        if blocks:
            loss.causes[Fault.UNSAFE] = start
            loss.open_for = -self._advantage(blocks[-1])
        elif too_far or (
            use.result is AttackResult.WHIFFED and blow.struck is not Struck.COUNTER_HIT
        ):
            loss.causes[Fault.WHIFF] = start
        elif blow.struck is Struck.THROWN:  # an interrupted attack's remedy is to block
            loss.own = None
            return
        else:
            loss.causes[Fault.INTERRUPTED] = start
        earlier = self.stances[max(use.frame - _REACTION, 0) : use.frame]
        if Stance.DOWN in earlier:
            loss.causes[Fault.WAKE_UP] = max(start - _REACTION, loss.earliest)
        elif Stance.BLOCK_STUN in earlier:
            loss.causes[Fault.AFTER_BLOCK] = max(start - _REACTION, loss.earliest)

    def _find_missed_punishes(self) -> None:
        if not self.fight.has_punishes:
            return
        landed = [o.blows[0].frame for o in self.fight.openings if o.seat == self.seat]
        for use in self.attacks[1 - self.seat]:
            if use.result is not AttackResult.BLOCKED:
                continue
            blocked = use.blows[-1].frame
            ahead, free = self._advantage(blocked), self._end_of(blocked, (Stance.BLOCK_STUN,))
            own = self.frame_data(self.seat, blocked)
            possible = any(punishers(own, ahead, self.gap(free))) if own else ahead >= _SURELY_OPEN
            recovering = self.fight.stances[1 - self.seat][free] == Stance.RECOVERY
            if possible and recovering:
                self.evidence.counts["chances"] += 1
                if not any(blocked < frame <= free + ahead + 30 for frame in landed):
                    loss = self.add(blocked, 0, {Fault.MISSED_PUNISH: blocked + 1})
                    loss.theirs = self._named(use.seat, use.move, blocked)
                    loss.open_for, loss.gap = ahead, self.gap(free)
                    self.chances.append(loss)

    def _blame_missed_punish(self, loss: Loss) -> None:
        """A guard wears out over a whole round, and any punish in it would have brought relief."""
        worn_down = Fault.PASSIVE in loss.causes
        since = loss.earliest if worn_down else loss.frame - _AFTER_CHANCE
        for chance in self.chances:
            if since <= chance.frame <= loss.frame:
                loss.causes[Fault.MISSED_PUNISH] = chance.frame + 1

    def _advantage(self, frame: int) -> int:
        if not self.spec.has("busy"):
            return 0
        busy = self.rows["busy"][frame]
        return int(busy[1 - self.seat] - busy[self.seat])

    def _named(self, seat: int, move: str, frame: int) -> NamedMove:
        data = next((each for each in self.frame_data(seat, frame) if each.move == move), None)
        return NamedMove(move, data.title if data else move_title(move), data)

    def _asked_at(self, use: AttackUse, attack: NamedMove | None) -> int:
        """Games keep an early press for some frames, and a special's motion starts before that."""
        kept = range(use.frame, max(use.frame - _REACTION, 0), -1)
        pressed = next((at for at in kept if self.presses[at]), kept.stop)
        return pressed - (_STEP * (len(attack.data.pads) - 1) if attack and attack.data else 0)

    def _use_before(self, seat: int, frame: int) -> AttackUse | None:
        place = bisect_right(self.attacks[seat], frame - 1, key=lambda use: use.frame)
        return self.attacks[seat][place - 1] if place else None

    def _began(self, blow: Blow, frame: int) -> int:
        use = next((use for use in self.attacks[blow.seat] if blow in use.blows), None)
        return use.frame if use else max(frame - _REACTION, 0)

    def _seized_at(self, blow: Blow) -> int:
        """A throw does its damage long after it has caught its victim."""
        held = blow.struck is Struck.THROWN and self.stances[blow.frame - 1] == Stance.HIT_STUN
        return self._start_of(blow.frame - 1) if held else blow.frame

    def _start_of(self, frame: int) -> int:
        stance = self.stances[frame]
        while frame > 0 and self.stances[frame - 1] == stance:
            frame -= 1
        return frame

    def _end_of(self, frame: int, stances: tuple[Stance, ...]) -> int:
        while frame < len(self.stances) - 1 and self.stances[frame] in stances:
            frame += 1
        return frame

    def _jumps_of(self, seat: int) -> list[range]:
        """Returns each jump from its take-off to its landing, or to the hit that ended it."""
        if not (self.spec.has("y") and self.round_starts):
            return []
        heights, stances = self.rows["y"][:, seat], self.fight.stances[seat]
        found: list[range] = []
        for flight in runs(self.fight.fought & (heights != heights[self.round_starts[0]])):
            start, stop = flight.start, flight.stop
            if stances[start] not in (Stance.FREE, Stance.MOVING):
                continue
            while start > (found[-1].stop if found else 0) and stances[start - 1] == Stance.MOVING:
                start -= 1
            hurt = (at for at in flight if stances[at] in (Stance.HIT_STUN, Stance.DOWN))
            found.append(range(start, next(hurt, stop)))
        return found

    def _jump_before(self, seat: int, frame: int) -> range | None:
        """Finds the jump that the seat is in, or has only just landed from."""
        place = bisect_right(self.jumps[seat], frame, key=lambda jump: jump.start)
        if place and frame <= self.jumps[seat][place - 1].stop + _AFTER_LANDING:
            return self.jumps[seat][place - 1]
        taking_off = self.stances[frame - 1] == Stance.MOVING and self.pad(frame - 1) & UP
        return range(self._start_of(frame - 1), frame) if seat == self.seat and taking_off else None

    def _direction(self, jump: range) -> str:
        if not self.spec.has("x"):
            return "jumping"
        x = self.rows["x"][:, self.seat]
        moved = int(x[jump.stop - 1] - x[jump.start])
        forward = -moved if faces_left(self.rows[jump.start], self.seat) else moved
        return "jumping in" if forward > 0 else "jumping back" if forward < 0 else "jumping"


def grounded(data: tuple[FrameData, ...]) -> list[FrameData]:
    """Returns the normal strikes that can be made from the ground."""
    return [each for each in data if not each.special and each.role in ("", "anti_air")]


def punishers(data: tuple[FrameData, ...], frames: int, gap: int) -> Iterator[FrameData]:
    """Yields the normals that are quick enough and reach, the most damaging first."""
    fitting = (each for each in grounded(data) if each.startup + 2 < frames and each.reach >= gap)
    yield from sorted(fitting, key=lambda each: -each.damage)
