"""REINFORCE with a linear policy, in NumPy alone."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

from kumite import Learner
from kumite.errors import UsageError

ROLLOUT, GAMMA = 32, 0.9


class Reinforce(Learner):
    config_keys = ("options.learning_rate",)

    def __init__(self, config, seed):
        super().__init__(config, seed)
        if list(self.observation_space) != ["state"]:
            raise UsageError("The learner reinforce reads no pixels. Set frame_shape = false.")
        self.learning_rate = config.options.get("learning_rate", 1.0)
        self.random = np.random.default_rng(seed)
        self.sizes = self.action_space.nvec  # of the parts of an action: its move and its attack
        [inputs] = self.observation_space["state"].shape
        self.weights = np.zeros((inputs, self.sizes.sum()), np.float32)

    def update(self, env):
        states, scores, rewards, ends = [], [], [], []
        for _ in range(ROLLOUT):
            state = env.observations["state"]
            actions, score = self.sample(state)
            _, reward, ended = env.step(actions)
            states.append(state)
            scores.append(score)
            rewards.append(reward)
            ends.append(ended)
        returns = np.array(rewards)
        for step in reversed(range(ROLLOUT - 1)):
            returns[step] += GAMMA * returns[step + 1] * ~ends[step]
        advantages = (returns - returns.mean()) / (returns.std() + 1e-8)
        gradient = np.einsum("tmi,tma,tm->ia", states, scores, advantages) / advantages.size
        self.weights += self.learning_rate * gradient
        return {"mean_return": returns.mean()}

    def sample(self, state):
        """Returns the actions, and the gradient of their log-probability by the logits."""
        actions, scores = [], []
        for logits in np.split(state @ self.weights, np.cumsum(self.sizes)[:-1], axis=1):
            chosen = np.argmax(logits + self.random.gumbel(size=logits.shape), axis=1)
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            actions.append(chosen)
            scores.append(np.eye(logits.shape[1])[chosen] - odds / odds.sum(axis=1, keepdims=True))
        return np.stack(actions, axis=1), np.concatenate(scores, axis=1)

    def save(self, folder):
        np.save(folder / "reinforce.npy", self.weights)

    def load(self, folder):
        self.weights = np.load(folder / "reinforce.npy")

    def export(self, path):
        inputs, outputs = self.weights.shape
        graph = helper.make_graph(
            [helper.make_node("MatMul", ["observation", "weights"], ["logits"])],
            "policy",
            [helper.make_tensor_value_info("observation", TensorProto.FLOAT, ["batch", inputs])],
            [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", outputs])],
            [numpy_helper.from_array(self.weights, "weights")],
        )
        save(
            helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)]), path
        )
