"""Maps a game from beginning to end with nobody at the pads, as `kumite roms map` does."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from kumite.engine.rows import Rows
from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec
from kumite.errors import UsageError, unknown
from kumite.games.emulated.listing import GameListing, MapStatus
from kumite.games.emulated.mapping.mapper import Mapper, NoFightFound, NoScoreFound
from kumite.games.emulated.mapping.marks import Mark
from kumite.games.emulated.mapping.proposal import ROLES, Proposal
from kumite.games.emulated.mapping.session import MappingSession
from kumite.games.emulated.mapping.verify import MapVerdict
from kumite.system.progress import Progress, no_progress

_SCORES_TRIED = 3
_OTHER_WAYS = (
    'Choose "Map this game" on the Games page and play it yourself, or mark the hits of a match '
    "that you have played, with --replay."
)


class MarkedMatch(NamedTuple):
    spec: GameSpec
    setup: Setup
    rows: Rows
    marks: Sequence[Mark]


class MapCorrections(NamedTuple):
    picks: Sequence[str] = ()  # such as "timer=2"
    swaps_seats: bool = False
    rounds_to_win: int | None = None
    points_to_win: int | None = None


_AS_FOUND = MapCorrections()


class MapResult(NamedTuple):
    game: str
    proposal: Proposal
    verdict: MapVerdict
    path: Path | None  # of the game file, if one was written

    @property
    def summary(self) -> str:
        if self.verdict.passed:
            written = f"Wrote {self.path}." if self.path else "No file was written."
            return f"The map is verified. {written}"
        if self.path:
            return f"The map failed, so its matches are unrated. Wrote {self.path}."
        return (
            "The map failed, and no file was written. Try another candidate with --pick, or "
            "write it as it is with --force."
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "game": self.game,
            "ok": self.verdict.passed,
            "file": self.path and str(self.path),
            "candidates": self.proposal.listed(),
            "rules": self.proposal.rules,
            "notes": self.proposal.notes,
            "checks": [check._asdict() for check in self.verdict.checks],
        }


def map_game(
    listing: GameListing,
    cheats: Path | None = None,
    marked: MarkedMatch | None = None,
    corrections: MapCorrections = _AS_FOUND,
    write: bool = True,
    force: bool = False,
    progress: Progress = no_progress,
) -> MapResult:
    """Writes only a map that passes, and none over a verified one, unless `force` says so."""
    if write and not force and listing.map_status is MapStatus.VERIFIED:
        raise UsageError(
            f"{listing.file.title} has a verified map. Add --dry-run to see what is found, or "
            "--force to replace it."
        )
    picks = dict(map(_parse_pick, corrections.picks))
    if marked:
        _check_replay(marked.spec, listing)
    with closing(MappingSession(listing, progress)) as session:
        mapper = Mapper(session)
        if cheats:
            mapper.use_cheats(cheats)
        _propose(mapper, marked)
        # The rounds follow from the score, so that comes first.
        mapper.choose("score", picks.get("score", 1))
        if corrections.swaps_seats:
            mapper.swap_seats()
        for role, number in picks.items():
            if role != "score":
                mapper.choose(role, number)
        if corrections.rounds_to_win is not None:
            mapper.proposal.rounds_to_win = corrections.rounds_to_win
        if corrections.points_to_win is not None:
            mapper.set_points_to_win(corrections.points_to_win)
        is_corrected = bool(picks) or corrections._replace(picks=()) != _AS_FOUND
        verdict = mapper.verify() if is_corrected else _first_that_passes(mapper)
        path = mapper.write(verdict.passed).path if write and (verdict.passed or force) else None
    return MapResult(listing.file.id, mapper.proposal, verdict, path)


def _propose(mapper: Mapper, marked: MarkedMatch | None) -> None:
    if marked:
        pads = [(first, second) for first, second in marked.rows["pad"].tolist()]
        mapper.repeat_match(marked.setup, pads, marked.marks)
        mapper.correlate()
        return
    try:
        mapper.experiment()
    except (NoFightFound, NoScoreFound) as error:
        raise type(error)(f"{error} {_OTHER_WAYS}") from None


def _first_that_passes(mapper: Mapper) -> MapVerdict:
    """Tries the next healths or points when the likeliest fail. If all do, the first stays."""
    proposal = mapper.proposal
    first = mapper.verify()
    if not any(c.verdict == "fail" and c.name in ("health", "points") for c in first.checks):
        return first
    for number in range(2, min(len(proposal.candidates["score"]), _SCORES_TRIED) + 1):
        mapper.choose("score", number)
        if (verdict := mapper.verify()).passed:
            return verdict
    mapper.choose("score", 1)
    return first


def _parse_pick(text: str) -> tuple[str, int]:
    role, _, number = text.partition("=")
    if not number.isdecimal():
        raise UsageError(f"--pick {text} names no candidate. Write it like timer=2.")
    if role not in ROLES:
        raise unknown("thing to pick", role, ROLES)
    return role, int(number)


def _check_replay(spec: GameSpec, listing: GameListing) -> None:
    title = listing.file.title
    if spec.id != listing.file.id:
        raise UsageError(f"That replay is of {spec.title}. Give one of {title}.")
    emulator = spec.emulation.emulator if spec.emulation else ""
    if not listing.spec.has_rules(spec.version) or emulator != listing.emulator:
        raise UsageError(
            f"That replay was played with another game file or emulator than {title} has now, so "
            "it would not repeat. Play a new match."
        )
