"""The fighters: poses, the skeleton that they bend, and the shaded shapes that clothe it."""
