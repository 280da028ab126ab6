"""The one viewer of live matches and replays, and its overlays."""
