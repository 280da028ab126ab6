"""Learning from replays: datasets, clones, and the corrections that a person makes."""
