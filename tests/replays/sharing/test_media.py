import av
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support.beeper import Beeper
from support.boxing import install_boxing
from support.playing import play
from support.tally_game import Tally

from kumite.engine.registry import open_game
from kumite.errors import KumiteError, UsageError
from kumite.replays.playback import Playback
from kumite.replays.sharing.exporting import Export, export


def pictures_of(path):
    with av.open(str(path)) as container:
        return [(each.time, each.to_ndarray(format="rgb24")) for each in container.decode(video=0)]


def sound_of(path):
    """The time of the first sample, the rate, and the left channel."""
    with av.open(str(path)) as container:
        parts = list(container.decode(audio=0))
    return parts[0].time, parts[0].rate, np.concatenate([p.to_ndarray()[0] for p in parts])


def loudness(samples):
    """An emulator's tones start at another phase on each playback, so waves cannot be compared."""
    level = np.convolve(np.abs(np.diff(samples)), np.ones(400) / 400, "same")
    return level - level.mean()


def error(first, second):
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.medium
@pytest.mark.parametrize("samples", [800, 780, 815])
def test_each_beep_comes_with_its_flash_even_if_the_games_sound_drifts(store, tmp_path, samples):
    play("idle", "cpu:1", store, Beeper(420, samples))
    path = tmp_path / "pipe 1 é%d.MP4"
    export(store, store.replay(1), Export(path, range(30, 420), scale=1))
    pictures = pictures_of(path)
    assert [time for time, _ in pictures] == pytest.approx(np.arange(390) / 60, abs=1e-4)
    flashes = [time for time, picture in pictures if picture.mean() > 200]
    assert flashes == pytest.approx((np.arange(49, 420, 50) - 30) / 60, abs=1e-4)
    start, rate, sound = sound_of(path)
    loud = np.flatnonzero(np.abs(sound) > 0.2)
    beeps = start + loud[np.diff(loud, prepend=-rate) > rate / 10] / rate
    assert beeps == pytest.approx(flashes, abs=0.001 if samples == 800 else 0.006)
    assert start + len(sound) / rate == pytest.approx(6.5, abs=0.03)


@pytest.mark.parametrize(("game_id", "size"), [("dojo", (448, 768)), ("boxing", (420, 560))])
def test_a_real_games_video_has_its_frames_and_its_sound(
    store, tmp_path, monkeypatch, game_id, size
):
    install_boxing(monkeypatch)
    with open_game(game_id) as game:
        play("random", "cpu:1", store, game, max_frames=400)
        replay, frames = store.replay(1), range(220, 400)
        export(store, replay, Export(tmp_path / "out.mp4", frames), game=game)
        export(store, replay, Export(tmp_path / "last.png", frames[-1:]), game=game)
        playback = Playback(replay, game)
        heard = [playback.frame(index, sound=True).sound.sum(axis=0)[:, 0] for index in frames]
    pictures = pictures_of(tmp_path / "out.mp4")
    assert len(pictures) == 180 and pictures[0][1].shape[:2] == size
    last = np.asarray(Image.open(tmp_path / "last.png"))
    assert error(pictures[-1][1], last) < min(5, error(pictures[-30][1], last))
    start, rate, sound = sound_of(tmp_path / "out.mp4")
    expected = np.concatenate(heard).astype(float)
    expected, sound = loudness(expected), loudness(sound)
    fit = np.fft.irfft(np.fft.rfft(sound, 2**19) * np.fft.rfft(expected, 2**19).conj())
    lag = min(np.argmax(fit), 2**19 - np.argmax(fit)) / rate
    assert expected.std() > 1 and start == 0 and lag < (0.001 if game_id == "dojo" else 0.006)


def test_a_png_is_the_frame_exactly_and_a_gif_keeps_the_time(store, tmp_path):
    play("brawler", "cpu:3", store, max_frames=400)
    replay = store.replay(1)
    export(store, replay, Export(tmp_path / "a.png", range(333, 334), scale=3))
    export(store, replay, Export(tmp_path / "a.gif", range(280, 400)))
    with Playback(replay) as playback:
        shown = playback.frame(333).picture.repeat(3, axis=0).repeat(3, axis=1)
        assert np.array_equal(Image.open(tmp_path / "a.png"), shown)
        with Image.open(tmp_path / "a.gif") as gif:
            assert gif.info["loop"] == 0 and gif.n_frames == 40
            for number, image in enumerate(ImageSequence.Iterator(gif)):
                assert image.info["duration"] == 50
                shown = playback.frame(280 + 3 * number).picture
                assert error(np.asarray(image.convert("RGB")), shown) < 3


@pytest.mark.parametrize("name", ["one.mp4", "one.gif"])
def test_one_frame_of_a_silent_game_is_enough(store, tmp_path, name):
    play("idle", "idle", store, Tally(1))
    export(store, store.replay(1), Export(tmp_path / name), game=Tally(1))
    assert len(pictures_of(tmp_path / name)) == 1


def test_a_failed_or_cancelled_export_leaves_the_old_file_and_no_other(store, tmp_path):
    play("idle", "idle", store, Beeper(40))
    play("idle", "idle", store, Tally(40))
    folder = tmp_path / "out"
    folder.mkdir()
    (path := folder / "old.mp4").write_text("old")
    with pytest.raises(ZeroDivisionError):
        export(store, store.replay(1), Export(path), lambda _, fraction: 1 / (fraction < 0.5))
    with pytest.raises(KumiteError, match=r"tally.*\.kumite file can"):
        export(store, store.replay(2), Export(path))
    for frames in (range(41), range(5, 5), range(-1, 3)):
        with pytest.raises(UsageError, match="frames 0 to 39"):
            export(store, store.replay(1), Export(path, frames))
    with pytest.raises(UsageError, match=r"Valid: \.mp4"):
        export(store, store.replay(1), Export(folder / "a.avi"))
    with pytest.raises(KumiteError, match="Cannot write"):
        export(store, store.replay(1), Export(folder / "missing" / "a.gif"))
    assert list(folder.iterdir()) == [path] and path.read_text() == "old"
