"""The Tournaments page: making one, following it, and the leaderboards."""
