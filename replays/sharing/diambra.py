"""Makes a replay, with video, from one episode that DIAMBRA's client recorded.

A recording has the observation before each step. It stands for all frames of the step, and the
frame that ends a round also shows the blow and the win, which no observation has.
"""

import bz2
import hashlib
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from google.protobuf.message import DecodeError

from kumite.engine import pad
from kumite.engine.game import Picture
from kumite.engine.registry import find_game
from kumite.engine.remote.diambra import STOCK_IDS
from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.diambra.specs import diambra_spec, stock_profile
from kumite.engine.rows import NOBODY, Field, Finish, Flag, Phase, Row, Rows
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import GameSpec, Mode
from kumite.errors import KumiteError
from kumite.replays.frames import SeatStatus, checksum_of
from kumite.replays.record import (
    RECORDED_ELSEWHERE,
    MatchHeader,
    MatchRecord,
    MatchResult,
    Player,
    verdict_of,
)
from kumite.replays.replay import Replay
from kumite.replays.scope import conditions_of
from kumite.replays.sharing import limits
from kumite.replays.sharing.files import LARGEST_FILE, Refused
from kumite.replays.sharing.pickles import Array, RecordedSettings, unpickle
from kumite.replays.storage.clips import ClipEncoder, picture_decoder
from kumite.system.progress import Progress, as_stage

_MOST_STEPS = 200_000
_MOST_GROWTH = 200  # real recordings are mostly JPEG, and unpack to a few times their size
_INSTRUCTIONS_PER_BYTE = 20
_PIECE = 2**20
_ROLES = ("P1", "P2")
_FLAGS = {str(flag.name).lower(): flag for flag in Flag}


class _Agent(NamedTuple):
    seat: int
    key: str | None  # in a step's action, where there are two agents
    discrete: bool
    characters: tuple[str, ...]


def read(data: bytes, path: Path, progress: Progress) -> Replay:
    unpacked = _decompressed(data, as_stage(progress, "Unpacking", 0, 0.1))
    most = 200_000 + _INSTRUCTIONS_PER_BYTE * len(data)
    recording = unpickle(unpacked, most, as_stage(progress, "Reading", 0.1, 0.3))
    steps = _item(recording, "data", list)
    if not 0 < len(steps) <= _MOST_STEPS:
        raise Refused(f"it has {len(steps)} steps, and must have 1 to {_MOST_STEPS}")
    # The summary's settings are from before the episode's own were drawn.
    settings = _settings(_item(_item(steps[0], "info", dict), "settings", RecordedSettings))
    agents = _agents(settings)
    decoder = picture_decoder("mjpeg", limits.LARGEST_SIDE, limits.LARGEST_SIDE)
    spec = _spec(settings.game_id, _item(steps[0], "obs", dict), _picture(decoder, steps[0]))
    limits.check_spec(spec)
    rows = _rows(spec, steps, agents, settings.step_ratio)
    film = ClipEncoder()
    for number, step in enumerate(steps):
        progress("Reading", 0.3 + 0.7 * number / len(steps))
        picture = _picture(decoder, step)
        if picture.shape[:2] != (spec.height, spec.width):
            raise Refused("its pictures are not all of one size")
        film.add(number * settings.step_ratio, settings.step_ratio, picture)
    film.cut()

    username = _item(recording, "episode_summary", dict).get("username")
    header = _header(spec, settings, agents, username, rows[0])
    result = MatchResult(*verdict_of(rows[-1]), len(rows), checksum_of(rows))
    uid = hashlib.sha256(unpacked).hexdigest()[:32]
    record = MatchRecord.of(header, uid, _when(path), conditions_of(spec, header.setup))
    record = replace(record, result=result, imported=True)
    seat_track = np.zeros((len(rows), 2, len(SeatStatus._fields)), np.int32)
    return Replay(record, header, rows, seat_track, [], clips=dict(film.clips))


def _decompressed(data: bytes, progress: Progress) -> bytes:
    stream, size = bz2.BZ2Decompressor(), 0
    pieces: list[bytes] = []
    limit = min(LARGEST_FILE, _PIECE + _MOST_GROWTH * len(data))
    try:
        while not stream.eof:
            if pieces and stream.needs_input:
                raise Refused("it is cut off")
            pieces.append(stream.decompress(b"" if pieces else data, _PIECE))
            size += len(pieces[-1])
            if size > limit:
                raise Refused("it unpacks to more than any real recording of its size")
            progress("Unpacking", min(1, size / len(data) / 2))
    except OSError as error:
        raise Refused("it was altered or damaged after it was written") from error
    if stream.unused_data:
        raise Refused("it has other data after its end")
    return b"".join(pieces)


