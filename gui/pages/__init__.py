"""Pages that fit in one file."""
