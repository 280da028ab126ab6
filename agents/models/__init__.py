"""Trained policies: ONNX and Stable-Baselines3."""
