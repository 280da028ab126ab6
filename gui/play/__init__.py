"""The Play page: setting a match up, watching it and joining in."""
