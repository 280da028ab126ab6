"""The learner on PyTorch and Stable-Baselines3. It needs the `train` extra."""
