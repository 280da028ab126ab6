"""Puts a group of losses into a player's words, and finds remedies in the game's frame data."""

from collections import Counter
from collections.abc import Iterable
from statistics import median_low
from typing import Literal, NamedTuple, TypeVar

from kumite.engine.pad import DOWN, LEFT, RIGHT, UP
from kumite.engine.spec import FrameData
from kumite.replays.analysis.losses import Evidence, Fault, Loss, grounded, punishers
from kumite.system.words import counted

_Item = TypeVar("_Item")


class Remedy(NamedTuple):
    """What to do instead, in words and, if it can be played, as pads for one who faces right."""

    text: str
    pads: tuple[int, ...] | None = None  # one for each frame
    hold: int | None = None  # afterwards; None is the guard that fits the blow
    timed: bool = False  # the player must choose the instant
    goal: Literal["avoid", "evade", "hit"] = "avoid"  # to evade is to take no chip either


class Wording:
    """Each fault has a method of its name, which returns the text and the remedies, best first."""

    def __init__(self, losses: list[Loss], evidence: Evidence) -> None:
        self.losses, self.counts = losses, evidence.counts
        damage = sum(loss.damage for loss in losses)
        self.cost = counted(damage, "point") if evidence.unit == "points" else f"{damage} damage"
        self.times = _times(len(losses))
        self.own = _commonest(loss.own for loss in losses if loss.own)
        self.theirs = _commonest(loss.theirs for loss in losses if loss.theirs)
        # Over many matches a seat has had several characters. This is the one that it concerns.
        self.typical = next((loss for loss in losses if loss.own == self.own), losses[0])
        self.data = self.typical.own_data

    def of(self, fault: Fault) -> tuple[str, list[Remedy]]:
        found: tuple[str, list[Remedy]] = getattr(self, fault.name.lower())()
        return found

    def unsafe(self) -> tuple[str, list[Remedy]]:
        spans = [each.open_for for each in self.losses if each.own == self.own and each.open_for]
        frames = median_low(spans) if spans else 0
        lead = f"{self._it()} leaves you open for {counted(frames, 'frame')}" if frames > 0 else ""
        remedies = [
            Remedy(f"{lead}; {each.title} is safe.", each.pads)
            for each in (self._safe_moves()[:3] if lead else ())
        ]
        wait = "Use it only when it is sure to hit, and block otherwise."
        return self._own_attack(), [*remedies, Remedy(f"{lead}. {wait}" if lead else wait, ())]

    def whiff(self) -> tuple[str, list[Remedy]]:
        if self.own is None:
            text = f"You attacked, missed and were hit {self.times}, for {self.cost}."
            return text, [Remedy("Attack only from close by, and otherwise back off.", (), LEFT)]
        data, advice = self.own.data, "Block or walk closer until you are in range."
        if data and all(each.gap > data.reach for each in self.losses):
            advice = "You used it from out of range. Walk in first, and block on the way."
        if data and data.role == "shot":
            advice = "Throw it less often, and from further away."
        if data:
            advice = f"{self._it()} takes {counted(data.recovery, 'frame')} to recover. {advice}"
        return self._own_attack(), [Remedy(advice, ())]

    def interrupted(self) -> tuple[str, list[Remedy]]:
        block = Remedy("Block while their attack is coming, and attack after it.", ())
        quickest = min(grounded(self.data), key=lambda each: each.startup, default=None)
        data = self.own.data if self.own else None
        if not (data and quickest and quickest.startup + 2 < data.startup):
            return self._own_attack(), [block]
        lead = f"{self._it()} takes {data.startup} frames to come out"
        quick = Remedy(f"{lead}; {quickest.title} takes {quickest.startup}.", quickest.pads)
        return self._own_attack(), [quick, block._replace(text=f"{lead}. {block.text}")]

    def wake_up(self) -> tuple[str, list[Remedy]]:
        text = f"You attacked on wake-up{self._with()} and were hit {self.times}, for {self.cost}."
        return text, [Remedy("They are waiting for it. Block as you get up.", ())]

    def after_block(self) -> tuple[str, list[Remedy]]:
        text = (
            f"You attacked straight after blocking{self._with()} and were hit {self.times}, "
            f"for {self.cost}."
        )
        return text, [Remedy("It is still their turn. Keep blocking until they stop.", ())]

    def jump(self) -> tuple[str, list[Remedy]]:
        doing = _commonest(each.detail for each in self.losses if each.detail.startswith("jump"))
        text = f"You were caught {doing or 'jumping'} {self.times}, for {self.cost}.{self._by()}"
        if self.counts["jumps"] > len(self.losses):
            text += f" You jumped {_times(self.counts['jumps'])} in all."
        advice = "You cannot block in a jump. Stay on the ground, walk in and block."
        return text, [Remedy(advice, ())]

    def dash(self) -> tuple[str, list[Remedy]]:
        text = f"You were hit in a dash {self.times}, for {self.cost}.{self._by()}"
        return text, [Remedy("You cannot block in a dash. Walk, once they are in range.", ())]

    def low(self) -> tuple[str, list[Remedy]]:
        text = f"You failed to block low, and were hit {self.times}, for {self.cost}.{self._by()}"
        advice = "Low attacks must be blocked crouching: hold down and away."
        return text + self._blocked("low"), [Remedy(advice, (), DOWN | LEFT)]

    def overhead(self) -> tuple[str, list[Remedy]]:
        text = (
            f"You failed to block overheads or jump-ins high, and were hit {self.times}, "
            f"for {self.cost}.{self._by()}"
        )
        advice = "They must be blocked standing: hold away, and let go of down."
        return text + self._blocked("high"), [Remedy(advice, (), LEFT)]

    def no_anti_air(self) -> tuple[str, list[Remedy]]:
        text = f"They jumped in on you {self.times} with no anti-air, for {self.cost}."
        remedies = [
            Remedy(
                f"Meet the jump with {each.title}, which comes out in {each.startup} frames.",
                each.pads,
                timed=True,
                goal="hit",
            )
            for each in self.data
            if each.role == "anti_air"
        ]
        return text, [*remedies, Remedy("Block standing as they come down.", ())]

    def projectile(self) -> tuple[str, list[Remedy]]:
        text = f"Projectiles hit you {self.times}, for {self.cost}.{self._by()}"
        return text, [Remedy("Hold away to block them, and walk in between them.", ())]

    def throw(self) -> tuple[str, list[Remedy]]:
        broken = self.counts["broken"]
        text = f"You were thrown {self.times}, for {self.cost}, and broke {broken or 'no'} throw"
        text += "." if broken == 1 else "s."
        throw = next((each for each in self.data if each.role == "throw"), None)
        if throw is None:
            return text, [Remedy("A throw beats a block. Attack or move when they come close.")]
        advice = f"A throw beats a block. Break it with your own {throw.title} as they seize you."
        return text, [Remedy(advice, (0, *throw.pads))]

    def grab(self) -> tuple[str, list[Remedy]]:
        name = self.theirs.title if self.theirs else "grab"
        text = f"Their {name} grabbed you {self.times}, for {self.cost}."
        advice = "This throw cannot be blocked or broken. Jump away, or stay out of its reach."
        return text, [Remedy(advice, (), UP | LEFT)]

    def no_block(self) -> tuple[str, list[Remedy]]:
        doing = _commonest(each.detail for each in self.losses if "jump" not in each.detail)
        text = f"You were hit without blocking {self.times}, for {self.cost}"
        text += f", mostly while {doing}." if doing and len(self.losses) > 1 else "."
        if not self.counts["blocked"]:
            text += " You never blocked."
        advice = "Hold away from them as they attack: crouch for low attacks, stand for jumps."
        return text, [Remedy(advice if self.data else "Hold away from them as they attack.", ())]

    def guard_crush(self) -> tuple[str, list[Remedy]]:
        text = f"You blocked for so long that your guard broke {self.times}, for {self.cost}."
        advice = "Blocking fills your stun bar. Hit back or get away before it is full."
        return text, [Remedy(advice)]

    def chip(self) -> tuple[str, list[Remedy]]:
        text = f"Blocked specials chipped you {self.times}, for {self.cost}.{self._by()}"
        advice = "Specials hurt through a block. Jump forward over them, or hit first."
        return text, [Remedy(advice, (UP | RIGHT,) * 6, timed=True, goal="evade")]

    def missed_punish(self) -> tuple[str, list[Remedy]]:
        chances = [each for each in self.losses if not each.damage]
        theirs = _commonest(each.theirs for each in chances if each.theirs)
        alike = [each for each in chances if each.theirs == theirs]
        text = f"You missed the punish {_times(len(chances))} after blocking an unsafe attack"
        text += f", and took {self.cost} afterwards." if len(chances) < len(self.losses) else "."
        frames = median_low(each.open_for for each in alike)
        lead = f"Their {theirs.title if theirs else 'attack'} leaves them open for {frames} frames"
        fitting = punishers(alike[0].own_data, frames, median_low(each.gap for each in alike))
        remedies = [
            Remedy(
                f"{lead}; {each.title} comes out in {each.startup} and deals {each.damage}.",
                each.pads,
                timed=True,
                goal="hit",
            )
            for each in fitting
        ]
        return text, remedies[:3] or [Remedy(f"{lead}. Hit back as soon as your block ends.")]

    def passive(self) -> tuple[str, list[Remedy]]:
        made, seconds = self.counts["attacks"], self.counts["seconds"]
        text = f"You attacked {_times(made)}" if made else "You never attacked"
        text += f" in {seconds} seconds"
        text += f", and lost {self.cost} waiting." if any(e.damage for e in self.losses) else "."
        poke = max(self._safe_moves(), key=lambda each: each.reach, default=None)
        advice = "Waiting wins no round. Get in range and attack"
        return text, [Remedy(f"{advice}: {poke.title} is safe." if poke else f"{advice}.")]

    def walks_in(self) -> tuple[str, list[Remedy]]:
        text = f"You walked into a hit {self.times}, for {self.cost}."
        return text, [Remedy("Stop short of their reach, and let them miss first.", (), LEFT)]

    def stands_still(self) -> tuple[str, list[Remedy]]:
        text = f"You were hit while standing still {self.times}, for {self.cost}."
        return text, _evasions("Keep moving")

    def flurry(self) -> tuple[str, list[Remedy]]:
        longest = max(each.hits for each in self.losses)
        text = f"You took up to {longest} hits in a row {self.times}, for {self.cost}."
        return text, _evasions("Get out after the first hit")

    def hit(self) -> tuple[str, list[Remedy]]:
        text = f"You were hit {self.times}, for {self.cost}.{self._by()}"
        return text, [Remedy("Back away when they are in range and about to attack.", (), LEFT)]

    def _own_attack(self) -> str:
        ways = Counter(fault for each in self.losses for fault in each.causes if fault in _WHEN)
        (way, _), *others = ways.most_common()
        story = f"{_PUNISHED[way]} {self.times}, for {self.cost}"
        if others:
            parts = ", ".join(f"{_times(count)} {_WHEN[way]}" for way, count in ways.most_common())
            story = f"was punished {self.times}, for {self.cost}: {parts}"
        if self.own and self._one_move():
            return f"Your {self.own.title} {story}."
        worst = f" The commonest was {self.own.title}." if self.own else ""
        return f"Your attacks {story.replace('was ', 'were ')}.{worst}"

    def _one_move(self) -> bool:
        return len({each.own and each.own.title for each in self.losses}) == 1

    def _it(self) -> str:
        return "It" if self._one_move() or not self.own else f"Your {self.own.title}"

    def _safe_moves(self) -> list[FrameData]:
        """Returns the normals that nothing of theirs can punish, the most alike first."""
        theirs = (each.startup for each in self.typical.their_data if each.role != "jump")
        quickest, data = min(theirs, default=0), self.own.data if self.own else None
        return sorted(
            (e for e in grounded(self.data) if -e.on_block <= quickest and e != data),
            key=lambda each: (data is not None and each.guard != data.guard, -each.reach),
        )

    def _with(self) -> str:
        return f" with {self.own.title}" if self.own and self._one_move() else ""

    def _by(self) -> str:
        """Names the attack of theirs that made most of these hits, if one did."""
        count = sum(each.theirs == self.theirs for each in self.losses)
        if self.theirs is None or 2 * count <= len(self.losses):
            return ""
        share = "That" if count == len(self.losses) else "Most of it"
        return f" {share} was their {self.theirs.title}."

    def _blocked(self, guard: str) -> str:
        blocked = self.counts[f"blocked {guard}"]
        total = blocked + len(self.losses)
        return f" You blocked {blocked or 'none'} of {total}." if total > 1 else ""


_WHEN = {
    Fault.UNSAFE: "when blocked",
    Fault.WHIFF: "when it missed",
    Fault.INTERRUPTED: "before it could hit",
}
_PUNISHED = {
    Fault.UNSAFE: "was blocked and punished",
    Fault.WHIFF: "missed and was punished",
    Fault.INTERRUPTED: "was interrupted",
}


def _evasions(lead: str) -> list[Remedy]:
    ways = {"back away": LEFT, "move up and away": UP | LEFT, "move down and away": DOWN | LEFT}
    return [Remedy(f"{lead}: {way}.", (), pad) for way, pad in ways.items()]


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _commonest(items: Iterable[_Item]) -> _Item | None:
    return next((item for item, _ in Counter(items).most_common(1)), None)
