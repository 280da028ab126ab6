"""The match view and its panels. The eye and the inspector also serve a live match."""
