"""Game files: the data that describes an emulated game."""
