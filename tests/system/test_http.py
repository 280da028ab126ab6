import base64

import pytest
from support.agents import file_server

from kumite.system.http import download
from kumite.system.progress import no_progress


@pytest.fixture
def fetch(tmp_path):
    def fetch(address, most_bytes=100):
        download(address, tmp_path / "file", most_bytes, "Downloading", no_progress)
        return (tmp_path / "file").read_bytes()

    return fetch


def test_a_login_goes_to_its_own_address_alone(fetch, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login private password private")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with (
        file_server({"/net": b"weights"}) as (mirror, mirrored),
        file_server({"/net": f"http://{mirror}/net"}) as (address, requests),
    ):
        assert fetch(f"http://me:Zo%C3%AB@{address}/net") == b"weights"
        assert fetch(f"http://{address}/net") == b"weights"
    login = "Basic " + base64.b64encode("me:Zoë".encode()).decode()
    assert requests == [("/net", login), ("/net", None)]
    assert mirrored == [("/net", None)] * 2


def test_a_busy_server_is_asked_again(fetch):
    with file_server({"/net": [503, b"weights"]}) as (address, _):
        assert fetch(f"http://{address}/net") == b"weights"


def test_a_file_past_the_limit_is_refused(fetch):
    with (
        file_server({"/net": b"weights"}) as (address, _),
        pytest.raises(ValueError, match="larger"),
    ):
        fetch(f"http://{address}/net", most_bytes=3)
