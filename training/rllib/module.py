"""Kumite's network as an RLlib module, so that its agents are like those of any other run."""

from typing import Any

from ray.rllib.core.columns import Columns
from ray.rllib.core.distribution.torch.torch_distribution import TorchMultiCategorical
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor

from kumite.training.config import TrainingConfig
from kumite.training.sb3.network import Network


class NetworkModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    def setup(self) -> None:
        self.network = Network(TrainingConfig.checked(self.model_config["config"]))
        sizes = list(self.network.inputs.actions.sizes)
        self.action_dist_cls = TorchMultiCategorical.get_partial_dist_cls(input_lens=sizes)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        return {Columns.ACTION_DIST_INPUTS: self.network(batch[Columns.OBS])[0]}

    def _forward_train(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        """RLlib hands the embeddings back to `compute_values`, which saves a second pass."""
        logits, values = self.network(batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        values: Tensor = self.network(batch[Columns.OBS])[1] if embeddings is None else embeddings
        return values.squeeze(-1)
