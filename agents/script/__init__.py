"""A user's Python file with `act(observation)`, run in a child process."""
