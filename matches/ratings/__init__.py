"""From results to numbers: ratings, the sequential test, arcade scores and leaderboards."""