def _item(holder: object, key: str, kind: type = object) -> Any:
    if not (isinstance(holder, dict) and key in holder and isinstance(holder[key], kind)):
        raise Refused(f"it is not a DIAMBRA recording, which has a valid {key!r}")
    return holder[key]


def _numbers(value: object, count: int, what: str) -> list[int]:
    """Reads them from a number, an array, or a list of either."""
    found: list[Any] = []
    for part in value[: count + 1] if isinstance(value, list | tuple) else [value]:
        values = part.values if isinstance(part, Array) else None
        found += [part] if values is None else values[: count + 1].tolist()
    if len(found) != count or not all(isinstance(n, int | float) and abs(n) < 2**30 for n in found):
        raise Refused(f"a step has no valid {what}")
    return [int(number) for number in found]


def _settings(pickled: RecordedSettings) -> wire.EnvSettings:
    try:
        settings = wire.EnvSettings.FromString(pickled.serialized)
    except DecodeError as error:
        raise Refused("its settings cannot be read") from error
    if not 1 <= settings.step_ratio <= 6:
        raise Refused(f"its step_ratio is {settings.step_ratio}, not 1 to 6")
    return settings


def _agents(settings: wire.EnvSettings) -> list[_Agent]:
    players, spaces = settings.episode_settings.player_settings, settings.action_spaces
    roles = [player.role for player in players]
    valid = sorted(roles) in ([wire.P1], [wire.P2], [wire.P1, wire.P2])
    if not valid or len(spaces) != len(players):
        raise Refused("its settings do not give each agent a role and an action space")
    return [
        _Agent(
            seat=int(player.role == wire.P2),
            key=f"agent_{number}" if len(players) == 2 else None,
            discrete=space == wire.DISCRETE,
            characters=tuple(player.characters[:3]),
        )
        for number, (player, space) in enumerate(zip(players, spaces, strict=True))
    ]


def _spec(game_id: str, observation: dict[str, Any], picture: Picture) -> GameSpec:
    """Describes the game as the recording shows it, which need not be one that runs here."""
    try:
        if game_id in STOCK_IDS:
            spec = stock_profile(game_id).spec
        else:
            spec = diambra_spec(find_game(game_id).spec)
    except KumiteError as error:
        raise Refused(f"it is of the game {game_id[:40]!r}, which Kumite does not know") from error
    own = _item(observation, _ROLES[0], dict)
    roster = tuple(character.name for character in spec.characters)
    fields = [
        replace(field, group="basic", labels=roster if field.name.startswith("character") else ())
        for field in spec.own_fields
        if field.name in (own if field.per_seat else observation)
    ]
    if team := [field for field in fields if field.name.startswith("health_")]:
        low, high = sum(field.low for field in team), sum(field.high for field in team)
        fields = [field for field in fields if field.name != "health"]
        fields.append(Field("health", low, high, per_seat=True))
    return replace(
        spec,
        version=RECORDED_ELSEWHERE,
        fields=(Field("round", 1, _MOST_STEPS), *fields),
        height=picture.shape[0],
        width=picture.shape[1],
        capabilities=(),
        sound_rate=0,
        sound_tracks=(),
        rated=False,
    )


def _picture(decoder: av.VideoCodecContext, step: object) -> Picture:
    jpeg = _item(_item(step, "obs", dict), "frame", Array).values
    try:
        found = decoder.decode(av.Packet(jpeg.tobytes())) if jpeg is not None and jpeg.size else []
        (image,) = found
        # The client hands red, green and blue to an encoder that takes them the other way round.
        return np.asarray(image.to_ndarray(format="bgr24"), np.uint8)
    except (av.FFmpegError, ValueError) as error:
        raise Refused("a step's picture is not a JPEG of a game's screen") from error


