"""Learning from replays, in the window."""
