"""Kumite's own PPO for state observations. It needs NumPy and numba, and no PyTorch."""
