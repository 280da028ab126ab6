"""What every agent that is made from a user's files or image has in common."""

import json
from collections.abc import Iterable
from pathlib import Path

from kumite.agents.controller import Controller
from kumite.agents.library.content import content_hash
from kumite.agents.library.source import AgentSource
from kumite.engine.spec import GameSpec
from kumite.engine.view import SCRIPT_VIEW, ViewSettings

# The keys of a manifest that can change how an agent plays, beside its files and its view.
_BEHAVIOUR = {"characters", "deterministic", "command", "args", "env", "mirror"}


class Sourced(Controller):
    def __init__(self, source: AgentSource) -> None:
        super().__init__(source.name)
        self.kind = source.kind
        self.source = source.spec
        self.characters = tuple(source.manifest.characters)
        self.games = tuple(source.manifest.games)
        self._source = source
        self._manifest = source.manifest

    @property
    def made_of(self) -> AgentSource:
        return self._source

    def misfit(self, spec: GameSpec) -> str:
        if self._source.plays(spec.id):
            return ""
        return f"it is for {', '.join(self.games)}. See `games` in its agent.toml."

    def _version_of(self, settings: ViewSettings, files: Iterable[Path] = (), **more: str) -> str:
        """Of only what is not a default, so that a new setting changes no agent's version."""
        defaults = SCRIPT_VIEW.to_json()
        facts = {key: value for key, value in settings.to_json().items() if value != defaults[key]}
        facts |= self._manifest.model_dump(include=_BEHAVIOUR, exclude_defaults=True) | more
        main = self._source.file if self._source.has_file else None
        return content_hash(main, files, json.dumps(facts, sort_keys=True))
