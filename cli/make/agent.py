"""`kumite agent`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kumite.cli.options import JsonFlag, path_argument, read_secret
from kumite.cli.output import print_json, print_table, progress_bar

if TYPE_CHECKING:
    from kumite.agents.files.source import AgentSource

app = typer.Typer(help="Add, make, build, test and share agents.")

_Name = Annotated[str, typer.Argument(metavar="NAME", help="From `kumite agent list`.")]
_Spec = Annotated[str, typer.Argument(metavar="SPEC", help="A library name, or any other agent.")]
_Yes = Annotated[bool, typer.Option("--yes", help="Download its sources without asking.")]


@app.command("list")
def list_agents(as_json: JsonFlag = False) -> None:
    """List the library's agents and the built-in ones, with their records."""
    from kumite.matches.roster import roster
    from kumite.replays.store import Store

    with Store() as store:
        listings = roster(store)
    if as_json:
        keys = ("name", "kind", "games", "owner", "description", "version", "place", "problem")
        print_json(
            [
                {key: getattr(each, key) for key in keys}
                | {"records": [record._asdict() for record in each.records]}
                for each in listings
            ]
        )
        return
    print_table(
        ("Name", "Kind", "Games", "Owner", "Version", "W-D-L"),
        (
            (a.name, a.kind, ", ".join(a.games) or "any", a.owner, a.version[:8], a.record_text)
            for a in listings
        ),
    )
    for each in listings:
        if each.problem:
            print(f"{each.name}: {each.problem}")


@app.command()
def add(
    spec: Annotated[
        str,
        typer.Argument(
            metavar="SPEC",
            help="A .py, .onnx or .zip file, a folder, docker:IMAGE, an exported agent or a "
            "DIAMBRA submission manifest.",
        ),
    ],
    *,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="By default its own.")
    ] = None,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="For the leaderboards.")] = None,
    config: Annotated[
        str | None, typer.Option(metavar="FILE", help="The YAML that trained a .zip model.")
    ] = None,
    python: Annotated[
        str | None, typer.Option(metavar="PATH", help="Its own Python, or virtual environment.")
    ] = None,
    stand_in: Annotated[
        bool, typer.Option("--stand-in", help="Let any game stand in for the one it asks for.")
    ] = False,
    mirror: Annotated[
        bool, typer.Option("--mirror", help="Flip its view when it is not in its own seat.")
    ] = False,
    yes: _Yes = False,
) -> None:
    """Put an agent in the library. Your files stay where they are, and edits to them count."""
    from kumite.agents.files.variables import secret_names
    from kumite.agents.kinds import KINDS, OWN_RIGHTS
    from kumite.agents.library import adding

    given: dict[str, object] = {"name": name, "owner": owner, "config": config, "python": python}
    given |= {"stand_in": stand_in or None, "mirror": mirror or None}
    choices = {key: value for key, value in given.items() if value is not None}
    with progress_bar() as progress:
        source = adding.add(spec, choices, progress).usable()
    print(f"Added {source.name} ({source.kind}).")
    if KINDS[source.kind].runs_users_code:
        print(OWN_RIGHTS)
    secrets = secret_names(source)
    if llm := source.manifest.llm:
        print(f"It calls {llm.address}, which may cost money. {llm.how_to_give_a_key}")
    elif secrets:
        print(f"It uses the secrets {', '.join(secrets)}. Give each with `kumite agent secret`.")
    if not _fetch(source, yes, may_ask=not secrets):
        print("Download them with `kumite agent fetch` before it plays.")


@app.command()
def fetch(name: _Spec, yes: _Yes = False) -> None:
    """Download the files that an image agent finds under /sources."""
    from kumite.agents.catalog import find_source

    source = find_source(name)
    if not _fetch(source, yes, may_ask=True):
        print("Nothing was downloaded. Agree at the prompt, or pass --yes.")
        raise typer.Exit(1)
    print(f"{source.name} has all of its sources.")


@app.command()
def secret(
    name: _Spec, key: Annotated[str, typer.Argument(metavar="KEY", help="The secret's name.")]
) -> None:
    """Keep one of an agent's secrets in the keyring. It is asked for, or read from a pipe."""
    from kumite.agents.catalog import find_source
    from kumite.agents.files.variables import set_secret

    source = find_source(name)
    set_secret(source, key, read_secret(key, many_lines=True))
    print(f"The secret {key} of {source.name} is in the keyring.")


@app.command()
def rename(name: _Name, new_name: Annotated[str, typer.Argument(metavar="NEW_NAME")]) -> None:
    """Give an agent another name. It keeps its record."""
    from kumite.agents.library import library

    entry = library.named(name)
    print(f"{entry.name} is now {library.rename(entry, new_name).name}.")


