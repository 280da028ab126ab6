"""Every stream here goes to a server that its test starts on loopback."""

import io
import os
import signal
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from select import select

import keyring
import numpy as np
import psutil
import pytest
from keyring.backend import KeyringBackend
from support.boxing import install_boxing
from support.playing import play, start_kumite, wait_until
from support.rtmp import Decoded, RtmpServer, free_port, seconds_received
from support.tournaments import enter, finish

from kumite.cli.main import main
from kumite.errors import KumiteError, UsageError
from kumite.matches.broadcast import destination, director, output
from kumite.matches.broadcast.destination import Quality, destination_of
from kumite.matches.broadcast.exhibition import Exhibition
from kumite.matches.broadcast.playlist import ReplayPlaylist
from kumite.matches.broadcast.tournament_playlist import TournamentPlaylist
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.matches.tournaments.standings import standings_of
from kumite.replays.store import Store

KEY = "live_123_SeCrEt"
TINY = Quality(64, 36, 30, 100)
PICTURE, SILENCE = np.zeros((36, 64, 3), np.uint8), np.zeros((1600, 2), np.int16)


class Keyring(KeyringBackend):
    priority = -1

    def __init__(self):
        super().__init__()
        self.kept = {}

    def get_password(self, service, name):
        return self.kept.get(name)

    def set_password(self, service, name, value):
        self.kept[name] = value

    def delete_password(self, service, name):
        del self.kept[name]


@pytest.fixture(autouse=True)
def own_keyring(monkeypatch):
    monkeypatch.delenv(destination.KEY_VARIABLE, raising=False)
    monkeypatch.setattr(keyring.core, "_keyring_backend", Keyring())


@pytest.fixture
def server(tmp_path):
    server = RtmpServer(tmp_path).start()
    yield server
    server.kill()


@pytest.fixture
def store():
    with Store() as store:
        yield store


def test_presets_are_secure_addresses():
    twitch = destination_of(" TWITCH ", KEY)
    assert twitch.target == f"rtmps://ingest.global-contribute.live-video.net:443/app/{KEY}"
    assert destination_of("youtube", KEY).target == f"rtmps://a.rtmps.youtube.com:443/live2/{KEY}"
    assert twitch.label == "Twitch" and KEY not in repr(twitch)


def test_a_key_within_an_address_is_not_shown():
    pasted = destination_of(f"RTMP://me:{KEY}@127.0.0.1:19/live/{KEY}")
    assert pasted.label == "rtmp://127.0.0.1:19" and KEY not in repr(pasted)


@pytest.mark.parametrize(
    "text",
    [
        "http://127.0.0.1/a/KEY",
        "rtmp://127.0.0.1:x/a/KEY",
        "rtmp:///KEY",
        "rtmp://[/KEY",
        "KEY",
        "",
    ],
)
def test_a_wrong_destination_is_refused_without_being_quoted(text):
    with pytest.raises(UsageError, match="looks like rtmp://") as refusal:
        destination_of(text.replace("KEY", KEY))
    assert KEY not in str(refusal.value)


def test_a_recording_never_replaces_a_file(tmp_path):
    (tmp_path / "final.MP4").touch()
    with pytest.raises(UsageError, match="exists already"):
        destination_of(str(tmp_path / "final.MP4"))


def test_a_key_is_kept_for_its_own_server_alone(monkeypatch, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["broadcast", "key", "rtmp://127.0.0.1:19/live/", *arguments])
        assert stop.value.code == 0 and KEY not in "".join(capsys.readouterr())

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f" {KEY}\r\n".encode())))
    run()
    assert destination_of("rtmp://127.0.0.1:19/live").target == f"rtmp://127.0.0.1:19/live/{KEY}"
    with pytest.raises(UsageError, match="no stream key"):
        destination_of("rtmp://127.0.0.1:20/live")
    run("--forget")
    with pytest.raises(UsageError, match="no stream key"):
        destination_of("rtmp://127.0.0.1:19/live")


def assert_key_frames_every_two_seconds(video):
    assert len(video.key_times) >= 3
    assert np.diff(video.key_times) == pytest.approx(2, abs=0.002)


