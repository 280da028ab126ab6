"""Training with Ray RLlib. `docs/rllib.md` is its manual."""
