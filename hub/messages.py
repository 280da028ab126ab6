"""The API's messages. Other programs read these keys: add to them, but never change one."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, AwareDatetime, BaseModel

from kumite.agents.text import printable
from kumite.errors import KumiteError

API = "/api/v1"

# The app does not trust a hub, so its text is made safe to show.
Text: TypeAlias = Annotated[str, AfterValidator(printable)]


class Refusal(KumiteError):
    """The hub's answer to a request that it will not carry out."""

    def __init__(self, status: int, text: str, retry_seconds: int = 0) -> None:
        super().__init__(text)
        self.status, self.retry_seconds = status, retry_seconds


class EntryState(StrEnum):
    QUEUED = "queued"
    CHECKED = "checked"
    PLAYING = "playing"
    RANKED = "ranked"
    REJECTED = "rejected"


class About(BaseModel):
    name: Text
    games: list[Text]
    deadline: AwareDatetime | None
    upload_mb: int
    unpacked_mb: int
    requests_per_minute: int
    architecture: Text = ""  # of the images that it runs, by Docker's name; an earlier hub has none


class Account(BaseModel):
    name: Text
    refusal: Text  # why an upload would be refused now; nothing if it would not


class HubEntry(BaseModel):
    id: int
    name: Text
    owner: Text
    kind: Text  # script, onnx or image
    version: Text
    submitted: datetime
    state: Text
    reason: Text  # of a rejection
    games: list[Text]
    matches: int
    agent_id: Text


class HubStanding(BaseModel):
    """The keys of a leaderboard's row that the app reads."""

    rank: int
    agent: Text
    agent_id: Text
    owner: Text
    rating: float
    margin: float
    provisional: bool = False  # an earlier hub sends none of these five
    worst_rank: int | None = None
    low: float | None = None
    high: float | None = None
    group: int = 0
    wins: int
    draws: int
    losses: int
    forfeit_losses: int


class HubMatch(BaseModel):
    """The keys of a match that the app reads."""

    id: int
    started: AwareDatetime
    game: Text
    p1: Text
    p2: Text
    summary: Text
