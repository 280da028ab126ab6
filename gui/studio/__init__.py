"""The tools of the replay studio. The eye and the inspector also serve a live match."""
