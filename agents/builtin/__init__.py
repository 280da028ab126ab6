"""The controllers that come with Kumite."""

# Each class takes its name, and is imported when it is needed.
BUILT_IN = {
    "brawler": ("builtin.scripted:Brawler", "Rushes in with jumps, combos and throws"),
    "sentinel": ("builtin.scripted:Sentinel", "Keeps its distance, blocks and punishes"),
    "search": ("search:Search", "Tries its moves ahead on snapshots, and picks the best"),
    "random": ("builtin.simple:Random", "Presses anything"),
    "idle": ("builtin.simple:Idle", "Stands still"),
}
