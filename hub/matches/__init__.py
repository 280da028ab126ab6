"""Checks a hub's entries, and plays them against each other."""
