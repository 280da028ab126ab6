"""Results by agent, and what they say."""
