"""A manifest's repositories and archives, from servers on loopback."""

import base64
import io
import stat
import sys
import threading
import zipfile
from wsgiref.simple_server import WSGIRequestHandler, make_server

import pytest
from dulwich.index import commit_tree
from dulwich.objects import Blob, Commit
from dulwich.repo import MemoryRepo
from dulwich.server import DictBackend
from dulwich.web import make_wsgi_chain
from support.agents import agent_folder, file_server

from kumite.agents.catalog import find_source
from kumite.agents.files import downloads
from kumite.agents.files.downloads import fetch_sources, missing_sources, missing_text
from kumite.agents.library import adding
from kumite.errors import AgentError
from kumite.system.progress import no_progress

FILE, PROGRAM, LINK = 0o100644, 0o100755, 0o120000
LOGIN = "Basic " + base64.b64encode(b"ann:sesame").decode()
BRANCHES = {
    "heads/main": {"play.py": (b"main", PROGRAM), "net/w": (b"1", FILE), "same": (b"net", LINK)},
    "heads/next": {"play.py": (b"next", FILE)},
    "tags/v1": {"play.py": (b"v1", FILE)},
    "heads/astray": {"notes": (b"../notes", LINK)},
}


class Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def git(monkeypatch):
    """Yields a private repository's address, and the requests that it got."""
    monkeypatch.setenv("KUMITE_SECRET_TOKEN", "sesame")
    repository, requests = MemoryRepo(), []
    store = repository.object_store
    for ref, files in BRANCHES.items():
        blobs = []
        for name, (content, mode) in files.items():
            store.add_object(blob := Blob.from_string(content))
            blobs.append((name.encode(), blob.id, mode))
        commit = Commit()
        commit.tree, commit.message = commit_tree(store, blobs), b"Add the bot"
        commit.author = commit.committer = b"Ann <ann@example.invalid>"
        commit.author_time = commit.commit_time = 0
        commit.author_timezone = commit.commit_timezone = 0
        store.add_object(commit)
        repository.refs[f"refs/{ref}".encode()] = commit.id
    served = make_wsgi_chain(DictBackend({"/bot.git": repository}))

    def private(request, start_response):
        requests.append(request["PATH_INFO"])
        if request.get("HTTP_AUTHORIZATION") != LOGIN:
            start_response("401 Unauthorized", [])
            return []
        return served(request, start_response)

    with make_server("127.0.0.1", 0, private, handler_class=Quiet) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield (
            f"git+http://ann:{{{{.Secrets.token}}}}@127.0.0.1:{server.server_port}/bot.git",
            requests,
        )
        server.shutdown()
        thread.join()


def fetched(folder, **sources):
    source = find_source(str(agent_folder(folder, image="a", sources=sources)))
    fetch_sources(source, no_progress)
    return files_of(source)


def files_of(source):
    top = source.folder / "sources"
    paths = (path for path in top.rglob("*") if path.is_file())
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in paths}


def zipped(**files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_a_manifest_of_every_form_is_fetched_only_when_asked(git, tmp_path, home):
    address, requests = git
    with file_server({"/a.zip": zipped(**{"b/c": "2"}), "/w": b"3"}) as (host, downloaded):
        (path := tmp_path / "s.yaml").write_text(
            f"image: a\nversion: v2.1\nsources:\n  ./net/w: http://{host}/w\n"
            f"  data: http+unzip://{host}/a.zip\n  .: {address}#ref=main\n"
        )
        source = adding.add(str(path), {}).usable()
        assert f"/sources from {address}#ref=main" in missing_text(source)
        assert requests == downloaded == []
        fetch_sources(source, no_progress)
    assert files_of(source) == {"play.py": b"main", "net/w": b"3", "same/w": b"1", "data/b/c": b"2"}
    if sys.platform != "win32":
        assert (source.folder / "sources/play.py").stat().st_mode & stat.S_IXOTH
    assert not missing_sources(source)
    assert not any(b"sesame" in path.read_bytes() for path in home.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("end", "code"), [("", b"main"), ("#ref=next", b"next"), ("#ref=v1", b"v1")]
)
def test_a_ref_is_a_branch_or_a_tag(git, tmp_path, end, code):
    assert fetched(tmp_path, bot=git[0] + end)["bot/play.py"] == code


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (".git", ".git#ref=gone", "no branch or tag 'gone'. Its branches are astray, main, next"),
        (".git", ".git#ref=astray", "leads to none of its own files"),
        (".git", ".git#branch=main", "may end in #ref=BRANCH"),
        ("bot", "other", "no such repository"),
        ("{{.Secrets.token}}", "sesame2", r"ann:\*\*\*@.*refused the login"),
    ],
)
def test_a_failed_clone_says_why_and_leaves_nothing(git, tmp_path, old, new, words):
    with pytest.raises(AgentError, match=words) as failure:
        fetched(tmp_path / "a", bot=git[0].replace(old, new))
    assert "sesame" not in str(failure.value)
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["agent.toml"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"<html>Sign in", "a web page"),
        (zipped(a="1")[:40], "cut off"),
        (zipped(**{"../a": "1"}), "cannot be used in a folder"),
        (zipped(a="1" * 5000), "larger than"),
        (zipped(), "holds no files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_says_why_and_leaves_nothing(tmp_path, monkeypatch, content, words):
    monkeypatch.setattr(downloads, "MOST_BYTES", 4000)
    with file_server({"/a": content}) as (host, _), pytest.raises(AgentError, match=words):
        fetched(tmp_path / "a", data=f"http+unzip://{host}/a")
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["agent.toml"]
