"""What the mapper proposes for a game, and the tables of a game file that say it."""

from dataclasses import dataclass, field
from typing import Any

from kumite.errors import UsageError
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.tables import Ram
from kumite.games.emulated.mapping.candidates import FieldCandidate

# `score` is health or points. Each of the others is the field of its name.
ROLES = ("score", "timer", "x", "y", "win_counter", "in_fight")
_TITLES = {
    "health": "Health",
    "points": "Points",
    "timer": "Clock",
    "x": "Place, left to right",
    "y": "Place, up and down",
    "win_counter": "Rounds won",
    "in_fight": "Fight is on",
}
_SURE, _LIKELY = 0.6, 0.35


@dataclass
class Proposal:
    ram: Ram
    candidates: dict[str, list[FieldCandidate]] = field(default_factory=dict)  # by role, best first
    chosen: dict[str, FieldCandidate] = field(default_factory=dict)
    rounds_to_win: int = 1
    points_to_win: int = 0  # 0 where no number of points ends a round
    longest_round: int = 0  # seconds, for a game in which nothing else was seen to end a round
    notes: list[str] = field(default_factory=list)

    def offer(self, role: str, candidates: list[FieldCandidate]) -> None:
        self.candidates[role] = candidates
        is_worth_using = bool(candidates) and (role == "score" or candidates[0].merit >= _LIKELY)
        self.choose(role, int(is_worth_using))

    def choose(self, role: str, number: int) -> None:
        """Takes the candidate of this number, from 1. With 0, the game file goes without."""
        listed = self.candidates.get(role, [])
        least = int(role == "score" and bool(listed))
        if not least <= number <= len(listed):
            raise UsageError(f"There is no {role} {number}. Choose {least} to {len(listed)}.")
        self.chosen.pop(role, None)
        if number:
            self.chosen[role] = listed[number - 1]

    @property
    def rules(self) -> dict[str, Any]:
        score, flag = self.chosen["score"], self.chosen.get("in_fight")
        rules: dict[str, Any] = {"rounds_to_win": self.rounds_to_win}
        if score.field == "health":
            rules["knockout"] = "health < 0" if score.low < 0 else "health <= 0"
        elif self.points_to_win:
            rules["knockout"] = f"points >= {self.points_to_win}"
        if "timer" in self.chosen:
            rules["time_up"] = "timer == 0"
        elif self.longest_round and "knockout" not in rules:
            rules["longest_round"] = self.longest_round
        if flag:
            rules["fighting"] = f"in_fight == {flag.high}"
        elif score.field == "health" and self.rounds_to_win > 1:
            rules["refill"] = True
        return rules

    def tables(self, file: GameFile) -> dict[str, Any]:
        """Returns the changes to `file`. What it maps beside these stays as it is."""
        chosen = [self.chosen[role] for role in ROLES if role in self.chosen]
        fields = {each.field: each.table(self.ram) for each in chosen}
        rules = self.rules
        if "points" in fields:
            fields["points"]["range"][1] = self.points_to_win or self.chosen["score"].high
        if file.score and file.score not in fields:
            fields[file.score] = {}
        if file.rules.refill and "health" not in {each.field for each in chosen}:
            rules["refill"] = False
        if file.rules.knockout and "knockout" not in rules:
            rules["knockout"] = []
        return {"fields": fields, "rules": rules}

    def in_words(self) -> str:
        """Says how a match is decided."""
        rules, is_health = self.rules, self.chosen["score"].field == "health"
        ends = []
        if "knockout" in rules:
            ends.append("a knockout" if is_health else f"{self.points_to_win} points")
        if "time_up" in rules:
            ends.append("the end of the clock")
        if "longest_round" in rules:
            ends.append(f"{self.longest_round} seconds")
        rounds = "One round wins" if self.rounds_to_win == 1 else f"{self.rounds_to_win} rounds win"
        return f"A round lasts until {' or '.join(ends) or 'its time limit'}. {rounds} the match."

    def listed(self) -> list[dict[str, Any]]:
        """Returns every candidate as plain data."""
        return [
            {
                "role": role,
                "number": number,
                "field": each.field,
                "chosen": each is self.chosen.get(role),
                "confidence": confidence(each),
                "from_cheat_file": each.is_hinted,
                "where": each.where(self.ram),
                **each.table(self.ram),
            }
            for role in ROLES
            for number, each in enumerate(self.candidates.get(role, ()), 1)
        ]


def title_of(name: str) -> str:
    return _TITLES.get(name, "Health or points")


def confidence(candidate: FieldCandidate) -> str:
    if candidate.merit >= _SURE:
        return "good fit"
    return "likely" if candidate.merit >= _LIKELY else "doubtful"
