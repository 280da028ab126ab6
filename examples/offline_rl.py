# /// script
# requires-python = ">=3.11,<3.15"
# dependencies = ["d3rlpy==2.8.1", "minari[hdf5]>=0.5.4", "onnx", "pillow"]
# ///
"""Offline RL: d3rlpy's conservative Q-learning, from a dataset alone and with no game.

    kumite match brawler sentinel --count 50
    kumite replay dataset sparring --player brawler
    uv run examples/offline_rl.py kumite/sparring-v0
    kumite match offline.onnx random --count 20

d3rlpy needs an older Gymnasium than Kumite does, so uv gives this script its own environment.
"""

import json
import sys

import d3rlpy
import minari
import numpy as np
import onnx
import torch

dataset = minari.load_dataset(sys.argv[1])
updates = int(sys.argv[2]) if len(sys.argv) > 2 else 10_000
moves, attacks = dataset.action_space.nvec.tolist()


def flat(observations):
    """As an ONNX agent with one input gets them: every key end to end, in sorted order."""
    columns = [np.reshape(part, (len(part), -1)) for _, part in sorted(observations.items())]
    return np.concatenate(columns, axis=1, dtype=np.float32)


episodes = [
    d3rlpy.dataset.Episode(
        observations=flat(episode.observations)[:-1],
        actions=episode.actions[:, :1] * attacks + episode.actions[:, 1:],  # one number for both
        rewards=10 * episode.rewards[:, None].astype(np.float32),
        terminated=bool(episode.terminations[-1]),
    )
    for episode in dataset
]
buffer = d3rlpy.dataset.ReplayBuffer(
    d3rlpy.dataset.InfiniteBuffer(),
    episodes=episodes,
    action_space=d3rlpy.ActionSpace.DISCRETE,
    action_size=moves * attacks,
)

d3rlpy.seed(0)
learner = d3rlpy.algos.DiscreteCQLConfig(
    learning_rate=1e-3, batch_size=128, gamma=0.95, target_update_interval=200
).create()
learner.fit(buffer, updates, min(updates, 1000), logger_adapter=d3rlpy.logging.NoopAdapterFactory())


class Agent(torch.nn.Module):
    def forward(self, observation):
        best = learner.impl.predict_best_action(observation)
        return torch.stack([best // attacks, best % attacks], dim=1)


learner.impl.modules.freeze()
example = (torch.from_numpy(episodes[0].observations[:1]),)
torch.onnx.export(Agent(), example, "offline.onnx", output_names=["action"], dynamo=False)
model, view = onnx.load("offline.onnx"), dataset.storage.metadata["kumite"]["view"]
onnx.helper.set_model_props(model, {"kumite.view": json.dumps(view)})
onnx.save(model, "offline.onnx")
print("Fight it: kumite match human offline.onnx")