def _rows(spec: GameSpec, steps: list[Any], agents: list[_Agent], ratio: int) -> Rows:
    limits.check_length(spec, len(steps) * ratio)
    rows = _observed(spec, [_item(step, "obs", dict) for step in steps])
    for agent in agents:
        actions = (_item(step, "action") for step in steps)
        rows["pad"][:, agent.seat] = [_pad(spec, agent, action) for action in actions]
    infos = [_item(step, "info", dict) for step in steps]
    flags = np.array([sum(f for n, f in _FLAGS.items() if info.get(n) is True) for info in infos])
    flags[-1] |= Flag.ROUND_DONE | Flag.EPISODE_DONE
    rounds = 1
    for row, its_flags in zip(rows, flags.tolist(), strict=True):
        row["round"] = rounds
        rounds += bool(its_flags & Flag.ROUND_DONE)
        rounds = 1 if its_flags & (Flag.STAGE_DONE | Flag.GAME_DONE) else rounds
    rows = rows.repeat(ratio)
    ends = rows[ratio - 1 :: ratio]
    rewards = [_numbers(_item(step, "reward"), 1, "reward")[0] for step in steps]
    ends["reward"] = np.clip(rewards, -0x7FFF, 0x7FFF) * (-1 if agents[0].seat else 1)
    ends["flags"] = flags
    for row in (ends[place] for place in np.flatnonzero(flags & Flag.ROUND_DONE)[:-1]):
        _end_round(spec, row, None)
    _end_episode(spec, ends[-1], agents)
    return rows


def _observed(spec: GameSpec, observations: list[dict[str, Any]]) -> Rows:
    rows = np.zeros(len(observations), spec.row_type)
    rows["phase"], rows["winner"] = Phase.FIGHT, NOBODY
    sides = [[_item(each, role, dict) for each in observations] for role in _ROLES]
    for field in (field for field in spec.fields if field.group == "basic"):
        holders = sides if field.per_seat else [observations]
        values = [[_numbers(_item(h, field.name), 1, field.name) for h in side] for side in holders]
        clipped = np.clip(np.hstack(values), field.low, field.high)
        rows[field.name] = clipped.reshape(-1, *field.shape)
    if team := [field.name for field in spec.fields if field.name.startswith("health_")]:
        rows["health"] = sum(rows[name] for name in team)
    return rows


def _pad(spec: GameSpec, agent: _Agent, action: object) -> int:
    action = _item(action, agent.key) if agent.key else action
    moves = len(pad.MOVE_PADS)
    if agent.discrete:
        (choice,) = _numbers(action, 1, "action")
        move, attack = (choice, 0) if choice < moves else (0, choice - moves + 1)
    else:
        move, attack = _numbers(action, 2, "action")
    if not (0 <= move < moves and 0 <= attack < len(spec.attacks)):
        raise Refused(f"a step has an action that {spec.title} does not")
    return spec.pad_of(move, attack)


def _end_round(spec: GameSpec, row: Row, winner: int | None) -> None:
    """Where the flags do not tell the winner, it is whoever has more health left."""
    if spec.has("health"):
        reward = int(row["reward"])
        victim = int(reward > 0)
        row["health"][victim] = max(row["health"][victim] - abs(reward), spec.field("health").low)
        first, second = row["health"]
        winner = int(second > first) if winner is None and first != second else winner
    if spec.has("wins") and winner is not None:
        row["wins"][winner] = min(row["wins"][winner] + 1, spec.field("wins").high)


def _end_episode(spec: GameSpec, row: Row, agents: list[_Agent]) -> None:
    # DIAMBRA knows no draw: the last stage is done if the first agent has won, and else lost.
    winner = agents[0].seat if row["flags"] & Flag.STAGE_DONE else 1 - agents[0].seat
    _end_round(spec, row, winner)
    standing = not spec.has("health") or row["health"].min() > 0
    on_time = standing and spec.has("timer") and row["timer"] <= 1
    row["phase"], row["winner"] = Phase.OVER, winner
    row["finish"] = Finish.TIME if on_time else Finish.KNOCKOUT


def _header(
    spec: GameSpec, settings: wire.EnvSettings, agents: list[_Agent], username: object, row: Row
) -> MatchHeader:
    episode = settings.episode_settings
    level = max(episode.difficulty, 1)
    seats, players = [SeatSetup(cpu=level)] * 2, [Player.cpu(level)] * 2
    for number, agent in enumerate(agents):
        name = username[:100] if isinstance(username, str) and username else "agent"
        name = name.encode(errors="replace").decode() + (f"_{number}" if agent.key else "")
        seats[agent.seat] = SeatSetup(characters=agent.characters)
        players[agent.seat] = Player(name, "environment")
    roster = spec.field("character").labels if spec.has("character") else ()
    first, second = (
        replace(player, character=roster[row["character"][seat]] if roster else "")
        for seat, player in enumerate(players)
    )
    mode = Mode.VERSUS if len(agents) == 2 else Mode.ARCADE
    setup = Setup(max(episode.random_seed, 0), (seats[0], seats[1]), mode)
    return MatchHeader(spec, setup, (first, second), row)


def _when(path: Path) -> datetime:
    """The client names a recording after its local time."""
    try:
        return datetime.strptime(path.stem, "%Y-%m-%d_%H-%M-%S").astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return datetime.now(UTC)
