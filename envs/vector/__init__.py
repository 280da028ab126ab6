"""Vector environments: compiled where the game and the settings allow, else in processes."""
