"""Turns stable-retro's game folders into game files."""
