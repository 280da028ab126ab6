"""What the benchmark measured, as JSON and as a table."""

import platform
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from kumite.matches.evaluation import Evaluation, win_interval
from kumite.replays.tables import Table
from kumite.training.benchmark.suite import Suite
from kumite.training.exploit.report import AttackOutcome

HEADS = ("Opponent", "Wins", "95% interval", "W-D-L")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}


class Score(NamedTuple):
    win_rate: float
    interval: tuple[float, float]
    wins: int
    draws: int
    losses: int

    @classmethod
    def of(cls, tables: Iterable[Table]) -> "Score":
        scores = np.concatenate([table["score"] for table in tables])
        wins, draws, losses = (int((scores == points).sum()) for points in (1, 0.5, 0))
        return cls(wins / len(scores), win_interval(scores == 1), wins, draws, losses)

    def cells(self) -> tuple[str, str, str]:
        interval = "{:.1%} to {:.1%}".format(*self.interval)
        return f"{self.win_rate:.1%}", interval, f"{self.wins}-{self.draws}-{self.losses}"


@dataclass(frozen=True)
class BenchmarkResult:
    suite: Suite
    agent: str
    agent_version: str
    track: str
    matches: int  # against each opponent
    played: Mapping[str, Evaluation]
    attack: AttackOutcome | None  # the best one

    @property
    def is_standard(self) -> bool:
        return self.matches == self.suite.matches and self.attack is not None

    @property
    def caption(self) -> str:
        suite, agent = self.suite, f"{self.agent} ({self.agent_version})".removesuffix(" ()")
        return (
            f"{agent} in Kumite's {suite.spec.title} benchmark {suite.version}, on the "
            f"{self.track} track, with {self.matches} matches against each opponent."
            + ("" if self.is_standard else " These are not the standard settings.")
        )

    def rows(self) -> list[tuple[str, ...]]:
        scores = {name: self._score([name]) for name in self.played}
        scores |= {"All CPU levels": self._cpu(), "All champions": self._champions()}
        if best := self.attack:
            score = Score(best.win_rate, best.interval, best.wins, best.draws, best.losses)
            scores[f"Exploitability: {best.attack.full_title}"] = score
        return [(name, *score.cells()) for name, score in scores.items()]

    def markdown(self) -> str:
        lines = (HEADS, ("---", *["--:"] * 3), *self.rows())
        caption = re.sub(r"[\\`*_\[\]<>|#~$&]", r"\\\g<0>", self.caption)
        return "\n".join([caption, "", *(f"| {' | '.join(line)} |" for line in lines)])

    def latex(self) -> str:
        head, *rows = (" & ".join(map(_for_latex, line)) + r" \\" for line in (HEADS, *self.rows()))
        count = len(self.played)
        body = [r"\hline", head, r"\hline", *rows[:count], r"\hline", *rows[count:], r"\hline"]
        start = [r"\begin{table}", r"\centering", rf"\caption{{{_for_latex(self.caption)}}}"]
        return "\n".join(
            [*start, r"\begin{tabular}{lrrr}", *body, r"\end{tabular}", r"\end{table}"]
        )

    def to_json(self) -> dict[str, Any]:
        suite = self.suite
        return {
            "suite": suite.version,
            "standard": self.is_standard,
            "game": suite.game,
            "rules_version": suite.rules_version,
            "agent": self.agent,
            "agent_version": self.agent_version,
            "track": self.track,
            "delay": suite.tracks[self.track],
            "seed": suite.seed,
            "matches": self.matches,
            **self._score(self.played)._asdict(),
            "cpu": self._cpu()._asdict(),
            "champions": self._champions()._asdict(),
            "exploitability": self.attack and self.attack.win_rate,
            "best_attack": self.attack and self.attack.to_json(),
            "opponents": [
                {"name": name, "version": suite.champions.get(name, suite.rules_version)}
                | self._score([name])._asdict()
                | {"forfeits": list(evaluation.forfeits)}
                for name, evaluation in self.played.items()
            ],
            "by_character": self._by("character"),
            "by_seat": self._by("seat"),
            "versions": {name: version(name) for name in ("kumite", "numpy", "onnxruntime")}
            | {"python": platform.python_version(), "platform": platform.platform()},
        }

    def _score(self, opponents: Iterable[str]) -> Score:
        return Score.of(self.played[name].table() for name in opponents)

    def _cpu(self) -> Score:
        return self._score(name for name in self.played if name not in self.suite.champions)

    def _champions(self) -> Score:
        return self._score(self.suite.champions)

    def _by(self, column: str) -> dict[str, float]:
        """Returns the win rate for each value in a column."""
        tables = [evaluation.table() for evaluation in self.played.values()]
        values, scores = (
            np.concatenate([each[key] for each in tables]) for key in (column, "score")
        )
        return {
            str(value): float((scores[values == value] == 1).mean()) for value in np.unique(values)
        }


def _for_latex(text: str) -> str:
    return re.sub(r"[\\~^<>|&%$#_{}]", lambda found: _LATEX.get(found[0], "\\" + found[0]), text)
