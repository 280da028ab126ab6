"""The agents that come with Kumite."""

from typing import NamedTuple


class BuiltIn(NamedTuple):
    description: str
    # `module:Class` in this folder. An agent with none is a model in `resources/agents`.
    controller: str = ""


BUILT_IN = {
    "sensei": BuiltIn("Learnt in a league of its own copies; the strongest"),
    "student": BuiltIn("Learnt in three minutes against the CPU"),
    "brawler": BuiltIn("Rushes in with jumps, combos and throws", "scripted:Brawler"),
    "sentinel": BuiltIn("Keeps its distance, blocks and punishes", "scripted:Sentinel"),
    "search": BuiltIn(
        "Tries its moves ahead on snapshots, and picks the best", "search:SearchAgent"
    ),
    "random": BuiltIn("Presses anything", "simple:Random"),
    "idle": BuiltIn("Stands still", "simple:Idle"),
}
