"""The Games page: the ROM library and the wizard that maps a game."""
