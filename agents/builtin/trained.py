"""The agents that `kumite train` made, and that come with Kumite."""

from dataclasses import replace

from kumite.agents.controllers.onnx import OnnxPolicy
from kumite.agents.files.manifest import MANIFEST
from kumite.agents.files.source import source_at
from kumite.resources import RESOURCES


class Trained(OnnxPolicy):
    def __init__(self, name: str) -> None:
        super().__init__(replace(source_at(RESOURCES / "agents" / name / MANIFEST), spec=name))
        self.kind = "builtin"
