"""What stands behind an environment: its game, here or elsewhere, and what goes with it."""
