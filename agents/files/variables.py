"""Fills `{{ .Secrets.NAME }}` in an agent's variables and addresses.

A secret is kept for one agent, so that another cannot get it by asking for the same name.
"""

import re
from urllib.parse import quote

from kumite.agents.files.source import AgentSource
from kumite.agents.language.endpoint import KEY
from kumite.errors import AgentError, UsageError, unknown
from kumite.system.keyring import find_secret, forget_secret, keep_secret

_PLACE = re.compile(r"\{\{\s*\.Secrets\.(\w+)\s*\}\}", re.ASCII)


def secret_names(source: AgentSource) -> list[str]:
    if source.manifest.llm:
        return [KEY]
    texts = (*source.manifest.env.values(), *source.manifest.sources.values())
    return sorted({name for text in texts for name in _PLACE.findall(text)})


def has_secret(text: str) -> bool:
    return bool(_PLACE.search(text))


def set_secret(source: AgentSource, name: str, value: str) -> None:
    if name not in secret_names(source):
        raise unknown(f"secret of {source.name}", name, secret_names(source))
    if not value or "\0" in value:
        raise UsageError("A secret cannot be empty, or hold a null character.")
    if source.manifest.llm:  # for its address, and so for every model there
        source.manifest.llm.keep_key(value)
    else:
        keep_secret(_key(source, name), value, _variable(name))


def forget_secrets(source: AgentSource) -> None:
    for name in secret_names(source):
        forget_secret(_key(source, name))


def filled(source: AgentSource, text: str) -> tuple[str, list[str]]:
    """Returns the text with its secrets filled in, and the strings to keep out of logs."""
    values = {name: _secret(source, name) for name in _PLACE.findall(text)}
    forms = (form for value in values.values() for form in (value, quote(value, safe="")))
    hidden = [line.strip() for form in forms for line in form.splitlines() if line.strip()]
    return _PLACE.sub(lambda place: values[place[1]], text), hidden


def variables_of(source: AgentSource) -> tuple[dict[str, str], list[str]]:
    """Its environment variables, and what must be kept out of logs."""
    texts = {name: filled(source, text) for name, text in source.manifest.env.items()}
    hidden = [secret for _, secrets in texts.values() for secret in secrets]
    return {name: text for name, (text, _) in texts.items()}, hidden


def _secret(source: AgentSource, name: str) -> str:
    if value := find_secret(_key(source, name), _variable(name)):
        return value
    raise AgentError(
        f"{source.name} needs the secret {name}. Give it with Set up on the Agents page "
        f"(`kumite agent secret`), or in the environment variable {_variable(name)}."
    )


def _key(source: AgentSource, name: str) -> str:
    return f"agent {source.spec} {name}"


def _variable(name: str) -> str:
    return f"KUMITE_SECRET_{name.upper()}"