@pytest.mark.qt
def test_a_real_server_gets_the_stream_again_after_its_restart(server, store, home):
    played = play("cpu:8", "cpu:7", store)
    environment = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and "QT_" not in k}
    environment[destination.KEY_VARIABLE] = KEY
    command = (
        "broadcast",
        "replays",
        *[played.id] * 5,
        "--to",
        server.address,
        "--quality",
        "360p",
    )
    with start_kumite(*command, env=environment) as process:
        try:
            recordings = []
            for _ in range(2):
                recordings.append(server.recording(KEY))
                wait_until(lambda: time.sleep(0.3) or seconds_received(recordings[-1], True) > 4.5)
                for child in psutil.Process(process.pid).children(recursive=True):
                    assert KEY not in " ".join(child.cmdline())
                if len(recordings) == 1:
                    server.kill()
                    server.start()
            process.send_signal(signal.SIGINT)
            said = "".join(process.communicate(timeout=60))
        finally:
            process.kill()
    assert process.returncode == 0, said
    assert said.count("Live on") == 2 and "Trying again" in said and KEY not in said
    assert not any(KEY.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert store.count() == 1 and store.record(played.id).result == played.result
    for video in map(Decoded, recordings):
        assert video.codecs == ["aac", "h264"] and video.size == (640, 360)
        assert_key_frames_every_two_seconds(video)
        assert video.loudness(0, 60) > 0.005
        assert video.pictures[-1].std() > 20


class PlainArtist:
    """Cards are white and fights grey, so that a video shows which came when."""

    def __init__(self):
        self.cards = []

    def card(self, card, size):
        self.cards.append(card)
        return PICTURE + 255

    def fight(self, playback, size):
        return lambda frame: PICTURE + 100


@pytest.mark.parametrize("name", ["Zoë's final.mp4", pytest.param("a.mkv", marks=pytest.mark.slow)])
def test_a_file_gets_cards_and_the_match_at_real_speed(store, tmp_path, monkeypatch, name):
    monkeypatch.setattr(director, "TITLE_SECONDS", 1)
    monkeypatch.setattr(director, "RESULT_SECONDS", 0.5)
    match = play("cpu:8", "cpu:7", store, max_frames=120)
    artist, began = PlainArtist(), time.monotonic()
    playlist, target = ReplayPlaylist(store, [match.id]), destination_of(str(tmp_path / name))
    director.Broadcast(store, playlist, target, TINY, artist).run()
    video = Decoded(tmp_path / name)
    shades = [picture.mean() > 200 for picture in video.pictures]
    assert shades[-135:] == [True] * 30 + [False] * 60 + [True] * 45
    assert time.monotonic() - began > 4.4
    assert np.diff(video.times) == pytest.approx(1 / 30, abs=0.002)
    assert_key_frames_every_two_seconds(video)
    start = video.times[-135]
    assert video.loudness(start + 0.1, start + 0.9) == 0 < video.loudness(start + 1.1, start + 2.9)
    assert artist.cards[-3].versus.players == match.players
    assert [card.heading for card in artist.cards[-2:]] == ["Aborted", "Thanks for watching"]


@pytest.mark.slow
def test_an_emulated_game_keeps_its_speed_and_earns_what_it_can(store, tmp_path, monkeypatch):
    install_boxing()
    monkeypatch.setattr(director, "TITLE_SECONDS", 0.1)
    monkeypatch.setattr(director, "RESULT_SECONDS", 0.1)
    boxer = Path(__file__).parents[3] / "examples" / "bots" / "boxer.py"
    request = MatchRequest((str(boxer), "idle"), "boxing", seed=1, timeout=60)
    match, artist = Runner(request, store=store).run(), PlainArtist()
    target = destination_of(str(tmp_path / "boxing.flv"))
    director.Broadcast(store, ReplayPlaylist(store, [match.id]), target, TINY, artist).run()
    video, replay = Decoded(tmp_path / "boxing.flv"), store.replay(match.id)
    fight = sum(picture.mean() < 200 for picture in video.pictures) / 30
    assert fight == pytest.approx(len(replay) / replay.header.spec.frame_rate, abs=0.04)
    assert video.loudness(0, 600) > 0.001
    assert artist.cards[-2].notes == ("boxer: Flawless",)


def opened(address, news=None):
    link = output.BroadcastOutput(
        destination_of(address, KEY), TINY, ([] if news is None else news).append
    )
    link.open(threading.Event())
    return link


def feed(link, ticks, hurried=False):
    for _ in range(ticks):
        link.send(PICTURE if link.wants_picture(hurried) else None, SILENCE)


def test_key_frames_keep_their_times_while_pictures_are_skipped(server):
    link = opened(server.address)
    feed(link, 7)
    feed(link, 200, hurried=True)
    link.close()
    wait_until(lambda: seconds_received(server.recording(KEY)) >= 6)
    video = Decoded(server.recording(KEY))
    assert len(video.times) == 10
    assert_key_frames_every_two_seconds(video)


def test_a_server_that_is_not_there_is_a_clear_error():
    with socket.socket() as unused, pytest.raises(KumiteError, match="refused") as failure:
        unused.bind(("127.0.0.1", 0))
        opened(f"rtmp://127.0.0.1:{unused.getsockname()[1]}/live")
    assert KEY not in str(failure.value)


@pytest.mark.slow
def test_a_server_that_hangs_is_given_up_and_holds_nothing_up(server):
    news, noise = [], np.random.default_rng(0).integers(0, 256, (360, 640, 3), np.uint8)
    link = output.BroadcastOutput(
        destination_of(server.address, KEY), Quality(640, 360, 30, 50_000), news.append
    )
    link.open(threading.Event())
    server.process.send_signal(signal.SIGSTOP)

    def heard(words, times):
        link.send(
            np.roll(noise, time.time_ns() % 999) if link.wants_picture(False) else None, SILENCE
        )
        return sum(words in line for line in news) == times

    wait_until(lambda: heard("Trying again", 1))
    server.kill()
    server.start()
    wait_until(lambda: heard("Live on", 2))
    link.close()


@pytest.mark.slow
def test_rtmps_checks_the_certificate(server, tmp_path, monkeypatch):
    certificate, private = tmp_path / "certificate.pem", tmp_path / "private.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext"
    names = ("subjectAltName=DNS:localhost", "-out", certificate, "-keyout", private)
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, private)
    port = free_port()
    listener = socket.create_server(("127.0.0.1", port))

    def relay_two():
        for _ in range(2):
            with (
                suppress(OSError),
                tls.wrap_socket(listener.accept()[0], server_side=True) as client,
                socket.create_connection(("127.0.0.1", server.port)) as nginx,
            ):
                while data := (source := select([client, nginx], [], [])[0][0]).recv(65536):
                    (nginx if source is client else client).sendall(data)

    threading.Thread(target=relay_two, daemon=True).start()
    with listener:
        with pytest.raises(KumiteError, match="certificate"):
            opened(f"rtmps://localhost:{port}/live")
        assert not server.recording(KEY).exists()
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        link = opened(f"rtmps://localhost:{port}/live")
        feed(link, 150)
        link.close()
    wait_until(lambda: seconds_received(server.recording(KEY)) >= 4)


