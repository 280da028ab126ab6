"""Language models: how to reach one, how to tell it of a game, and one as a player."""
