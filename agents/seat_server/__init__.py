"""The seat address: a seat of a match, served as if it were a one-player environment."""
