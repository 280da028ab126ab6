"""The SQLite store, and playback of what it holds."""
