"""Replays to and from files."""
