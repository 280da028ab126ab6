"""How replays lie on disk: the database, its schema and the codec."""