@app.command()
def remove(name: _Name) -> None:
    """Take an agent out of the library. Its files, its image and its matches stay."""
    from kumite.agents.library import adding, library

    entry = library.named(name)
    kept = adding.remove(entry)
    print(f"Removed {entry.name}. " + (f"Its files are in {kept}." if kept else "No file is gone."))


@app.command()
def export(spec: _Spec, file: Annotated[Path, path_argument("FILE", "To write.")]) -> None:
    """Pack an agent into one .kumite-agent file, which `kumite agent add` takes."""
    from kumite.agents.catalog import find_source
    from kumite.agents.copies import export

    source = find_source(spec)
    with progress_bar() as progress:
        written = export.export(source, file, progress)
    print(f"Wrote {written}.")


@app.command()
def init(
    folder: Annotated[Path, path_argument("DIR", "A new or empty folder.")],
    template: Annotated[
        str, typer.Option(metavar="NAME", help="scripted, program, onnx or sb3.")
    ] = "scripted",
) -> None:
    """Start a new agent in a folder. No file is ever overwritten."""
    from kumite.agents.library.templates import TEMPLATES, create

    files = create(folder, template)
    print(f"Made {', '.join(path.name for path in files)} in {folder}.")
    print(f"{TEMPLATES[template.casefold()]}. Then check it with `kumite agent test`.")


@app.command()
def build(
    folder: Annotated[Path, path_argument("DIR", "The agent's folder.")],
    tag: Annotated[str, typer.Option(metavar="IMAGE", help="The image's name.")] = "",
    platform: Annotated[
        str, typer.Option(metavar="OS/CPU", help="For another machine, such as linux/amd64.")
    ] = "",
) -> None:
    """Make an image of an agent, which then runs in the sandbox."""
    from kumite.agents.copies import building

    image = building.build(folder, tag, lambda line, *_: print(line, file=sys.stderr), platform)
    print(f"docker:{image}")


@app.command()
def test(
    spec: _Spec,
    game: Annotated[str, typer.Option(metavar="ID", help="By default its first, or dojo.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Play a short match, and report the agent's fit, decision time and errors.

    It plays 900 frames against `random`, stores nothing, and exits with 1 on a problem. It warns if
    the agent never changes its action, or seems to act at random. With `--json`, `model` lists a
    model's inputs and outputs, and `warning` has the warning.
    """
    from kumite.matches.agent_check import AgentCheck

    with progress_bar() as progress:
        found = AgentCheck(spec, game, progress).run()
    for line in found.printed:
        print(line, file=sys.stderr)
    if as_json:
        keys = ("agent", "game", "fits", "problem", "version", "frames", "median_ms")
        times = {"decisions": len(found.decisions_ms), "start_seconds": found.start_seconds}
        model = {"model": [part._asdict() for part in found.parts], "warning": found.warning}
        facts = {key: getattr(found, key) for key in keys}
        print_json({"ok": not found.problem} | facts | times | model)
    else:
        for heading, text in found.facts():
            print(f"{heading:<11}{text}")
    raise typer.Exit(1 if found.problem else 0)


@app.command()
def submit(
    spec: Annotated[
        str,
        typer.Argument(
            metavar="SPEC",
            help="A library name, a .py or .onnx file, a folder, docker:IMAGE, an exported agent "
            "or the .tar of `docker save`.",
        ),
    ],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="By default its own.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Enter an agent in the competition of the hub that you are logged in to."""
    from kumite.hub.client import submitting
    from kumite.hub.client.login import required_hub

    with progress_bar() as progress:
        entry, is_new = submitting.submit(required_hub(), spec, name, progress)
    if as_json:
        print_json(entry.model_dump(mode="json"))
        return
    news = f"Submitted {entry.name}" if is_new else f"The hub has {entry.name} already,"
    print(f"{news} as entry {entry.id}. Follow it with: kumite hub entries {entry.id}")


def _fetch(source: "AgentSource", agreed: bool, may_ask: bool) -> bool:
    """Returns whether it now has all of its sources."""
    from kumite.agents.files.downloads import (
        downloaded_files,
        fetch_sources,
        missing_text,
        sources_folder,
    )
    from kumite.agents.files.formats import lfs_note

    if not (missing := missing_text(source)):
        return True
    print(missing)
    if not agreed and not (may_ask and sys.stdin.isatty() and typer.confirm("Download them?")):
        return False
    with progress_bar() as progress:
        fetch_sources(source, progress)
    if note := lfs_note(downloaded_files(source)):
        print(f"{note.strip()} Then copy that into {sources_folder(source)}.")
    return True
