"""A network and a reward of your own. own_network.toml names both."""

from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn


class Residual(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, features_dim=128)
        self.first = nn.Linear(space["state"].shape[0], 128)
        self.block = nn.Sequential(nn.LayerNorm(128), nn.Linear(128, 128), nn.GELU())

    def forward(self, seen):
        features = self.first(seen["state"])
        return features + self.block(features)


def close_in(before, after):
    """A grappler is paid a little for each pixel that it gains."""

    def gap(state):
        return abs(state["own"]["x"] - state["opp"]["x"])

    return 0.001 * (gap(before) - gap(after))
