"""What happened in a match, worked out from its rows."""
