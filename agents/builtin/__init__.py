"""The controllers that come with Kumite."""

# Each class takes its name, and is imported when it is needed.
BUILT_IN = {
    "sensei": ("builtin.trained:Trained", "Learnt in a league of its own copies; the strongest"),
    "student": ("builtin.trained:Trained", "Learnt in three minutes against the CPU"),
    "brawler": ("builtin.scripted:Brawler", "Rushes in with jumps, combos and throws"),
    "sentinel": ("builtin.scripted:Sentinel", "Keeps its distance, blocks and punishes"),
    "search": (
        "builtin.search:SearchAgent",
        "Tries its moves ahead on snapshots, and picks the best",
    ),
    "random": ("builtin.simple:Random", "Presses anything"),
    "idle": ("builtin.simple:Idle", "Stands still"),
}
