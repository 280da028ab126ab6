"""A game in another process, in a container or at an address."""
