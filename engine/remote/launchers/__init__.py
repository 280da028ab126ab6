"""Puts a game in this process, a child process, a container or at an address."""
