"""Achievements in the window."""
