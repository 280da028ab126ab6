"""The Replays page: the list of matches, and the player."""
