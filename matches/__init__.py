"""The runner: one loop for every match."""
