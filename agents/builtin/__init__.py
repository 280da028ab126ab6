"""The agents that come with Kumite."""

from typing import NamedTuple


class BuiltIn(NamedTuple):
    description: str
    # `module:Class` in this folder. An agent with none is a model in `resources/agents`.
    controller: str = ""


BUILT_IN = {
    "sensei": BuiltIn("The strongest, with faster reactions than any person"),
    "student": BuiltIn("A younger sensei, as quick but less careful"),
    "rival-ren": BuiltIn("An all-rounder who uses every tool"),
    "rival-suzu": BuiltIn("Rushes in, and keeps attacking"),
    "rival-gorm": BuiltIn("Blocks, waits, and punishes"),
    "rival-vesna": BuiltIn("Keeps you away with her staff and ice"),
    "brawler": BuiltIn("Rushes in with jumps, combos and throws", "scripted:Brawler"),
    "sentinel": BuiltIn("Keeps its distance, blocks and punishes", "scripted:Sentinel"),
    "search": BuiltIn(
        "Tries its moves ahead on snapshots, and picks the best", "search:SearchAgent"
    ),
    "random": BuiltIn("Presses anything", "simple:Random"),
    "idle": BuiltIn("Stands still", "simple:Idle"),
}
