"""The network's fixed first layer, as PyTorch computes it."""

import torch
from gymnasium import spaces
from torch import Tensor, nn

from kumite.training.config import NetworkConfig
from kumite.training.features import FeatureLayout, runs_in
from kumite.training.inputs import Inputs


class FeatureEncoder(nn.Module):  # type: ignore[misc, unused-ignore]
    """Gives what `space` describes, and for each line whether it was turned."""

    def __init__(self, inputs: Inputs, network: NetworkConfig) -> None:
        super().__init__()
        layout = FeatureLayout(inputs, network)
        self.side, self.acted = layout.side, slice(layout.acted.start, layout.acted.stop)
        self.others = list(runs_in(layout.choices[len(layout.acted) :]))
        fixed = {
            "amounts": torch.tensor(layout.amounts, dtype=torch.long),
            "sideways": torch.tensor(layout.sideways),
            "turned_actions": torch.eye(len(layout.acted))[:, layout.turned_actions],
            "turned_logits": torch.tensor(layout.turned_logits),
            "weights": torch.tensor(layout.weights),
            "offsets": torch.tensor(layout.offsets),
        }
        for name, tensor in fixed.items():
            self.register_buffer(name, tensor, persistent=False)
        parts: dict[str, spaces.Space[object]] = {}
        if inputs.state:
            parts["state"] = spaces.Box(-1, 1, (layout.width,))
        if inputs.frame:
            height, width, channels = inputs.frame.shape
            parts["frame"] = spaces.Box(0, 1, (channels, height, width))
        self.space = spaces.Dict(parts)

    def forward(self, batch: dict[str, Tensor]) -> tuple[dict[str, Tensor], Tensor | None]:
        seen, turned = {}, None
        if "state" in batch:
            state = batch["state"]
            amounts, actions = state.index_select(1, self.amounts), state[:, self.acted]
            if self.side is not None:
                turned = state[:, self.side : self.side + 1] > 0.5
                amounts = torch.where(turned & self.sideways, 1 - amounts, amounts)
                if actions.shape[1]:
                    actions = torch.where(turned, actions @ self.turned_actions, actions)
            parts = [actions, *(state[:, run] for run in self.others)]
            if len(self.offsets):
                parts.append(torch.addmm(self.offsets, amounts, self.weights).clamp(-1, 1))
            seen["state"] = torch.cat(parts, dim=1)
        if "frame" in batch:
            frame = batch["frame"]
            if turned is not None:
                lines = torch.arange(frame.shape[0], device=frame.device)
                lines = lines + turned[:, 0].long() * frame.shape[0]  # quicker than `where`
                frame = torch.cat([frame, frame.flip(2)]).index_select(0, lines)
            seen["frame"] = frame.permute(0, 3, 1, 2) * (1 / 255)
        return seen, turned

    def turned_back(self, logits: Tensor, turned: Tensor | None) -> Tensor:
        if turned is None:
            return logits
        return torch.where(turned, logits.index_select(1, self.turned_logits), logits)
