"""Writes results as a CSV file, a JSON file, or a folder that is a static web site."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kumite.errors import KumiteError, UsageError, unknown
from kumite.matches.site.pages import ASSETS, FOLDER, Footage, Pages
from kumite.matches.site.results import SiteData, gather
from kumite.replays.playback import Playback
from kumite.replays.sharing.exporting import Export, Overlays, export
from kumite.replays.statistics.spreadsheet import write_csv
from kumite.replays.store import Store
from kumite.system.files import write_whole
from kumite.system.progress import Progress, as_stage, no_progress

USUAL_VIDEOS = 6
CSV_TABLES = {
    "standings": SiteData.standings_rows,
    "matches": SiteData.match_rows,
    "achievements": SiteData.award_rows,
}

_MANIFEST = ".kumite-site"  # lists the files that an export wrote, and may therefore remove
_LONG_FRAMES = 20_000  # a match as long as an arcade run is filmed last


@dataclass(frozen=True)
class Publication:
    path: Path  # a .csv or .json file, or else a folder
    tournament: int | None = None  # None is everything
    title: str = ""
    table: str = "standings"  # of a CSV file
    videos: int = USUAL_VIDEOS
    overlays: Overlays | None = None

    @property
    def is_site(self) -> bool:
        return self.path.suffix.casefold() not in (".csv", ".json")


def publish(store: Store, wanted: Publication, progress: Progress = no_progress) -> list[str]:
    """Returns what had to be left out."""
    if wanted.table not in CSV_TABLES:
        raise unknown("table", wanted.table, CSV_TABLES)
    if wanted.is_site:
        _check_folder(wanted.path)
    as_csv = wanted.path.suffix.casefold() == ".csv"
    needs_awards = not as_csv or wanted.table == "achievements"
    results = gather(store, wanted.tournament, wanted.title, progress, needs_awards)
    if wanted.is_site:
        return _Site(store, wanted, results).write(progress)
    if as_csv:
        write_csv(wanted.path, CSV_TABLES[wanted.table](results))
    else:
        _write_text(wanted.path, _json_of(results))
    return []


def _check_folder(folder: Path) -> None:
    if folder.is_file() or (folder.suffix[1:].isalpha() and not folder.exists()):
        raise UsageError(
            f"Cannot export to {folder}. Name a .csv or .json file, or a folder for a web site."
        )
    if folder.is_dir() and not (folder / _MANIFEST).is_file():
        with suppress(OSError):  # writing will say what is wrong
            if any(not entry.name.startswith(".") for entry in folder.iterdir()):
                raise UsageError(
                    f"{folder} holds other files, which a site could overwrite. Choose an empty "
                    "or a new folder."
                )


def _json_of(results: SiteData) -> str:
    return json.dumps(results.to_json(), indent=1, allow_nan=False)


def _write_text(path: Path, text: str) -> None:
    write_whole(path, text.encode(errors="replace"), durable=False)


class _Site:
    """Videos and stills are named by their match, so the next export keeps them."""

    def __init__(self, store: Store, wanted: Publication, results: SiteData) -> None:
        self._store, self._wanted, self._results = store, wanted, results
        self._folder = wanted.path
        self._written: set[str] = set()

    def write(self, progress: Progress) -> list[str]:
        try:
            for name in ("agents", "matches", "media", "tournaments"):
                (self._folder / name).mkdir(parents=True, exist_ok=True)
            with (self._folder / _MANIFEST).open("a+", encoding="utf-8") as self._manifest:
                self._manifest.seek(0)
                earlier = set(self._manifest.read().splitlines())
                footage, left_out = self._film(progress)
                self._write_pages(footage, progress)
                self._remove(earlier - self._written)
                self._manifest.truncate(0)
                self._manifest.writelines(f"{name}\n" for name in sorted(self._written))
        except OSError as error:
            raise KumiteError(
                f"Cannot write the site to {self._folder}: {error.strerror}. Choose a folder "
                "that has room, and that you may write to."
            ) from error
        return left_out

    def _file(self, name: str) -> Path:
        """Notes the name first, so that the next export clears what a cancelled one leaves."""
        self._written.add(name)
        print(name, file=self._manifest)
        return self._folder / name

    def _film(self, progress: Progress) -> tuple[dict[int, Footage], list[str]]:
        matches, earned = self._results.matches, self._results.award_frames
        lengths = {n: m.result.frames for n, m in matches.items() if m.result and m.size}
        ranked = sorted(
            (match_id for match_id, frames in lengths.items() if frames),
            key=lambda n: (lengths[n] > _LONG_FRAMES, -len(earned.get(n, ())), -n),
        )
        filmed = set(ranked[: self._wanted.videos])
        work = {n: lengths[n] if n in filmed else 1 for n in ranked if n in filmed or n in earned}
        footage, left_out, done, total = {}, [], 0, sum(work.values())
        for match_id, frames in work.items():
            part = as_stage(progress, "Filming matches", done / total, (done + frames) / total)
            part("", 0)
            done += frames
            if isinstance(found := self._footage(match_id, match_id in filmed, part), Footage):
                footage[match_id] = found
            else:
                left_out.append(f"Match {match_id} has no pictures. {found}")
        return footage, left_out

    def _footage(self, match_id: int, filmed: bool, progress: Progress) -> Footage | str:
        """Writes a match's video and stills, or returns why it has none."""
        try:
            replay = self._store.replay(match_id)
        except KumiteError as error:
            return str(error)
        spec, stem = replay.header.spec, f"media/{match_id}-{replay.record.uid.encode().hex()[:16]}"
        footage = Footage(spec.frame_rate, spec.aspect)
        earned = self._results.award_frames.get(match_id, ())
        footage.stills = {frame: f"{stem}-{frame}.png" for frame in earned}
        shots = {name: range(frame, frame + 1) for frame, name in footage.stills.items()}
        if filmed:
            middle = len(replay) // 4
            footage.video, footage.poster = f"{stem}.mp4", f"{stem}-{middle}.png"
            shots |= {footage.poster: range(middle, middle + 1), footage.video: range(len(replay))}
        missing = {name: frames for name, frames in shots.items() if not self._file(name).exists()}
        if not missing:
            return footage
        with Playback(replay) as playback:
            if playback.problem:
                return playback.problem
            for name, frames in missing.items():
                if name == footage.video:
                    video = Export(self._folder / name, frames, self._wanted.overlays)
                    export(self._store, replay, video, progress, playback.game)
                else:
                    still = Export(self._folder / name, frames, scale=1)
                    export(self._store, replay, still, game=playback.game)
        return footage

    def _write_pages(self, footage: dict[int, Footage], progress: Progress) -> None:
        results = self._results
        for name in ASSETS:
            _write_text(self._file(name), (FOLDER / name).read_text(encoding="utf-8"))
        _write_text(self._file("results.json"), _json_of(results))
        for name, rows_of in CSV_TABLES.items():
            write_csv(self._file(f"{name}.csv"), rows_of(results))
        pages = Pages(results, footage)
        total = len(pages.paged) + len(results.agents) + len(results.tournaments) + 3
        for number, (name, html) in enumerate(pages.all()):
            progress("Writing pages", number / total)
            _write_text(self._file(name), html)

    def _remove(self, names: Iterable[str]) -> None:
        root = self._folder.resolve()
        for path in ((root / name).resolve() for name in names):
            if path.is_relative_to(root) and path.is_file():
                path.unlink()
