"""Processes, containers, files and the keyring. It knows no game."""
