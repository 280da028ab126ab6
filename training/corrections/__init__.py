"""Learning from a person who takes the seat of an agent in training."""
