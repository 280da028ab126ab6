"""The network and its learners, on PyTorch and Stable-Baselines3."""
