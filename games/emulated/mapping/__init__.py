"""Tools that finish a RAM map: the finder, and the check of what it found."""
