import sys
from pathlib import Path

import pytest
from pydantic import ConfigDict

from kumite.agents.catalog import find_source
from kumite.errors import AgentError, KumiteError
from kumite.games.emulated.roms.settings import load_settings
from kumite.system.files import read_text, replacing, write_whole
from kumite.system.tables import BadValue, Table, checked, read_keys


class Server(Table):
    port: int = 1


class Discreet(Table):
    model_config = ConfigDict(hide_input_in_errors=True)

    server: Server = Server()


def test_work_that_fails_leaves_the_old_file_and_no_other(tmp_path):
    write_whole(path := tmp_path / "a" / "é.txt", "old", make_folder=True)
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "cause"), [("gone/a.txt", "No such file"), ("", "a folder")])
def test_a_file_that_cannot_be_written_is_explained(tmp_path, name, cause):
    with pytest.raises(AgentError, match=f"Cannot write .*{cause}"):
        write_whole(tmp_path / name, b"", AgentError)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"server": {"port": "sesame"}}, "server.port: it must be a valid integer."),
        ({"server": {"prot": "sesame"}}, "Did you mean 'port'"),
        ({"api_key": "sesame"}, "a key never goes in a file"),
        ({"a[0]": "sesame"}, "Unknown key 'a[0]'"),
    ],
)
def test_a_table_that_may_hold_a_secret_quotes_no_value(table, words):
    with pytest.raises(BadValue) as raised:
        checked(Discreet, table)
    assert words in str(raised.value) and "sesame" not in str(raised.value)
    assert raised.value.__context__ is None


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"\r\n\r\nPORT = '1'", "line 3: port: it must be a valid integer, not '1'"),
        (b"port = 1 # caf\xe9", "Save it as UTF-8"),
        (b"a = " + b"[" * 5000, "levels deep"),
        (b"port = " + b"9" * 5000, "100 digits"),
        (b" " * 1_000_001, "over 1 MB"),
    ],
    ids=["line", "Latin-1", "deep", "long number", "long file"],
)
def test_a_fault_is_of_the_kind_asked_for(tmp_path, data, words):
    (path := tmp_path / "a.toml").write_bytes(data)
    with pytest.raises(KumiteError, match=words) as raised:
        read_keys(path, lambda table: checked(Server, table), AgentError)
    assert raised.type is AgentError


@pytest.mark.skipif(sys.platform == "win32", reason="There, any name is a user's.")
def test_a_tilde_that_names_no_user_is_part_of_the_name(tmp_path, monkeypatch, home):
    monkeypatch.chdir(tmp_path)
    Path("~old.py").write_text("def act(observation):\n    return 0, 0\n")
    write_whole(home / "emulators.toml", 'rom_folders = "~nobody-here/roms"', make_folder=True)
    assert find_source("~old.py").file == tmp_path.resolve() / "~old.py"
    assert tmp_path.resolve() / "~nobody-here/roms" in load_settings().all_rom_folders()


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_in_another_encoding_is_to_be_saved_as_utf8(tmp_path, encoding):
    (tmp_path / "a.toml").write_text('name = "Zoë"', encoding=encoding)
    with pytest.raises(KumiteError, match=r"a\.toml is not UTF-8 text\. Save it as UTF-8"):
        read_text(tmp_path / "a.toml")