def test_coverage_waits_for_results_and_gives_none_away(store):
    number = enter(store, "cpu:8", "idle")
    playlist = TournamentPlaylist(store, number)
    playing = threading.Thread(target=finish, args=(store, number))
    playing.start()
    bouts = list(playlist.matches(threading.Event()))
    playing.join()
    results = standings_of(store, number).results.values()
    assert sorted(bout.match_id for bout in bouts) == sorted(each.match_id for each in results)
    for count in range(3):
        lines = playlist.standings([store.record(bout.match_id) for bout in bouts[:count]])
        assert {line.name: line.tally.wins for line in lines} == {"cpu:8": count, "idle": 0}


def test_an_exhibition_plays_everyone_from_both_seats(store):
    exhibition = Exhibition(store, ["cpu:8", "idle"], count=2)
    records = [store.record(bout.match_id) for bout in exhibition.matches(threading.Event())]
    assert [record.names for record in records] == [("cpu:8", "idle"), ("idle", "cpu:8")]
    assert [(n.name, n.tally.wins) for n in exhibition.standings(records)] == [
        ("cpu:8", 2),
        ("idle", 0),
    ]
    for agents in (["idle"], ["idle", "human"], ["idle", "cpu:99"]):
        with pytest.raises(UsageError):
            Exhibition(store, agents)
