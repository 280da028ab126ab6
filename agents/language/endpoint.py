"""A language model's name, address and key. There is no default address."""

import re
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator

from kumite.agents.spec import SpecForm
from kumite.errors import UsageError
from kumite.system.keyring import find_secret, keep_secret

KEY = "key"  # its name among an agent's secrets
_EXAMPLE = "http://localhost:8080/v1"
_USUAL_PORTS = {"http": 80, "https": 443}
_HEADER_SAFE = re.compile(r"[!-~]+")


class Endpoint(BaseModel):
    """A language model on an OpenAI-compatible server.

    Attributes:
        address: The address up to `/chat/completions`. It usually ends in `/v1`.
        model: The model's name, as the server knows it.
        instructions: Text that is added to what the model is told.
        temperature: By default it is the server's.
        max_tokens: The longest answer. By default it is 300 for a player, and 8,192 in the
            Colosseum. Raise it for a model that reasons first.
        calls: The most calls, retries included. By default it is 400 for a match. In the Colosseum
            it is 12 for three rounds, and 2 more for each further one.
        timeout: The seconds that one call may take.
    """

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False, hide_input_in_errors=True
    )

    address: str
    model: str = Field(min_length=1, max_length=200)
    instructions: str = Field(default="", max_length=20_000)
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_tokens: int | None = Field(default=None, ge=1)
    calls: int | None = Field(default=None, ge=1)
    timeout: float = Field(default=120, gt=0, le=86_400)

    @field_validator("model")
    @classmethod
    def _is_one_line(cls, model: str) -> str:
        if not model.strip() or not model.isprintable():
            raise ValueError("it must be the model's name, as its server knows it")
        return model.strip()

    @field_validator("address")
    @classmethod
    def _is_an_address(cls, address: str) -> str:
        """No fault quotes the address, which may hold a key."""
        address = address.strip().rstrip("/").removesuffix("/chat/completions")
        try:
            parts = urlsplit(address)
            fits = parts.scheme in _USUAL_PORTS and parts.hostname and parts.port != 0
            (parts.hostname or "").encode("idna")
        except ValueError:
            fits = False
        if not fits or not _HEADER_SAFE.fullmatch(address):
            raise ValueError(f"it must be a web address, such as {_EXAMPLE}")
        if "@" in parts.netloc or "?" in address or "#" in address:
            raise ValueError("it cannot hold a password or a query. A key goes in the keyring")
        return address

    @property
    def spec(self) -> str:
        return SpecForm.LANGUAGE_MODEL.spec(f"{self.model}@{self.address}")

    @property
    def origin(self) -> str:
        """A key is kept for one of these, and is sent to no other."""
        parts = urlsplit(self.address)
        return f"{parts.scheme}://{parts.hostname}:{parts.port or _USUAL_PORTS[parts.scheme]}"

    @property
    def key_variable(self) -> str:
        """Differs for any two origins, so that a look-alike host does not get another's key."""
        place = self.origin.replace("://", ".")
        if place.startswith("https.") and place.endswith(":443"):
            place = place.removeprefix("https.").removesuffix(":443")
        signs = {".": "_", ":": "_", "-": "__"}
        name = re.sub("[^a-z0-9]", lambda sign: signs.get(sign[0], f"___{ord(sign[0])}"), place)
        return f"KUMITE_KEY_{name.upper()}"

    @property
    def how_to_give_a_key(self) -> str:
        return (
            "Keep its key with Set up on the Agents page "
            f"(`kumite agent secret {self.spec} {KEY}`), "
            f"or set the environment variable {self.key_variable}."
        )

    def key(self) -> str:
        """Returns an empty string if there is no key, which suits most local servers."""
        key = (find_secret(f"llm {self.origin}", self.key_variable) or "").strip()
        return key and self._checked(key)

    def keep_key(self, key: str) -> None:
        keep_secret(f"llm {self.origin}", self._checked(key), self.key_variable)

    def _checked(self, key: str) -> str:
        if not _HEADER_SAFE.fullmatch(key):
            raise UsageError(
                f"The key for {self.origin} must be one word of ASCII. {self.how_to_give_a_key}"
            )
        return key


def keys_of(text: str) -> dict[str, str]:
    """Reads `MODEL@ADDRESS`. A model's name may hold `@` and `:` itself."""
    found = re.fullmatch(r"(.+?)@(https?://.*)", text, re.IGNORECASE)
    if not found:
        raise UsageError(f"llm: needs a model and an address, as in llm:MODEL@{_EXAMPLE}.")
    return {"model": found[1], "address": found[2]}
