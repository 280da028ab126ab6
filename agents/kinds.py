"""The kinds of agent that users can bring. A new one is a row here and a file in `controllers/`."""

from typing import NamedTuple

OWN_RIGHTS = (
    "It runs with your own rights, and can read and change your files. "
    "Play it only if you trust whoever made it."
)


class AgentKind(NamedTuple):
    title: str
    controller: str  # `module:Class` in `controllers/`, which the catalog loads when it is needed
    keys: tuple[str, ...]  # of `agent.toml`, besides those that every kind has
    safety: str  # what the user is told that it can reach
    model_suffix: str = ""  # a model file with this suffix is of this kind

    @property
    def runs_users_code(self) -> bool:
        """Tells whether it runs outside the sandbox, with the user's own rights."""
        return self.safety == OWN_RIGHTS


# Matches are stored under these names, so none may change.
KINDS = {
    "script": AgentKind(
        "Script", "script:ScriptAgent", ("view", "python", "args", "env"), OWN_RIGHTS
    ),
    "program": AgentKind(
        "Program",
        "program:ProgramAgent",
        ("python", "args", "env", "stand_in", "mirror"),
        OWN_RIGHTS,
    ),
    "onnx": AgentKind(
        "ONNX",
        "onnx:OnnxPolicy",
        ("view", "output", "deterministic", "stand_in", "mirror"),
        "It holds weights, and no code of its own.",
        model_suffix=".onnx",
    ),
    "sb3": AgentKind(
        "SB3",
        "sb3:Sb3Model",
        ("view", "config", "vecnormalize", "deterministic", "python", "env", "stand_in", "mirror"),
        OWN_RIGHTS,
        model_suffix=".zip",
    ),
    "image": AgentKind(
        "Image",
        "image:ImageAgent",
        ("command", "args", "env", "sources", "stand_in", "mirror"),
        "It runs in the sandbox, and reaches its seat and nothing else.",
    ),
    "llm": AgentKind(
        "LLM",
        "language_model:LanguagePlayer",
        ("view",),
        "It sends the game's state to its address, with your key for it. Calls may cost money.",
    ),
}
KINDS_BY_SUFFIX = {kind.model_suffix: name for name, kind in KINDS.items() if kind.model_suffix}
FILE_SUFFIXES = (".py", *KINDS_BY_SUFFIX)
FILE_PATTERNS = " ".join(f"*{suffix}" for suffix in FILE_SUFFIXES)
